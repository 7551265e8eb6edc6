"""Parse labels as dates.

A *reading* is the result of one format that fits all the labels. Ambiguous labels such as 01/02/24
have several readings.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import pandas as pd

_WITH_YEAR = [
    *("Y m d", "d m Y", "m d Y", "y m d", "d m y", "m d y", "d b Y", "d b y", "b d Y", "b d y"),
    *("Y b d", "Y m", "m Y", "y m", "m y", "Y b", "b Y", "y b", "b y"),
    *("Ymd", "dmY", "mdY", "Ym", "mY", "my", "y"),
]
_WITHOUT_YEAR = ["b d", "d b", "m d", "d m", "b"]
_WIDTHS = {"Y": 4, "y": 2, "m": 2, "d": 2}
_NO_PART_OF_THE_DATE = re.compile(
    r"(?i)(?:[t :]|, )\d\d?:\d\d.*|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
    r"|(?<=\d)(?:st|nd|rd|th)\b"
)
_MONTH = re.compile(
    r"\b(jan(?=uary)|feb(?=ruary)|mar(?=ch)|apr(?=il)|jun(?=e)|jul(?=y)|aug(?=ust)|sep(?=t)"
    r"|oct(?=ober)|nov(?=ember)|dec(?=ember))[a-z]+"
)
_QUARTER = r"(19|20)\d\d q [1-4]|q [1-4] (19|20)\d\d"
_SERIALS = (20_000, 60_000)
"""The range of numbers that are read as Excel's serial dates, which is from 1954 to 2064."""
_YEAR = pd.Timedelta(days=366)


class Reading(NamedTuple):
    """One way to read a set of labels as dates."""

    dates: pd.Series
    """The dates, indexed by their labels."""
    is_certain: bool = True
    """False if the labels have no year, and do not show which date comes first."""


def with_format(labels: Sequence[str], form: str) -> pd.Series:
    """Parse labels as days in a given format, with NaT for each label that does not fit."""
    # Drop any offset from UTC, which could move a late hour into another day.
    texts = pd.Series(labels, labels, dtype=object)
    if "%z" in form:
        texts, form = texts.str.replace(r" ?(Z|[+-]\d\d:?\d\d)$", "", regex=True), form[:-2].strip()
    return pd.to_datetime(texts, format=form, errors="coerce").dt.normalize()


def readings(labels: Sequence[str]) -> list[Reading]:
    """Return a reading for every plausible date format that fits all the labels."""
    texts = pd.Series(list(map(_normalised, labels)), labels)
    dated = dict(_fitting(texts, _WITH_YEAR))
    # Two digits can be a day as well as a year, and records are not from the future.
    past = {k: v for k, v in dated.items() if "y" not in k or v.max() < datetime.now() + _YEAR}
    dated = past or dated
    found = [Reading(dates) for dates in dated.values()]
    for _, dates in _fitting("2000 " + texts, [f"Y {form}" for form in _WITHOUT_YEAR]):
        reading = _across_new_year(dates)
        if reading.is_certain or not any(map(_has_a_run_of_years, dated.values())):
            found.append(reading)
    return found


def are_dates(labels: Sequence[str]) -> bool:
    """Return whether most labels are days, months or quarters with a year, unlike 25-45 or May."""
    some = labels[:: 1 + len(labels) // 50]
    texts = [_normalised(label) for label in some]
    if 2 * sum(bool(re.fullmatch(_QUARTER, text)) for text in texts) > len(some):
        return True
    if 2 * sum(bool(re.search(r"\d{4}|\d\d? \w+ \d\d|[a-z] \d\d$", x)) for x in texts) <= len(some):
        return False  # A fast exit for most text, before every format is tried.
    forms = (form for form in _WITH_YEAR if " " in form and form not in ("y m", "m y"))
    years = (with_format(texts, _strptime_format(form)).dt.year for form in forms)
    return any(2 * each.between(1900, 2100).sum() > len(some) for each in years)


def misfit(labels: Sequence[str]) -> str | None:
    """Return a label that does not fit the format of most other labels, or None."""
    texts = pd.Series(list(map(_normalised, labels)), labels, dtype=object)
    fits = [
        with_format(list(texts), _strptime_format(form)).notna()
        for form in _WITH_YEAR
        if " " in form
    ]
    best = max(fits, key=sum)
    return labels[best.argmin()] if 0.5 <= best.mean() < 1 else None


def from_serials(numbers: pd.Series) -> pd.Series | None:
    """Convert Excel's serial numbers to dates, or return None if any is out of range."""
    if not numbers.between(*_SERIALS).all():
        return None
    return pd.to_datetime(numbers // 1, unit="D", origin="1899-12-30")


def _normalised(label: str) -> str:
    """Reduce a label to its numbers and short month name, separated by spaces."""
    parts = re.findall(r"\d+|[^\W\d_]+", _NO_PART_OF_THE_DATE.sub("", label).casefold())
    return _MONTH.sub(r"\1", " ".join(parts))


def _strptime_format(form: str) -> str:
    """Turn a short format such as "Y m d" into one for `strptime`, such as "%Y %m %d"."""
    return re.sub(r"(\w)", r"%\1", form)


def _fitting(texts: pd.Series, forms: list[str]) -> Iterator[tuple[str, pd.Series]]:
    """Yield each format that fits all the texts, with the dates that it gives."""
    distinct = list(texts.unique())
    for form in forms:
        if form.isalpha() and {*map(len, distinct)} != {sum(map(_WIDTHS.__getitem__, form))}:
            continue
        with suppress(ValueError):
            dates = pd.to_datetime(
                pd.Series(distinct, distinct, dtype=object), format=_strptime_format(form)
            )
            if dates.dt.year.between(1900, 2100).all():
                yield form, texts.map(dates)


def _across_new_year(dates: pd.Series) -> Reading:
    """Order dates that have no year, starting after the longest gap between them.

    The reading is certain only if that gap is clearly the longest.
    """
    days = dates.drop_duplicates().sort_values()
    pauses = days.diff().fillna(days.iloc[0] + _YEAR - days.iloc[-1]).sort_values()
    start = days[pauses.index[-1]]
    lead = 1.5 if start == days.iloc[0] else 3  # A start out of calendar order needs more evidence.
    is_certain = len(pauses) == 1 or pauses.iloc[-1] > lead * pauses.iloc[-2]
    return Reading(dates.where(dates >= start, dates + _YEAR), is_certain)


def _has_a_run_of_years(dates: pd.Series) -> bool:
    """Return whether the dates cover a few consecutive years, as Jan-23 to Dec-24 do.

    If the two digits were really days of the month, they would be scattered or more numerous.
    """
    years = dates.dt.year
    return bool(years.max() - years.min() + 1 == years.nunique() < 28)
