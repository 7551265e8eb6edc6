"""The two mutations, and the split into training and test rows.

The first mutation makes a *pool*: the real rows, resampled so that the distribution attribute has a
chosen distribution and any further attributes have random ones. The second mutation draws a dataset
from the pool, with a chosen share for the rarest category of the share attribute. A dataset is
therefore just a vector of indices into its pool.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Dataset, Rows, concatenate
from skewcast.measures.counts import Floats
from skewcast.studies.imbalance.grid import (
    DISTRIBUTIONS,
    Identity,
    Mix,
    class_shares,
    class_sizes,
    mixes,
)
from skewcast.studies.imbalance.mutation.samplers import sampler_named
from skewcast.studies.imbalance.mutation.source import Partition, Source
from skewcast.studies.imbalance.settings import Settings, splits_first


@dataclass(frozen=True)
class Pool:
    """The rows after the first mutation, from which the datasets for all shares are drawn."""

    data: Dataset
    partition_sizes: list[int]
    """The size of each partition. The partitions are stored in order, training rows first."""
    is_rare: NDArray[np.bool_]
    """For each row, whether it is in the share attribute's rarest category."""

    @cached_property
    def urns(self) -> list["Urn"]:
        """An urn for each partition, so that training and test rows are drawn separately."""
        ends = np.cumsum(self.partition_sizes)
        starts = ends - self.partition_sizes
        return [Urn(self.is_rare[a:b], first_row=a) for a, b in zip(starts, ends, strict=True)]


class Split(NamedTuple):
    """One dataset's training and test rows, as indices into its pool."""

    identity: Identity
    training: Rows
    test: Rows


class Urn:
    """Marked and unmarked rows to draw with replacement.

    It follows `ovun.sample(method="both")` of the R package ROSE.
    """

    def __init__(self, marked: NDArray[np.bool_], first_row: int = 0) -> None:
        self._marked = first_row + np.flatnonzero(marked)
        self._others = first_row + np.flatnonzero(~marked)

    def draw(self, p: float, rng: np.random.Generator) -> Rows:
        """Draw as many rows as the urn holds, of which a Binomial(n, p) number are marked.

        The marked rows come first in the result. If the urn holds only one kind of row, p cannot be
        met and all rows are drawn from that kind.
        """
        size = len(self._marked) + len(self._others)
        has_both = 0 < len(self._marked) < size
        n_marked = int(rng.binomial(size, p)) if has_both else len(self._marked)
        return np.concatenate(
            [rng.choice(self._marked, n_marked), rng.choice(self._others, size - n_marked)]
        )


def make_pool(source: Source, design: Settings, seed: int, mix: Mix) -> Pool:
    """Apply the first mutation to each partition of the source."""
    rng = stream("pool", seed if design["sampler"]["per_seed"] else "every seed", *mix)
    further = {
        name: _random_shares(source.training, name, stream("further", name, seed, *mix))
        for name in design["further_attributes"]
    }
    parts = [_mutate_partition(each, design, mix, further, rng) for each in source.partitions]
    return pool_of(parts[0] if len(parts) == 1 else concatenate(parts), source, design)


def pool_of(data: Dataset, source: Source, design: Settings) -> Pool:
    """Wrap rows as a pool. They come from `make_pool`, or from a stored dataset."""
    is_rare = data.column(design["share_attribute"]) == source.rare_class
    return Pool(data, [len(partition.data) for partition in source.partitions], is_rare)


def mutate(pool: Pool, identity: Identity) -> Rows:
    """Apply the second mutation, and return the indices of the pool's rows that were drawn."""
    rng = stream("resample", *identity)
    return np.concatenate([urn.draw(identity.p, rng) for urn in pool.urns])


def split(rows: Rows, pool: Pool, design: Settings, identity: Identity) -> Split:
    """Split the rows that `mutate` returned into training and test rows."""
    if splits_first(design):
        return Split(identity, *np.split(rows, [pool.partition_sizes[0]]))
    # The rare category's rows come first, and each part is already in random order. A random split
    # therefore needs no shuffle. It is enough to draw how many rare rows go into the test set, and
    # to take a slice across the boundary between the two parts.
    n_test = min(max(round(design["test_fraction"] * len(rows)), 1), len(rows) - 1)
    n_rare = bisect_left(range(len(rows)), True, key=lambda i: not pool.is_rare[rows[i]])
    rare_tested = stream("split", *identity).hypergeometric(n_rare, len(rows) - n_rare, n_test)
    first = n_rare - rare_tested
    training = np.concatenate([rows[:first], rows[first + n_test :]])
    return Split(identity, training, rows[first : first + n_test])


def wanted_sizes(partition: Partition, design: Settings, mix: Mix) -> Rows:
    """Return the number of rows that each category of the distribution attribute should get."""
    shares = class_shares(mix, len(partition.classes), design["distributions"])
    return _sizes(shares, list(map(len, partition.classes)))


def further_shares(n_classes: int) -> list[Floats]:
    """Return the shares that a further attribute can get: the paper's, in every rotation."""
    return [class_shares(mix, n_classes) for mix in mixes(DISTRIBUTIONS, n_classes)]


def _random_shares(data: Dataset, attribute: str, rng: np.random.Generator) -> Floats:
    """Pick the shares of a further attribute's categories at random.

    Trying all of them would multiply the size of the grid with every further attribute.
    """
    candidates = further_shares(len(data.schema.nominal[attribute]))
    return candidates[rng.integers(len(candidates))]


def _sizes(shares: Floats, current: Sequence[int]) -> Rows:
    """Turn shares into sizes with the current total. A category without rows stays empty."""
    has_rows = np.array(current) > 0
    possible = shares * has_rows
    return class_sizes(possible if possible.any() else has_rows * 1.0, sum(current))


def _mutate_partition(
    partition: Partition,
    design: Settings,
    mix: Mix,
    further: Mapping[str, Floats],
    rng: np.random.Generator,
) -> Dataset:
    """Resample the distribution attribute, then any further ones, then optionally the target."""
    sizes = wanted_sizes(partition, design, mix)
    data = sampler_named(design["sampler"]["name"]).resize(partition, sizes, rng)
    mutated = [partition.attribute]
    for attribute, shares in further.items():
        data = _redistribute(data, attribute, shares, mutated, rng)
        mutated.append(attribute)
    if design["positive_share"] is None:
        return data
    return data.take(Urn(data.target == 1).draw(design["positive_share"], rng))


def _redistribute(
    data: Dataset, attribute: str, shares: Floats, within: list[str], rng: np.random.Generator
) -> Dataset:
    """Drop or copy rows until an attribute's categories have the given shares.

    This is done separately in each group of the attributes `within`, so that those groups keep
    their sizes.
    """
    groups = data.groups(within)
    classes = data.column(attribute)
    kept = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        by_class = [members[classes[members] == code] for code in range(len(shares))]
        for rows, size in zip(by_class, _sizes(shares, list(map(len, by_class))), strict=True):
            kept.append(np.resize(rng.permutation(rows), size))
    return data.take(np.concatenate(kept))
