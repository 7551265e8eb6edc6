"""An audit's settings, and the counts behind each of its rates."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from skewcast.data.disaggregation import Attribute, RateCounts
from skewcast.measures.criteria import CRITERIA_BY_KEY, SELECTION_RATE, favourable_cells
from skewcast.measures.uncertainty import FIRST_DRAWS

DECISION_CELLS = 6
"""The four of a confusion table, and then the two decisions for people without an outcome."""

_REJECTED_WITHOUT_OUTCOME = 4
_SELECTED_WITHOUT_OUTCOME = 5


class Settings(NamedTuple):
    criteria: Sequence[str]
    favourable: int
    """1 if the positive label is the favourable one, and otherwise 0."""
    min_size: int = 10
    alpha: float = 0.05
    seed: int = 0
    families: int = 1
    """How many families of tests get an equal part of alpha."""
    rate: str = SELECTION_RATE
    """The rate of the favourable outcome that the headline and the gate are about."""

    @property
    def has_target(self) -> bool:
        return len(self.criteria) > 1

    def opposite(self) -> "Settings":
        return self._replace(favourable=1 - self.favourable)

    def draws(self, n_attributes: int) -> int:
        """Enough for the smallest possible p-value to pass the correction with room to spare."""
        n_tests = len(self.criteria) * n_attributes * self.families
        return max(FIRST_DRAWS, ceil(4 * n_tests / self.alpha))


def rate_counts(attribute: Attribute, criterion: str, *, for_tests: bool = True) -> RateCounts:
    """A criterion's counts. Only the selection rate counts the people who have no outcome."""
    cells = CRITERIA_BY_KEY[criterion]
    hits = list(cells.numerator)
    misses = [cell for cell in cells.denominator if cell not in hits]
    if criterion == "independence":
        hits.append(_SELECTED_WITHOUT_OUTCOME)
        misses.append(_REJECTED_WITHOUT_OUTCOME)
    return attribute.rate_counts(hits, misses, for_tests=for_tests)


def favourable_counts(attribute: Attribute, settings: Settings) -> RateCounts:
    counts = rate_counts(attribute, "independence")
    if settings.favourable:
        return counts
    return counts._replace(successes=counts.trials - counts.successes)


def chosen_counts(attribute: Attribute, settings: Settings) -> RateCounts:
    """The counts of the rate that the headline and the gate are about."""
    if settings.rate == SELECTION_RATE:
        return favourable_counts(attribute, settings)
    hits, counted = favourable_cells(settings.rate, settings.favourable)
    return attribute.rate_counts(hits, [cell for cell in counted if cell not in hits])
