"""The study's table of balance and unfairness, computed from the stored counts."""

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
"""The three ways to measure unfairness: on the test rows, and under each of the controls."""


def column_of(criterion: str, outcomes: str) -> str:
    """Return the name of the column that holds a criterion's gap for one of `OUTCOMES`."""
    return criterion if outcomes == "observed" else f"{outcomes}_{criterion}"


@dataclass(frozen=True)
class Results:
    """A finished study: its table of measures and the record of how it was run."""

    measures: pd.DataFrame
    """The table from `balance_and_unfairness`, with a row per dataset and attribute."""
    record: Record

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(*read_frame(path))

    @property
    def roles(self) -> Roles:
        return roles_in(self.record)

    @property
    def own_measures(self) -> list[str]:
        """The names of the custom balance measures whose values are in the table."""
        names = map(measure_name, self.record["settings"]["measures"])
        return [name for name in names if name in self.measures]

    @property
    def tabled_measures(self) -> list[str]:
        """The balance measures in the tables and figures: the paper's, then any custom ones."""
        return [*paper.MEASURES, *self.own_measures]

    @cached_property
    def labels(self) -> dict[str, str]:
        """The display name of each attribute."""
        return labels(self.record["schema"]["protected"], self.roles)

    @property
    def caveat(self) -> str:
        """The warning that a reading was fitted to the published numbers, or an empty string.

        It goes on every table and figure, because they may be shared without the report.
        """
        fitted = self.record.get("fitted_to_paper", False)
        return "This reading was fitted to the published numbers." if fitted else ""

    @property
    def scope(self) -> str:
        """The prefix that keeps this study's LaTeX labels distinct from the imbalance study's."""
        if name := self.record.get("case"):
            return f"comparison:{name}"
        return "replication" if self.record.get("fitted_to_paper") else ""

    @property
    def captions(self) -> dict[str, str]:
        """The caption of each table, with any dropped datasets, the seeds and the caveat."""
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
        """Whether the fixed population overlaps the training rows.

        This is the case in old results that mutated first and ran no seeds for the control.
        """
        settings = self.record["settings"]
        return not (splits_first(settings) or settings["control_seeds"])

    def _left_out_of(self, table: str) -> str:
        """Return a sentence on the datasets that a table leaves out, or "" if it uses all."""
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
            f"In {lacking:,} of the {len(undefined):,} datasets a value is undefined, because "
            "groups lack the rows to compute it. Those datasets are left out wherever that value "
            "is needed."
        )

    @cached_property
    def by_attribute(self) -> dict[str, pd.DataFrame]:
        """The table of each attribute. All of them list the datasets in the same order."""
        groups = self.measures.groupby("attribute", sort=False)
        return {str(name): rows.reset_index(drop=True) for name, rows in groups}


def balance_and_unfairness(
    counts: Counts, record: Record, stored: Arrays | None = None, *, controls: bool = True
) -> pd.DataFrame:
    """Return the training rows' balance and the test rows' unfairness.

    The table has a row for each dataset and attribute. Custom balance measures are included only if
    `stored` is given, which holds the arrays of the study's stored file. With `controls`, the table
    also has the gaps of the fair classifier and of the fixed population.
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
            # Without a fixed population the gap must be NaN, even if undefined rates count as 0.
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
    for index, each in enumerate(group_sizes(counts, record)):
        balance = {
            key: of(each.sizes, count_empty=each.count_empty) for key, of in MEASURES.items()
        }
        balance |= {name: stored[f"{name}/{index}"] for name in own if stored}
        columns = {**identity, "attribute": each.attribute, **balance, **gaps(each.subset)}
        parts.append(pd.DataFrame({**columns, "converged": counts.converged, **quality}))
    return pd.concat(parts, ignore_index=True)


def fair_null(counts: Counts) -> Table:
    """Simulate the test counts of a classifier that is fair by construction.

    Every group keeps its size. Each row's label and prediction are drawn together from the
    dataset's overall confusion matrix, so they are independent of the group.
    """
    by_group = counts.test.reshape(len(counts), -1, 4)
    sizes, overall = by_group.sum(axis=2), by_group.sum(axis=1)
    frequencies = overall / overall.sum(axis=1, keepdims=True)
    drawn = [
        stream("fair null", *identity).multinomial(sizes[index], frequencies[index])
        for index, identity in enumerate(counts.identities())
    ]
    return np.array(drawn, dtype=np.int32).reshape(counts.test.shape)
