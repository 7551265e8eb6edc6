"""From stored counts to the study's table of measures."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd

from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Schema
from skewcast.measures.balance import MEASURES
from skewcast.measures.counts import regroup
from skewcast.measures.criteria import unfairness
from skewcast.measures.parity import UTILITY, utility
from skewcast.storage.files import StrPath
from skewcast.storage.results import read_frame
from skewcast.studies.imbalance.analysis import paper
from skewcast.studies.imbalance.attributes import Roles, group_sizes, labels, measure_name, roles_in
from skewcast.studies.imbalance.counts import Arrays, Counts, Table
from skewcast.studies.imbalance.grid import Identity
from skewcast.studies.imbalance.settings import Record, splits_first

OUTCOMES = ("observed", "fair_null", "fixed_population")
"""Where unfairness is measured: on the test rows, and in the two controls."""


def column_of(criterion: str, outcomes: str) -> str:
    return criterion if outcomes == "observed" else f"{outcomes}_{criterion}"


@dataclass(frozen=True)
class Results:
    """A finished study."""

    measures: pd.DataFrame
    """The table that `balance_and_unfairness` gives."""
    record: Record

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(*read_frame(path))

    @property
    def roles(self) -> Roles:
        return roles_in(self.record)

    @property
    def own_measures(self) -> list[str]:
        names = map(measure_name, self.record["settings"]["measures"])
        return [name for name in names if name in self.measures]

    @property
    def tabled_measures(self) -> list[str]:
        """The measures in the tables and figures: the paper's, and the config's own."""
        return [*paper.MEASURES, *self.own_measures]

    @cached_property
    def labels(self) -> dict[str, str]:
        return labels(self.record["schema"]["protected"], self.roles)

    @property
    def caveat(self) -> str:
        """A remark for each table and figure, since it may travel without its report."""
        fitted = self.record.get("fitted_to_paper", False)
        return "This reading was fitted to the published numbers." if fitted else ""

    @property
    def scope(self) -> str:
        """What sets its tables' labels apart from those of `imbalance`."""
        if name := self.record.get("case"):
            return f"comparison:{name}"
        return "replication" if self.record.get("fitted_to_paper") else ""

    @property
    def captions(self) -> dict[str, str]:
        texts = paper.captions(self.roles, self.labels)
        remark = f"Case: {self.record['case']}." if "case" in self.record else self.caveat
        seeds = dict.fromkeys(texts, f"Seeds: {self.record['settings']['seeds']}.")
        seeds |= dict.fromkeys(["table_01", "table_02", "table_03"], "")
        return {
            name: " ".join(filter(None, [text, self._left_out_of(name), seeds[name], remark]))
            for name, text in texts.items()
        }

    @property
    def population_was_seen(self) -> bool:
        """Without seeds for the control, mutating first scores the rows that were trained on."""
        settings = self.record["settings"]
        return not (splits_first(settings) or settings["control_seeds"])

    def _left_out_of(self, table: str) -> str:
        """Why a table rests on fewer datasets than the study has, if it does."""
        number = int(table[-2:]) if table[-1].isdigit() else None
        correlated = paper.correlation_attributes(self.roles)
        if number in (4, 5):
            names = self.roles.studied
            columns = self.tabled_measures if number == 4 else paper.CRITERIA
        elif number in correlated:
            names = [correlated[number]]
            columns = [*self.tabled_measures, *paper.CRITERIA]
        else:
            return ""
        undefined = np.any([self.by_attribute[name][columns].isna() for name in names], axis=0)
        if not (lacking := int(undefined.any(axis=1).sum())):
            return ""
        return (
            f"In {lacking:,} of the {len(undefined):,} datasets a value is undefined, as it is "
            "where groups lack the rows for it. Each is left out wherever that value is needed."
        )

    @cached_property
    def by_attribute(self) -> dict[str, pd.DataFrame]:
        """For each attribute a row for each dataset, all in the same order."""
        groups = self.measures.groupby("attribute", sort=False)
        return {str(name): rows.reset_index(drop=True) for name, rows in groups}


def balance_and_unfairness(
    counts: Counts, record: Record, stored: Arrays | None = None, *, controls: bool = True
) -> pd.DataFrame:
    """A row for each dataset and attribute: training rows' balance, and test rows' unfairness.

    `stored` are the arrays of the study's file, with the values of the config's own measures.
    """
    schema = Schema(**record["schema"])
    scoring = record["settings"]["scoring"]
    levels = schema.levels(schema.protected)
    skip = scoring["extreme_rates"] == "skip"
    outcomes = {"observed": counts.test}
    if controls:
        outcomes |= {"fair_null": fair_null(counts), "fixed_population": counts.population}

    @cache
    def gaps(subset: tuple[int, ...]) -> dict[str, np.ndarray]:
        return {
            # A dataset without a fixed population has no gap there, whatever the scoring.
            column_of(criterion, kind): np.where(confusion.any(axis=(1, 2, 3)), values, np.nan)
            for kind, confusion in outcomes.items()
            for criterion, values in unfairness(
                regroup(confusion, levels, subset),
                undefined=scoring["undefined_rates"],
                skip_extremes=skip,
            ).items()
        }

    identity = {name: getattr(counts, name) for name in Identity._fields}
    quality = {name: values for name, values in utility(counts.test).items() if name in UTILITY}
    own = list(map(measure_name, record["settings"]["measures"]))
    parts = []
    for place, each in enumerate(group_sizes(counts, record)):
        balance = {
            key: of(each.sizes, count_empty=each.count_empty) for key, of in MEASURES.items()
        }
        balance |= {name: stored[f"{name}/{place}"] for name in own if stored}
        columns = {**identity, "attribute": each.attribute, **balance, **gaps(each.subset)}
        parts.append(pd.DataFrame({**columns, "converged": counts.converged, **quality}))
    return pd.concat(parts, ignore_index=True)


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
