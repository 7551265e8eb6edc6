"""The JSON of `skewcast forecast`, as types. Undefined is NaN."""

from typing import Literal, NotRequired, TypedDict

from skewcast.data.user_table import Reading, Target

Weighting = Literal["equal_share_weights", "reweighing"]
Verdict = Literal["harmed", "not harmed", "cannot tell"]
Cause = Literal["outvoted", "too few rows", "both"]

REMEDIES = {
    "equal_shares": "real rows",
    "equal_share_weights": "equal-share weights",
    "reweighing": "reweighing",
}
"""Each remedy's key, and its name in a sentence."""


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
    outvoted: Estimate
    too_few_rows: Estimate
    cost_to_others: Estimate
    score_gap: Estimate
    """By how much its probabilities of the favourable outcome are too high, beside the others'."""
    verdict: Verdict
    harmed: bool
    cause: Cause | None
    remedy: Literal["equal-share weights", "real rows"] | None
    rows_to_tell: int | None


class Changes(TypedDict):
    """What a remedy would do to a group. Both rates are those of the favourable outcome."""

    favourable_rate: Estimate
    true_positive_rate: Estimate
    brier: Estimate


class Remedy(TypedDict):
    lowest_ratio: Estimate
    python: str | None
    """The line that makes the weights."""


class Group(TypedDict):
    values: list[str]
    n: int
    rates: dict[str, Expected]
    rows_needed: dict[str, int]
    more_rows: MoreRows
    representation: Representation | None
    remedies: dict[str, Changes] | None


def is_harmed(group: Group) -> bool:
    return bool(group["representation"] and group["representation"]["harmed"])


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
    lowest_ratio_now: Estimate | None
    remedies: dict[str, Remedy] | None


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
    weight_parameter: NotRequired[str | None]
    """The argument of `fit` that takes weights, or None if rows must be repeated instead."""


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
    """The groups under an equal share whose harm was not forecast. A note says why."""
