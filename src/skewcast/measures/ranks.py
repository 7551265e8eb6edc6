"""What follows from the order of scores: a share's threshold, and each row's part in the AUC."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skewcast.measures.counts import Floats


class Auc(NamedTuple):
    value: float
    influence: Floats
    """Each row's part in its error. As DeLong showed, the squares add up to the variance."""

    def less(self, other: "Auc") -> tuple[float, float]:
        """The difference from another score's AUC on the same rows, and its standard error."""
        return self.value - other.value, float(np.linalg.norm(self.influence - other.influence))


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
        positives = self._weights * outcomes
        negatives = self._weights - positives
        positives /= positives.sum()
        negatives /= negatives.sum()
        placements = np.where(outcomes, self._below(negatives), 1 - self._below(positives))
        value = float(positives @ placements)
        return Auc(value, (positives + negatives) * (placements - value))

    def _below(self, weights: Floats) -> Floats:
        """For each row, the weight of those with a lower score, and half that of its ties."""
        tied = np.bincount(self._places, weights)
        return np.asarray((np.cumsum(tied) - tied / 2)[self._places])


def plain_auc(scores: Floats, outcomes: np.ndarray) -> float:
    return Ranking(scores, np.ones(len(scores))).auc(outcomes).value
