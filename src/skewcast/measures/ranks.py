"""Quantities that depend on the order of scores: thresholds for a given share, and the AUC."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from skewcast._utils.splits import Rows
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.dependence import design_effect


class Auc(NamedTuple):
    """An AUC, with what is needed to compute its variance."""

    value: float
    influence: Floats
    """Each row's contribution to the error. The squares add up to DeLong's variance."""

    def less(self, other: "Auc", persons: Rows | None = None) -> tuple[float, float]:
        """Return this AUC minus another score's AUC on the same rows, and its standard error."""
        influence = self.influence - other.influence
        variance = design_effect(influence, persons) * (influence @ influence)
        return self.value - other.value, float(np.sqrt(variance))


def placements(weights: Floats, before: Floats | float, totals: Floats) -> Floats:
    """Return DeLong's placement value for each label and distinct score.

    For a positive case, this is the share of negative cases that score lower. For a negative case,
    it is the share of positive cases that score higher. A tie counts as half. The mean placement is
    the AUC, and the spread of the placements gives its variance.

    `weights` is indexed by label and then by increasing score, and `totals` has each label's total
    weight. Several groups may follow each other along the last axis. Then `before` has the weight
    of the earlier groups, and `totals` has the weight of the group that each score belongs to.
    """
    below = (np.cumsum(weights, axis=1) - weights / 2 - before) * ratio(1, totals)
    return np.array([1 - below[1], below[0]])


class Ranking:
    """Weighted scores, sorted once so that thresholds and the AUC are cheap to compute."""

    def __init__(self, scores: Floats, weights: Floats) -> None:
        self.scores = scores
        self._weights = weights / weights.sum()
        self._values, self._positions = np.unique(scores, return_inverse=True)

    def threshold(self, share: float) -> float:
        """Return the threshold between two scores that comes closest to selecting `share`."""
        if len(self._values) == 1:
            return float(self._values[0])
        above = 1 - np.cumsum(np.bincount(self._positions, self._weights))[:-1]
        low, high = self._values[np.abs(above - share).argmin() :][:2]
        return float(max((low + high) / 2, np.nextafter(low, high)))

    def threshold_behind(self, decisions: np.ndarray, usual: float) -> float:
        """Return a threshold that selects the same share of the rows as `decisions` does.

        Many thresholds may do so. Prefer `usual`, and otherwise one with few digits.
        """
        share = float(self._weights @ decisions)
        middle = self.threshold(share)
        roundings = (usual, *(round(middle, digits) for digits in range(1, 16)))
        fitting = (x for x in roundings if np.isclose(self.share(x), share, rtol=0, atol=1e-12))
        return next(fitting, middle)

    def share(self, threshold: float) -> float:
        """Return the weighted share of the rows that score at or above the threshold."""
        return float(self._weights @ (self.scores >= threshold))

    def smoothed(self, threshold: float, width: float) -> Floats:
        """Return soft decisions, in which rows ranked near the threshold count only in part."""
        return np.asarray(expit((self._below(self._weights) - 1 + self.share(threshold)) / width))

    def auc(self, outcomes: np.ndarray) -> Auc:
        outcomes = np.asarray(outcomes, dtype=np.intp)
        size = len(self._values)
        weights: Any = np.bincount(
            size * outcomes + self._positions, self._weights, 2 * size
        ).reshape(2, -1)
        totals = weights.sum(axis=1)
        own = placements(weights, 0, totals[:, None])[outcomes, self._positions]
        shares = self._weights / totals[outcomes]
        value = float((shares * outcomes) @ own)
        return Auc(value, shares * (own - value))

    def _below(self, weights: Floats) -> Floats:
        """Return, for each row, the weight of all lower scores plus half the weight of its ties."""
        tied = np.bincount(self._positions, weights)
        return np.asarray((np.cumsum(tied) - tied / 2)[self._positions])


def plain_auc(scores: Floats, outcomes: np.ndarray) -> float:
    """Return the AUC with all rows weighted equally."""
    return Ranking(scores, np.ones(len(scores))).auc(outcomes).value
