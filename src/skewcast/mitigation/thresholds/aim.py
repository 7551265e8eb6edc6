"""What a user asks of the decisions, and how the groups' rates measure up to it."""

from typing import NamedTuple, Self, TypeVar

import numpy as np

from skewcast._utils.arguments import fraction, real_number
from skewcast._utils.errors import SkewcastError
from skewcast.measures.counts import Floats, is_rare, ratio
from skewcast.measures.criteria import SELECTION_RATE, THRESHOLD_RATES, checked_rate

FRONTIER = np.array([0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1])
"""The ratios at which the frontier is traced."""

Share = TypeVar("Share", float, Floats)


class ParityConstraint(NamedTuple):
    min_ratio: float
    cost: float
    """The chance of being positive from which selecting someone pays."""
    share: float | None
    """If set, this share gets the positive label, whatever that costs."""
    favourable: int = 1
    """1 if the positive label is the one that people want, and otherwise 0."""
    rate: str = SELECTION_RATE
    """The one of `THRESHOLD_RATES` that is evened out."""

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
        """Check a user's values, whose `share` is that of the favourable decision.

        The default cost is 0.5, or for a rare outcome the base rate.
        """
        if not 0 <= (least := real_number(min_ratio, "min_ratio")) <= 1:
            raise SkewcastError(f"min_ratio must be from 0 to 1, not {least}.")
        if cost is not None and share is not None:
            raise SkewcastError("Give a cost threshold or a share to select, not both.")
        usual = base_rate if is_rare(base_rate) else 0.5
        cut = usual if cost is None else fraction(cost, "The cost threshold")
        aim = cls(least, cut, None, favourable, checked_rate(rate, THRESHOLD_RATES))
        if share is None:
            return aim
        return aim._replace(share=aim.favoured(fraction(share, "The share to select")))

    def favoured(self, share: Share) -> Share:
        """From the positive label's share to the favourable one's, or back."""
        return share if self.favourable else 1 - share

    @property
    def outcome(self) -> int | None:
        """The outcome among whose people the rate is measured, or None if that is everyone."""
        if self.rate == SELECTION_RATE:
            return None
        return self.favourable if self.rate == "true_positive_rate" else 1 - self.favourable

    def ratio_of(self, rates: Floats) -> Floats:
        """The ratio to raise, from the groups' rates of the positive label along the last axis.

        For the selection rate, both decisions count. For an error rate only the favourable one
        does, since the other's rate is often near 0, where no ratio is stable.
        """
        if self.outcome is None:
            return dfr_of(rates)
        favoured = self.favoured(rates)
        return ratio(favoured.min(axis=-1), favoured.max(axis=-1))

    def highest_rate(self, lowest: Floats, min_ratio: float) -> Floats:
        """The highest rate of the positive label that a group may have, beside one at `lowest`."""
        by_positives = np.minimum(lowest / min_ratio, 1) if min_ratio else np.ones_like(lowest)
        by_negatives = 1 - min_ratio * (1 - lowest)
        if self.outcome is None:
            return np.asarray(np.minimum(by_positives, by_negatives))
        return by_positives if self.favourable else by_negatives


def dfr_of(rates: Floats) -> Floats:
    """The differential fairness ratio of exact rates along the last axis. NaN if constant."""
    lowest, highest = rates.min(axis=-1), rates.max(axis=-1)
    return np.minimum(ratio(lowest, highest), ratio(1 - highest, 1 - lowest))


def share_limits(free_share: float) -> tuple[float, float]:
    """One decision for all meets any ratio. So of each decision, a quarter must stay."""
    return free_share / 4, 1 - (1 - free_share) / 4


Aim = ParityConstraint
"""Pickles name it so too."""
