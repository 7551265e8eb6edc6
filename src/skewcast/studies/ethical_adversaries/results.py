"""Compute the metrics of an adversarial study from its stored counts."""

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
"""The columns that identify one training run."""


@dataclass(frozen=True)
class Results:
    """The stored counts of an adversarial study, with its settings and its dataset's record."""

    counts: pd.DataFrame
    """A row for each run and iteration. The column `test` holds the flattened confusion counts."""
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
        """The measured set with the most attributes, which is race × sex in the paper."""
        return _longest(self.settings["measure"])

    @property
    def first(self) -> list[str]:
        """The first measured set of attributes, which is race alone in the paper."""
        return list(self.settings["measure"][0])

    def label(self, key: str) -> str:
        """Return the display name of a set of attributes, such as race × sex for race_sex."""
        sets = [*self.settings["optimize"], *self.settings["measure"]]
        return next((" × ".join(names) for names in sets if "_".join(names) == key), key)

    @property
    def joint(self) -> str:
        """The key of the optimised set with the most attributes, such as race_sex."""
        return "_".join(_longest(self.settings["optimize"]))

    @cached_property
    def trajectories(self) -> pd.DataFrame:
        """The metrics of each run, iteration and measured set. They are NaN if it diverged."""
        keys = self.counts.drop(columns="test").assign(preset=self.settings["preset"])
        parts = [
            keys.assign(measured="_".join(names), **scorecard(self.confusions(names)))
            for names in self.settings["measure"]
        ]
        table = pd.concat(parts, ignore_index=True)
        front = ["preset", "experiment", "optimized", "measured", "feeder", "repeat", "iteration"]
        return table[[*front, *table.columns.drop(front)]]

    def confusions(self, names: list[str]) -> np.ndarray:
        """Return each model's confusion counts for the groups of the named attributes.

        The counts of a diverged model are set to zero, which leaves all its metrics undefined.
        """
        counts = np.stack(self.counts.test.tolist()).reshape(len(self.counts), -1, 2, 2)
        counts = counts * ~self.counts.diverged.to_numpy(dtype=bool)[:, None, None, None]
        protected = self.schema.protected
        return regroup(counts, self.schema.levels(protected), [protected.index(n) for n in names])

    def group_names(self, names: list[str]) -> list[str]:
        """Return the groups' names: the paper's codes for COMPAS (S0R1), or else the categories."""
        ordered = [name for name in self.schema.protected if name in names]
        if self.settings["dataset"] == "compas":
            codes = [
                [f"{name[0].upper()}{code}" for code in range(len(self.schema.nominal[name]))]
                for name in ordered
            ]
            return ["".join(group) for group in product(*codes)]
        return [group_name(group) for group in product(*(self.schema.nominal[n] for n in ordered))]

    def ratios(self, names: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
        """Divide one group's positive rate by the other's, for each run, iteration and pair."""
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
