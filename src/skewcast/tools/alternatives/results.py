"""The record of a search, as it stands in the JSON. `docs/json.md` explains the fields."""

from typing import Literal, TypedDict

from skewcast.data.user_table import Reading, Target
from skewcast.mitigation.alternatives import results


class Entry(TypedDict):
    columns: list[str]
    groups: list[results.GroupChange]


class Feature(TypedDict):
    column: str
    category: str | None
    against: str | None
    """The commonest category, with which a coefficient compares this one."""
    deviation: float
    """The standard deviation of a column of numbers."""
    values: dict[str, float]
    """For the `baseline`, and for the `tested` model if there is one."""


class Features(TypedDict):
    kind: Literal["coefficients", "importances"]
    rows: list[Feature]


class ModelFile(TypedDict):
    file: str
    sha256: str


class Alternatives(Reading):
    confirmed: bool
    baseline: results.Measured
    chosen: results.Measured
    tested: results.Measured | None
    change: results.Comparison | None
    attributes: list[Entry]
    drivers: list[results.Driver]
    candidates: list[results.Candidate]
    rows: int
    choosing_rows: int
    confirming_rows: int
    target: Target
    positive: str
    favourable: str
    favourable_assumed: bool
    classifier: str
    predictors: list[str]
    allowed: list[str]
    """The kept model's predictors that are named like a protected attribute."""
    rate: str
    reference: dict[str, str]
    share: float | None
    max_loss: float
    seed: int
    threshold: float | None
    features: Features
    model_file: ModelFile | None
    """The user's own model, if it came from a file."""
    saved: str | None
    saved_sha256: str | None
