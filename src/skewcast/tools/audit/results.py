"""The JSON of `skewcast audit`, as types.

An undefined number is NaN here, and None once it leaves as JSON or as a dict.
"""

from typing import Literal, NotRequired, TypedDict

from skewcast.data.groups import NamedGroup
from skewcast.measures.contrasts import Estimate
from skewcast.tools.balance.results import Balance, BalanceEntry, GroupSize, GroupType


class Prediction(TypedDict):
    column: str
    threshold: float | None
    kind: Literal["labels", "scores", "median", "selected"]


class Rate(Estimate):
    pooled: float
    pooled_low: float
    pooled_high: float


class Contrast(TypedDict):
    """A group's rate against its reference's."""

    difference: float
    low: float
    high: float
    ratio: float
    ratio_low: float
    ratio_high: float


class Harm(NamedGroup, Contrast):
    rate: str
    reference: list[str]
    value: float
    reference_value: float
    beyond_attributes: bool


class Change(Estimate):
    """A number for the audited model and for the other. `low` and `high` bound the change."""

    other: float
    change: float


class ChangedScore(TypedDict, total=False):
    """If both models give scores. The last two need probabilities."""

    auc: Change
    calibration_gap: Change
    brier: Change


class ChangedGroup(ChangedScore):
    values: list[str]
    rates: dict[str, Change]


class ChangedEntry(TypedDict):
    columns: list[str]
    impact_ratio: Change
    """The lowest among the large groups."""
    parity: NotRequired[Change]
    """The same for the audit's `rate`."""
    unfairness: dict[str, Change]
    groups: list[ChangedGroup]


class Comparison(ChangedScore):
    prediction: Prediction
    rows: int
    overall: dict[str, Change]
    attributes: list[ChangedEntry]


class Within(TypedDict):
    """What the strata do to the gap between the large groups that differ most clearly overall."""

    lowest: list[str]
    highest: list[str]
    overall_difference: float
    difference: float
    low: float
    high: float
    effect: str


class Test(TypedDict):
    p_value: float
    p_adjusted: float
    flagged: bool


class Tested(Estimate, Test):
    pass


class AgainstOthers(Tested):
    others: float
    """The mean of the attribute's other groups."""


class Score(TypedDict):
    n: int
    """The people with both a score and an outcome."""
    auc: AgainstOthers
    mean: Estimate
    observed: Estimate
    calibration_gap: AgainstOthers | None


class Curves(TypedDict):
    values: list[str]
    false_positive_rates: list[float]
    true_positive_rates: list[float]
    mean_scores: list[float]
    observed: list[Estimate]
    """For each of the mean scores, which only probabilities have."""


class OverallScore(Score):
    column: str
    are_probabilities: bool


class ScoredGroup(GroupSize):
    score: NotRequired[Score]


class PeriodChange(NamedGroup, Tested):
    """`low` and `high` bound the change. For all people together, the group's names are empty."""

    measure: str
    before: float
    change: float
    from_rates: float
    from_mix: float


class Trend(NamedGroup, Test):
    """Whether a group's favourable rate is the same in all periods."""

    course: Literal["rose", "fell", "varied"]
    periods: list[str]
    """The first and the last. If it varied, those that are most clearly low and high."""
    rates: list[float]


class Group(ScoredGroup):
    n_favourable: int
    rates: dict[str, Rate]
    impact_ratio: float
    impact_ratio_large_groups: float
    impact_ratio_to_reference: NotRequired[float]
    against_reference: NotRequired[dict[str, Contrast]]
    ratio_to_reference: NotRequired[Estimate]
    """In a period: to the group that is the reference in all of them."""


class Gap(Test):
    value: float
    noise_floor: float
    noise_high: float
    estimate: float
    estimate_low: float
    estimate_high: float


class ImpactRatio(TypedDict):
    ratio: float
    passes: bool | None
    lowest: list[str] | None
    highest: list[str] | None
    verdict: str
    more_rows: int | None


class Impact(TypedDict):
    all_groups: ImpactRatio
    large_groups: ImpactRatio
    left_out: list[list[str]]
    reference: NotRequired[list[str]]
    """The group that the user named."""
    to_reference: NotRequired[ImpactRatio]


class ScoredEntry(BalanceEntry[GroupType]):
    score_curves: NotRequired[list[Curves]]
    ratio_by_share: NotRequired[dict[Literal["shares", "ratios"], list[float]]]


class Entry(ScoredEntry[Group]):
    dfr: float
    impact: Impact
    opposite_impact: NotRequired[Impact]
    """For the other decision: if the favourable one is not stated, or nearly everyone gets it."""
    parity: NotRequired[Impact]
    """For the audit's `rate`."""
    unfairness: dict[str, Gap]
    references: NotRequired[dict[str, list[str]]]
    within: NotRequired[Within]


class Stratum(TypedDict):
    value: str
    attributes: list[Entry]


class Class(Stratum):
    """One of three or more that a tool sorts people into. Being in it counts as favourable."""

    strata: list[Stratum]


class Period(Stratum):
    rows: int
    favourable_rate: Estimate
    changes: list[PeriodChange]
    changes_since_first: NotRequired[list[PeriodChange]]
    """In the last of three or more, since a slow drift shows in no single step."""


class StratumRatio(NamedGroup):
    """The lowest impact ratio of an attribute in one stratum. `values` name its group."""

    stratum: str
    ratio: float


class UntestedStratum(TypedDict):
    stratum: str
    columns: list[str]


class Gate(TypedDict):
    ratio: float
    failed: bool
    untested: list[list[str]]
    """The attributes that have no ratio among their large groups."""
    small_groups_below: list[NamedGroup]
    strata_below: NotRequired[list[StratumRatio]]
    strata_untested: NotRequired[list[UntestedStratum]]
    """The strata in which a protected column has no ratio."""


class Audit(Balance[Entry]):
    rows_without_decision: int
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
    unfavourable: str
    favourable_assumed: bool
    harms: list[Harm]
    rate: NotRequired[str]
    """That of the headline and the gate, unless it is the selection rate."""
    within: NotRequired[str]
    strata: NotRequired[list[Stratum]]
    classes: NotRequired[list[Class]]
    comparison: NotRequired[Comparison]
    fail_below: NotRequired[Gate]
    weighted: bool
    score: NotRequired[OverallScore]
    period: NotRequired[str]
    periods: NotRequired[list[Period]]
    trends: NotRequired[list[Trend]]
    rows_without_period: NotRequired[int]


class ScoreAudit(Balance[ScoredEntry[ScoredGroup]]):
    """Without a threshold there are no decisions, so only the score is audited."""

    positive: str
    prediction: Prediction
    alpha: float
    flagged: bool
    score: OverallScore
    favourable: NotRequired[str]
    comparison: NotRequired[Comparison]
    """With only what `ChangedScore` has, for all people and for each group."""


def reference_of(entry: Entry) -> list[str] | None:
    """The group that the user named, or else the best-off large one."""
    return entry["impact"].get("reference") or entry["impact"]["large_groups"]["highest"]
