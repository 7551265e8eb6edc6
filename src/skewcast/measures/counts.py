"""Arithmetic on tables of counts."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcast._utils.errors import SkewcastError, as_bad_input

Floats = NDArray[np.float64]


def as_counts(counts: ArrayLike) -> Floats:
    """Convert counts to an array of floats, and refuse any that are negative or not finite."""
    with as_bad_input():
        values = np.asarray(counts, dtype=np.float64)
    if values.ndim == 0 or not (np.isfinite(values) & (values >= 0)).all():
        raise SkewcastError("Counts must be an array of finite numbers, none of them negative.")
    return values


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, giving NaN wherever the denominator is zero."""
    return np.asarray(np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator)))


def intersections(n_attributes: int) -> list[tuple[int, ...]]:
    """Return every non-empty subset of the column indices, from the smallest to the largest."""
    attributes = range(n_attributes)
    return [subset for size in attributes for subset in combinations(attributes, size + 1)]


def regroup(counts: NDArray[Any], levels: Sequence[int], keep: Sequence[int]) -> NDArray[Any]:
    """Sum the counts of the finest groups into groups formed by only the columns in `keep`.

    Axis 0 of `counts` runs over separate tables. Axis 1 runs over every combination of the
    protected columns' categories, with the last column varying fastest. `levels` gives each
    column's number of categories. Any further axes are left as they are.
    """
    tables, _, *outcomes = counts.shape
    dropped = tuple(1 + axis for axis in range(len(levels)) if axis not in keep)
    summed: NDArray[Any] = counts.reshape(tables, *levels, *outcomes).sum(axis=dropped)
    return summed.reshape(tables, -1, *outcomes)


def confusion_counts(
    groups: ArrayLike,
    n_groups: int,
    target: ArrayLike,
    prediction: ArrayLike,
    weights: ArrayLike | None = None,
) -> NDArray[Any]:
    """Count the rows by group, true label and predicted label. Groups are numbered from 0."""
    cells = np.asarray(groups, dtype=np.intp) * 4
    cells += 2 * np.asarray(target, dtype=np.int8) + np.asarray(prediction, dtype=np.int8)
    return np.bincount(cells, weights, minlength=4 * n_groups).reshape(n_groups, 2, 2)


def is_rare(positive_share: float) -> bool:
    """Return whether one label is so rare that a threshold of 0.5 may hardly ever predict it."""
    return not 0.2 <= positive_share <= 0.8
