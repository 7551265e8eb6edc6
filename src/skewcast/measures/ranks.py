"""What follows from the order of scores: a share's threshold, and each row's part in the AUC."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from skewcast._utils.splits import Rows
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.dependence import design_effect


class Auc(NamedTuple):
    value: float
    influence: Floats
    """Each row's part in its error. As DeLong showed, the squares add up to the variance."""

    def less(self, other: "Auc", persons: Rows | None = None) -> tuple[float, float]:
        """The difference from another score's AUC on the same rows, and its standard error."""
        influence = self.influence - other.influence
        variance = design_effect(influence, persons) * (influence @ influence)
        return self.value - other.value, float(np.sqrt(variance))


def placements(weights: Floats, before: Floats | float, totals: Floats) -> Floats:
    """For each distinct score, the share of the other outcome that it is in the right order with.

    Their mean is the AUC, and their spread gives DeLong's variance. A tie counts as half. `weights`
    are by outcome and increasing score. If several groups follow each other, `before` is the weight
    of the earlier groups, and `totals` that of each score's own.
    """
    below = (np.cumsum(weights, axis=1) - weights / 2 - before) * ratio(1, totals)
    return np.array([1 - below[1], below[0]])


class Ranking:
    """One sort of the scores serves all its methods."""

    def __init__(self, scores: Floats, weights: Floats) -> None:
        self.scores = scores
        self._weights = weights / weights.sum()
        self._values, self._places = np.unique(scores, return_inverse=True)

    def threshold(self, share: float) -> float:
        """The one between two scores from which the share selected comes nearest to `share`."""
        if len(self._values) == 1:
            return float(self._values[0])
        above = 1 - np.cumsum(np.bincount(self._places, self._weights))[:-1]
        low, high = self._values[np.abs(above - share).argmin() :][:2]
        return float(max((low + high) / 2, np.nextafter(low, high)))

    def threshold_behind(self, decisions: np.ndarray, usual: float) -> float:
        """The threshold from which as many are selected as by `decisions`.

        Of all that do so, it is `usual`, or else the one with the fewest digits.
        """
        share = float(self._weights @ decisions)
        middle = self.threshold(share)
        roundings = (usual, *(round(middle, digits) for digits in range(1, 16)))
        fitting = (x for x in roundings if np.isclose(self.share(x), share, rtol=0, atol=1e-12))
        return next(fitting, middle)

    def share(self, threshold: float) -> float:
        return float(self._weights @ (self.scores >= threshold))

    def smoothed(self, threshold: float, width: float) -> Floats:
        """Decisions in which those who rank near the threshold count in part."""
        return np.asarray(expit((self._below(self._weights) - 1 + self.share(threshold)) / width))

    def auc(self, outcomes: np.ndarray) -> Auc:
        outcomes = np.asarray(outcomes, dtype=np.intp)
        size = len(self._values)
        weights: Any = np.bincount(size * outcomes + self._places, self._weights, 2 * size).reshape(
            2, -1
        )
        totals = weights.sum(axis=1)
        own = placements(weights, 0, totals[:, None])[outcomes, self._places]
        shares = self._weights / totals[outcomes]
        value = float((shares * outcomes) @ own)
        return Auc(value, shares * (own - value))

    def _below(self, weights: Floats) -> Floats:
        """For each row, the weight of those with a lower score, and half that of its ties."""
        tied = np.bincount(self._places, weights)
        return np.asarray((np.cumsum(tied) - tied / 2)[self._places])


def plain_auc(scores: Floats, outcomes: np.ndarray) -> float:
    return Ranking(scores, np.ones(len(scores))).auc(outcomes).value
