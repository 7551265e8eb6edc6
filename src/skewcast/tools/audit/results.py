"""The types of the JSON that `skewcast audit` prints.

An undefined number is NaN here. It becomes None in a dict, and null in JSON.
"""

from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from skewcast.data.groups import NamedGroup
from skewcast.measures.contrasts import Estimate
from skewcast.tools.balance.results import Balance, BalanceEntry, GroupSize, GroupType


class Prediction(TypedDict):
    """The column that holds a model's output, and how it was turned into decisions."""

    column: str
    """The name of the column."""
    threshold: float | None
    """The threshold that turned the scores into decisions, including one that was derived from a
    share or the median. It is null if no threshold was applied.
    """
    kind: Literal["labels", "scores", "median", "selected"]
    """How the column was read: as `labels`, as `scores` that are positive from the threshold up, as
    scores that are positive strictly above their `median`, or as the number of people `selected` in
    a table of counts.
    """


class Rate(Estimate):
    """One rate of one group, as measured and as pooled with similar groups.

    `low` and `high` are the 95% Wilson interval. The rate is null if nobody is in its denominator.
    """

    pooled: float
    """An estimate of the rate that borrows from the groups which share a category with this one. It
    is the median of the pooled model's draws, and no finding rests on it.
    """
    pooled_low: float
    """The lower end of the pooled estimate's 95% interval."""
    pooled_high: float
    """The upper end of the pooled estimate's 95% interval."""


class Contrast(TypedDict):
    """A comparison of one group's rate with the rate of its reference group.

    The confidence intervals are corrected for all comparisons of the audit. With `--within`, both
    rates are adjusted for the strata.
    """

    difference: float
    """The group's rate minus the reference group's rate."""
    low: float
    """The lower end of the difference's confidence interval."""
    high: float
    """The upper end of the difference's confidence interval."""
    ratio: float
    """The group's rate divided by the reference group's rate. It is null if the reference group's
    rate is 0.
    """
    ratio_low: float
    """The lower end of the ratio's confidence interval."""
    ratio_high: float
    """The upper end of the ratio's confidence interval. It is null if the ratio has no upper bound.
    """


class Harm(NamedGroup, Contrast):
    """A group that is worse off than its reference group, by a statistically significant margin."""

    rate: str
    """The rate in which the group is worse off: `favourable_rate`, `true_positive_rate` or
    `false_positive_rate`. The last two are rates of the positive label.
    """
    reference: list[str]
    """The categories of the reference group."""
    value: float
    """The group's rate. With `--within`, it is adjusted for the strata."""
    reference_value: float
    """The reference group's rate. With `--within`, it is adjusted for the strata."""
    beyond_attributes: bool
    """Whether the group is an intersection that is worse off than the separate effects of its
    categories would predict.
    """


class Change(Estimate):
    """One measure for the audited model and for the model given by `--compare`.

    `value` belongs to the audited model. `low` and `high` are the 95% interval of `change`.
    """

    other: float
    """The measure's value for the other model."""
    change: float
    """The other model's value minus the audited model's value."""


class ChangedScore(TypedDict, total=False):
    """How two models' scores differ in quality. The fields need two scores and a target."""

    auc: Change
    """The change in the area under the ROC curve (AUC). It is absent unless both models give scores
    and there is a target.
    """
    calibration_gap: Change
    """The change in the mean score minus the observed rate. It is absent unless both models give
    probabilities and there is a target.
    """
    brier: Change
    """The change in the Brier score, which is the mean squared difference between score and
    outcome. It is absent unless both models give probabilities and there is a target.
    """


class ChangedGroup(ChangedScore):
    """What the other model would change for one group."""

    values: list[str]
    """The group's category in each of the attribute's `columns`."""
    rates: dict[str, Change]
    """The change in each of the group's rates, by the name of the rate. It is absent if scores are
    audited without a threshold.
    """


class ChangedEntry(TypedDict):
    """What the other model would change for one attribute."""

    columns: list[str]
    """The protected columns that form the attribute."""
    impact_ratio: Change
    """The change in the lowest impact ratio among the large groups. It is absent if scores are
    audited without a threshold.
    """
    parity: NotRequired[Change]
    """The change in the lowest ratio of the audit's `rate` among the large groups. It is absent
    unless `--rate` names a rate other than the selection rate.
    """
    unfairness: dict[str, Change]
    """The change in each gap, by criterion. It is absent if scores are audited without a threshold.
    """
    groups: list[ChangedGroup]
    """The changes for each group."""


class Comparison(ChangedScore):
    """A comparison of the audited model with the model given by `--compare`, on the same rows."""

    prediction: Prediction
    """The other model's column, and how it was turned into decisions."""
    rows: int
    """The number of rows with a prediction from both models. If scores are audited without a
    threshold, the rows must have an outcome too.
    """
    overall: dict[str, Change]
    """The changes for all people together: `positive_rate` and, with a target, `accuracy`. It is
    absent if scores are audited without a threshold.
    """
    attributes: list[ChangedEntry]
    """The changes for each attribute."""


class Within(TypedDict):
    """How the strata affect the clearest overall gap between two large groups."""

    lowest: list[str]
    """The categories of the group with the lower overall rate of the favourable decision."""
    highest: list[str]
    """The categories of the group with the higher overall rate of the favourable decision."""
    overall_difference: float
    """The favourable rate of `lowest` minus that of `highest`, ignoring the strata."""
    difference: float
    """The same difference among people in the same stratum."""
    low: float
    """The lower end of the confidence interval of `difference`."""
    high: float
    """The upper end of the confidence interval of `difference`."""
    effect: str
    """Whether allowing for the strata `explains` the overall gap or `reverses` it, or the gap
    `remains`. It is `unclear` if the data cannot tell.
    """


class Test(TypedDict):
    """The result of one significance test."""

    p_value: float
    """The p-value, before any correction for multiple tests. It is null if the test could not be
    made.
    """
    p_adjusted: float
    """The p-value after the correction for the audit's multiple tests. It is null if the test could
    not be made.
    """
    flagged: bool
    """Whether the result is statistically significant, which means that `p_adjusted` is at most
    `alpha`.
    """


class Tested(Estimate, Test):
    """An estimate with its 95% confidence interval and a significance test."""


class AgainstOthers(Tested):
    """One group's AUC or calibration gap, tested against the value in the other groups."""

    others: float
    """The mean over the attribute's other groups, weighted by their effective sizes. It is null if
    there is no other group to compare with.
    """


class Score(TypedDict):
    """How well the score works for one group."""

    n: int
    """The number of rows with both a score and an outcome."""
    auc: AgainstOthers
    """The area under the ROC curve (AUC): the probability that a positive case scores above a
    negative one. Its value is null unless both outcomes occur.
    """
    mean: Estimate
    """The mean score."""
    observed: Estimate
    """The share of the people whose true outcome is positive."""
    calibration_gap: AgainstOthers | None
    """The mean score minus the observed rate. It is null unless the scores are probabilities."""


class Curves(TypedDict):
    """The points of one group's ROC curve and reliability curve."""

    values: list[str]
    """The group's category in each of the attribute's `columns`."""
    false_positive_rates: list[float]
    """The false-positive rate at each point of the ROC curve, which has up to 101 points."""
    true_positive_rates: list[float]
    """The true-positive rate at each point of the ROC curve."""
    mean_scores: list[float]
    """The mean score in each bin of the reliability curve. The list is empty unless the scores are
    probabilities.
    """
    observed: list[Estimate]
    """The observed rate of the positive outcome in each of those bins. The list is empty unless the
    scores are probabilities.
    """


class OverallScore(Score):
    """How well the score works for all people together."""

    column: str
    """The name of the column of scores."""
    are_probabilities: bool
    """Whether all scores lie from 0 to 1, and so are read as probabilities."""


class ScoredGroup(GroupSize):
    """One group's size, and how well the score works for it."""

    score: NotRequired[Score]
    """The group's AUC, mean score and calibration. It is absent without a score and a target, and
    in the audit of a single stratum or period.
    """


class PeriodChange(NamedGroup, Tested):
    """The change in one measure of one group between two periods.

    `value` is the measure in the later period, and `low` and `high` are the 95% interval of
    `change`. For all people together, `columns` and `values` are empty.
    """

    measure: str
    """What changed: the name of a rate, the group's `share` of the people, or its
    `ratio_to_reference`.
    """
    before: float
    """The measure in the earlier period."""
    change: float
    """The measure in the later period minus the measure in the earlier one."""
    from_rates: float
    """The part of the change that remains if both periods are given the same mix of people. It is
    null unless the measure is `favourable_rate` or `ratio_to_reference`.
    """
    from_mix: float
    """The rest of the change, which comes from a different mix of people. It is null whenever
    `from_rates` is.
    """


class Trend(NamedGroup, Test):
    """A test of whether one group's rate of the favourable decision is the same in all periods.

    For all people together, `columns` and `values` are empty.
    """

    course: Literal["rose", "fell", "varied"]
    """Whether the rate `rose`, `fell`, or `varied` without a steady direction."""
    periods: list[str]
    """The first and the last period in which the group has people. If the rate varied, these are
    instead the periods in which it was most clearly low and most clearly high.
    """
    rates: list[float]
    """The group's rate of the favourable decision in each of those two periods."""


class Group(ScoredGroup):
    """One group's rates and impact ratios in an audit of decisions."""

    n_favourable: int
    """How many of the group's `n` got the favourable decision."""
    rates: dict[str, Rate]
    """The group's `selection_rate` and `favourable_rate`. With a target, there are also
    `true_positive_rate`, `false_positive_rate`, `precision` and `false_omission_rate`, which are
    rates of the positive label.
    """
    impact_ratio: float
    """The group's favourable rate divided by the highest favourable rate of any group. It is null
    if the group is empty, if it is the only group, or if nobody gets the favourable decision.
    """
    impact_ratio_large_groups: float
    """The group's favourable rate divided by the highest rate among the large groups, which have at
    least 2% of the people. It is null for a smaller group.
    """
    impact_ratio_to_reference: NotRequired[float]
    """The group's favourable rate divided by the reference group's rate. It is absent unless
    `--reference` names one of the attribute's columns.
    """
    against_reference: NotRequired[dict[str, Contrast]]
    """The comparison with the reference group, for each rate in the attribute's `references`. It is
    absent whenever `references` is.
    """
    ratio_to_reference: NotRequired[Estimate]
    """The group's favourable rate in one period, divided by the rate of a reference group that is
    the same for all periods. It is present only in the audit of a period.
    """


class Gap(Test):
    """The gap between an attribute's groups in one rate, with a permutation test of it.

    With `--within`, the rates are adjusted for the strata.
    """

    value: float
    """The mean absolute difference between two groups' rates, over all pairs of groups. It is null
    if fewer than two groups have the rate.
    """
    noise_floor: float
    """The mean gap that sampling noise alone would give at these group sizes, if all groups had the
    same true rate.
    """
    noise_high: float
    """The 95th percentile of the gaps that sampling noise alone would give."""
    estimate: float
    """An estimate of the true gap, without sampling noise. It is the median of the gaps between the
    pooled rates.
    """
    estimate_low: float
    """The lower end of the estimate's 95% interval. It is 0 whenever `p_value` is above 0.05."""
    estimate_high: float
    """The upper end of the estimate's 95% interval."""


class ImpactRatio(TypedDict):
    """The lowest impact ratio among some groups, and whether it meets the four-fifths rule."""

    ratio: float
    """The rate of the group `lowest` divided by the rate of the group `highest`. It is null if
    there are no two groups to compare, or if the rate to divide by is 0.
    """
    passes: bool | None
    """Whether the measured ratio is 0.8 or more. It is null if there is no ratio and, except in
    `to_reference`, if there is a target and everyone gets the same decision.
    """
    lowest: list[str] | None
    """The categories of the group with the lowest rate. It is null if there is no ratio."""
    highest: list[str] | None
    """The categories of the group with the highest rate or, in `to_reference`, of the reference
    group. It is null if there is no ratio.
    """
    verdict: str
    """`fails` if some ratio is below 0.8 by a statistically significant margin, and `passes` if the
    data rule out any ratio below 0.8. Otherwise it is `undecided`.
    """
    more_rows: int | None
    """About how many more rows would settle an `undecided` verdict, if the rates stayed the same.
    It is null if the verdict is settled, if not even a thousand times the rows would settle it, and
    always in `to_reference`.
    """


class Impact(TypedDict):
    """The lowest impact ratios of one attribute."""

    all_groups: ImpactRatio
    """The lowest ratio among all groups, however small they are."""
    large_groups: ImpactRatio
    """The lowest ratio among the large groups, which have at least 2% of the people."""
    left_out: list[list[str]]
    """The groups that `large_groups` leaves out, because they have under 2% of the people."""
    reference: NotRequired[list[str]]
    """The categories of the reference group. It is present only in an attribute's `impact`, and
    only if `--reference` names one of the attribute's columns.
    """
    to_reference: NotRequired[ImpactRatio]
    """The lowest ratio of another large group to the reference group. It is absent unless
    `--reference` names one of the attribute's columns.
    """


class ScoredEntry(BalanceEntry[GroupType]):
    """One attribute's groups, with what a score shows about them."""

    score_curves: NotRequired[list[Curves]]
    """The curves of up to eight of the largest groups that have both outcomes. With a score and a
    target, it is present for each protected column and for the intersection of all of them.
    """
    ratio_by_share: NotRequired[dict[Literal["shares", "ratios"], list[float]]]
    """How the lowest impact ratio depends on the threshold: `shares` lists shares of people who get
    the favourable decision, and `ratios` the lowest ratio among the large groups at each. It is
    absent without a score, or with fewer than two large groups.
    """


class Entry(ScoredEntry[Group]):
    """The audit of the decisions for one attribute."""

    dfr: float
    """The differential fairness ratio (DFR): the lowest ratio between two groups' smoothed
    probabilities of either decision. It is null if everyone gets the same decision.
    """
    impact: Impact
    """The lowest ratios between the groups' rates of the favourable decision."""
    opposite_impact: NotRequired[Impact]
    """The same ratios for the other decision. It is present only if the favourable label was not
    stated, or if at least 95% of the people get the favourable decision.
    """
    parity: NotRequired[Impact]
    """The same ratios for the audit's `rate`. It is absent unless `--rate` names a rate other than
    the selection rate.
    """
    unfairness: dict[str, Gap]
    """The gap for each criterion. Without a target, the only criterion is `independence`."""
    references: NotRequired[dict[str, list[str]]]
    """The categories of the reference group, for each rate in which harms are sought. It is absent
    if there are no two groups to compare, and in the audit of a single stratum or period.
    """
    within: NotRequired[Within]
    """How the strata affect the clearest overall gap. It is absent without `--within`, and unless
    two large groups differ overall.
    """


class Stratum(TypedDict):
    """The audit of one stratum, such as one job."""

    value: str
    """The name of the stratum. In a class or a period, it is the name of that class or period."""
    attributes: list[Entry]
    """The audit of each attribute, for this stratum, class or period alone."""


class Class(Stratum):
    """The audit of one class, where a tool sorts people into three or more.

    Being put into the class counts as the favourable decision.
    """

    strata: list[Stratum]
    """The audit of this class within each stratum. The list is empty without `--within`."""


class Period(Stratum):
    """The audit of one period, and what changed since earlier periods."""

    rows: int
    """The number of the period's rows that have a decision."""
    favourable_rate: Estimate
    """The share of the period's people who got the favourable decision."""
    changes: list[PeriodChange]
    """The changes from the period before. The list is empty for the first period."""
    changes_since_first: NotRequired[list[PeriodChange]]
    """The changes from the first period, which reveal a drift that is too slow to show in any one
    step. It is present only in the last of three or more periods.
    """


class StratumRatio(NamedGroup):
    """A stratum in which an attribute's lowest ratio is below the required ratio.

    `values` names the group that has the lowest ratio.
    """

    stratum: str
    """The name of the stratum."""
    ratio: float
    """The attribute's lowest ratio in that stratum."""


class UntestedStratum(TypedDict):
    """A stratum in which the required ratio cannot be tested for a protected column."""

    stratum: str
    """The name of the stratum."""
    columns: list[str]
    """The protected column, as a list with one name."""


class Gate(TypedDict):
    """Whether the decisions meet the ratio that `--fail-below` requires."""

    ratio: float
    """The required ratio."""
    failed: bool
    """Whether a ratio among the large groups is below the required one, overall or in any stratum.
    It is also true if a protected column has no ratio, or if a threshold gives everyone the same
    decision.
    """
    untested: list[list[str]]
    """The attributes that have no ratio among their large groups. Each is given by its columns."""
    small_groups_below: list[NamedGroup]
    """The groups with under 2% of the people whose ratio is below the required one by a
    statistically significant margin. They get a warning, but do not set `failed`.
    """
    strata_below: NotRequired[list[StratumRatio]]
    """The ratios within strata that are below the required one. It is absent without `--within`."""
    strata_untested: NotRequired[list[UntestedStratum]]
    """The strata in which a protected column has no ratio. It is absent without `--within`."""


class Audit(Balance[Entry]):
    """The result of `skewcast audit` for decisions, including those made from a score by a
    threshold.
    """

    rows_without_decision: int
    """The number of rows without a decision, which no rate counts. `rows_without_outcome` includes
    them.
    """
    positive: str
    """The positive label."""
    favourable: str
    """The label that a person would want. If `favourable_assumed` is true, it is the positive
    label.
    """
    prediction: Prediction
    """The audited column, and how it was turned into decisions."""
    accuracy: float
    """The share of decisions that equal the true outcome. It is null without a target."""
    f1: float
    """The F1 score for the positive label. It is null without a target."""
    positive_rate: float
    """The share of the people with a decision who got the positive label."""
    constant_model: bool
    """Whether everyone gets the same decision."""
    alpha: float
    """The significance level. If three or more classes are audited and none is stated to be
    favourable, it is the requested level divided by the number of classes.
    """
    tests: int
    """The number of gaps that were tested in `attributes`. It leaves out the tests of single
    strata, of periods and of scores.
    """
    draws: int
    """The largest number of random draws that the test of a gap may make."""
    flagged: bool
    """Whether any gap, overall or in a stratum, or any test of the score is statistically
    significant. A gap in any class counts too if none is stated to be favourable, but a change
    between periods never does.
    """
    unfavourable: str
    """The label other than `favourable`."""
    favourable_assumed: bool
    """Whether the favourable label was left unstated, which means that neither `--favourable` nor
    `--selected` was given. If so, all fields about the favourable decision describe the positive
    label.
    """
    harms: list[Harm]
    """The groups that are worse off by a statistically significant margin, with the worst first. A
    group has one entry for each rate in which it is worse off.
    """
    rate: NotRequired[str]
    """The rate on which the headline and `fail_below` are based. It is absent if that is the
    selection rate.
    """
    within: NotRequired[str]
    """The name of the column of strata. It is absent without `--within`."""
    strata: NotRequired[list[Stratum]]
    """The audit of each stratum. It is absent without `--within`."""
    classes: NotRequired[list[Class]]
    """The audit of each class. It is absent unless the decisions have three or more labels."""
    comparison: NotRequired[Comparison]
    """The comparison with another model. It is absent without `--compare`."""
    fail_below: NotRequired[Gate]
    """Whether the decisions meet the required ratio. It is absent without `--fail-below`."""
    weighted: bool
    """Whether sampling weights were used."""
    score: NotRequired[OverallScore]
    """How well the score works for all people together. It is absent without a score and a target.
    """
    period: NotRequired[str]
    """The name of the column of periods. It is absent without `--period`."""
    periods: NotRequired[list[Period]]
    """The audit of each period, from first to last. It is absent without `--period`."""
    trends: NotRequired[list[Trend]]
    """One test over all periods for each group that has enough people. The list is empty with fewer
    than three periods, and absent without `--period`.
    """
    rows_without_period: NotRequired[int]
    """The number of rows with a blank period, which count in the overall audit only. It is absent
    without `--period`.
    """


class ScoreAudit(Balance[ScoredEntry[ScoredGroup]]):
    """The result of `skewcast audit` for a score without a threshold.

    There are no decisions, so only the score is audited.
    """

    positive: str
    """The positive label, which high scores predict."""
    prediction: Prediction
    """The column of scores. Its `threshold` is null."""
    alpha: float
    """The significance level."""
    flagged: bool
    """Whether any group's AUC or calibration gap differs significantly from the other groups'. It
    is also true if nothing could be tested.
    """
    score: OverallScore
    """How well the score works for all people together."""
    favourable: NotRequired[str]
    """The label that a person would want. It is absent without `--favourable`."""
    comparison: NotRequired[Comparison]
    """The comparison with another score, which has only the changes in AUC, calibration gap and
    Brier score, for all people and for each group. It is absent without `--compare`.
    """


def any_flagged(entries: Iterable[Entry]) -> bool:
    """Return whether any gap of these attributes is statistically significant."""
    return any(gap["flagged"] for entry in entries for gap in entry["unfairness"].values())


def is_uneven(audited: Class) -> bool:
    """Return whether groups get a class at significantly different rates, in any stratum or all."""
    return any(any_flagged(part["attributes"]) for part in (audited, *audited["strata"]))


def reference_of(entry: Entry) -> list[str] | None:
    """Return the reference group that the user named, or else the best-off large group."""
    return entry["impact"].get("reference") or entry["impact"]["large_groups"]["highest"]
