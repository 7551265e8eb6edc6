"""From stored counts to the study's table of measures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from skewcast.data.dataset import Schema
from skewcast.imbalance.attributes import Roles, attributes, roles, with_target
from skewcast.imbalance.counts import Counts, Table
from skewcast.imbalance.design import Record
from skewcast.imbalance.grid import Identity
from skewcast.measures.balance import MEASURES
from skewcast.measures.counts import regroup
from skewcast.measures.criteria import unfairness
from skewcast.randomness import stream
from skewcast.storage import StrPath, read_frame

OUTCOMES = ("observed", "fair_null", "fixed_population")
"""Where unfairness is measured: on the test rows, and in the two controls."""


def column_of(criterion: str, outcomes: str) -> str:
    return criterion if outcomes == "observed" else f"{outcomes}_{criterion}"


@dataclass(frozen=True)
class Results:
    """A finished study."""

    measures: pd.DataFrame
    """From `balance_and_unfairness`."""
    record: Record

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(*read_frame(path))

    @property
    def roles(self) -> Roles:
        return roles_in(self.record)

    @cached_property
    def by_attribute(self) -> dict[str, pd.DataFrame]:
        """For each attribute a row for each dataset, all in the same order."""
        groups = self.measures.groupby("attribute", sort=False)
        return {str(name): rows.reset_index(drop=True) for name, rows in groups}


def roles_in(record: Record) -> Roles:
    settings = record["settings"]
    mutated = settings["share_attribute"], settings["distribution_attribute"]
    return roles(record["schema"]["protected"], *mutated)


def balance_and_unfairness(counts: Counts, record: Record) -> pd.DataFrame:
    """A row for each dataset and attribute: training rows' balance, and test rows' unfairness."""
    schema, scoring = Schema(**record["schema"]), record["settings"]["scoring"]
    levels = schema.levels(schema.protected)
    identity = {name: getattr(counts, name) for name in Identity._fields}
    confusions = zip(OUTCOMES, (counts.test, fair_null(counts), counts.population), strict=True)
    outcomes = dict(confusions)
    parts = []
    for name, subset in attributes(schema.protected, roles_in(record)).items():
        gaps = {
            column_of(criterion, kind): values
            for kind, confusion in outcomes.items()
            for criterion, values in unfairness(
                regroup(confusion, levels, subset), undefined=scoring["undefined_rates"]
            ).items()
        }
        training = regroup(counts.training, levels, subset)
        for attribute, sizes, is_single in (
            (name, training.sum(axis=-1), len(subset) == 1),
            (with_target(name), training.reshape(len(counts), -1), False),
        ):
            count_empty = counts_empty_groups(scoring["empty_groups"], is_single)
            balance = {key: of(sizes, count_empty=count_empty) for key, of in MEASURES.items()}
            columns = {**identity, "attribute": attribute, **balance, **gaps}
            parts.append(pd.DataFrame({**columns, "converged": counts.converged}))
    return pd.concat(parts, ignore_index=True)


def counts_empty_groups(convention: str, is_single_attribute: bool) -> bool:
    return convention == "count" or (convention == "paper" and is_single_attribute)


def fair_null(counts: Counts) -> Table:
    """Test counts with the same group sizes, and outcomes drawn independently of the group.

    Each row's target and prediction are drawn together, at the dataset's overall frequencies.
    """
    by_group = counts.test.reshape(len(counts), -1, 4)
    sizes, overall = by_group.sum(axis=2), by_group.sum(axis=1)
    frequencies = overall / overall.sum(axis=1, keepdims=True)
    drawn = [
        stream("fair null", *identity).multinomial(sizes[index], frequencies[index])
        for index, identity in enumerate(counts.identities())
    ]
    return np.array(drawn, dtype=np.int32).reshape(counts.test.shape)
