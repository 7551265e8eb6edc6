"""A table's rows as people: their groups, and how many each row stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from skewcast.data.groups import Bands, band_edges, bands_of, classes_of
from skewcast.data.reader.labels import as_text, labels_in
from skewcast.data.reader.numbers import as_numbers
from skewcast.data.reader.table import as_table, column
from skewcast.errors import SkewcastError, listing
from skewcast.measures.counts import Floats

MAX_COLUMNS = 6
MAX_GROUPS = 5000
MAX_PEOPLE = 10**9 - 1
BLANK_STRATUM = "(blank)"

_COUNT_NAME = re.compile(r"(?i)n|num|number|freq(uency)?|counts?|total|people|cases|applicants")


class Columns:
    """A user's table, with what they said about reading it, and notes on what that did."""

    def __init__(self, table: Any, missing: object) -> None:
        self.table, self.missing = as_table(table), labels_in(missing, "missing")
        self.notes: list[str] = list(self.table.attrs.get("notes", []))
        self.used: dict[str, str] = {}
        """Each column's role."""

    def cells(self, name: str, role: str) -> pd.Series:
        cells = column(self.table, name)
        earlier = self.used.setdefault(cells.name, role)
        if earlier != role and not {earlier, role} <= {
            "the target",
            "the prediction",
            "the other model",
        }:
            raise SkewcastError(f"{name!r} is {role}, and cannot also be {earlier}.")
        return cells

    def numbers(self, cells: pd.Series) -> Floats:
        decimal = self.table.attrs.get("decimal")
        return np.asarray(as_numbers(cells, decimal, self.missing, self.notes))

    def amounts(self, name: str, role: str, *, whole: bool) -> Floats:
        values = self.numbers(self.cells(name, role))
        if (wrong := ~(values >= 0) | (whole & (values % 1 > 0))).any():
            kind = "a whole number" if whole else "a number"
            raise SkewcastError(
                f"{name!r} is {role}, so it needs {kind} from 0 up in every row. Row "
                f"{self.table.index[wrong.argmax()]} has none."
            )
        return values


@dataclass(frozen=True)
class People:
    classes: list[pd.Series]
    strata: pd.Series | None
    counts: Floats | None
    """How many people each row stands for."""
    weights: Floats | None
    """Each person's sampling weight."""

    def number(self, rows: np.ndarray | None = None) -> int:
        """Of the people in some rows, or in all."""
        chosen = np.ones(len(self.classes[0]), dtype=bool) if rows is None else rows
        return int(chosen.sum() if self.counts is None else self.counts[chosen].sum())


def find_people(
    columns: Columns,
    protected: str | Sequence[str],
    bands: Bands | None,
    count: str | None = None,
    weight: str | None = None,
    within: str | None = None,
) -> People:
    """Rows that stand for nobody leave `columns.table`."""
    names = labels_in(protected, "protected")
    if not 1 <= len(names) <= MAX_COLUMNS:
        raise SkewcastError(f"Name 1 to {MAX_COLUMNS} protected columns, not {len(names)}.")
    counts = None if count is None else columns.amounts(count, "the count", whole=True)
    weights = None if weight is None else columns.amounts(weight, "the weight", whole=False)
    if counts is not None and counts.sum() > MAX_PEOPLE:
        raise SkewcastError(f"{count!r} adds up to a billion or more, which is the limit.")
    if weights is not None and (zeros := int((weights == 0).sum())):
        columns.notes.append(f"Rows with a weight of 0 are left out: {zeros:,}.")
    if given := [each for each in (counts, weights) if each is not None]:
        if not (kept := np.all(given, axis=0)).any():
            raise SkewcastError("Every row has a count or a weight of 0.")
        columns.table = columns.table if kept.all() else columns.table[kept]
        counts, weights = (None if each is None else each[kept] for each in (counts, weights))

    grouping = [columns.cells(name, "a protected column") for name in names]
    if len({cells.name for cells in grouping}) < len(names):
        raise SkewcastError(f"A protected column is named more than once: {listing(names)}.")
    grouping += [] if within is None else [columns.cells(within, "the strata")]
    edges = band_edges(bands, [cells.name for cells in grouping])
    classes = [
        bands_of(
            cells,
            edges[cells.name],
            columns.table.attrs.get("decimal"),
            columns.missing,
            columns.notes,
        )
        if cells.name in edges
        else classes_of(cells, columns.notes, columns.missing, counted=counts is not None)
        for cells in grouping
    ]
    sizes = [len(each.cat.categories) for each in classes]
    if prod(sizes) > MAX_GROUPS:
        raise SkewcastError(
            f"The columns form {' × '.join(map(str, sizes))} = {prod(sizes):,} groups, and the "
            f"limit is {MAX_GROUPS:,}. Cut numbers into bands, or name fewer columns."
        )
    strata = None if within is None else classes.pop()
    if strata is not None and strata.isna().any():
        columns.notes.append(f"Rows without a value of {within!r} form a stratum of their own.")
        labels = strata.cat.categories.union([BLANK_STRATUM], sort=False)
        strata = strata.cat.set_categories(labels).fillna(BLANK_STRATUM)
    return People(classes, strata, counts, weights)


def count_warnings(columns: Columns) -> list[str]:
    """For a table with one row for each combination of labels, and whole numbers beside them."""
    table = columns.table
    if table.size > 20_000 or {"the count", "the weight"} & set(columns.used.values()):
        return []
    text = pd.DataFrame({i: as_text(table.iloc[:, i]).to_numpy() for i in range(table.shape[1])})
    names, levels = dict(enumerate(map(str, table.columns))), text.nunique()
    whole = [i for i in text if all(label.isdigit() for label in text[i].dropna().unique())]
    whole = [i for i in whole if names[i] not in columns.used and levels[i] > 0]
    named = [i for i in whole if _COUNT_NAME.fullmatch(names[i])]
    amounts = named + [
        i for i in whole if levels[i] > len(table) / 2 and not _is_numbering(text[i])
    ]
    keys = text.drop(columns=amounts)
    is_crossed = len(table) > 4 and prod(levels[keys.columns].tolist()) <= 2 * len(table)
    if amounts and (named or is_crossed) and not keys.duplicated().any():
        return [
            f"This looks like a table of counts, but each row was taken as one person. If "
            f"{names[amounts[0]]!r} is a number of people, give it as --count."
        ]
    return []


def _is_numbering(labels: pd.Series) -> bool:
    return list(labels) in ([str(start + i) for i in range(len(labels))] for start in (0, 1))
