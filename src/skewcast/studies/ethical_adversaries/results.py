"""From the stored counts of an adversarial study to its metrics."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from skewcast.data.datasets.dataset import Schema
from skewcast.data.groups import group_name
from skewcast.measures.counts import regroup
from skewcast.measures.parity import pairwise_ratios, scorecard
from skewcast.storage.files import StrPath
from skewcast.storage.results import Metadata, read_frame

RUN = ["experiment", "optimized", "feeder", "repeat"]


@dataclass(frozen=True)
class Results:
    counts: pd.DataFrame
    """A row for each run and iteration. `test` holds its confusion counts, flattened."""
    settings: Metadata
    source: Metadata

    @classmethod
    def load(cls, path: StrPath) -> Self:
        counts, record = read_frame(path)
        (source,) = record["sources"]
        return cls(counts.drop(columns="source"), record["settings"], source)

    @cached_property
    def schema(self) -> Schema:
        return Schema(**self.source["schema"])

    @property
    def finest(self) -> list[str]:
        """The measured set with the most attributes: the paper's intersection."""
        return _longest(self.settings["measure"])

    @property
    def first(self) -> list[str]:
        """The first measured set: the paper's race."""
        return list(self.settings["measure"][0])

    def label(self, key: str) -> str:
        """A set of attributes as people read it: race × sex for race_sex."""
        sets = [*self.settings["optimize"], *self.settings["measure"]]
        return next((" × ".join(names) for names in sets if "_".join(names) == key), key)

    @property
    def joint(self) -> str:
        """The run that optimises the most attributes."""
        return "_".join(_longest(self.settings["optimize"]))

    @cached_property
    def trajectories(self) -> pd.DataFrame:
        """The metrics of each run and iteration by each measured set. Undefined if it diverged."""
        keys = self.counts.drop(columns="test").assign(preset=self.settings["preset"])
        parts = [
            keys.assign(measured="_".join(names), **scorecard(self.confusions(names)))
            for names in self.settings["measure"]
        ]
        table = pd.concat(parts, ignore_index=True)
        front = ["preset", "experiment", "optimized", "measured", "feeder", "repeat", "iteration"]
        return table[[*front, *table.columns.drop(front)]]

    def confusions(self, names: list[str]) -> np.ndarray:
        """A diverged model's counts are zeroed, which leaves all its metrics undefined."""
        counts = np.stack(self.counts.test.tolist()).reshape(len(self.counts), -1, 2, 2)
        counts = counts * ~self.counts.diverged.to_numpy(dtype=bool)[:, None, None, None]
        protected = self.schema.protected
        return regroup(counts, self.schema.levels(protected), [protected.index(n) for n in names])

    def group_names(self, names: list[str]) -> list[str]:
        """For COMPAS the paper's codes, such as S0R1. Otherwise the classes' labels."""
        ordered = [name for name in self.schema.protected if name in names]
        if self.settings["dataset"] == "compas":
            codes = [
                [f"{name[0].upper()}{code}" for code in range(len(self.schema.nominal[name]))]
                for name in ordered
            ]
            return ["".join(group) for group in product(*codes)]
        return [group_name(group) for group in product(*(self.schema.nominal[n] for n in ordered))]

    def ratios(self, names: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
        """For each run, iteration and pair: one group's positive rate over the other's."""
        position = self.group_names(names).index
        confusions = self.confusions(names)
        keys = self.counts.drop(columns="test")
        parts = [
            keys.assign(
                numerator=top,
                denominator=bottom,
                ratio=pairwise_ratios(confusions[:, [position(top), position(bottom)]])[:, 0, 1],
            )
            for top, bottom in pairs
        ]
        return pd.concat(parts, ignore_index=True)


def _longest(sets: list[list[str]]) -> list[str]:
    return max(sets, key=len)
