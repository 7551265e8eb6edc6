"""Counting people by protected group. After this step, nothing depends on their number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from skewcast.audit.people import People
from skewcast.measures.counts import Floats, intersections, ratio
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.measures.parity import SMALL_SHARE


@dataclass(frozen=True)
class Attribute:
    """A protected column, or an intersection of several. Arrays are by stratum, group and cell."""

    columns: list[str]
    levels: list[int]
    groups: list[tuple[str, ...]]
    people: Floats
    weights: Floats
    squares: Floats
    """Of the weights. Without any, all three arrays are the same."""
    unknown: np.ndarray
    """By stratum, the people who are in no group."""

    @property
    def sizes(self) -> np.ndarray:
        return np.asarray(self.people.sum(axis=(0, 2)).round(), dtype=np.int64)

    @property
    def small(self) -> np.ndarray:
        """The groups that have people, but under 2% of them."""
        weights = self.weights.sum(axis=(0, 2))
        return np.asarray((weights > 0) & (weights < SMALL_SHARE * weights.sum()))

    def merged(self, strata: slice = slice(None)) -> "Attribute":
        """Some strata, or all, as one."""
        names = ("people", "weights", "squares", "unknown")
        return replace(
            self, **{n: getattr(self, n)[strata].sum(axis=0, keepdims=True) for n in names}
        )

    def rate_counts(self, criterion: str, *, for_tests: bool = True) -> tuple[Floats, Floats]:
        """A rate's successes and trials by stratum and group, at Kish's effective sample size."""
        cells = CRITERIA_BY_KEY[criterion]
        k, n = (self.weights[..., c].sum(axis=-1) for c in (cells.numerator, cells.denominator))
        k2, n2 = (self.squares[..., c].sum(axis=-1) for c in (cells.numerator, cells.denominator))
        shrinkage = np.nan_to_num(ratio(n, n2))
        # Kish's size is too large where the rarer outcome has the larger weights.
        if 0 < k.sum() < n.sum():
            p = k.sum() / n.sum()
            excess = ((1 - p) / p * k2.sum() + p / (1 - p) * (n2 - k2).sum()) / n2.sum()
            shrinkage /= excess if excess > 1.1 else 1
        if for_tests and n.any():
            # A few people cannot show how uneven their weights get, so the others' count too.
            people = self.people[..., cells.denominator].sum(axis=-1)
            own = np.nan_to_num(ratio(people * n2, n**2))
            blended = (people * own + 50 * np.average(own, weights=people)) / (people + 50)
            shrinkage *= np.minimum(own / blended, 1)
        return k * shrinkage, n * shrinkage


def tally(people: People, cells: np.ndarray, n_cells: int) -> Iterator[Attribute]:
    """Count each column and intersection, from one pass over the rows.

    `cells` are codes below `n_cells`, and a row with a negative one is not counted.
    """
    classes, strata = people.classes, people.strata
    # Place 0 of each axis takes the rows whose code is missing.
    shape = [*(len(each.cat.categories) + 1 for each in classes), n_cells + 1]
    places = (
        np.zeros(len(cells), np.intp)
        if strata is None
        else strata.cat.codes.to_numpy(np.intp, copy=True)
    )
    for codes, size in zip(
        [*(each.cat.codes.to_numpy() for each in classes), cells], shape, strict=True
    ):
        places *= size
        places += codes
        places += 1
    shape.insert(0, 1 if strata is None else len(strata.cat.categories))
    amounts = [people.counts]
    if people.weights is not None:
        weights, copies = people.weights / people.weights.max(), people.counts
        amounts += [weights**power * (1 if copies is None else copies) for power in (1, 2)]
    sums = np.array([np.bincount(places, each, prod(shape)) for each in amounts], dtype=float)
    sums = sums.reshape(-1, *shape)[..., 1:]
    everyone = sums[0].reshape(shape[0], -1).sum(axis=1)
    for subset in intersections(len(classes)):
        others = tuple(2 + axis for axis in range(len(classes)) if axis not in subset)
        known = sums.sum(axis=others)[:, :, *(slice(1, None),) * len(subset)]
        counted = np.resize(known, (3, shape[0], prod(known.shape[2:-1]), n_cells))
        yield Attribute(
            [str(classes[axis].name) for axis in subset],
            list(known.shape[2:-1]),
            list(product(*(classes[axis].cat.categories for axis in subset))),
            counted[0],
            counted[1],
            counted[2],
            (everyone - counted[0].sum(axis=(1, 2))).round().astype(np.int64),
        )
