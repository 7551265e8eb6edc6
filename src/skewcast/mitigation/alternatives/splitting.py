"""Which rows train, which choose, and which confirm."""

from math import ceil
from typing import NamedTuple

import numpy as np

from skewcast.data.dataset import Rows
from skewcast.randomness import stream

_FOLDS = 3
_ENOUGH_TO_CHOOSE = 4000
"""With fewer rows in one fold, the next is used too."""


class Split(NamedTuple):
    searching: Rows
    confirming: Rows
    folds: list[tuple[Rows, Rows]]
    """The searching rows, divided into those to train and those to choose, once or more."""


def split_rows(groups: Rows, outcomes: np.ndarray, seed: int) -> Split:
    """A third confirms. Each part gets its share of every group and outcome."""
    shuffled = stream("alternatives", seed).permutation(len(groups))
    order = shuffled[np.lexsort((groups[shuffled].astype(np.int16), outcomes[shuffled] == 1))]
    ninths = np.empty(len(order), dtype=np.int8)
    ninths[order] = np.arange(len(order)) % 9
    confirms = ninths % 3 == 0
    folds = [
        (np.flatnonzero(~confirms & ~chooses), np.flatnonzero(~confirms & chooses))
        for chooses in (ninths // 3 == fold for fold in range(_FOLDS))
    ]
    needed = ceil(_ENOUGH_TO_CHOOSE / max(len(folds[0][1]), 1))
    return Split(np.flatnonzero(~confirms), np.flatnonzero(confirms), folds[:needed])
