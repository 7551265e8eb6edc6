"""Estimating the distribution of a small group's scores from the rows of all groups.

Every row is scored as if it were in the small group, and is weighted by how much it resembles the
members of that group.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from skewcast.data.sensitive_features import Groups
from skewcast.measures.counts import Floats
from skewcast.mitigation.thresholds.features import (
    as_frame,
    columns_fixed_by,
    in_container_of,
    set_to,
)
from skewcast.mitigation.thresholds.rates import GRID
from skewcast.mitigation.thresholds.side_features import SideFeatures, logistic, sample_rows
from skewcast.models.subsets import rows_of

_LARGE = 2000
"""A group with at least this many rows has enough scores of its own, and borrows none."""
_MAX_CELLS = 2_000_000
"""The limit on rows times groups in the matrix of resemblances, which bounds time and memory."""


def borrowed_thresholds(
    X: Any,
    scores: Floats,
    groups: Groups,
    score: Callable[[Any], Floats] | None,
    weights: Floats | None,
) -> Floats:
    """Return the threshold that would give each group each rate on `GRID`, judging by all rows.

    The result has a row for each group, which is NaN if the group is too large to borrow. `score`
    is a function that scores rows like those of X.
    """
    thresholds = np.full((len(groups.keys), len(GRID)), np.nan)
    if not len(small := np.flatnonzero(groups.sizes < _LARGE)):
        return thresholds
    rows = sample_rows(scores, groups, _MAX_CELLS // len(groups.keys))
    X = None if X is None else rows_of(X, rows)
    scores = scores[rows]
    codes = groups.codes[rows]
    categories = groups.classes()
    table = as_frame(X)
    revealing: dict[int, np.ndarray] = {}
    for each in categories if table is not None else ():
        revealing |= dict.fromkeys(columns_fixed_by(table, each[codes]), each)
    if table is not None and revealing:
        # Columns that reveal the group would leave no outsider resembling it, and so would scores
        # that depend on them. Both are left out.
        others = table.iloc[:, [i for i in range(table.shape[1]) if i not in revealing]]
        features = SideFeatures().fit_transform(others, None)
    else:
        features = SideFeatures().fit_transform(X, scores)
    resemblance = _resemblance(features, categories, codes, groups)
    if weights is not None:
        resemblance *= weights[rows, None]
    for group in small:
        counterfactual = scores
        if score and table is not None and revealing:
            changed = table.copy(deep=False)
            for position, each in revealing.items():
                alike = table.iloc[each[codes] == each[group], position].mode()
                set_to(changed, position, alike[:1] if len(alike) else table.iloc[:1, position])
            counterfactual = score(in_container_of(X, changed))
        order = np.argsort(-counterfactual)
        own = resemblance[order, group]
        thresholds[group] = np.interp(
            GRID, (own.cumsum() - own / 2) / own.sum(), counterfactual[order]
        )
    return thresholds


def _resemblance(
    features: Floats, categories: list[np.ndarray], codes: np.ndarray, groups: Groups
) -> Floats:
    """Return each row's estimated probability of being in each group.

    It is the product of one logistic regression for each attribute, raked so that the totals match
    the groups' sizes.
    """
    logs = np.zeros((len(codes), len(groups.keys)))
    for each in categories:
        if len(np.unique(each[codes])) > 1:
            model = logistic(features, each[codes])
            probabilities = np.full((len(codes), each.max() + 1), 1e-9)
            probabilities[:, model.classes_] += model.predict_proba(features)
            logs += np.log(probabilities)[:, each]
    weights = softmax(logs, axis=1)
    shares = (groups.sizes + 0.5) / (groups.sizes + 0.5).sum()
    for _ in range(10):
        weights *= shares / weights.mean(axis=0)
        weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray(weights)
