"""A small group's scores, as everyone else's suggest them.

All rows are scored as if they were in the group, and weighted by how much they resemble it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils import _safe_indexing

from skewcast.measures.counts import Floats
from skewcast.mitigation.thresholds.groups import Groups
from skewcast.mitigation.thresholds.rates import GRID
from skewcast.mitigation.thresholds.side_features import SideFeatures, is_table, logistic, some_rows

_LARGE = 2000
"""A group with this many rows has no need to borrow."""
_MAX_CELLS = 2_000_000


def borrowed_cuts(
    X: Any, scores: Floats, groups: Groups, score: Callable[[Any], Floats] | None
) -> Floats:
    """Groups by `GRID`, and NaN for the large ones. `score` scores rows like those of X."""
    cuts, small = (
        np.full((len(groups.keys), len(GRID)), np.nan),
        np.flatnonzero(groups.sizes < _LARGE),
    )
    if not len(small):
        return cuts
    rows = some_rows(len(scores), _MAX_CELLS // len(groups.keys))
    X, scores, codes = (
        None if X is None else _safe_indexing(X, rows),
        scores[rows],
        groups.codes[rows],
    )
    classes, table = groups.classes(), pd.DataFrame(X) if score and is_table(X) else None
    telling = {} if table is None else _columns_that_tell(table, [each[codes] for each in classes])
    if table is not None and telling:  # The scores would give the group away too.
        others = table.iloc[:, [i for i in range(table.shape[1]) if i not in telling]]
        features = SideFeatures().fit_transform(others, None)
    else:
        features = SideFeatures().fit_transform(X, scores)
    weights = _resemblance(features, classes, codes, groups)
    for group in small:
        as_if = scores
        if score and table is not None and telling:
            changed = table.copy() if isinstance(X, pd.DataFrame) else np.array(X)
            for column, (attribute, values) in telling.items():
                value = values.get(classes[attribute][group], values.iloc[0])
                getattr(changed, "iloc", changed)[:, column] = value
            as_if = score(changed)
        order = np.argsort(-as_if)
        own = weights[order, group]
        cuts[group] = np.interp(GRID, (own.cumsum() - own / 2) / own.sum(), as_if[order])
    return cuts


def _columns_that_tell(
    table: pd.DataFrame, classes: list[np.ndarray]
) -> dict[int, tuple[int, pd.Series]]:
    """The columns that an attribute fixes, such as its indicators: which one, and to what."""
    found = {}
    for position in range(table.shape[1]):
        cells = table.iloc[:, position].reset_index(drop=True)
        for attribute, codes in enumerate(classes):
            if 1 < cells.nunique() <= codes.max() + 1 and cells.groupby(codes).nunique().max() == 1:
                found[position] = attribute, cells.groupby(codes).first()
    return found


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
    weights, shares = softmax(logs, axis=1), (groups.sizes + 0.5) / (groups.sizes + 0.5).sum()
    for _ in range(10):
        weights *= shares / weights.mean(axis=0)
        weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray(weights)
