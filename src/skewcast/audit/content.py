"""What a report holds: the JSON of docs/audit.md, as types.

An undefined number is NaN here, and None once it leaves as JSON or as a dict.
"""

from typing import NotRequired, TypedDict, TypeGuard


class Rate(TypedDict):
    value: float
    low: float
    high: float


class Group(TypedDict):
    values: list[str]
    n: int
    too_small: bool
    n_by_target: NotRequired[list[int]]
    rates: NotRequired[dict[str, Rate]]
    impact_ratio: NotRequired[float]
    impact_ratio_large_groups: NotRequired[float]


class Gap(TypedDict):
    value: float
    noise_floor: float
    noise_high: float
    p_value: float
    p_adjusted: float
    flagged: bool


class ImpactRatio(TypedDict):
    ratio: float
    passes: bool | None
    lowest: list[str] | None
    highest: list[str] | None


class Impact(TypedDict):
    all_groups: ImpactRatio
    large_groups: ImpactRatio
    left_out: list[list[str]]


class Entry(TypedDict):
    """One protected column, or one intersection."""

    columns: list[str]
    rows_unknown: int
    balance: dict[str, float]
    groups: list[Group]
    balance_with_target: NotRequired[dict[str, float]]
    dfr: NotRequired[float]
    impact: NotRequired[Impact]
    unfairness: NotRequired[dict[str, Gap]]


class Target(TypedDict):
    column: str
    values: list[str]


class Prediction(TypedDict):
    column: str
    threshold: float | None


class CurveForecast(TypedDict):
    expected: float
    low: float
    high: float
    tolerance_passed: str | None
    tolerance_passed_below: float
    skill: float
    coverage: float
    skill_fixed_population: float
    skill_other_data: float
    coverage_other_data: float
    curve: dict[str, list[float]]


class PlacedEntry(TypedDict):
    columns: list[str]
    study_attribute: str
    balance: float
    outside: list[str]
    criteria: dict[str, CurveForecast]


class Placement(TypedDict):
    """Where a file falls on a finished study's balance curves."""

    measure: str
    tolerance: float
    attributes: list[PlacedEntry]
    findings: list[str]


class Content(TypedDict):
    """Of `measure_balance`."""

    rows: int
    min_size: int
    attributes: list[Entry]
    notes: list[str]
    target: NotRequired[Target]
    rows_without_outcome: NotRequired[int]
    forecast: NotRequired[Placement]


class AuditContent(Content):
    positive: str
    favourable: str
    prediction: Prediction
    accuracy: float
    f1: float
    positive_rate: float
    constant_model: bool
    alpha: float
    tests: int
    draws: int
    flagged: bool


def is_audit(content: Content) -> TypeGuard[AuditContent]:
    return "prediction" in content
