"""Numbers as they stand in sentences and cells."""

from collections.abc import Mapping, Sequence
from math import floor, isnan
from typing import Any

import numpy as np

from skewcast.data.groups import group_name
from skewcast.measures.contrasts import Bounded, clearest_pair
from skewcast.reporting.table_text import UNDEFINED


def percent(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:.1%}"


def in_full(value: float) -> str:
    """A score or a threshold. The format g would round a salary, and give it an exponent."""
    return f"{value:z,.12g}"


def points(value: float, sign: str = "") -> str:
    """A difference between rates, in percentage points."""
    return UNDEFINED if isnan(value) else f"{100 * value:{sign}z.1f}".replace("-", "−")


def with_interval(value: float, low: float, high: float, sign: str = "") -> str:
    """All in percent, or in points."""
    ends = f"{points(low, sign)} to {points(high, sign)}"
    return UNDEFINED if isnan(value) else f"{points(value, sign)} ({ends})"


def ratio_text(value: float, limit: float = 0.8) -> str:
    """A ratio below the limit is never rounded up to it."""
    if isnan(value):
        return UNDEFINED
    reaches = value < limit - 1e-12 and round(value, 3) >= limit
    return f"{floor(1000 * value) / 1000 if reaches else value:.3f}"


def chance(value: float) -> str:
    """A simulation never shows that something is certain."""
    if isnan(value):
        return UNDEFINED
    return "under 1%" if value < 0.01 else "over 99%" if value > 0.99 else f"{value:.0%}"


def clearest_gap(groups: Sequence[Any], rate: str, estimate: str) -> tuple[str, float]:
    """The two groups that differ most clearly in a rate's `estimate`, and how clearly they do."""
    defined = [group for group in groups if not isnan(group["rates"][rate][estimate])]
    numbers = [
        [group["rates"][rate][key] for group in defined] for key in (estimate, "low", "high")
    ]
    *pair, evidence = clearest_pair(Bounded(*np.array(numbers)))
    lowest, highest = (
        f"{percent(numbers[0][place])} for {group_name(defined[place]['values'])}" for place in pair
    )
    return f"{lowest} against {highest}", evidence


def with_ends(estimate: Mapping[str, Any], form: str, middle: str = "value") -> str:
    """An estimate with its `low` and `high`, in a format such as ".3f"."""
    value, low, high = (format(estimate[key], form) for key in (middle, "low", "high"))
    return UNDEFINED if isnan(estimate[middle]) else f"{value} ({low} to {high})".replace("-", "−")
