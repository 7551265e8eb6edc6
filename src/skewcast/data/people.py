"""Describe a table's rows as people: their groups, and how many people each row stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.amounts import (
    MAX_PEOPLE,
    Amounts,
    is_one_each,
    not_reported,
    read_amounts,
    uneven_weight_warnings,
)
from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.data.groups import band_edges, check_group_count
from skewcast.data.identifiers import find_persons
from skewcast.data.periods import Dating, periods_of
from skewcast.data.reader.labels import as_labels
from skewcast.data.reader.spec import NO_PERSON_ID
from skewcast.data.totals import find_totals
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import Floats

MAX_COLUMNS = 6
MAX_STRATA = 200
BLANK_STRATUM = "(blank)"


@dataclass(frozen=True)
class People:
    """The protected categories of a table's rows, with any strata, counts, weights and periods."""

    classes: list[pd.Series]
    """Each protected column as a categorical, in which an unknown category is missing."""
    strata: pd.Series | None = None
    counts: Floats | None = None
    """How many people each row stands for."""
    weights: Floats | None = None
    """Each person's sampling weight."""
    selected: Floats | None = None
    """How many of each row's people were selected, or NaN if that was not reported."""
    not_reported: Sequence[list[str | None]] = ()
    """The groups that have a suppressed count, each as its category in every protected column."""
    periods: pd.Series | None = None
    """Each row's period, as a categorical whose categories are in chronological order."""
    persons: Rows | None = None
    """A person code for each row, or None if nobody has several rows."""

    @classmethod
    def in_dataset(cls, data: Dataset) -> "People":
        frame = data.to_frame()
        return cls([frame[name] for name in data.schema.protected], persons=data.persons)

    def as_one_group(self) -> "People":
        """Return the same people, all in a single group."""
        return replace(self, classes=[self.classes[0].cat.set_categories([""]).fillna("")])

    def groups(self, columns: Sequence[str]) -> Rows:
        """Return each row's index among the groups of some protected columns, or -1 if unknown."""
        chosen = [each.cat for each in self.classes if each.name in columns]
        codes = np.array([each.codes for each in chosen])
        levels = [len(each.categories) for each in chosen]
        indices = np.ravel_multi_index(tuple(codes), levels, mode="clip")
        return np.where((codes < 0).any(axis=0), -1, indices)

    def number(self, rows: np.ndarray | None = None) -> int:
        """Count the people in some rows, or in all rows. A person with two rows counts twice."""
        chosen = np.ones(len(self.classes[0]), dtype=bool) if rows is None else rows
        return int(chosen.sum() if self.counts is None else self.counts[chosen].sum())

    def amounts(self) -> list[Floats | None]:
        """Return each row's count and, with weights, its sums of weights and squared weights."""
        if self.weights is None:
            return [self.counts]
        weights = self.weights / self.weights.max()
        copies = 1 if self.counts is None else self.counts
        return [self.counts, weights * copies, weights**2 * copies]

    def mass(self) -> Floats | None:
        """Return each row's total weight in a rate, or None if all rows count equally."""
        if self.counts is None or self.weights is None:
            return self.weights if self.counts is None else self.counts
        return self.counts * self.weights


def find_people(table: UserTable) -> People:
    """Read the groups, strata, periods, counts and weights that the table's description names.

    Totals, and rows that stand for nobody, are removed from `table.frame`.
    """
    spec = table.spec
    names, weight, within, selected = spec.protected, spec.weight, spec.within, spec.selected
    if not 1 <= len(names) <= MAX_COLUMNS:
        raise SkewcastError(f"Name 1 to {MAX_COLUMNS} protected columns, not {len(names)}.")
    if spec.period is None and (spec.period_order or spec.date_format):
        raise SkewcastError("period_order and date_format need a period.")
    period = Dating(spec.period, spec.period_order, spec.date_format) if spec.period else None
    count = None if is_one_each(table, spec.count) else spec.count
    if count is not None and spec.person_id not in (None, NO_PERSON_ID):
        raise SkewcastError(
            "A row of counts stands for many people, so give --count or --person-id, but not both."
        )
    amounts = read_amounts(table, count, selected, weight)
    grouping = [table.cells(name, "a protected column").name for name in names]
    if len(set(grouping)) < len(names):
        raise SkewcastError(f"A protected column is named more than once: {listing(names)}.")
    grouping += [] if within is None else [table.cells(within, "the strata").name]
    dated = [] if period is None else [table.cells(period.column, "the period").name]
    amounts = _rows_with_people(table, grouping + dated, amounts)
    periods = None if period is None else periods_of(table, period)

    edges = band_edges(spec.bands, grouping)
    classes = [
        table.classes(name, edges.get(name), counted=count is not None)
        for name in grouping[: len(names)]
    ]
    strata = None if within is None else _strata(table, grouping[-1], edges.get(grouping[-1]))
    parts = [each for each in (*classes, strata, periods) if each is not None]
    check_group_count({str(each.name): len(each.cat.categories) for each in parts})
    if amounts.counts is None:
        persons = find_persons(table, classes)
        return People(classes, strata, None, amounts.weights, periods=periods, persons=persons)
    groups = pd.concat(classes, axis=1)
    suppressed = groups[not_reported(table, amounts, groups.isna().all(axis=1).to_numpy())]
    suppressed = suppressed.drop_duplicates().sort_values(list(groups)).astype(object)
    listed = suppressed.where(suppressed.notna(), None).to_numpy().tolist()
    chosen = None if amounts.selected is None else amounts.selected + 0 * amounts.counts
    counts = np.nan_to_num(amounts.counts)
    return People(classes, strata, counts, amounts.weights, chosen, listed, periods)


def _strata(table: UserTable, name: str, edges: Sequence[float] | None) -> pd.Series:
    """Return each row's stratum. Rows with a blank form one more stratum."""
    cells = table.cells(name, "the strata")
    strata = table.bands(cells, edges) if edges else as_labels(cells, table.notes, table.missing)
    if (count := len(strata.cat.categories)) > MAX_STRATA or strata.isna().all():
        raise SkewcastError(
            f"{name!r} has {count:,} different values, and --within takes 1 to {MAX_STRATA}. Merge "
            "them into wider ones, such as job families, or cut numbers with --bands."
        )
    if strata.isna().any():
        table.notes.append(f"Rows without a value of {name!r} form a stratum of their own.")
        labels = strata.cat.categories.union([BLANK_STRATUM], sort=False)
        strata = strata.cat.set_categories(labels).fillna(BLANK_STRATUM)
    return strata


def _rows_with_people(table: UserTable, grouping: list[str], amounts: Amounts) -> Amounts:
    """Check the amounts, and drop totals and rows of size 0 from them and from `table.frame`."""
    if amounts.counts is None and amounts.weights is None:
        return amounts
    kept = ~find_totals(table, grouping, amounts)
    sizes = np.prod(
        [each for each in (amounts.counts, amounts.weights) if each is not None], axis=0
    )
    if not (sizes[kept] > 0).any():
        raise SkewcastError("Every row has a count or a weight of 0, or a missing count.")
    if amounts.counts is not None:
        if np.nansum(amounts.counts[kept]) > MAX_PEOPLE:
            raise SkewcastError("The counts add up to a billion or more, which is the limit.")
        if amounts.selected is not None and (above := amounts.selected > amounts.counts).any():
            row = table.frame.index[above.argmax()]
            raise SkewcastError(f"The number selected is above the count in row {row}.")
    if amounts.weights is not None and (zeros := int((amounts.weights == 0).sum())):
        table.notes.append(f"Rows with a weight of 0 are left out: {zeros:,}.")
    if not (kept := kept & (sizes != 0)).all():
        table.frame = table.frame[kept]
        amounts = amounts[kept]
    table.warnings += uneven_weight_warnings(amounts)
    return amounts
