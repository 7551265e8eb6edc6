"""The types of the JSON that `skewcast forecast` prints.

An undefined number is NaN in Python, and null in JSON.
"""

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
"""The key of each remedy in the JSON, with its name in a sentence."""


class Expected(TypedDict):
    """The value that a test set is expected to show, with a 90% prediction interval."""

    expected: float
    """The mean over the simulated test sets. It is null if the figure is undefined in all of them,
    as for a group without rows."""
    low: float
    """The lower end of the 90% interval. It is null if `expected` is null."""
    high: float
    """The upper end of the 90% interval. It is null if `expected` is null."""


class SizeNeeded(TypedDict):
    """The size of test set that an audit needs to detect a gap as large as the tolerance.

    It is the size for the group whose gap from all other people is the hardest to detect.
    """

    rows: int
    """The number of rows that the whole test set needs."""
    group: list[str]
    """The categories of the group whose gap is the hardest to detect."""
    group_rows: int
    """How many of those test rows would belong to that group."""


class ExpectedGap(Expected):
    """The forecast of one criterion's gap, which is the mean difference between two groups' rates.

    Gaps are proportions, so 0.1 is 10 percentage points.
    """

    noise_floor: float
    """The mean gap that a test set of this size would show if all groups had the same true rate. It
    is null if the gap is undefined."""
    true_gap: float
    """The estimated gap between the groups' true rates, which an unlimited test set would show. It
    is null if fewer than two groups have the rate."""
    true_gap_low: float
    """The lower end of the 90% interval of `true_gap`."""
    true_gap_high: float
    """The upper end of the 90% interval of `true_gap`."""
    chance_over_tolerance: float
    """The probability that the test set shows a gap larger than the tolerance. It is null if the
    gap is undefined, or if the model learns nothing."""
    test_size: SizeNeeded | None
    """The test rows needed to detect a gap as large as the tolerance. It is null if fewer than two
    groups have the rate, or if the rate is 0 or 1 for everyone."""


class MoreRows(TypedDict):
    """What a small group would gain if it alone had four times as many training rows.

    All fields are null if this was not tried. It is tried for a group whose harm was forecast and
    that has under four fifths of an equal share.
    """

    gain: float
    """The expected fall in the group's log loss, or null if it was not estimated."""
    low: float
    """The lower end of the 90% interval of `gain`."""
    high: float
    """The upper end of the 90% interval of `gain`."""
    helps: bool | None
    """Whether the gain is over 0.01 and its interval excludes zero. It is null if more rows were
    not tried."""


class Estimate(TypedDict):
    """An estimate with its 90% confidence interval."""

    value: float
    """The estimate, or null if it is undefined."""
    low: float
    """The lower end of the 90% confidence interval."""
    high: float
    """The upper end of the 90% confidence interval."""


class Representation(TypedDict):
    """How a group's small share of the training rows affects its error.

    The error is the Brier score. It is compared with the error after training on the same number of
    rows, with an equal share for every group of the attribute.
    """

    share: float
    """The group's share of the training rows."""
    equal_share: float
    """The share that the group would have if all the attribute's groups with any rows were the same
    size. Rows of unknown group keep their share."""
    brier: float
    """The Brier score of the group's out-of-fold predictions."""
    harm: Estimate
    """How much lower the group's Brier score would be at an equal share. It is the sum of
    `outvoted` and `too_few_rows`."""
    outvoted: Estimate
    """The part of the harm that arises because the model follows larger groups, whose outcomes
    depend on the predictors in another way."""
    too_few_rows: Estimate
    """The part of the harm that arises because the group has too few rows for stable predictions.
    Its figures and those of `harm` are null if the classifier fails on a third of the rows."""
    cost_to_others: Estimate
    """How much higher the Brier score of all other people would be at equal shares."""
    score_gap: Estimate
    """How much the model overestimates the group's probability of the favourable outcome, minus how
    much it does so for all other people. It is positive if the group is scored too favourably."""
    verdict: Verdict
    """`harmed` if the Brier score is over 5% higher than at an equal share and the interval of
    `harm` excludes zero, `not harmed` if so large a harm is ruled out, and otherwise `cannot tell`.
    """
    harmed: bool
    """Whether the verdict is `harmed`."""
    cause: Cause | None
    """`outvoted`, `too few rows`, or `both` if each makes up at least a quarter of the harm. It is
    null unless the group is harmed."""
    remedy: Literal["equal-share weights", "real rows"] | None
    """`equal-share weights` if they would remove over half of the harm, and otherwise `real rows`.
    It is null unless the group is harmed."""
    rows_to_tell: int | None
    """About how many rows of the group, at the same share, would settle the verdict. It is null
    unless the verdict is `cannot tell` and the harm could be estimated."""


class Changes(TypedDict):
    """What one remedy would change for one group. Each figure is the value after minus before."""

    favourable_rate: Estimate
    """The change in the share of the group that gets the favourable decision."""
    true_positive_rate: Estimate
    """The change in the same share among the group's people whose true outcome is favourable. Its
    figures are null if the group has no such people."""
    brier: Estimate
    """The change in the group's Brier score, where a negative change is an improvement. For
    `equal_shares`, its figures are null if the model gives no scores."""


class Remedy(TypedDict):
    """What one remedy would do to an attribute as a whole, and how to apply it."""

    lowest_ratio: Estimate
    """The lowest impact ratio after the remedy. It is taken among the same groups as
    `lowest_ratio_now`."""
    python: str | None
    """The line of Python that computes the remedy's weights, or the number of copies of each row.
    It is null for `equal_shares`, which needs real rows."""


class Group(TypedDict):
    """The forecast for one group of an attribute."""

    values: list[str]
    """The group's category in each of the attribute's columns."""
    n: int
    """The number of the group's training rows that have an outcome."""
    rates: dict[str, Expected]
    """The rates that the test set is expected to show, for the positive label. The keys are
    `selection_rate`, `true_positive_rate`, `false_positive_rate`, `precision` and
    `false_omission_rate`."""
    rows_needed: dict[str, int]
    """For each criterion, how many test rows of this group an audit needs to detect that the group
    differs from all other people by the tolerance. A criterion is absent if that number is
    undefined."""
    more_rows: MoreRows
    """What the group would gain from four times as many rows. Its fields are all null if that was
    not tried."""
    representation: Representation | None
    """How the group's share affects its error. It is null unless the harm was forecast, which
    requires at least 20 rows and less than an equal share."""
    remedies: dict[str, Changes] | None
    """What each remedy would change for the group, under the keys `equal_shares` (real rows),
    `equal_share_weights` and `reweighing`. It is null if the attribute's `remedies` is null, or if
    the group has no rows."""


def is_harmed(group: Group) -> bool:
    return bool(group["representation"] and group["representation"]["harmed"])


class LowestRatio(Expected):
    """The lowest impact ratio to expect among large groups, if one given label is favourable.

    A group is large if it has at least 2% of the rows. All fields are null if fewer than two groups
    are large.
    """

    group: list[str] | None
    """The categories of the group that has the lowest rate in the most simulated test sets. It is
    null if fewer than two groups are large."""
    chance_below_four_fifths: float
    """The probability that the test set shows a ratio below 0.8. It is null if the ratio is
    undefined, or if the model learns nothing."""


class Entry(TypedDict):
    """The forecast for one attribute, which is a protected column or an intersection of columns."""

    columns: list[str]
    """The protected columns that form the attribute."""
    rows_unknown: int
    """The number of training rows whose group is unknown. They train the model, but are not counted
    in any group of this attribute."""
    comparable: bool
    """Whether at least two groups are expected to have 10 or more test rows each."""
    forecast: dict[str, ExpectedGap]
    """The expected gap for each criterion. The keys are `independence`, `separation_tp`,
    `separation_fp`, `sufficiency_pp` and `sufficiency_pn`."""
    chance_below_four_fifths: dict[str, float]
    """The probability that the lowest impact ratio is below 0.8, among `all_groups` and among
    `large_groups`. Each is null if fewer than two groups count, or if the model learns nothing."""
    lowest_ratios: list[LowestRatio]
    """The lowest impact ratio among large groups, once for each of the target's two labels as the
    favourable one. The order is that of the target's `values`."""
    groups: list[Group]
    """The attribute's groups."""
    lowest_ratio_now: Estimate | None
    """The lowest impact ratio without any remedy, among the large groups, or among all groups if
    fewer than two are large. It is null if `remedies` is null."""
    remedies: dict[str, Remedy] | None
    """The effect of each remedy, under the keys `equal_shares` (real rows), `equal_share_weights`
    and `reweighing`. It is null unless remedies were tried, which requires a group that is harmed
    or has under four fifths of an equal share."""


class Model(TypedDict):
    """The classifier that was tried, and the quality of its out-of-fold predictions."""

    classifier: str
    """The name of the classifier's class. For a `Pipeline`, it is that of the last step."""
    predictors: list[str]
    """The columns on which the model's scores depend."""
    threshold: float
    """The score above which a prediction is positive. If the model decides by its own `predict`,
    this is the threshold that comes closest to those decisions."""
    threshold_from: str
    """Where the threshold comes from: `the default`, `as given`, `the share of positives`, `for the
    given share`, `the classifier's own` or `the model's own`."""
    auc: float
    """The area under the ROC curve."""
    accuracy: float
    """The share of rows that are predicted correctly."""
    true_positive_rate: float
    """The share of the rows with the positive label that are predicted positive."""
    positive_rate: float
    """The share of all rows that are predicted positive."""
    learns: bool
    """Whether the AUC is clearly above 0.5, and the decisions find at least a tenth of each label.
    If not, no harm, remedy or probability of failing is forecast."""
    converged: bool
    """Whether every fit ended without a convergence warning."""
    weight_parameter: NotRequired[str | None]
    """The argument of `fit` that takes weights, or null if rows must be repeated instead. It is
    absent unless remedies were tried."""


class Forecast(Reading):
    """The result of `skewcast forecast` and of `forecast_fairness`."""

    rows: int
    """The number of training rows that have an outcome."""
    rows_without_outcome: int
    """The number of rows that were left out because they have no outcome."""
    test_rows: int
    """The size of the test set for which the forecast is made."""
    tolerance: float
    """The largest gap that the user accepts, as a proportion."""
    power: float
    """The probability with which a test set of the advised size detects a gap as large as the
    tolerance. It is 0.8."""
    target: Target
    """The target column, with its negative and its positive label."""
    positive: str
    """The target's positive label."""
    favourable: str
    """The label that a person would want to be predicted. It is the positive label if none was
    named."""
    favourable_assumed: bool
    """Whether the positive label was taken as favourable because none was named."""
    model: Model
    """The classifier that was tried, and how well it predicts."""
    attributes: list[Entry]
    """The forecast for each protected column and each intersection of columns."""
    small_groups_untried: int
    """The number of groups with at least 20 rows and less than an equal share whose harm was not
    forecast, for a reason that a note gives. It is 0 if the model learns nothing."""
