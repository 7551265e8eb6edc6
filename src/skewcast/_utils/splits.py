"""Every random split of rows. None puts a person's rows on both sides.

`persons` has a code for each row, which rows of one person share. None means that each row is a
person of its own. A person belongs to the stratum of their first row.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]


def folds(
    strata: np.ndarray, n_folds: int, persons: Rows | None, rng: np.random.Generator | None = None
) -> Rows:
    """Each row's fold. Every fold gets its share of each stratum's people.

    Without `rng`, the people are dealt out in the order in which they first appear.
    """
    first, owners = _people(len(strata), persons)
    order = np.arange(len(first)) if rng is None else rng.permutation(len(first))
    dealt = np.empty(len(first), dtype=np.intp)
    dealt[order[np.argsort(strata[first[order]], kind="stable")]] = np.arange(len(first)) % n_folds
    return dealt[owners]


def splits_of(folds: Rows) -> Iterator[tuple[Rows, Rows]]:
    """For each fold, the rows outside it and the rows in it."""
    return ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds))


def held_out(
    strata: np.ndarray, share: float, persons: Rows | None, rng: np.random.Generator
) -> np.ndarray:
    """Whether each row is held out. A stratum of two or more people is on both sides."""
    first, owners = _people(len(strata), persons)
    is_held_out = np.zeros(len(first), dtype=bool)
    for stratum in np.unique(strata[first]):
        members = rng.permutation(np.flatnonzero(strata[first] == stratum))
        is_held_out[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
    return is_held_out[owners]


def shuffled(rows: Rows, persons: Rows | None, rng: np.random.Generator) -> Rows:
    """Some rows in a random order of their people, so that a cut divides at most one person."""
    if persons is None:
        return rng.permutation(rows)
    first, owners = _people(len(rows), persons[rows])
    return rows[np.argsort(rng.permutation(len(first))[owners], kind="stable")]


def apart(parts: Iterable[Rows], persons: Rows | None) -> list[Rows]:
    """The parts, each without the rows of the people who are in an earlier one."""
    if persons is None:
        return list(parts)
    is_taken = np.zeros(persons.max() + 1, dtype=bool)
    kept = []
    for rows in parts:
        kept.append(rows[~is_taken[persons[rows]]])
        is_taken[persons[rows]] = True
    return kept


def among(persons: Rows | None, rows: np.ndarray) -> Rows | None:
    """The persons of some rows."""
    return None if persons is None else persons[rows]


def _people(n_rows: int, persons: Rows | None) -> tuple[Rows, Rows]:
    """Each person's first row, in increasing order, and each row's index among those."""
    if persons is None:
        return np.arange(n_rows), np.arange(n_rows)
    _, first, owners = np.unique(persons, return_index=True, return_inverse=True)
    return np.sort(first), np.argsort(np.argsort(first))[owners]
