"""The real rows that a seed's datasets are made from."""

from typing import Any, NamedTuple

import numpy as np

from skewcast._utils.randomness import stream
from skewcast._utils.splits import held_out
from skewcast.data.datasets.dataset import Dataset, Rows, load_dataset
from skewcast.storage.results import read_arrays
from skewcast.studies.imbalance.mutation.smote import nearest_neighbors
from skewcast.studies.imbalance.settings import Settings, splits_first


class Partition:
    """Real rows that are mutated together.

    `classes` holds the same rows, divided by their category of the distribution attribute.
    """

    def __init__(
        self, data: Dataset, design: Settings, neighbors: list[Rows] | None = None
    ) -> None:
        self.data = data
        self.attribute, self.sampler = design["distribution_attribute"], design["sampler"]
        self.classes = _by_class(data, self.attribute)
        self._neighbors = neighbors

    @property
    def neighbors(self) -> list[Rows]:
        """The nearest neighbours of each row within its category, computed on first use."""
        if self._neighbors is None:
            k, distance = self.sampler["neighbors"], self.sampler["distance"]
            self._neighbors = [nearest_neighbors(rows, k, distance) for rows in self.classes]
        return self._neighbors


class Source(NamedTuple):
    """The real rows of one seed, divided into the partitions that are mutated separately."""

    partitions: list[Partition]
    """The training rows and the test rows if the split comes first, and otherwise all rows."""
    rare_class: int
    """The code of the share attribute's rarest category, which gets the share p."""

    @property
    def training(self) -> Dataset:
        """The real rows from which training rows are made."""
        return self.partitions[0].data

    @property
    def population(self) -> Dataset:
        """The fixed population: the unmutated rows that no model is trained on.

        It is empty unless the split comes before the mutation.
        """
        if len(self.partitions) == 1:
            return self.training.take(np.arange(0))
        return self.partitions[1].data


def build_source(
    data: Dataset, design: Settings, seed: int, neighbors: list[Rows] | None = None
) -> Source:
    """Divide the real rows into partitions, as the protocol requires.

    `neighbors` is the output of `class_neighbors`, and saves searching for them again. It is
    ignored if the split comes first, because each seed then has different training rows.
    """
    sizes = np.bincount(data.column(design["share_attribute"]))
    rare_class = int(np.where(sizes > 0, sizes, len(data)).argmin())
    if not splits_first(design):
        return Source([Partition(data, design, neighbors)], rare_class)
    classes = data.column(design["distribution_attribute"])
    is_tested = held_out(classes, design["test_fraction"], data.persons, stream("hold out", seed))
    partitions = [
        Partition(data.take(np.flatnonzero(rows)), design) for rows in (~is_tested, is_tested)
    ]
    return Source(partitions, rare_class)


def load_source(inputs: Any, design: Settings, seed: int) -> Source:
    """Build the source from a Snakemake job's input files."""
    data, _ = load_dataset(inputs.dataset)
    neighbors = list(read_arrays(inputs.neighbors)[0].values()) if inputs.neighbors else None
    return build_source(data, design, seed, neighbors)


def class_neighbors(data: Dataset, attribute: str, k: int, distance: str) -> list[Rows]:
    """Find each row's nearest neighbours within its category of an attribute."""
    return [nearest_neighbors(members, k, distance) for members in _by_class(data, attribute)]


def _by_class(data: Dataset, attribute: str) -> list[Dataset]:
    codes = range(len(data.schema.nominal[attribute]))
    return [data.take(np.flatnonzero(data.column(attribute) == code)) for code in codes]
