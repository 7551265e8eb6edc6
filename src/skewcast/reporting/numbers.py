"""Formatting of numbers for sentences and table cells. An undefined number becomes a dash."""

from collections.abc import Mapping, Sequence
from math import floor, isnan
from typing import Any

import numpy as np

from skewcast.data.groups import group_name
from skewcast.measures.contrasts import Bounded, clearest_pair
from skewcast.reporting.table_text import UNDEFINED


def exact_percent(share: float) -> str:
    """Return a setting as a percentage with the digits that it was given, such as "2.5%"."""
    return f"{100 * share:g}%"


def percent(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:.1%}"


def in_full(value: float) -> str:
    """Format a score or threshold with up to 12 digits, so that a salary is not rounded."""
    return f"{value:z,.12g}"


def points(value: float, sign: str = "") -> str:
    """Format a difference between rates in percentage points. A `sign` of "+" shows plus signs."""
    return UNDEFINED if isnan(value) else f"{100 * value:{sign}z.1f}".replace("-", "−")


def with_interval(value: float, low: float, high: float, sign: str = "") -> str:
    """Format a rate or gap and its interval in percent or points, as in "41.0 (38.2 to 43.9)"."""
    ends = f"{points(low, sign)} to {points(high, sign)}"
    return UNDEFINED if isnan(value) else f"{points(value, sign)} ({ends})"


def ratio_text(value: float, limit: float = 0.8) -> str:
    """Format a ratio with three decimals, never rounding it up to a `limit` that it misses."""
    if isnan(value):
        return UNDEFINED
    reaches = value < limit - 1e-12 and round(value, 3) >= limit
    return f"{floor(1000 * value) / 1000 if reaches else value:.3f}"


def chance(value: float) -> str:
    """Format a probability. It is never shown as 0% or 100%, which no simulation can prove."""
    if isnan(value):
        return UNDEFINED
    return "under 1%" if value < 0.01 else "over 99%" if value > 0.99 else f"{value:.0%}"


def clearest_gap(groups: Sequence[Any], rate: str, estimate: str) -> tuple[str, float]:
    """Describe the two groups whose rates differ most clearly, and return the evidence too.

    `estimate` is the key of the number to compare, such as "value" or "pooled". The evidence is the
    difference divided by its margin of error.
    """
    defined = [group for group in groups if not isnan(group["rates"][rate][estimate])]
    numbers = [
        [group["rates"][rate][key] for group in defined] for key in (estimate, "low", "high")
    ]
    *pair, evidence = clearest_pair(Bounded(*np.array(numbers)))
    lowest, highest = (
        f"{percent(numbers[0][index])} for {group_name(defined[index]['values'])}" for index in pair
    )
    return f"{lowest} against {highest}", evidence


def with_ends(estimate: Mapping[str, Any], form: str, middle: str = "value") -> str:
    """Format an estimate and its interval with a format such as ".3f".

    `middle` is the key of the estimate's value. The interval is under the keys "low" and "high".
    """
    value, low, high = (format(estimate[key], form) for key in (middle, "low", "high"))
    return UNDEFINED if isnan(estimate[middle]) else f"{value} ({low} to {high})".replace("-", "−")
