"""The types of the JSON that `skewcast mitigate` prints. NaN here becomes null in the JSON."""

from typing import Any, TypedDict

from skewcast.data.user_table import Reading
from skewcast.tools.audit.results import Audit


class OnAllRows(TypedDict):
    """A comparison of one threshold for everyone with the saved thresholds, on all scored rows."""

    threshold_before: float
    """The single threshold that the saved thresholds are compared with. A score at or above it gets
    the positive label.
    """
    ratio_before: float
    """The lowest impact ratio among the large groups under the single threshold, or the lowest
    ratio of the error rate if `rate` names one. It is null if there are not two large groups, or if
    all their rates are 0.
    """
    ratio_after: float
    """The same ratio as `ratio_before`, under the saved thresholds. It is null in the same cases.
    """
    lowest_before: list[str] | None
    """The categories of the large group that has the lowest rate under the single threshold. It is
    null if there are not two large groups.
    """
    share_before: float
    """The share of people who get the favourable decision under the single threshold."""
    share_after: float
    """The share of people who get the favourable decision under the saved thresholds."""


class FrontierPoint(TypedDict):
    """What thresholds set on all rows would achieve for one value of `min_ratio`."""

    min_ratio: float
    """The ratio that the thresholds would aim to reach."""
    dfr: float
    """The differential fairness ratio (DFR) that they would reach on the file's rows. It is null if
    everyone would get the same decision.
    """
    accuracy: float
    """Their accuracy on the file's rows. It is null without a target."""
    positive_rate: float
    """The share of people who would get the positive label."""
    chance_of_four_fifths: float
    """The probability that the DFR on new people would reach 0.8. It is null if the scores look
    memorised.
    """
    chance_among_large_groups: float
    """The same probability among the groups with at least 2% of the rows. It is null if the scores
    look memorised, or if there are not two such groups.
    """


class Mitigation(Reading):
    """The result of `skewcast mitigate`: a threshold for each group, and what they change."""

    rows: int
    """The number of rows in the table, including any without a score."""
    rows_held_out: int
    """The number of rows that are held out, which are the rows that `before` and `after` audit."""
    rate: str
    """The rate that is equalised: `selection_rate`, `true_positive_rate` or `false_positive_rate`.
    With an error rate, every ratio and `dfr` outside the two audits is the lowest ratio of that
    rate.
    """
    min_ratio: float
    """The differential fairness ratio (DFR) that the thresholds aim to reach."""
    cost: float | None
    """The probability of a positive outcome from which the positive label is given. It is null if a
    share is selected instead.
    """
    share: float | None
    """The share of people who are meant to get the favourable decision, from `--share` or
    `--threshold`. It is null if `cost` decides how many get it.
    """
    threshold_before: float
    """The single threshold whose decisions `before` audits. Unless it was given with `--threshold`,
    it can differ a little from the one in `all_rows`, which is set on all rows.
    """
    chance: float
    """The probability that the DFR on new people reaches `min_ratio`. It is null if the scores look
    memorised.
    """
    chance_of_four_fifths: float
    """The probability that the DFR on new people reaches 0.8. It is null if the scores look
    memorised.
    """
    chance_among_large_groups: float
    """The probability that the DFR on new people reaches 0.8 among the groups with at least 2% of
    the rows. It is null if the scores look memorised, or if there are not two such groups.
    """
    thresholds: list[dict[str, Any]]
    """The saved thresholds, each with its group's categories (`values`), its number of rows (`n`)
    and the `threshold`. A score above the threshold gets the positive label.
    """
    frontier: list[FrontierPoint]
    """What the thresholds would achieve for values of `min_ratio` from 0 to 1."""
    all_rows: OnAllRows
    """The effect of the saved thresholds on all rows that have a score."""
    held_out_is_independent: bool
    """Whether `after` audits a second set of thresholds, fitted without the held-out rows. If it is
    false, `after` audits the saved thresholds, which those rows helped to set.
    """
    before: Audit
    """The audit of the held-out rows under one threshold for everyone."""
    after: Audit
    """The audit of the held-out rows under a threshold for each group."""
