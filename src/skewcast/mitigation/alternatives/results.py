"""The results of a search, as plain data."""

from dataclasses import dataclass
from typing import Any, TypedDict

from skewcast.data.groups import NamedGroup
from skewcast.measures.contrasts import Estimate
from skewcast.mitigation.alternatives.candidates import Family


class ModelRecipe(TypedDict):
    """How a model was made from the user's classifier."""

    family: Family
    """The kind of change: `baseline` (none), `dropping`, `reweighing_outcomes`,
    `reweighing_decisions`, `penalty`, `tuning`, `combination` (dropping and reweighing together) or
    `settings`.
    """
    strength: float
    """How strongly the reweighing, penalty or tuning was applied. It is null for the other
    families.
    """
    dropped: list[Any]
    """The features that the model does without. The list is empty if none was dropped."""
    settings: dict[str, str]
    """The classifier's parameters that were changed, with their values as text. Only the
    `param_grid` of `AlternativeSearch` changes any, so this is otherwise empty.
    """


class Candidate(ModelRecipe):
    """One model that was tried, measured on the validation rows.

    Those rows were used to pick the best candidate, so its figures here are optimistic.
    """

    ratio: float
    """The lowest ratio between the rates of two large groups of one attribute. It is null if a
    large group's rate is undefined.
    """
    smoothed_ratio: float
    """The same ratio when rows near the threshold count as partly selected, which removes much of
    the noise. Candidates are ranked by it.
    """
    auc: float
    """The AUC, averaged over the folds."""
    share: float
    """The share of people who get the favourable decision."""
    eligible: bool
    """Whether the candidate could be picked. That needs a defined ratio, the baseline's share to
    within 2 points, no fixed column dropped, and a 90% upper bound on the loss of AUC that is
    within `max_loss`.
    """
    best: bool
    """Whether this candidate was picked. It is true for the baseline if no eligible candidate beat
    it.
    """


class Driver(TypedDict):
    """One feature's part in the disparity, found by training the classifier without it."""

    column: Any
    """The feature's name."""
    ratio_without: float
    """The lowest ratio of the model without this feature, on the validation rows. It is null if a
    large group's rate is undefined.
    """
    auc_without: float
    """The AUC of the model without this feature, on the validation rows."""
    reveals: float
    """The AUC with which this feature alone tells `revealed_group` from everyone else. A value of
    0.5 means that it reveals nothing.
    """
    revealed_group: NamedGroup
    """The large group that the feature reveals best."""
    fixed: bool
    """Whether the user fixed this feature, so that no model without it can be kept."""


class EvaluatedModel(ModelRecipe):
    """One model, measured on the test rows, which took no part in training or choosing."""

    ratio: Estimate
    """The lowest ratio between the rates of two large groups of one attribute, with its 95%
    confidence interval. Its value is null if a large group's rate is undefined.
    """
    auc: Estimate
    """The AUC, with its 95% confidence interval."""
    share: float
    """The share of the test rows that get the favourable decision."""
    threshold: float
    """The model's threshold on its score for the label that sorts second. A row gets that label if
    its score is at least the threshold.
    """
    lowest: NamedGroup | None
    """The group in the numerator of the lowest ratio. It is null if the ratio is undefined."""
    highest: NamedGroup | None
    """The group in the denominator of the lowest ratio. It is null if the ratio is undefined."""


class Change(TypedDict):
    """One group's rate under the baseline and under the best candidate, on the test rows."""

    baseline: float
    """The rate under the baseline. It is null if no test row is in its denominator."""
    tested: float
    """The rate under the best candidate. If no candidate was tested, it repeats `baseline`."""
    change: Estimate
    """The `tested` rate minus the `baseline` rate, with a paired 95% confidence interval."""


class GroupChange(NamedGroup):
    """How one large group fares under the baseline and the best candidate, on the test rows."""

    n: int
    """The number of test rows in the group."""
    selection_rate: Change
    """How often the group gets the favourable decision under each model."""
    rate: Change
    """The rate that the search evens out, under each model. By default, that is the selection rate.
    """
    worse_off: bool
    """Whether the best candidate selects the group less often, with the whole confidence interval
    of the change below 0.
    """
    calibration_gap: dict[str, Estimate]
    """The group's mean probability of the positive label minus its observed rate, as one estimate
    for `baseline` and one for `tested`. Their values are null if the model gives no probabilities.
    """


class Comparison(TypedDict):
    """The change from the baseline to the best candidate, on the test rows."""

    ratio: Estimate
    """The candidate's lowest ratio minus the baseline's, with a paired 95% confidence interval."""
    auc: Estimate
    """The candidate's AUC minus the baseline's, with a paired 95% confidence interval."""
    same_share: bool
    """Whether the two thresholds select the same share of people, to within 2 points. Tied scores
    can prevent that.
    """


@dataclass
class Outcome:
    """Everything that a search finds, including the fitted models."""

    baseline_model: Any
    baseline: EvaluatedModel
    candidates: list[Candidate]
    drivers: list[Driver]
    groups: list[GroupChange]
    """Each large group's change. If no candidate was tested, the baseline is on both sides."""
    confirmed: bool = False
    tested_model: Any = None
    tested: EvaluatedModel | None = None
    """The best candidate, or None if no candidate beat the baseline on the validation rows."""
    change: Comparison | None = None

    @property
    def model(self) -> Any:
        """The fitted model that is kept: the confirmed alternative, or else the baseline."""
        return self.tested_model if self.confirmed else self.baseline_model

    @property
    def chosen(self) -> EvaluatedModel:
        """The kept model's results on the test rows."""
        return self.tested if self.confirmed and self.tested else self.baseline
