"""Balance measures. The first four are those of Mecati et al. 2023, Table 3.

Each takes group sizes along the last axis and gives a value in [0, 1], where 1 means equal sizes.
With `count_empty=False`, a group without rows is not one of the m groups; an array says that for
each group. With no rows, or fewer than two groups, balance is undefined.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from skewcast.measures.counts import Floats, as_counts, ratio


def gini(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """m / (m - 1) * (1 - sum of squared shares)."""
    shares, m = _shares(counts, count_empty)
    return _unit(m / (m - 1) * (1 - (shares**2).sum(axis=-1)))


def shannon(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """The entropy of the shares, divided by ln m."""
    shares, m = _shares(counts, count_empty)
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=-1)
    return _unit(entropy / np.log(m))


def simpson(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """(1 / sum of squared shares - 1) / (m - 1)."""
    shares, m = _shares(counts, count_empty)
    return _unit((ratio(1, (shares**2).sum(axis=-1)) - 1) / (m - 1))


def imbalance_ratio(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """The size of the smallest group, divided by that of the largest."""
    shares, m = _shares(counts, count_empty)
    smallest = shares.min(axis=-1, where=count_empty | (shares > 0), initial=1)
    return _unit(np.where(np.isnan(m), np.nan, ratio(smallest, shares.max(axis=-1, initial=0))))


MEASURES: dict[str, Callable[..., Floats]] = {
    "gini": gini,
    "shannon": shannon,
    "simpson": simpson,
    "imbalance_ratio": imbalance_ratio,
}
"""The one list of balance measures. docs/code.md says how to add one."""


def _shares(counts: ArrayLike, count_empty: bool | np.ndarray) -> tuple[Floats, Floats]:
    """Each group's share, and the number of groups m, which is NaN below two."""
    sizes = as_counts(counts)
    m = (count_empty | (sizes > 0)).sum(axis=-1)
    return ratio(sizes, sizes.sum(axis=-1, keepdims=True)), np.where(m >= 2, m, np.nan)


def _unit(values: Floats) -> Floats:
    """Undo rounding that steps outside [0, 1]. Adding zero turns -0.0 into 0.0."""
    return np.clip(values, 0, 1) + 0.0
