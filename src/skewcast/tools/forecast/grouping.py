"""The shares, weights and means of one attribute's groups among the training rows."""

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
    """An estimate for each group, with its standard error."""

    values: Floats
    errors: Floats

    def times(self, factor: Floats | float) -> Self:
        return type(self)(self.values * factor, self.errors * np.abs(factor))

    def estimates(self) -> list[Estimate]:
        """Return each group's value with its 90% normal confidence interval."""
        margins = ndtri((1 + LEVEL) / 2) * self.errors
        return [
            Estimate(value=value, low=value - margin, high=value + margin)
            for value, margin in zip(self.values.tolist(), margins.tolist(), strict=True)
        ]


class Grouping:
    """The division of the training rows into the groups of one attribute.

    `codes` lists the groups that have any rows, and every array by group follows its order. `index`
    gives each row's position in `codes`. Rows of unknown group have the code -1, and count as one
    more group whose share no remedy changes.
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
        """Return each row's training weight under a remedy.

        The weights have a mean of 1, so that they do not change the strength of regularisation.
        """
        if remedy == "equal_share_weights":
            return np.asarray((self.equal_shares / self.shares)[self.index])
        weights, known = np.ones(len(target)), self.is_known[self.index]
        weights[known] = independence_weights(self.index[known], target[known])
        # A group that lacks one label loses that label's weight, so the mean can be under 1.
        weights[known] /= weights[known].mean()
        return weights

    def strata(self, target: np.ndarray) -> Rows:
        """Return a code for each row's group and label, which together determine its weight."""
        return np.asarray(2 * self.index + target)

    def sums(self, values: np.ndarray) -> Floats:
        return np.asarray(np.bincount(self.index, values, len(self.sizes)), dtype=float)

    def means(
        self, values: np.ndarray, among: np.ndarray | None = None, extra: float | None = None
    ) -> Means:
        """Return each group's mean of `values`, over all rows or over those in the mask `among`.

        The few rows of a small group can agree by chance, which would give a standard error of
        zero. So `extra` is added to each group's sum of squares. By default it is the variance
        within groups, as if the group had one more typical row.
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
        """Subtract the mean over all rows from each group's value. Groups are on the last axis."""
        return np.asarray(by_group - (by_group @ self.shares)[..., None])

    def of_others(self, by_group: Floats) -> Floats:
        """Return, for each group, the mean over all other rows. Groups are on the last axis."""
        weighted = by_group * self.shares
        return ratio(weighted.sum(axis=-1, keepdims=True) - weighted, 1 - self.shares)
