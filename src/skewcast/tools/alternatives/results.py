"""The result of `skewcast alternatives`, as it appears in the JSON."""

from typing import Literal, TypedDict

from skewcast.data.user_table import Reading, Target
from skewcast.mitigation.alternatives import results


class AttributeChanges(TypedDict):
    """How the large groups of one attribute fare under the baseline and the best candidate."""

    columns: list[str]
    """The protected columns that form the attribute."""
    groups: list[results.GroupChange]
    """The attribute's large groups: those with 2% of the people, and 30 rows for their rate."""


class Feature(TypedDict):
    """The coefficient or the importance of one predictor, or of one of its categories."""

    column: str
    """The predictor's name."""
    category: str | None
    """The category that a coefficient is for. It is null for a numeric predictor, and for
    importances.
    """
    against: str | None
    """The most common category, with which the coefficient compares `category`. It is null when
    `category` is.
    """
    deviation: float
    """The standard deviation of a numeric predictor. It is null for a category, and for
    importances.
    """
    values: dict[str, float]
    """The coefficient or importance under the key `baseline`, and under `tested` if a candidate was
    tested.
    """


class Features(TypedDict):
    """What each predictor does in the baseline and in the best candidate."""

    kind: Literal["coefficients", "importances"]
    """`coefficients` are changes in the log-odds of the positive label for one unit of the
    predictor, as it stands in the file. If a model is not linear, `importances` give the AUC that
    is lost on the test rows when the predictor is shuffled.
    """
    rows: list[Feature]
    """One entry for each predictor. For coefficients, a categorical predictor has one for each
    category but its most common.
    """


class ModelFile(TypedDict):
    """The file from which the user's own model was loaded."""

    file: str
    """The file's name, without its folder."""
    sha256: str
    """The SHA-256 hash of the file."""


class Alternatives(Reading):
    """The result of a search for a less discriminatory model."""

    confirmed: bool
    """Whether the best candidate was confirmed on the test rows. That needs the 95% confidence
    interval of its gain to lie above 0, a loss of AUC within `max_loss`, and the same share
    selected.
    """
    baseline: results.EvaluatedModel
    """The unchanged classifier, measured on the test rows."""
    chosen: results.EvaluatedModel
    """The model that is kept. It equals `tested` if that was confirmed, and otherwise `baseline`.
    """
    tested: results.EvaluatedModel | None
    """The best candidate, measured on the test rows. It is null if no candidate beat the baseline
    on the validation rows.
    """
    change: results.Comparison | None
    """The change from `baseline` to `tested`. It is null when `tested` is."""
    attributes: list[AttributeChanges]
    """Each large group's change on the test rows, for each attribute that has at least two large
    groups.
    """
    drivers: list[results.Driver]
    """The features that were dropped one at a time, starting with the one whose removal gives the
    highest ratio.
    """
    candidates: list[results.Candidate]
    """Every model that was tried, starting with the baseline, measured on the validation rows."""
    rows: int
    """The number of rows that were used, including the test rows."""
    choosing_rows: int
    """The number of validation rows, on which the best candidate was picked."""
    confirming_rows: int
    """The number of test rows, which were set aside to confirm the best candidate."""
    target: Target
    """The column of true outcomes, and its two labels."""
    positive: str
    """The target's positive label."""
    favourable: str
    """The label that a person would want."""
    favourable_assumed: bool
    """Whether the favourable label was assumed. It is always false, since a search requires that
    label.
    """
    classifier: str
    """The name of the classifier's class, or of the last step's class for a pipeline."""
    predictors: list[str]
    """The columns that the baseline uses."""
    allowed: list[str]
    """The kept model's predictors that are named like a protected attribute, and that the user
    allowed.
    """
    rate: str
    """The rate of the favourable outcome whose lowest ratio the search raises, such as
    `selection_rate`.
    """
    reference: dict[str, str]
    """The control group's category for each column that has one. It is empty if no control group
    was named.
    """
    share: float | None
    """The share of people to select, as the user gave it. It is null if none was given."""
    max_loss: float
    """The most AUC that an alternative was allowed to lose."""
    seed: int
    """The seed for the split of the rows and for the classifier."""
    threshold: float | None
    """The baseline's threshold on the score of the positive label, as the user gave it. It is null
    if none was given.
    """
    features: Features
    """The coefficients or importances of the predictors, in the baseline and in the best candidate.
    """
    model_file: ModelFile | None
    """The file of the user's own model. It is null unless the model came from `--model`."""
    saved: str | None
    """The name of the file in which the kept model was saved. It is null if the model was not
    saved.
    """
    saved_sha256: str | None
    """The SHA-256 hash of the saved model's file. It is null if the model was not saved."""
