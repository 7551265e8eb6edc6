"""Count people by stratum, protected group and cell, for all the metrics to share.

A cell is a combination of the values that a metric distinguishes: the outcome for balance, the
outcome and the decision for an audit, and both models' decisions for a comparison. Metrics that use
these counts take the same time for any number of rows. A metric that needs the rows themselves gets
each row's group from `People.groups`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skewcast._utils.splits import Rows
from skewcast.data.people import People
from skewcast.measures.counts import Floats, intersections, ratio
from skewcast.measures.dependence import design_effects_of_means
from skewcast.measures.parity import SMALL_SHARE

_BORROWED_PEOPLE = 3
"""How many people the pattern of weights in all groups counts for, beside a group's own."""
_BY_STRATUM = ("people", "weights", "squares", "unknown", "members", "everyone")


class RateCounts(NamedTuple):
    """A rate's numerator and denominator by stratum and group, at the effective sample size."""

    successes: Floats
    trials: Floats
    weights: Floats | None
    """The total weight of the trials, by stratum and group.

    It is None unless there are several strata, and the rows are weighted or repeat people.
    """


@dataclass(frozen=True)
class Attribute:
    """The counts for a protected column, or for an intersection of several columns.

    The arrays `people`, `weights` and `squares` have the axes stratum, group and cell.
    """

    columns: list[str]
    levels: list[int]
    groups: list[tuple[str, ...]]
    people: Floats
    weights: Floats
    squares: Floats
    """The sums of the squared weights. Without weights, this equals `people` and `weights`."""
    unknown: np.ndarray
    """The number of people whose group is unknown, by stratum."""
    members: Floats
    """The weight of each group by stratum, including its people who are in no cell."""
    everyone: Floats
    """The weight of all people by stratum, including those who are in no group."""
    pairs: Floats | None = None
    """The sums of the products of weights, over all pairs of rows of the same person.

    This is None if nobody has several rows. The axes are scope, stratum, group, the first row's
    cell and the second row's cell. Scope 0 has the pairs with both rows in the stratum, and scope 1
    the pairs whose second row is in any stratum.
    """

    @property
    def sizes(self) -> np.ndarray:
        return np.asarray(self.people.sum(axis=(0, 2)).round(), dtype=np.int64)

    @property
    def small(self) -> np.ndarray:
        """Whether each group has people, but under 2% of the weight of all people."""
        members = self.members.sum(axis=0)
        return np.asarray((self.sizes > 0) & (members < SMALL_SHARE * self.everyone.sum()))

    def among(self, strata: slice) -> "Attribute":
        """Select one stratum, or several strata that together hold all of each person's rows."""
        parts = {name: getattr(self, name)[strata] for name in _BY_STRATUM}
        pairs = None if self.pairs is None else self.pairs[:, strata]
        if pairs is not None and pairs.shape[1] == 1:
            pairs = pairs[[0, 0]]
        return replace(self, **parts, pairs=pairs)

    def merged(self) -> "Attribute":
        """Return the counts with all strata merged into one."""
        sums = {name: getattr(self, name).sum(axis=0, keepdims=True) for name in _BY_STRATUM}
        pairs = None if self.pairs is None else self.pairs[[1, 1]].sum(axis=1, keepdims=True)
        return replace(self, **sums, pairs=pairs)

    def design_effects(self, cells: Sequence[int], values: Sequence[float]) -> Floats:
        """Return the factor by which repeated people inflate the variance of each group's mean.

        The mean is over the rows in `cells`, and `values` gives the value of a row in each cell.
        """
        if self.pairs is None:
            return np.ones(len(self.groups))
        pairs = self.pairs[1].sum(axis=0)[:, cells][:, :, cells]
        squares, sums = (each.sum(axis=0)[:, cells] for each in (self.squares, self.weights))
        return design_effects_of_means(np.asarray(values, dtype=float), squares, sums, pairs)

    def rate_counts(
        self, hits: Sequence[int], misses: Sequence[int], *, for_tests: bool = True
    ) -> RateCounts:
        """Count the people in the cells `hits`, out of those in `hits` and `misses` together.

        The counts are scaled down to the effective sample size, which allows for unequal weights
        and for repeated people. `for_tests` makes that size more cautious for small groups.
        """
        people, weights, squares = (
            np.stack([each[..., hits].sum(axis=-1), each[..., misses].sum(axis=-1)])
            for each in (self.people, self.weights, self.squares)
        )
        k = weights[0]
        n = weights.sum(axis=0)
        n2 = squares.sum(axis=0)
        design_effects = self.design_effects([*hits, *misses], [1] * len(hits) + [0] * len(misses))
        if np.array_equal(people, weights):
            by_stratum = self.pairs is not None and len(n) > 1
            return RateCounts(k / design_effects, n / design_effects, n if by_stratum else None)
        shrinkage = np.nan_to_num(ratio(n, n2)) / _variance_over_kish(people, weights, squares)
        if for_tests:
            # A small group can have even weights by chance, so blend its unevenness with the
            # average over all groups.
            headcounts = people.sum(axis=0)
            own = np.nan_to_num(ratio(headcounts * n2, n**2))
            blended = (headcounts * own + 50 * np.average(own, weights=headcounts)) / (
                headcounts + 50
            )
            shrinkage *= np.minimum(own / blended, 1)
        shrinkage /= design_effects
        return RateCounts(k * shrinkage, n * shrinkage, n if len(n) > 1 else None)


def disaggregate(people: People, cells: np.ndarray, n_cells: int) -> list[Attribute]:
    """Return the counts for each protected column and for each intersection of columns.

    `cells` has each row's cell as a code below `n_cells`. A row with the code -1 is in no cell.
    """
    classes = people.classes
    sums = finest_sums(people, cells, n_cells)
    n_strata = sums.shape[1]
    all_people, all_weight, _ = np.resize(
        sums.reshape(len(sums), n_strata, -1).sum(axis=2), (3, n_strata)
    )
    pairs = _finest_pairs(people, cells, n_cells)
    attributes = []
    for subset in intersections(len(classes)):
        others = tuple(2 + axis for axis in range(len(classes)) if axis not in subset)
        in_a_group = (slice(None), slice(None), *(slice(1, None),) * len(subset))
        known = sums.sum(axis=others)[in_a_group]
        levels = list(known.shape[2:-1])
        # Without weights there is one array of sums, which `resize` repeats.
        headcounts, mass, squares = np.resize(known, (3, n_strata, prod(levels), n_cells + 1))
        attribute = Attribute(
            columns=[str(classes[axis].name) for axis in subset],
            levels=levels,
            groups=list(product(*(classes[axis].cat.categories for axis in subset))),
            people=headcounts[..., 1:],
            weights=mass[..., 1:],
            squares=squares[..., 1:],
            unknown=(all_people - headcounts.sum(axis=(1, 2))).round().astype(np.int64),
            members=mass.sum(axis=2),
            everyone=all_weight,
        )
        if pairs is not None:
            shape = 2, n_strata, prod(levels), n_cells, n_cells
            attribute = replace(attribute, pairs=pairs.sum(axis=others)[in_a_group].reshape(shape))
        attributes.append(attribute)
    return attributes


def finest_sums(people: People, cells: np.ndarray, n_cells: int) -> Floats:
    """Sum the people by stratum, by the category of each protected column, and by cell.

    The first axis has the number of people and, if there are weights, the sums of the weights and
    of their squares. On the axes of the columns and the cells, index 0 holds the missing values.
    """
    indices, shape = _flat_indices(people, cells, n_cells)
    sums = np.array([np.bincount(indices, each, prod(shape)) for each in people.amounts()], float)
    return sums.reshape(-1, *shape)


def _finest_pairs(people: People, cells: np.ndarray, n_cells: int) -> Floats | None:
    """Compute `Attribute.pairs` with one axis for each protected column, as in `finest_sums`."""
    if people.persons is None:
        return None
    indices, shape = _flat_indices(people, cells, n_cells)
    weights = np.ones(len(cells)) if people.weights is None else np.asarray(people.amounts()[1])
    # Only the cells that occur need a column: without a target, that is two of seven.
    occurring = np.flatnonzero(np.bincount(cells + 1, minlength=n_cells + 1))
    columns = np.searchsorted(occurring, np.arange(n_cells + 1))[cells + 1]
    every = np.arange(prod(shape))
    squares = np.bincount(indices, None if people.weights is None else weights**2, len(every))

    def pairs_within(persons: Rows) -> Floats:
        size = persons.max() + 1
        totals = np.bincount(persons * len(occurring) + columns, weights, size * len(occurring))
        rows = sparse.coo_array((weights, (indices, persons)), (len(every), size))
        pairs = np.zeros((len(every), n_cells + 1))
        pairs[:, occurring] = rows @ totals.reshape(size, -1)
        pairs[every, every % (n_cells + 1)] -= squares  # A row does not pair with itself.
        return pairs.reshape(*shape, -1)[..., 1:, 1:].clip(0)

    anywhere = pairs_within(people.persons)
    if people.strata is None:
        return np.array([anywhere, anywhere])
    in_stratum = pd.factorize(people.persons * shape[0] + people.strata.cat.codes.to_numpy())[0]
    return np.array([pairs_within(in_stratum), anywhere])


def _flat_indices(people: People, cells: np.ndarray, n_cells: int) -> tuple[Rows, list[int]]:
    """Return each row's flat index into the array of finest sums, and that array's shape."""
    if people.strata is None:
        shape = [1]
        indices = np.zeros(len(cells), np.intp)
    else:
        shape = [len(people.strata.cat.categories)]
        indices = people.strata.cat.codes.to_numpy(np.intp, copy=True)
    axes = [(each.cat.codes.to_numpy(), len(each.cat.categories)) for each in people.classes]
    for codes, size in [*axes, (cells, n_cells)]:
        shape.append(size + 1)
        indices *= size + 1
        indices += codes
        indices += 1
    return indices, shape


def _variance_over_kish(people: Floats, weights: Floats, squares: Floats) -> Floats:
    """Return the factor by which a rate's variance exceeds what Kish's effective size implies.

    Kish's size is too large if a group's rarer outcome has the larger weights. The first axis of
    each argument has the two outcomes. With m as an outcome's weighted mean weight, a rate p has
    the variance p(1 - p)((1 - p)m[0] + p m[1]) / n, whereas Kish's size swaps the inner p and 1 -
    p. A factor of 1.1 or less is returned as 1.
    """
    shares = ratio(weights, weights.sum(axis=0))
    own = ratio(squares, weights)
    # A group with few people of one outcome says little about that outcome's weights, so blend them
    # with the pattern in all groups.
    evidence = people.min(axis=0)
    log_ratio = np.nansum(evidence * np.log(own[0] / own[1])) / max(evidence.sum(), 1)
    expected = own[::-1] * np.exp([log_ratio, -log_ratio])[:, None, None]
    blended = (people * np.nan_to_num(own) + _BORROWED_PEOPLE * expected) / (
        people + _BORROWED_PEOPLE
    )
    typical = np.fmax(own, blended)
    excess = (shares[::-1] * typical).sum(axis=0) / ratio(squares.sum(axis=0), weights.sum(axis=0))
    return np.where(excess > 1.1, excess, 1)
