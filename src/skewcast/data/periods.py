"""From a column of dates, years or labels such as 2024-Q1 to periods in their order in time."""

import re
from collections.abc import Sequence

import pandas as pd

from skewcast.data.reader.labels import as_labels, relabel
from skewcast.data.user_table import UserTable
from skewcast.errors import SkewcastError, listing

MAX_PERIODS = 120

_MOST_DATES = 36
"""More dates than this are those of single decisions, and not the names of periods."""
_UNITS = {"month": "M", "quarter": "Q", "year": "Y"}
_MONTHS = "january february march april may june july august september october november december"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ].*)?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?: .*)?")
_WORDS = re.compile(r"[qh][1-4](?!\d)|(?<!\d)[1-4][qh]|\d+|[^\W\d_]+")


def periods_of(table: UserTable, name: str) -> pd.Series:
    """A row with a blank is in no period."""
    cells = table.cells(name, "the period")
    if cells.dtype.kind == "M":  # A time of day would give each row a label of its own.
        cells = pd.Series(pd.to_datetime(cells).dt.date, name=name)
    labels = as_labels(cells, table.notes, table.missing).cat.remove_unused_categories()
    if not len(found := list(labels.cat.categories)):
        raise SkewcastError(f"The period {name!r} is blank in every row.")
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        periods = labels
    elif (dates := _dates(found, name)) is not None:
        periods = _from_dates(labels, dates, table.notes)
    elif (order := _natural_order(found)) is not None:
        periods = labels.cat.reorder_categories(order)
    else:
        periods = labels.cat.reorder_categories(list(labels.dropna().unique()))
        table.warnings.append(
            f"The labels in {name!r} have no evident order, so the periods are taken as they first "
            f"appear: {listing(periods.cat.categories)}. To set the order, start each with a "
            "number."
        )
    if (count := len(periods.cat.categories)) > MAX_PERIODS:
        raise SkewcastError(
            f"{name!r} has {count:,} periods, and the limit is {MAX_PERIODS}. Merge them, or give "
            "dates such as 2024-03-31, which are grouped by month, quarter or year."
        )
    return periods


def _dates(labels: Sequence[str], name: str) -> pd.Series | None:
    """The date of each label, if all are dates."""
    if all(iso := [_YEAR_FIRST.fullmatch(label) for label in labels]):
        readings = [["-".join(filter(None, each.groups())) for each in iso if each]]
    elif all(parts := [_YEAR_LAST.fullmatch(label) for label in labels]):
        triples = [(f"20{each[3]}"[-4:], each[1], each[2]) for each in parts if each]
        readings = [
            [f"{y}-{a}-{b}" for y, a, b in triples],
            [f"{y}-{b}-{a}" for y, a, b in triples],
        ]
    else:
        return None
    tried = [
        pd.to_datetime(pd.Series(r, labels), format="%Y-%m-%d", errors="coerce") for r in readings
    ]
    if not (valid := [dates for dates in tried if dates.notna().all()]):
        best = min(tried, key=lambda dates: dates.isna().sum())
        raise SkewcastError(f"{name!r} holds dates, but {best.isna().idxmax()!r} is not one.")
    has_one_order = valid[0].rank().equals(valid[-1].rank()) and len(labels) <= _MOST_DATES
    if not (has_one_order or valid[0].equals(valid[-1])):
        raise SkewcastError(
            f"The dates in {name!r}, such as {labels[-1]!r}, could have the day or the month "
            "first. Write them as in 2024-03-31."
        )
    return valid[0]


def _from_dates(labels: pd.Series, dates: pd.Series, notes: list[str]) -> pd.Series:
    dates = dates.sort_values(kind="stable")
    if len(dates) <= _MOST_DATES and dates.is_unique:
        return labels.cat.reorder_categories(list(dates.index))
    names = dates.dt.strftime("%Y-%m-%d")
    unit = "day"
    for coarser, code in _UNITS.items():
        if names.nunique() > _MOST_DATES:
            names = dates.dt.to_period(code).astype(str).str.replace("Q", "-Q")
            unit = coarser
    notes.append(f"The dates in {labels.name!r} are grouped by {unit}.")
    return relabel(labels, names.to_dict().get).cat.reorder_categories(list(names.unique()))


def _natural_order(labels: Sequence[str]) -> list[str] | None:
    """By year, then by month, quarter or half, then by other numbers. None if they do not tell."""
    keys = {label: _numbers_in(label) for label in labels}
    if len(set(keys.values())) < len(labels) or len(set(map(len, keys.values()))) > 1:
        return None
    return sorted(labels, key=keys.__getitem__)


def _numbers_in(label: str) -> tuple[int, ...]:
    years: list[int] = []
    parts_of_a_year: list[int] = []
    others: list[int] = []
    for word in _WORDS.findall(label.casefold()):
        months = [
            n for n, name in enumerate(_MONTHS.split()) if len(word) > 2 and name.startswith(word)
        ]
        if word.isdecimal():
            (years if len(word) == 4 else others).append(int(word[:18]))
        elif months or re.fullmatch(r"\d[qh]|[qh]\d", word):
            parts_of_a_year += months or [int(word.strip("qh"))]
    # Without a year of four digits, as in Jan-24, the other number is the year.
    return (*years, *parts_of_a_year, *others) if years else (*others, *parts_of_a_year)
