"""What a search finds, as plain data. `docs/json.md` explains the fields."""

from dataclasses import dataclass
from typing import Any, TypedDict

from skewcast.data.groups import NamedGroup
from skewcast.measures.contrasts import Estimate
from skewcast.mitigation.alternatives.candidates import Family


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
    revealed_group: NamedGroup
    fixed: bool


class Measured(Made):
    """On the untouched rows."""

    ratio: Estimate
    auc: Estimate
    share: float
    threshold: float
    lowest: NamedGroup | None
    highest: NamedGroup | None


class Change(TypedDict):
    baseline: float
    tested: float
    change: Estimate


class GroupChange(NamedGroup):
    n: int
    selection_rate: Change
    rate: Change
    worse_off: bool
    calibration_gap: dict[str, Estimate]
    """For the `baseline` and the `tested` model."""


class Comparison(TypedDict):
    """The best candidate against the baseline, on the untouched rows."""

    ratio: Estimate
    auc: Estimate
    same_share: bool


@dataclass
class Outcome:
    baseline_model: Any
    baseline: Measured
    candidates: list[Candidate]
    drivers: list[Driver]
    groups: list[GroupChange]
    """If nothing was tested, the baseline stands on both sides."""
    confirmed: bool = False
    tested_model: Any = None
    tested: Measured | None = None
    """None if no candidate beat the baseline on the rows that chose."""
    change: Comparison | None = None

    @property
    def model(self) -> Any:
        return self.tested_model if self.confirmed else self.baseline_model

    @property
    def chosen(self) -> Measured:
        return self.tested if self.confirmed and self.tested else self.baseline
