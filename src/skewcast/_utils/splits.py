"""Random splits of rows that keep each person's rows together.

Throughout, `persons` has a code for each row, and the rows of one person share a code. If it is
None, every row is a different person. A person belongs to the stratum of their first row.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]


def folds(
    strata: np.ndarray, n_folds: int, persons: Rows | None, rng: np.random.Generator | None = None
) -> Rows:
    """Return each row's fold, spreading each stratum's people evenly over the folds.

    Without `rng`, people are assigned in the order in which they first appear.
    """
    first, owners = _people(len(strata), persons)
    order = np.arange(len(first)) if rng is None else rng.permutation(len(first))
    dealt = np.empty(len(first), dtype=np.intp)
    dealt[order[np.argsort(strata[first[order]], kind="stable")]] = np.arange(len(first)) % n_folds
    return dealt[owners]


def splits_of(folds: Rows) -> Iterator[tuple[Rows, Rows]]:
    """Yield, for each fold, the rows outside the fold and the rows inside it."""
    return ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds))


def held_out(
    strata: np.ndarray, share: float, persons: Rows | None, rng: np.random.Generator
) -> np.ndarray:
    """Return a mask that holds out about `share` of each stratum's people.

    A stratum of two or more people has at least one on each side.
    """
    first, owners = _people(len(strata), persons)
    is_held_out = np.zeros(len(first), dtype=bool)
    for stratum in np.unique(strata[first]):
        members = rng.permutation(np.flatnonzero(strata[first] == stratum))
        is_held_out[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
    return is_held_out[owners]


def shuffled(rows: Rows, persons: Rows | None, rng: np.random.Generator) -> Rows:
    """Shuffle rows but keep each person's together, so that a split divides at most one person."""
    if persons is None:
        return rng.permutation(rows)
    first, owners = _people(len(rows), persons[rows])
    return rows[np.argsort(rng.permutation(len(first))[owners], kind="stable")]


def apart(parts: Iterable[Rows], persons: Rows | None) -> list[Rows]:
    """Return the parts, each without the rows of people who appear in an earlier part."""
    if persons is None:
        return list(parts)
    is_taken = np.zeros(persons.max() + 1, dtype=bool)
    kept = []
    for rows in parts:
        kept.append(rows[~is_taken[persons[rows]]])
        is_taken[persons[rows]] = True
    return kept


def among(persons: Rows | None, rows: np.ndarray) -> Rows | None:
    """Return the person codes of the given rows, or None if there are no codes."""
    return None if persons is None else persons[rows]


def _people(n_rows: int, persons: Rows | None) -> tuple[Rows, Rows]:
    """Return each person's first row, in increasing order, and each row's index into that list."""
    if persons is None:
        return np.arange(n_rows), np.arange(n_rows)
    _, first, owners = np.unique(persons, return_index=True, return_inverse=True)
    return np.sort(first), np.argsort(np.argsort(first))[owners]
