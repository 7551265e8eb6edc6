"""Splitting the rows into training, validation and test rows."""

from collections.abc import Iterator
from itertools import chain
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skewcast._utils import splits
from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Rows
from skewcast.data.training import Training
from skewcast.mitigation.thresholds.features import as_frame

_FOLDS = 3
_COLUMNS = 20
"""The most columns of a sparse matrix that are used one by one to order the rows. Each has to be
made dense, so one random projection stands in for the rest.
"""
_MIN_VALIDATION_ROWS = 4000
"""Folds are added until they hold this many validation rows together, or all folds are in use."""


class Split(NamedTuple):
    """The test rows (`confirming`), and the other rows (`searching`)."""

    searching: Rows
    confirming: Rows
    folds: list[tuple[Rows, Rows]]
    """The searching rows, divided into training and validation rows once for each fold."""


def in_order_of_content(X: Any, training: Training, seed: int) -> Rows:
    """Return a random order of the rows that depends on their values, not on their given order."""
    groups = training.groups
    positions = np.zeros(len(training.target), dtype=np.intp)
    keys = [groups.ranks()[groups.codes], training.target, training.weights]
    for key in chain((each for each in keys if each is not None), _columns(X)):
        # Use ranks, so that neither a column's type nor its unit matters.
        ranks, distinct = pd.factorize(key, sort=True, use_na_sentinel=False)
        positions, different = pd.factorize(positions * len(distinct) + ranks, sort=True)
        if len(different) == len(positions):
            break
    return stream("order", seed).permutation(np.argsort(positions))


def _columns(X: Any) -> Iterator[Any]:
    """Yield sortable columns that tell the rows of X apart, whatever its type."""
    if sparse.issparse(X):
        X = sparse.csc_array(X)
        yield from (X[:, [index]].toarray().ravel() for index in range(min(X.shape[1], _COLUMNS)))
        yield X.tocsr() @ stream("columns").random(X.shape[1])
    elif (table := as_frame(X)) is None:
        yield pd.Series([repr(np.asarray(row).tolist()) for row in X])
    else:
        for _, cells in table.infer_objects().items():
            yield cells if cells.dtype.kind in "biufmM" else cells.astype(object).map(str)


def split_rows(groups: Rows, outcomes: np.ndarray, persons: Rows | None = None) -> Split:
    """Set aside a third of the already shuffled rows as test rows, and fold the rest.

    Every part is stratified by group and outcome.
    """
    ninths = splits.folds((outcomes == 1) * (groups.max() + 1) + groups, 9, persons)
    confirms = ninths % 3 == 0
    folds = [
        (np.flatnonzero(~confirms & ~chooses), np.flatnonzero(~confirms & chooses))
        for chooses in (ninths // 3 == fold for fold in range(_FOLDS))
    ]
    needed = ceil(_MIN_VALIDATION_ROWS / max(len(folds[0][1]), 1))
    return Split(np.flatnonzero(~confirms), np.flatnonzero(confirms), folds[:needed])
