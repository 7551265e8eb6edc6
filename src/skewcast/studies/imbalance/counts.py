"""The counts that are stored for each dataset, from which every measure can be computed."""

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
    """The identities and counts of several datasets. The first axis indexes the datasets.

    A group here is a combination of one category from every protected column. The counts of coarser
    attributes are sums over these groups.
    """

    seed: NDArray[np.int64]
    distribution: NDArray[np.str_]
    permutation: NDArray[np.int64]
    p: NDArray[np.float64]
    converged: NDArray[np.bool_]
    training: Table
    """The number of training rows, of shape (n_datasets, n_groups, 2), by true label."""
    test: Table
    """The number of test rows, of shape (n_datasets, n_groups, 2, 2), by label and prediction."""
    population: Table
    """The fixed population's counts, shaped like `test`. They are 0 if a dataset has none."""

    def __len__(self) -> int:
        return len(self.seed)

    def arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """Return the fields as named arrays for storage. `counts_in` reads them back."""
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    def identities(self) -> list[Identity]:
        columns = (getattr(self, name).tolist() for name in Identity._fields)
        return [Identity(*values) for values in zip(*columns, strict=True)]


class Tally:
    """A counter of one dataset's rows by group and true label."""

    def __init__(self, data: Dataset) -> None:
        columns = [*data.schema.protected, data.schema.target]
        self._cells = data.groups(columns)
        self._n_cells = prod(data.schema.levels(columns))
        self._sizes = self._count(self._cells)

    def sizes(self, rows: Rows) -> Table:
        """Count the given rows by group and true label."""
        return self._count(self._cells.take(rows))

    def confusion(self, predicted: NDArray[np.bool_], rows: Rows | None = None) -> Table:
        """Count rows by group, true label and prediction.

        `predicted` has an entry for each of `rows`, or for every row if `rows` is None.
        """
        cells = self._cells if rows is None else self._cells.take(rows)
        sizes = self._sizes if rows is None else self._count(cells)
        selected = self._count(cells.compress(predicted))
        return np.stack([sizes - selected, selected], axis=-1)

    def _count(self, cells: Rows) -> Table:
        return np.bincount(cells, minlength=self._n_cells).astype(np.int32).reshape(-1, 2)


def score(split: Split, fit: Fit, pool: Tally, population: Tally) -> Counts:
    """Count one dataset's training rows, and its test and fixed-population predictions."""
    tables = (
        pool.sizes(split.training),
        pool.confusion(fit.test, split.test),
        population.confusion(fit.population),
    )
    return Counts(*(np.asarray(value)[None] for value in (*split.identity, fit.converged, *tables)))


def join(parts: Sequence[Counts]) -> Counts:
    """Concatenate the counts of several sets of datasets."""
    names = [field.name for field in fields(Counts)]
    return Counts(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def with_population_of(counts: Counts, control: Counts) -> Counts:
    """Replace the fixed population's counts with those from the control run.

    Datasets are matched by identity. A dataset that the control run lacks gets counts of 0.
    """
    indices = {identity: index for index, identity in enumerate(counts.identities())}
    population = np.zeros_like(counts.population)
    population[[indices[identity] for identity in control.identities()]] = control.population
    return replace(counts, population=population)


def counts_in(arrays: Arrays, prefix: str = "") -> Counts:
    """Rebuild the counts from the arrays that `Counts.arrays` stored under a prefix."""
    return Counts(*(arrays[prefix + field.name] for field in fields(Counts)))
