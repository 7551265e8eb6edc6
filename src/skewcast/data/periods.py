"""Turn a column of dates, years or labels such as 2024-Q1 into periods in chronological order.

The order of the rows is never used. If the labels do not show the order, the user has to state it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils.errors import Question, SkewcastError, as_bad_input, listing, option
from skewcast.data.dates import Reading, from_serials, misfit, readings, with_format
from skewcast.data.non_answers import is_non_answer
from skewcast.data.reader.labels import LOOKS_MISSING, as_labels, folded, matching, relabel
from skewcast.data.user_table import UserTable

MAX_PERIODS = 120

_MAX_DATES = 36
"""The most dates that are each a period. More dates are grouped by month, quarter or year."""
_UNITS = {"month": "M", "quarter": "Q", "year": "Y"}
_COUNTS_BACK = re.compile(r"ago|before|prior|\bt-\d| -\d")
"""Matches labels such as "2 years ago", in which a larger number is an earlier period."""
_PARTS_OF_A_YEAR = {"q": 4, "quarter": 4, "h": 2, "w": 52, "wk": 52, "cw": 52, "kw": 52, "week": 52}


class Dating(NamedTuple):
    """The column of periods, with any order or date format that the user gave."""

    column: str
    order: Sequence[str] = ()
    date_format: str | None = None


def periods_of(table: UserTable, dating: Dating) -> pd.Series:
    """Return each row's period as a categorical in chronological order. A blank is in no period."""
    cells = table.cells(dating.column, "the period")
    name = str(cells.name)
    if cells.dtype.kind == "M":  # A time of day would give each row a label of its own.
        cells = pd.Series(pd.to_datetime(cells).dt.date, name=name)
    labels = as_labels(cells, table.notes, table.missing).cat.remove_unused_categories()
    labels = labels.cat.remove_categories(list(filter(_is_no_period, labels.cat.categories)))
    if not len(found := list(labels.cat.categories)):
        raise SkewcastError(f"The period {name!r} is blank in every row.")
    if dating.order:
        periods = labels.cat.reorder_categories(_stated_order(found, dating.order, name))
    elif dating.date_format is not None:
        periods = _from_dates(labels, _stated_dates(found, dating.date_format, name), table.notes)
    elif len(found) == 1 or (isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered):
        periods = labels
    else:
        periods = _in_evident_order(labels, table.notes)
    if (count := len(periods.cat.categories)) > MAX_PERIODS:
        raise SkewcastError(
            f"{name!r} has {count:,} periods, and the limit is {MAX_PERIODS}. Merge them, or give "
            "dates such as 2024-03-31, which are grouped by month, quarter or year."
        )
    return periods


def _is_no_period(label: str) -> bool:
    if label[0].isdigit():  # A fast path, since a column can hold a million dates.
        return label.startswith("0000-00-00")
    return folded(label) in {*LOOKS_MISSING, "nat"} or is_non_answer(label)


def _stated_order(labels: list[str], order: Sequence[str], name: str) -> list[str]:
    stated = [found for each in order for found in matching(each, labels)[:1]]
    if lacking := [label for label in labels if stated.count(label) != 1]:
        raise SkewcastError(
            f"--period-order must list each label of {name!r} once, and does not for "
            f"{listing(lacking)}."
        )
    return stated


def _stated_dates(labels: list[str], form: str, name: str) -> pd.Series:
    with as_bad_input():
        dates = with_format(labels, form)
    if dates.hasnans:
        raise SkewcastError(
            f"{name!r} holds {dates.isna().idxmax()!r}, which does not fit the format {form!r}. "
            "Correct it, or declare it with --missing."
        )
    return dates


def _in_evident_order(labels: pd.Series, notes: list[str]) -> pd.Series:
    """Order the periods as numbers, dates or numbered labels, and refuse an uncertain order."""
    found = list(labels.cat.categories)
    numbers = pd.to_numeric(pd.Series(found, found).str.replace(",", "."), errors="coerce")
    are_numbers = not numbers.hasnans
    if are_numbers and (serials := from_serials(numbers)) is not None:
        return _from_dates(labels, serials, notes)
    # A number with a minus is no date, although it has the digits of one.
    candidates = [] if are_numbers and numbers.min() < 0 else readings(found)
    # 012024 and 01.2024 are months. 2023.10 is October, or else a tenth of the year.
    are_months = any(map(_has_four_digit_years, candidates)) and not _are_decimal_years(numbers)
    if are_numbers and not are_months:
        ranks = numbers.rank()
        if not all(each.dates.rank().equals(ranks) for each in candidates):
            raise _no_order(labels)
        return labels.cat.reorder_categories(list(numbers.sort_values().index))
    if not candidates:
        if (order := _by_their_numbers(found)) is None:
            raise _no_order(labels)
        return labels.cat.reorder_categories(order)
    first, *others = _likeliest(candidates)
    if not all(each.is_certain and _agree(first.dates, each.dates) for each in (first, *others)):
        raise _no_order(labels)
    return _from_dates(labels, first.dates, notes)


def _has_four_digit_years(reading: Reading) -> bool:
    return all(str(date.year) in label for label, date in reading.dates.items())


def _are_decimal_years(numbers: pd.Series) -> bool:
    return bool(numbers.between(1900, 2101).all())


def _likeliest(candidates: list[Reading]) -> list[Reading]:
    """Drop the readings that spread many dates over a much longer time than another does."""
    if len(candidates[0].dates) <= _MAX_DATES:
        return candidates
    spans = [each.dates.max() - each.dates.min() for each in candidates]
    return [each for each, span in zip(candidates, spans, strict=True) if span <= 3 * min(spans)]


def _agree(first: pd.Series, second: pd.Series) -> bool:
    """Return whether two readings give the same periods.

    Dates that will be grouped must be equal. For fewer dates, the same order is enough.
    """
    if len(first) > _MAX_DATES:
        return bool(first.equals(second))
    return bool(first.rank().equals(second.rank()))


def _from_dates(labels: pd.Series, dates: pd.Series, notes: list[str]) -> pd.Series:
    """Order the labels by date, and group them by day, month, quarter or year if necessary."""
    dates = dates.sort_values(kind="stable")
    if len(dates) <= _MAX_DATES and dates.is_unique:
        return labels.cat.reorder_categories(list(dates.index))
    names = dates.dt.strftime("%Y-%m-%d")
    unit = "day"
    for coarser, code in _UNITS.items():
        if names.nunique() > _MAX_DATES:
            names = dates.dt.to_period(code).astype(str).str.replace("Q", "-Q")
            unit = coarser
    notes.append(f"The dates in {labels.name!r} are grouped by {unit}.")
    return relabel(labels, names.to_dict().get).cat.reorder_categories(list(names.unique()))


def _by_their_numbers(labels: list[str]) -> list[str] | None:
    """Sort labels such as Q1 2024, W51-23, wave 3 or "1 before", or return None if unsure."""
    lower = [label.casefold() for label in labels]
    digits = [re.findall(r"\d{1,9}", label) for label in lower]
    if {*map(len, digits)} not in ({1}, {2}):
        return None
    numbers = pd.DataFrame(digits, labels).astype(int)
    patterns = {tuple(re.split(r"[\W_]*\d+[\W_]*", label)) for label in lower}
    if len(patterns) > 1:
        counts_up = sorted(numbers[0]) in ([*range(n, n + len(labels))] for n in (0, 1))
        is_numbered = counts_up and {words[0] for words in patterns} == {""}
        return list(numbers.sort_values(0).index) if is_numbered and 1 not in numbers else None
    if numbers.duplicated().any() or _COUNTS_BACK.search(lower[0]):
        return None
    words = [re.sub(r".*\W", "", each) for each in patterns.pop()]
    parts = {i: _PARTS_OF_A_YEAR[words[i]] for i in numbers if words[i] in _PARTS_OF_A_YEAR}
    if words[0] == "" and words[1] in ("q", "h"):  # As in 1Q24, but not in 24Q1.
        parts = {0: 4} if len(digits[0][0]) == 1 else parts
    for position in set(numbers) - set(parts):
        if {len(each[position]) for each in digits} == {2} and np.ptp(numbers[position]) > 50:
            numbers[position] += np.where(
                numbers[position] < 50, 2000, 1900
            )  # The years cross 2000.
    years = [i for i in numbers if numbers[i].between(1900, 2100).all()]
    order = numbers.sort_values(sorted(numbers, key=lambda i: (i not in years, i in parts)))
    if len(numbers.columns) == 1 and parts:
        # Week 52 and week 1 are more likely to be a week apart than a year.
        steps = np.diff([*order[0], order[0].iloc[0] + parts[0]])
        return list(order.index) if steps[:-1].max() <= max(steps[-1], 1) else None
    in_step = all(order[position].is_monotonic_increasing for position in order)
    return list(order.index) if in_step or len(years) == 1 or len(parts) == 1 else None


def _no_order(labels: pd.Series) -> SkewcastError:
    """Return the error for periods in an unknown order, with advice that fits their labels."""
    found = list(labels.cat.categories)
    text = f"The order in time of the labels in {labels.name!r} is not certain: "
    text += f"{listing(found, 6)}."
    is_dated = all(re.search(r"\d", each) for each in found)
    if odd := misfit(found):
        return SkewcastError(
            f"{labels.name!r} holds dates, but {odd!r} is not one in the format of the others. "
            "Write them all as in 2024-03-31, or declare it with --missing."
        )
    if len(found) <= _MAX_DATES:
        typed = option("period_order", found[:12]) + " ..." * (len(found) > 12)
        text += f" List them from the first to the last, as in {typed}."
    if is_dated or len(found) > _MAX_DATES:
        example = option("date_format", "%d/%m/%y")
        text += f" For dates, write all in one format and name it, as in {example}."
    if len(found) > _MAX_DATES:
        return SkewcastError(text)
    return Question(text, {"period_order": found}, {"period_order": "PERIODS"})
