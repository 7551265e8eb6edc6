"""What a search finds, as plain data. `docs/json.md` explains the fields."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from skewcast.mitigation.alternatives.candidates import Family


class Estimate(TypedDict):
    value: float
    low: float
    high: float


class Made(TypedDict):
    family: Family
    strength: float
    dropped: list[Any]
    settings: dict[str, str]


class Candidate(Made):
    """On the rows that chose the winner."""

    ratio: float
    smoothed_ratio: float
    auc: float
    share: float
    eligible: bool
    best: bool


class Driver(TypedDict):
    column: Any
    ratio_without: float
    auc_without: float
    reveals: float
    revealed_group: str | None
    fixed: bool


class Measured(Made):
    """On the untouched rows."""

    ratio: Estimate
    auc: Estimate
    share: float
    threshold: float
    lowest: list[str] | None
    highest: list[str] | None


class Change(TypedDict):
    baseline: float
    tested: float
    change: Estimate


class GroupChange(TypedDict):
    values: list[str]
    n: int
    selection_rate: Change
    rate: Change
    worse_off: bool


class Comparison(TypedDict):
    """The best candidate against the baseline, on the untouched rows."""

    ratio: Estimate
    auc: Estimate
    same_share: bool


@dataclass
class Outcome:
    model: Any
    """The winner if it is confirmed, and otherwise the baseline."""
    baseline: Measured
    candidates: list[Candidate]
    drivers: list[Driver]
    confirmed: bool = False
    tested: Measured | None = None
    """None if no candidate beat the baseline on the rows that chose."""
    change: Comparison | None = None
    groups: list[GroupChange] = field(default_factory=list)

    @property
    def chosen(self) -> Measured:
        return self.tested if self.confirmed and self.tested else self.baseline
