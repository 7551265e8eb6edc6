"""Measures of how equal the sizes of some groups are.

Each measure takes group sizes along the last axis and returns a value from 0 to 1, where 1 means
that all groups have the same size. The Gini, Shannon, Simpson and imbalance-ratio measures are
defined in Table 3 of Mecati et al. (2023).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from skewcast._utils.docstrings import shared_parameters
from skewcast.measures.counts import Floats, as_counts, ratio

_balance_parameters = shared_parameters(
    counts="""
        counts : array-like of shape (..., n_groups)
            The size of each group, along the last axis. Sizes must be finite and not negative.
            Any leading axes hold separate sets of groups.
        """,
    count_empty="""
        count_empty : bool or ndarray of bool of shape (n_groups,), default=True
            Whether a group of size 0 counts as one of the groups, which lowers the balance. An
            array makes this choice for each group.
        """,
    balance="""
        balance : float or ndarray of shape (...)
            A value from 0 to 1, where 1 means that all groups have the same size. It is NaN if
            all sizes are 0, or if there are fewer than two groups.
        """,
)


@_balance_parameters
def gini(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """Return the normalised Gini index of heterogeneity of some group sizes.

    For m groups, the index is `m / (m - 1) * (1 - sum(shares ** 2))`. It is the Gini impurity
    scaled to the range from 0 to 1, and not the Gini coefficient of inequality.

    Parameters
    ----------
    {counts}
    {count_empty}

    Returns
    -------
    {balance}

    Examples
    --------
    >>> from skewcast.measures import gini
    >>> gini([[50, 50], [90, 10]]).round(2).tolist()
    [1.0, 0.36]
    """
    shares, m = _shares(counts, count_empty)
    return _unit(m / (m - 1) * (1 - (shares**2).sum(axis=-1)))


@_balance_parameters
def shannon(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """Return the normalised Shannon entropy of some group sizes.

    For m groups, the index is `-sum(shares * log(shares)) / log(m)`.

    Parameters
    ----------
    {counts}
    {count_empty}

    Returns
    -------
    {balance}

    Examples
    --------
    >>> from skewcast.measures import shannon
    >>> shannon([[50, 50], [90, 10]]).round(2).tolist()
    [1.0, 0.47]
    """
    shares, m = _shares(counts, count_empty)
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=-1)
    return _unit(entropy / np.log(m))


@_balance_parameters
def simpson(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """Return the normalised inverse Simpson index of some group sizes.

    For m groups, the index is `(1 / sum(shares ** 2) - 1) / (m - 1)`.

    Parameters
    ----------
    {counts}
    {count_empty}

    Returns
    -------
    {balance}

    Examples
    --------
    >>> from skewcast.measures import simpson
    >>> simpson([[50, 50], [90, 10]]).round(2).tolist()
    [1.0, 0.22]
    """
    shares, m = _shares(counts, count_empty)
    return _unit((ratio(1, (shares**2).sum(axis=-1)) - 1) / (m - 1))


@_balance_parameters
def imbalance_ratio(counts: ArrayLike, *, count_empty: bool | np.ndarray = True) -> Floats:
    """Return the size of the smallest group divided by the size of the largest.

    Parameters
    ----------
    {counts}
    {count_empty}

    Returns
    -------
    {balance}

    Examples
    --------
    >>> from skewcast.measures import imbalance_ratio
    >>> float(imbalance_ratio([80, 20, 0]))
    0.0
    >>> float(imbalance_ratio([80, 20, 0], count_empty=False))
    0.25
    """
    shares, m = _shares(counts, count_empty)
    smallest = shares.min(axis=-1, where=count_empty | (shares > 0), initial=1)
    return _unit(np.where(np.isnan(m), np.nan, ratio(smallest, shares.max(axis=-1, initial=0))))


# The tools and studies take their measures from this dict. docs/code.md says how to add one.
MEASURES: dict[str, Callable[..., Floats]] = {
    "gini": gini,
    "shannon": shannon,
    "simpson": simpson,
    "imbalance_ratio": imbalance_ratio,
}
"""The balance measures, as a dict from each measure's name to its function.

The keys are "gini", "shannon", "simpson" and "imbalance_ratio". Every function takes group sizes
and `count_empty`, and returns a value from 0 to 1.

Examples
--------
>>> from skewcast.measures import MEASURES
>>> round(float(MEASURES["gini"]([90, 10])), 2)
0.36
"""


def _shares(counts: ArrayLike, count_empty: bool | np.ndarray) -> tuple[Floats, Floats]:
    """Return each group's share, and the number of groups (NaN if there are fewer than two)."""
    sizes = as_counts(counts)
    m = (count_empty | (sizes > 0)).sum(axis=-1)
    return ratio(sizes, sizes.sum(axis=-1, keepdims=True)), np.where(m >= 2, m, np.nan)


def _unit(values: Floats) -> Floats:
    """Clip rounding errors to the range from 0 to 1. Adding zero turns -0.0 into 0.0."""
    return np.clip(values, 0, 1) + 0.0
