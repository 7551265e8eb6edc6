"""What is kept of each dataset: a few dozen counts, from which every measure follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.studies.imbalance.fitting.classifier import Fit
from skewcast.studies.imbalance.grid import Identity
from skewcast.studies.imbalance.mutation.pools import Split

Table = NDArray[np.int32]
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Counts:
    """Some datasets' counts, along axis 0. A group has a class of every protected attribute."""

    seed: NDArray[np.int64]
    distribution: NDArray[np.str_]
    permutation: NDArray[np.int64]
    p: NDArray[np.float64]
    converged: NDArray[np.bool_]
    training: Table
    """By dataset, group and target."""
    test: Table
    """By dataset, group, target and prediction."""
    population: Table
    """Like `test`, for the fixed population. All 0 for a dataset that has none."""

    def __len__(self) -> int:
        return len(self.seed)

    def arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    def identities(self) -> list[Identity]:
        columns = (getattr(self, name).tolist() for name in Identity._fields)
        return [Identity(*values) for values in zip(*columns, strict=True)]


class Tally:
    """Counts rows of one dataset by group and target."""

    def __init__(self, data: Dataset) -> None:
        columns = [*data.schema.protected, data.schema.target]
        self._cells = data.groups(columns)
        self._n_cells = prod(data.schema.levels(columns))
        self._sizes = self._count(self._cells)

    def sizes(self, rows: Rows) -> Table:
        return self._count(self._cells.take(rows))

    def confusion(self, predicted: NDArray[np.bool_], rows: Rows | None = None) -> Table:
        """`predicted` belongs to `rows`, or to all rows."""
        cells = self._cells if rows is None else self._cells.take(rows)
        sizes = self._sizes if rows is None else self._count(cells)
        selected = self._count(cells.compress(predicted))
        return np.stack([sizes - selected, selected], axis=-1)

    def _count(self, cells: Rows) -> Table:
        return np.bincount(cells, minlength=self._n_cells).astype(np.int32).reshape(-1, 2)


def score(split: Split, fit: Fit, pool: Tally, population: Tally) -> Counts:
    """The counts of one dataset."""
    tables = (
        pool.sizes(split.training),
        pool.confusion(fit.test, split.test),
        population.confusion(fit.population),
    )
    return Counts(*(np.asarray(value)[None] for value in (*split.identity, fit.converged, *tables)))


def join(parts: Sequence[Counts]) -> Counts:
    names = [field.name for field in fields(Counts)]
    return Counts(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def with_population_of(counts: Counts, control: Counts) -> Counts:
    """Give each dataset the fixed population of the control's dataset with the same identity."""
    places = {identity: place for place, identity in enumerate(counts.identities())}
    population = np.zeros_like(counts.population)
    population[[places[identity] for identity in control.identities()]] = control.population
    return replace(counts, population=population)


def counts_in(arrays: Arrays, prefix: str = "") -> Counts:
    return Counts(*(arrays[prefix + field.name] for field in fields(Counts)))
