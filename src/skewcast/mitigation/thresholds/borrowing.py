"""A small group's scores, as everyone else's suggest them.

All rows are scored as if they were in the group, and weighted by how much they resemble it.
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
"""A group with this many rows has no need to borrow."""
_MAX_CELLS = 2_000_000


def borrowed_cuts(
    X: Any,
    scores: Floats,
    groups: Groups,
    score: Callable[[Any], Floats] | None,
    weights: Floats | None,
) -> Floats:
    """Groups by `GRID`, and NaN for the large ones. `score` scores rows like those of X."""
    cuts = np.full((len(groups.keys), len(GRID)), np.nan)
    if not len(small := np.flatnonzero(groups.sizes < _LARGE)):
        return cuts
    rows = sample_rows(scores, groups, _MAX_CELLS // len(groups.keys))
    X = None if X is None else rows_of(X, rows)
    scores = scores[rows]
    codes = groups.codes[rows]
    classes = groups.classes()
    table = as_frame(X)
    telling: dict[int, np.ndarray] = {}
    for each in classes if table is not None else ():
        telling |= dict.fromkeys(columns_fixed_by(table, each[codes]), each)
    if table is not None and telling:  # The scores would give the group away too.
        others = table.iloc[:, [i for i in range(table.shape[1]) if i not in telling]]
        features = SideFeatures().fit_transform(others, None)
    else:
        features = SideFeatures().fit_transform(X, scores)
    resemblance = _resemblance(features, classes, codes, groups)
    if weights is not None:
        resemblance *= weights[rows, None]
    for group in small:
        as_if = scores
        if score and table is not None and telling:
            changed = table.copy(deep=False)
            for position, each in telling.items():
                alike = table.iloc[each[codes] == each[group], position].mode()
                set_to(changed, position, alike[:1] if len(alike) else table.iloc[:1, position])
            as_if = score(in_container_of(X, changed))
        order = np.argsort(-as_if)
        own = resemblance[order, group]
        cuts[group] = np.interp(GRID, (own.cumsum() - own / 2) / own.sum(), as_if[order])
    return cuts


def _resemblance(
    features: Floats, classes: list[np.ndarray], codes: np.ndarray, groups: Groups
) -> Floats:
    """Rows by groups: a product over the attributes, raked to the groups' sizes."""
    logs = np.zeros((len(codes), len(groups.keys)))
    for each in classes:
        if len(np.unique(each[codes])) > 1:
            model = logistic(features, each[codes])
            chances = np.full((len(codes), each.max() + 1), 1e-9)
            chances[:, model.classes_] += model.predict_proba(features)
            logs += np.log(chances)[:, each]
    weights = softmax(logs, axis=1)
    shares = (groups.sizes + 0.5) / (groups.sizes + 0.5).sum()
    for _ in range(10):
        weights *= shares / weights.mean(axis=0)
        weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray(weights)
