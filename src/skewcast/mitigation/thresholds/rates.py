"""Choosing the groups' rates: the most accurate ones that stay within a given ratio."""

import numpy as np
from scipy.optimize import isotonic_regression

from skewcast.data.sensitive_features import Groups
from skewcast.measures.counts import Floats
from skewcast.measures.parity import SMALL_SHARE
from skewcast.mitigation.thresholds.aim import ParityConstraint, share_limits

STEPS = 1000
GRID = np.linspace(0, 1, STEPS + 1)
"""The rates that a group can be given. A *step* is an index into this grid."""

_TIE_BLOCK_SHARE = 0.01
"""A score that at least this share of the rows have is expected to recur in new data.

No threshold can split such a block of ties, so the whole block gets the same decision.
"""
_FEW_SCORES = 20
"""With at most this many distinct scores, each is treated as a block of ties."""
_EXPECTED_OUTCOMES = 100
"""The number of people with an outcome at which observed and expected outcomes count equally.

A group with fewer such people relies more on the expected outcomes, which are less noisy.
"""


class Curves:
    """The threshold and the benefit of every rate at which a group could get the positive label.

    Each curve is an array with a row for each group and a column for each rate on `GRID`. The rates
    are among all of a group's people or, if `outcome` is given, among those with that outcome.

    Attributes
    ----------
    thresholds
        The score that a person must exceed.
    rates
        The rate that the threshold really gives, which ties can move away from the grid.
    tied
        Whether the threshold lies at a block of tied scores.
    positives
        The number of selected people whose outcome is positive.
    worth
        A less noisy estimate of that number, which the search maximises.
    at_common
        The group's rate under each of `common_thresholds`.
    """

    def __init__(
        self,
        scores: Floats,
        target: Floats,
        groups: Groups,
        weights: Floats | None = None,
        outcome: int | None = None,
    ) -> None:
        """Compute the curves. A row whose target is NaN still counts for the rates."""
        order = np.argsort(-scores)
        scores = scores[order]
        target = target[order]
        codes = groups.codes[order]
        weights = np.ones(len(scores)) if weights is None else weights[order] / weights.mean()
        level = _dense_ranks(scores)
        known = ~np.isnan(target)
        self.has_outcomes = bool(known.any())
        if self.has_outcomes:
            probabilities = _calibrated(level[known], target[known], weights[known], level[-1] + 1)[
                level
            ]
        else:  # Without outcomes, all that is known is that a higher score is better.
            probabilities = 1 - level / (level[-1] + 1)
        target = np.where(known, target, probabilities)
        counted = weights
        if outcome is not None:
            seen, expected = (each if outcome else 1 - each for each in (target, probabilities))
            counted = weights * _outcome_membership(seen, expected, codes, weights)
        self.counted = np.empty(len(order))
        """The weight of each row in its group's rate, in the order in which the rows were given."""
        self.counted[order] = counted
        in_tie_block = _in_tie_block(level)
        totals = weights.cumsum()
        positions = np.searchsorted(totals, np.rint(GRID * (len(scores) - 1)) + 0.5).clip(
            0, len(scores) - 1
        )
        self.common_thresholds = scores[positions]
        """For each share on the grid, the single threshold that selects that share of all rows."""
        self.common_probabilities = probabilities[positions]
        """The calibrated probability of a positive outcome at each of `common_thresholds`."""

        self.mass = np.bincount(codes, weights)
        """Each group's total weight. The weights have a mean of 1, so this is in units of rows."""
        self.sizes = self.mass**2 / np.bincount(codes, weights**2)
        """Each group's sample size. With weights, this is Kish's effective sample size."""
        if outcome is not None:  # An error rate rests only on the rows with that outcome.
            self.sizes *= np.bincount(codes, counted) / self.mass
        shape = (len(groups.keys), len(GRID))
        self.thresholds, self.rates, self.worth, self.positives, self.at_common = np.empty(
            (5, *shape)
        )
        self.selected = self.rates if outcome is None else np.empty(shape)
        """The share of all the group's people who get the positive label."""
        self.tied = np.empty(shape, dtype=bool)
        self._ranked: list[tuple[Floats, Floats]] = []
        below_common = just_below(self.common_thresholds)
        by_group = np.argsort(codes.astype(np.int16), kind="stable")
        for group, rows in enumerate(np.split(by_group, np.cumsum(groups.sizes)[:-1])):
            own = scores[rows]
            own_weights = weights[rows]
            own_target = target[rows]
            # Tied rows get their mean values, so that their order does not affect the result.
            ties = _dense_ranks(own)
            reached, everyone = (
                np.append(0, _tie_means(ties, each[rows]).cumsum()) for each in (counted, weights)
            )
            self._ranked.append((own, reached / reached[-1]))
            self.thresholds[group], self.rates[group], self.tied[group] = _thresholds_on_grid(
                own, reached * (len(rows) / reached[-1]), in_tie_block[rows]
            )
            self.at_common[group] = self._share_above(group, below_common)
            if outcome is not None:
                self.selected[group] = (
                    everyone[np.searchsorted(-own, -self.thresholds[group])] / everyone[-1]
                )
            # The outcomes are noisy and the calibration ignores the group, so take their mean.
            worth = (own_target + probabilities[rows]) / 2
            for curve, each in ((self.worth, worth), (self.positives, own_target)):
                gained = np.append(0, _tie_means(ties, each * own_weights).cumsum())
                curve[group] = np.interp(everyone[-1] * self.selected[group], everyone, gained)

    def rates_above(self, thresholds: Floats) -> Floats:
        """Return each group's rate in the sample, given a threshold for each group."""
        return np.array(
            [self._share_above(group, threshold) for group, threshold in enumerate(thresholds)]
        )

    def possible_thresholds(self, group: int) -> tuple[Floats, Floats]:
        """Return a threshold for each way to split a group's scores, and the rate that it gives."""
        scores = np.unique(self._ranked[group][0])
        thresholds = np.append(just_below(scores), scores[-1])
        return thresholds, self._share_above(group, thresholds)

    def share(self, steps: np.ndarray) -> Floats:
        """Return the share of all people who get the positive label."""
        return np.asarray(self.at(self.selected, steps) @ self.mass / self.mass.sum())

    def _share_above(self, group: int, thresholds: Floats) -> Floats:
        scores, shares = self._ranked[group]
        return np.asarray(shares[np.searchsorted(-scores, -thresholds, side="left")])

    def at(self, curve: Floats, steps: np.ndarray) -> Floats:
        """Read a curve at each group's step. `steps` has one for each group along its last axis."""
        return np.asarray(curve[np.arange(len(self.sizes)), steps])

    def standard_error(self, rates: Floats | float) -> Floats:
        """Return the standard error with which each group's rate will hold on new data."""
        return np.sqrt(rates * (1 - rates) / (self.sizes + 2))

    def accuracy(self, steps: np.ndarray) -> float:
        selected = self.at(self.selected, steps) @ self.mass
        wrong = selected + self.positives[:, -1].sum() - 2 * self.at(self.positives, steps).sum()
        return float(1 - wrong / self.mass.sum()) if self.has_outcomes else np.nan


class Search:
    """A search for the best rates that meet a ratio.

    Each candidate for the lowest rate defines a window of allowed rates. Every group takes its best
    rate within the window, and the window with the best total is kept.
    """

    def __init__(self, curves: Curves, aim: ParityConstraint) -> None:
        self._curves = curves
        self._aim = aim
        self._values = curves.worth - aim.cost * curves.selected * curves.mass[:, None]
        # A sparse table, so that the best step in any window takes two look-ups. For each power of
        # two, it holds the best step in the run of that length that starts at each step.
        best = [np.tile(np.arange(len(GRID), dtype=np.int16), (len(curves.sizes), 1))]
        for power in range(STEPS.bit_length() - 1):
            later = best[-1][:, np.minimum(np.arange(len(GRID)) + 2**power, STEPS)]
            gains = np.take_along_axis(self._values, later, 1) > np.take_along_axis(
                self._values, best[-1], 1
            )
            best.append(np.where(gains, later, best[-1]))
        self._best = np.array(best)

    def steps(self, min_ratio: float, caution: float = 0) -> np.ndarray:
        """Return the step of each group's best rate.

        Each rate stays `caution` standard errors inside the window, as far as its width allows.
        """
        curves = self._curves
        share = self._aim.share
        lowest = GRID[:, None]
        highest = self._aim.highest_rate(GRID, min_ratio)[:, None]
        middle = (lowest + highest) / 2
        margin = np.minimum(caution * curves.standard_error(middle), middle - lowest)
        low = np.rint(STEPS * (lowest + margin)).astype(int)
        high = np.maximum(np.floor(STEPS * (highest - margin) + 1e-6).astype(int), low)
        steps = (
            self._best_between(low, high)
            if share is None
            else self._holding_share(share, low, high)
        )

        rates = curves.at(curves.rates, steps)
        shares = curves.share(steps)
        least, most = share_limits(float((curves.common_probabilities > self._aim.cost).mean()))
        share_error = (
            np.maximum(least - shares, shares - most)
            if share is None
            else np.abs(shares - share) - 0.002
        )
        share_error = np.maximum(share_error - max(share_error.min(), 0), 0)
        # Tied scores can put the ratio out of reach, and then the nearest miss is taken. The large
        # groups come first in that, because their rates say most about new people.
        large = curves.mass >= min(SMALL_SHARE * curves.mass.sum(), curves.mass.max())
        shortfall, shortfall_of_large = (
            np.maximum(min_ratio - np.nan_to_num(self._aim.ratio_of(each)), 0).round(9)
            for each in (rates, rates[:, large])
        )
        coarse = 0.05 * (share is not None and curves.tied.any())
        values = curves.at(self._values, steps).sum(axis=1)
        order = np.lexsort(
            (-values, share_error.round(9), shortfall, shortfall_of_large, share_error > coarse)
        )
        return np.asarray(steps[order[0]])

    def nearest_that_meets(self, min_ratio: float, share: float) -> np.ndarray | None:
        """Return the steps that meet the ratio despite ties and come nearest to a given share.

        Only equal steps for all groups are tried. The result is None if none of them will do.
        """
        curves = self._curves
        steps = np.repeat(np.arange(len(GRID))[:, None], len(curves.sizes), axis=1)
        steps = steps[np.nan_to_num(self._aim.ratio_of(curves.rates.T)) >= min_ratio - 1e-9]
        return steps[np.abs(curves.share(steps) - share).argmin()] if len(steps) else None

    def _best_between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Return each group's most valuable step from `low` to `high`, for every window."""
        power = np.log2(high - low + 1).astype(int)
        group = np.arange(low.shape[1])
        first = self._best[power, group, low]
        last = self._best[power, group, high - 2**power + 1]
        return np.asarray(
            np.where(self._values[group, last] > self._values[group, first], last, first)
        )

    def _holding_share(self, share: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Return the steps that select a given share of all people, for every window.

        Bisection finds a common threshold, under which each group's rate is clipped to the window.
        """
        curves = self._curves
        common = np.zeros(len(low), dtype=int)
        at_common = np.rint(STEPS * curves.at_common.T).astype(int)
        for power in reversed(range(STEPS.bit_length())):
            trial = np.minimum(common + 2**power, STEPS)
            steps = at_common[trial].clip(low, high)
            shares = (
                steps if self._aim.outcome is None else STEPS * curves.at(curves.selected, steps)
            )
            selected = shares @ curves.mass
            common = np.where(selected <= STEPS * share * curves.mass.sum(), trial, common)
        return np.asarray(at_common[common].clip(low, high))


def just_below(scores: Floats | float) -> Floats:
    """Return the next float below each score, which is the highest threshold that it exceeds."""
    return np.asarray(np.nextafter(scores, -np.inf))


def _outcome_membership(
    seen: Floats, expected: Floats, codes: np.ndarray, weights: Floats
) -> Floats:
    """Return how much each row counts as one of its group's people with a given outcome.

    A few such people say little about where the scores of new ones will lie. So every row of a
    small group also counts by its probability of the outcome, scaled to match the number of people
    in the group who have that outcome.
    """
    people = np.bincount(codes, weights * seen)
    scale = (people + 1) / (np.bincount(codes, weights * expected) + 1)
    own = (people / (people + _EXPECTED_OUTCOMES))[codes]
    return np.asarray(own * seen + (1 - own) * scale[codes] * expected + 1e-9)


def _dense_ranks(scores: Floats) -> np.ndarray:
    """Number sorted scores from 0, giving equal scores the same number."""
    return np.append(0, np.cumsum(scores[1:] != scores[:-1]))


def _tie_means(levels: np.ndarray, values: Floats) -> Floats:
    """Replace each value by the mean among the rows with the same score."""
    if levels[-1] + 1 == len(levels):
        return values
    return np.asarray((np.bincount(levels, values) / np.bincount(levels))[levels])


def _in_tie_block(levels: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose score is so common that it will recur in new data."""
    rows = np.bincount(levels)
    few_scores = len(rows) <= min(_FEW_SCORES, len(levels) / 2)
    return np.asarray((rows >= max(_TIE_BLOCK_SHARE * len(levels), 5))[levels] | few_scores)


def _calibrated(levels: np.ndarray, target: Floats, weights: Floats, n_levels: int) -> Floats:
    """Return the probability of a positive outcome at each distinct score, from the highest down.

    The probabilities come from an isotonic regression.
    """
    rows = np.bincount(levels, weights)
    seen = np.flatnonzero(rows)
    means = np.bincount(levels, weights * target)[seen] / rows[seen]
    fitted = isotonic_regression(means, weights=rows[seen], increasing=False).x
    return np.asarray(np.interp(np.arange(n_levels), seen, fitted))


def _thresholds_on_grid(
    scores: Floats, reached: Floats, in_tie_block: np.ndarray
) -> tuple[Floats, Floats, np.ndarray]:
    """Return one group's threshold, actual rate and mask of ties, for each rate on the grid.

    `scores` are in descending order. `reached` has the weight of the rows before each score, and
    then the total. Without weights it is 0, 1, 2 and so on. A block of ties is taken or left as a
    whole, whichever comes nearer to the rate.
    """
    n = len(scores)
    thresholds = np.interp(GRID * (n + 1), (reached[:-1] + reached[1:] + 1) / 2, scores)
    thresholds[-1] = just_below(thresholds[-1])
    inside = np.minimum(np.searchsorted(reached[1:], GRID * n, side="right"), n - 1)
    above, through = (
        reached[np.searchsorted(-scores, -scores[inside], side=side)] / reached[-1]
        for side in ("left", "right")
    )
    taken = GRID - above > through - GRID
    tied = in_tie_block[inside]
    thresholds = np.where(
        tied, np.where(taken, just_below(scores[inside]), scores[inside]), thresholds
    )
    return thresholds, np.where(tied, np.where(taken, through, above), GRID), tied
