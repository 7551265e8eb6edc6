"""An attribute's groups among the training rows: their shares, their weights and their means."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from skewcast._utils.splits import Rows
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.dependence import Repeats, design_effect
from skewcast.mitigation.reweighing import independence_weights
from skewcast.tools.forecast.expectation import LEVEL
from skewcast.tools.forecast.results import Estimate, Weighting


class Means(NamedTuple):
    """A figure for each group, with its standard error."""

    values: Floats
    errors: Floats

    def times(self, factor: Floats | float) -> Self:
        return type(self)(self.values * factor, self.errors * np.abs(factor))

    def estimates(self) -> list[Estimate]:
        margins = ndtri((1 + LEVEL) / 2) * self.errors
        return [
            Estimate(value=value, low=value - margin, high=value + margin)
            for value, margin in zip(self.values.tolist(), margins.tolist(), strict=True)
        ]


class Grouping:
    """Arrays by group have an element for each of `codes`, which are those that have rows.

    The rows of unknown group have the code -1. They count as a group whose share never changes.
    """

    def __init__(self, row_codes: Rows, persons: Rows | None = None) -> None:
        self.codes, self.index, self.sizes = np.unique(
            row_codes, return_inverse=True, return_counts=True
        )
        self.is_known = self.codes >= 0
        self.shares = self.sizes / len(row_codes)
        equal = self.shares[self.is_known].sum() / max(self.is_known.sum(), 1)
        self.equal_shares = np.where(self.is_known, equal, self.shares)
        self._persons = persons
        self._repeats = None if persons is None else Repeats(persons, np.ones(len(persons)))

    def weights(self, remedy: Weighting, target: np.ndarray) -> Floats:
        """Each row's weight under a remedy. Their mean is 1, so regularisation keeps its force."""
        if remedy == "equal_share_weights":
            return np.asarray((self.equal_shares / self.shares)[self.index])
        weights, known = np.ones(len(target)), self.is_known[self.index]
        weights[known] = independence_weights(self.index[known], target[known])
        # A group with only one outcome has nobody to carry the weight of the other.
        weights[known] /= weights[known].mean()
        return weights

    def strata(self, target: np.ndarray) -> Rows:
        """A code for each row, within which every remedy's weights are the same."""
        return np.asarray(2 * self.index + target)

    def sums(self, values: np.ndarray) -> Floats:
        return np.asarray(np.bincount(self.index, values, len(self.sizes)), dtype=float)

    def means(
        self, values: np.ndarray, among: np.ndarray | None = None, extra: float | None = None
    ) -> Means:
        """Each group's mean, over all its rows or over those `among` them.

        A few rows can agree by chance, so each group's sum of squares gets an `extra` term. By
        default, that is one more row with the variance of all rows.
        """
        counted = np.ones(len(values)) if among is None else among
        sizes = self.sums(counted)
        means = ratio(self.sums(values * counted), sizes)
        deviations = (values - np.nan_to_num(means)[self.index]) * counted
        squares = self.sums(deviations**2)
        squares += squares.sum() / sizes.sum() if extra is None else extra
        if self._repeats is not None:
            overall = np.array(design_effect(deviations, self._persons))
            squares *= self._repeats.design_effects(overall, self.index, len(sizes))
        return Means(means, ratio(np.sqrt(squares), sizes))

    def centred(self, by_group: Floats) -> Floats:
        """Less the mean over all rows. Groups are on the last axis."""
        return np.asarray(by_group - (by_group @ self.shares)[..., None])

    def of_others(self, by_group: Floats) -> Floats:
        """For each group, the mean over everyone else's rows. Groups are on the last axis."""
        weighted = by_group * self.shares
        return ratio(weighted.sum(axis=-1, keepdims=True) - weighted, 1 - self.shares)
