"""The record of a search, as it stands in the JSON. `docs/json.md` explains the fields."""

from typing import TypedDict

from skewcast.data.user_table import Reading, Target
from skewcast.mitigation.alternatives.results import (
    Candidate,
    Comparison,
    Driver,
    GroupChange,
    Measured,
)


class Entry(TypedDict):
    columns: list[str]
    groups: list[GroupChange]


class Alternatives(Reading):
    confirmed: bool
    baseline: Measured
    chosen: Measured
    tested: Measured | None
    change: Comparison | None
    attributes: list[Entry]
    drivers: list[Driver]
    candidates: list[Candidate]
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
    share: float | None
    max_loss: float
    seed: int
    saved: str | None
