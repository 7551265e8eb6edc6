"""An audit's settings, and the counts from which each of its rates is computed."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from skewcast.data.disaggregation import Attribute, RateCounts
from skewcast.measures.criteria import CRITERIA_BY_KEY, SELECTION_RATE, favourable_cells
from skewcast.measures.uncertainty import FIRST_DRAWS

DECISION_CELLS = 6
"""The number of combinations of outcome and decision by which people are counted.

Four are the cells of a confusion matrix. The last two are the decisions for people whose outcome is
unknown.
"""

_REJECTED_WITHOUT_OUTCOME = 4
_SELECTED_WITHOUT_OUTCOME = 5


class Settings(NamedTuple):
    """The choices that apply to all parts of one audit."""

    criteria: Sequence[str]
    """The keys of the criteria to test. Without a target, independence is the only one."""
    favourable: int
    """1 if the positive label is the favourable one, and otherwise 0."""
    min_size: int = 10
    alpha: float = 0.05
    seed: int = 0
    families: int = 1
    """The number of families of tests among which alpha is divided equally."""
    rate: str = SELECTION_RATE
    """The rate of the favourable outcome on which the headline and `fail_below` are based."""

    @property
    def has_target(self) -> bool:
        return len(self.criteria) > 1

    def opposite(self) -> "Settings":
        """Return the same settings with the other label as the favourable one."""
        return self._replace(favourable=1 - self.favourable)

    def draws(self, n_attributes: int) -> int:
        """Return the most draws that one permutation test may make.

        There are enough for the smallest possible p-value to be a quarter of the corrected
        significance level, or less.
        """
        n_tests = len(self.criteria) * n_attributes * self.families
        return max(FIRST_DRAWS, ceil(4 * n_tests / self.alpha))


def rate_counts(attribute: Attribute, criterion: str, *, for_tests: bool = True) -> RateCounts:
    """Return the numerator and denominator of a criterion's rate, by stratum and group.

    Only the selection rate counts the people whose outcome is unknown.
    """
    cells = CRITERIA_BY_KEY[criterion]
    hits = list(cells.numerator)
    misses = [cell for cell in cells.denominator if cell not in hits]
    if criterion == "independence":
        hits.append(_SELECTED_WITHOUT_OUTCOME)
        misses.append(_REJECTED_WITHOUT_OUTCOME)
    return attribute.rate_counts(hits, misses, for_tests=for_tests)


def favourable_counts(attribute: Attribute, settings: Settings) -> RateCounts:
    """Return the counts for the rate of the favourable decision."""
    counts = rate_counts(attribute, "independence")
    if settings.favourable:
        return counts
    return counts._replace(successes=counts.trials - counts.successes)


def chosen_counts(attribute: Attribute, settings: Settings) -> RateCounts:
    """Return the counts for the rate on which the headline and `fail_below` are based."""
    if settings.rate == SELECTION_RATE:
        return favourable_counts(attribute, settings)
    hits, counted = favourable_cells(settings.rate, settings.favourable)
    return attribute.rate_counts(hits, [cell for cell in counted if cell not in hits])
