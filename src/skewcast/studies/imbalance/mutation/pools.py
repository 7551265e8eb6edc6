"""The two mutations and the split.

The first mutation gives a *pool*: the source with one attribute in a chosen distribution, and any
further ones in random ones. The second draws a dataset from the pool, so a dataset is only a vector
of the pool's row numbers.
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
    data: Dataset
    partition_sizes: list[int]
    """The pool holds its partitions one after another, the training rows first."""
    is_rare: NDArray[np.bool_]

    @cached_property
    def urns(self) -> list["Urn"]:
        ends = np.cumsum(self.partition_sizes)
        starts = ends - self.partition_sizes
        return [Urn(self.is_rare[a:b], first_row=a) for a, b in zip(starts, ends, strict=True)]


class Split(NamedTuple):
    """One dataset, as row numbers of its pool."""

    identity: Identity
    training: Rows
    test: Rows


class Urn:
    """Rows to draw with replacement, as ROSE's `ovun.sample(method="both")` does."""

    def __init__(self, marked: NDArray[np.bool_], first_row: int = 0) -> None:
        self._marked = first_row + np.flatnonzero(marked)
        self._others = first_row + np.flatnonzero(~marked)

    def draw(self, p: float, rng: np.random.Generator) -> Rows:
        """Draw as many rows as the urn holds: Binomial(n, p) marked ones, and then the others.

        If none or all of the rows are marked, p cannot be met, and all come from what there is.
        """
        size = len(self._marked) + len(self._others)
        has_both = 0 < len(self._marked) < size
        n_marked = int(rng.binomial(size, p)) if has_both else len(self._marked)
        return np.concatenate(
            [rng.choice(self._marked, n_marked), rng.choice(self._others, size - n_marked)]
        )


def make_pool(source: Source, design: Settings, seed: int, mix: Mix) -> Pool:
    rng = stream("pool", seed if design["sampler"]["per_seed"] else "every seed", *mix)
    further = {
        name: _random_shares(source.training, name, stream("further", name, seed, *mix))
        for name in design["further_attributes"]
    }
    parts = [_mutate_partition(each, design, mix, further, rng) for each in source.partitions]
    return pool_of(parts[0] if len(parts) == 1 else concatenate(parts), source, design)


def pool_of(data: Dataset, source: Source, design: Settings) -> Pool:
    """Wrap the rows that `make_pool` made, which may have been stored in between."""
    is_rare = data.column(design["share_attribute"]) == source.rare_class
    return Pool(data, [len(partition.data) for partition in source.partitions], is_rare)


def mutate(pool: Pool, identity: Identity) -> Rows:
    """The pool's rows that make up one dataset."""
    rng = stream("resample", *identity)
    return np.concatenate([urn.draw(identity.p, rng) for urn in pool.urns])


def split(rows: Rows, pool: Pool, design: Settings, identity: Identity) -> Split:
    """The training and test rows of a dataset from `mutate`."""
    if splits_first(design):
        return Split(identity, *np.split(rows, [pool.partition_sizes[0]]))
    # Within a class the rows are independent draws, already in random order. A random split thus
    # needs no shuffle, only the number of rare rows that fall into the test set.
    n_test = min(max(round(design["test_fraction"] * len(rows)), 1), len(rows) - 1)
    n_rare = bisect_left(range(len(rows)), True, key=lambda i: not pool.is_rare[rows[i]])
    rare_tested = stream("split", *identity).hypergeometric(n_rare, len(rows) - n_rare, n_test)
    first = n_rare - rare_tested
    training = np.concatenate([rows[:first], rows[first + n_test :]])
    return Split(identity, training, rows[first : first + n_test])


def wanted_sizes(partition: Partition, design: Settings, mix: Mix) -> Rows:
    shares = class_shares(mix, len(partition.classes), design["distributions"])
    return _sizes(shares, list(map(len, partition.classes)))


def further_shares(n_classes: int) -> list[Floats]:
    """What a further attribute may be given: the paper's distributions, in every rotation."""
    return [class_shares(mix, n_classes) for mix in mixes(DISTRIBUTIONS, n_classes)]


def _random_shares(data: Dataset, attribute: str, rng: np.random.Generator) -> Floats:
    """Drawn, since crossing them with the grid would multiply its size for each attribute."""
    candidates = further_shares(len(data.schema.nominal[attribute]))
    return candidates[rng.integers(len(candidates))]


def _sizes(shares: Floats, current: Sequence[int]) -> Rows:
    """A class without rows stays empty."""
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
    """Drop or copy rows within each group of the attributes `within`, whose sizes thus stay."""
    groups = data.groups(within)
    classes = data.column(attribute)
    kept = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        by_class = [members[classes[members] == code] for code in range(len(shares))]
        for rows, size in zip(by_class, _sizes(shares, list(map(len, by_class))), strict=True):
            kept.append(np.resize(rng.permutation(rows), size))
    return data.take(np.concatenate(kept))
