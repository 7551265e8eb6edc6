"""The JSON of `skewcast mitigate`, as types. Undefined is NaN."""

from typing import Any, TypedDict

from skewcast.data.user_table import Reading
from skewcast.tools.audit.results import Audit


class OnAllRows(TypedDict):
    """One threshold for all, and the saved ones, on all rows that have a score."""

    threshold_before: float
    ratio_before: float
    ratio_after: float
    lowest_before: list[str] | None
    share_before: float
    """Of the favourable decision, as every share here is."""
    share_after: float


class Mitigation(Reading):
    rows: int
    rows_held_out: int
    rate: str
    min_ratio: float
    cost: float | None
    share: float | None
    threshold_before: float
    chance: float
    chance_of_four_fifths: float
    chance_among_large_groups: float
    thresholds: list[dict[str, Any]]
    frontier: list[dict[str, float]]
    all_rows: OnAllRows
    held_out_is_independent: bool
    """False if `after` audits the saved thresholds, which the held-out rows helped to set."""
    before: Audit
    after: Audit
