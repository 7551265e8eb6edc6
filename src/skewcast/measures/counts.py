"""Arithmetic on tables of counts."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcast._utils.errors import SkewcastError, as_bad_input

Floats = NDArray[np.float64]


def as_counts(counts: ArrayLike) -> Floats:
    with as_bad_input():
        values = np.asarray(counts, dtype=np.float64)
    if values.ndim == 0 or not (np.isfinite(values) & (values >= 0)).all():
        raise SkewcastError("Counts must be an array of finite numbers, none of them negative.")
    return values


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, giving NaN wherever the denominator is zero."""
    return np.asarray(np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator)))


def intersections(n_attributes: int) -> list[tuple[int, ...]]:
    """Every non-empty subset of the attributes: single ones first, then pairs, and so on."""
    attributes = range(n_attributes)
    return [subset for size in attributes for subset in combinations(attributes, size + 1)]


def regroup(counts: NDArray[Any], levels: Sequence[int], keep: Sequence[int]) -> NDArray[Any]:
    """Sum counts of the finest groups into the groups of the attributes in `keep`.

    Axis 0 lists tables. Axis 1 lists the groups of all attributes, which have `levels` classes
    each, the last attribute varying fastest. Further axes are left as they are.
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
    """Count rows by group, target and prediction. Groups are numbered from 0."""
    cells = np.asarray(groups, dtype=np.intp) * 4
    cells += 2 * np.asarray(target, dtype=np.int8) + np.asarray(prediction, dtype=np.int8)
    return np.bincount(cells, weights, minlength=4 * n_groups).reshape(n_groups, 2, 2)


def is_rare(positive_share: float) -> bool:
    """Whether a threshold of 0.5 is likely to give nearly everyone the same decision."""
    return not 0.2 <= positive_share <= 0.8
