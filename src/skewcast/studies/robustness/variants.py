"""The stored counts of all variants."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from skewcast.storage.files import StrPath
from skewcast.storage.results import Metadata, read_arrays
from skewcast.studies.imbalance.analysis.results import Results, balance_and_unfairness
from skewcast.studies.imbalance.counts import counts_in


@dataclass(frozen=True)
class Variants:
    """The stored counts of all variants. Those that differ only in their scoring share a grid."""

    arrays: dict[str, np.ndarray]
    record: Metadata

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(*read_arrays(path))

    def __iter__(self) -> Iterator[Metadata]:
        yield from self.record["variants"]

    def results(self, variant: Metadata) -> Results:
        counts = counts_in(self.arrays, f"{variant['grid']}/")
        record: Metadata = {
            **self.record["grids"][variant["grid"]],
            "settings": variant["settings"],
        }
        return Results(balance_and_unfairness(counts, record), record)

    def on_other_data(self, sha256: str) -> dict[str, Results]:
        """The first variant on each data file but the one with this hash, by its dataset's name."""
        first: dict[str, Metadata] = {}
        for variant in self:
            first.setdefault(self.record["grids"][variant["grid"]]["origin"]["sha256"], variant)
        first.pop(sha256, None)
        return {each["settings"]["dataset"]: self.results(each) for each in first.values()}
