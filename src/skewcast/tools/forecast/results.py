"""The JSON of `skewcast forecast`, as types. Undefined is NaN."""

from typing import Literal, TypedDict

from skewcast.data.user_table import Reading, Target

Remedy = Literal["reweighing", "real rows"]


class Expected(TypedDict):
    expected: float
    low: float
    high: float


class SizeNeeded(TypedDict):
    """The test rows that it takes to see a gap for the group that is hardest to see."""

    rows: int
    group: list[str]
    group_rows: int


class ExpectedGap(Expected):
    noise_floor: float
    true_gap: float
    true_gap_low: float
    true_gap_high: float
    chance_over_tolerance: float
    test_size: SizeNeeded | None


class MoreRows(TypedDict):
    gain: float
    low: float
    high: float
    helps: bool | None


class Estimate(TypedDict):
    value: float
    low: float
    high: float


class Representation(TypedDict):
    """Brier scores, against an equal share of the attribute's groups."""

    share: float
    equal_share: float
    brier: float
    harm: Estimate
    cost_to_others: Estimate
    harmed: bool
    remedy: Remedy | None


class Group(TypedDict):
    values: list[str]
    n: int
    rates: dict[str, Expected]
    rows_needed: dict[str, int]
    more_rows: MoreRows
    representation: Representation | None


class LowestRatio(Expected):
    """Among the large groups, if one decision is the favourable one."""

    group: list[str] | None
    chance_below_four_fifths: float


class Entry(TypedDict):
    columns: list[str]
    rows_unknown: int
    comparable: bool
    """Whether the test set will hold enough rows of two of its groups."""
    forecast: dict[str, ExpectedGap]
    chance_below_four_fifths: dict[str, float]
    lowest_ratios: list[LowestRatio]
    """For each of the target's two values."""
    groups: list[Group]


class Model(TypedDict):
    classifier: str
    predictors: list[str]
    threshold: float
    threshold_from: str
    auc: float
    accuracy: float
    true_positive_rate: float
    positive_rate: float
    learns: bool
    converged: bool


class Forecast(Reading):
    rows: int
    rows_without_outcome: int
    test_rows: int
    tolerance: float
    power: float
    target: Target
    positive: str
    favourable: str
    favourable_assumed: bool
    model: Model
    attributes: list[Entry]
    small_groups_untried: int
    """The small groups whose harm was not forecast, as there were too many of them."""
