"""Which rows train, which choose, and which confirm."""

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
"""Of a sparse matrix, so many are taken one by one, as those of a dense one are."""
_ENOUGH_TO_CHOOSE = 4000
"""With fewer rows in one fold, the next is used too."""


class Split(NamedTuple):
    searching: Rows
    confirming: Rows
    folds: list[tuple[Rows, Rows]]
    """The searching rows, divided into those to train and those to choose, once or more."""


def in_order_of_content(X: Any, training: Training, seed: int) -> Rows:
    """A random order of the rows that depends on what they hold, and not on where they stood."""
    groups = training.groups
    places = np.zeros(len(training.target), dtype=np.intp)
    keys = [groups.ranks()[groups.codes], training.target, training.weights]
    for key in chain((each for each in keys if each is not None), _columns(X)):
        # Ranks, so that neither a column's type nor its unit matters.
        ranks, distinct = pd.factorize(key, sort=True, use_na_sentinel=False)
        places, different = pd.factorize(places * len(distinct) + ranks, sort=True)
        if len(different) == len(places):
            break
    return stream("order", seed).permutation(np.argsort(places))


def _columns(X: Any) -> Iterator[Any]:
    if sparse.issparse(X):
        X = sparse.csc_array(X)
        yield from (X[:, [place]].toarray().ravel() for place in range(min(X.shape[1], _COLUMNS)))
        yield X.tocsr() @ stream("columns").random(X.shape[1])
    elif (table := as_frame(X)) is None:
        yield pd.Series([repr(np.asarray(row).tolist()) for row in X])
    else:
        for _, cells in table.infer_objects().items():
            yield cells if cells.dtype.kind in "biufmM" else cells.astype(object).map(str)


def split_rows(groups: Rows, outcomes: np.ndarray, persons: Rows | None = None) -> Split:
    """Of shuffled rows, a third confirms. Each part gets its share of every group and outcome."""
    ninths = splits.folds((outcomes == 1) * (groups.max() + 1) + groups, 9, persons)
    confirms = ninths % 3 == 0
    folds = [
        (np.flatnonzero(~confirms & ~chooses), np.flatnonzero(~confirms & chooses))
        for chooses in (ninths // 3 == fold for fold in range(_FOLDS))
    ]
    needed = ceil(_ENOUGH_TO_CHOOSE / max(len(folds[0][1]), 1))
    return Split(np.flatnonzero(~confirms), np.flatnonzero(confirms), folds[:needed])
