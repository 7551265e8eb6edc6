"""The fairness constraint that thresholds must meet, and the ratio by which it is measured."""

from typing import NamedTuple, Self, TypeVar

import numpy as np

from skewcast._utils.arguments import fraction, real_number
from skewcast._utils.errors import SkewcastError
from skewcast.measures.counts import Floats, is_rare, ratio
from skewcast.measures.criteria import SELECTION_RATE, THRESHOLD_RATES, checked_rate

FRONTIER = np.array([0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1])
"""The values of `min_ratio` at which the trade-off between accuracy and fairness is reported."""

Share = TypeVar("Share", float, Floats)


class ParityConstraint(NamedTuple):
    """What the user asks of the decisions: how equal the rates must be, and whom to select."""

    min_ratio: float
    """The lowest ratio to allow between two groups' rates."""
    cost: float
    """The probability of a positive outcome above which the positive label is worth giving."""
    share: float | None
    """The share of people who must get the positive label, or None to let `cost` decide."""
    favourable: int = 1
    """1 if the positive label is the one that people want, and otherwise 0."""
    rate: str = SELECTION_RATE
    """The rate to equalise, which is one of `THRESHOLD_RATES`."""

    @classmethod
    def checked(
        cls,
        min_ratio: object,
        cost: object,
        share: object,
        base_rate: float,
        favourable: int = 1,
        rate: object = SELECTION_RATE,
    ) -> Self:
        """Check the user's arguments, and return the constraint that they describe.

        The argument `share` is the share of the favourable decision, and is converted to the share
        of the positive label. The default cost is 0.5, or the base rate if one outcome is rare.
        """
        if not 0 <= (least := real_number(min_ratio, "min_ratio")) <= 1:
            raise SkewcastError(f"min_ratio must be from 0 to 1, not {least}.")
        if cost is not None and share is not None:
            raise SkewcastError("Give a cost threshold or a share to select, not both.")
        usual = base_rate if is_rare(base_rate) else 0.5
        threshold = usual if cost is None else fraction(cost, "The cost threshold")
        aim = cls(least, threshold, None, favourable, checked_rate(rate, THRESHOLD_RATES))
        if share is None:
            return aim
        return aim._replace(share=aim.favoured(fraction(share, "The share to select")))

    def favoured(self, share: Share) -> Share:
        """Convert a share of the positive label to a share of the favourable label, or back."""
        return share if self.favourable else 1 - share

    @property
    def outcome(self) -> int | None:
        """The true outcome of the people among whom the rate is measured, or None for everyone."""
        if self.rate == SELECTION_RATE:
            return None
        return self.favourable if self.rate == "true_positive_rate" else 1 - self.favourable

    def ratio_of(self, rates: Floats) -> Floats:
        """Return the ratio that must reach `min_ratio`, from the groups' rates.

        `rates` has each group's rate of the positive label along its last axis. For the selection
        rate, both decisions count. For an error rate only the favourable decision counts, because
        the rate of the other decision is often near 0, where ratios are unstable.
        """
        if self.outcome is None:
            return dfr_of(rates)
        favoured = self.favoured(rates)
        return ratio(favoured.min(axis=-1), favoured.max(axis=-1))

    def highest_rate(self, lowest: Floats, min_ratio: float) -> Floats:
        """Return the highest rate of the positive label that is allowed, given the lowest rate."""
        by_positives = np.minimum(lowest / min_ratio, 1) if min_ratio else np.ones_like(lowest)
        by_negatives = 1 - min_ratio * (1 - lowest)
        if self.outcome is None:
            return np.asarray(np.minimum(by_positives, by_negatives))
        return by_positives if self.favourable else by_negatives


def dfr_of(rates: Floats) -> Floats:
    """Return the differential fairness ratio of the rates along the last axis.

    The rates are not smoothed, so the result is NaN if everyone gets the same decision.
    """
    lowest, highest = rates.min(axis=-1), rates.max(axis=-1)
    return np.minimum(ratio(lowest, highest), ratio(1 - highest, 1 - lowest))


def share_limits(free_share: float) -> tuple[float, float]:
    """Return the lowest and highest share of people who may get the positive label.

    Giving everyone the same decision would meet any ratio. To rule that out, each decision must
    keep a quarter of the share that it has without the constraint. `free_share` is that
    unconstrained share for the positive label.
    """
    return free_share / 4, 1 - (1 - free_share) / 4


Aim = ParityConstraint
"""The name under which older pickles refer to `ParityConstraint`."""
