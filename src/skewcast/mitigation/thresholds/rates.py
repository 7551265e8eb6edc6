"""Choosing each group's rate: the most valuable ones that keep within a ratio."""

import numpy as np
from scipy.optimize import isotonic_regression

from skewcast.data.sensitive_features import Groups
from skewcast.measures.counts import Floats
from skewcast.measures.parity import SMALL_SHARE
from skewcast.mitigation.thresholds.aim import ParityConstraint, share_limits

STEPS = 1000
GRID = np.linspace(0, 1, STEPS + 1)

_ATOM = 0.01
"""A score that this share of all rows has will be shared by new people too."""
_FEW_SCORES = 20
"""With at most this many distinct scores, new people will share every one of them."""
_EXPECTED_OUTCOMES = 100
"""A group with this many people of an outcome counts them and their expected number half each."""


class Curves:
    """What follows from each rate at which a group could get the positive label.

    Arrays are groups by `GRID`. The rates are among all of a group's people, or among those with
    the given `outcome`.
    """

    def __init__(
        self,
        scores: Floats,
        target: Floats,
        groups: Groups,
        weights: Floats | None = None,
        outcome: int | None = None,
    ) -> None:
        """A row whose target is NaN still shows where its group's scores lie."""
        order = np.argsort(-scores)
        scores = scores[order]
        target = target[order]
        codes = groups.codes[order]
        weights = np.ones(len(scores)) if weights is None else weights[order] / weights.mean()
        level = _levels(scores)
        known = ~np.isnan(target)
        self.has_outcomes = bool(known.any())
        if self.has_outcomes:
            chances = _calibrated(level[known], target[known], weights[known], level[-1] + 1)[level]
        else:  # All that is known is that a higher score is better.
            chances = 1 - level / (level[-1] + 1)
        target = np.where(known, target, chances)
        counted = weights
        if outcome is not None:
            seen, expected = (each if outcome else 1 - each for each in (target, chances))
            counted = weights * _membership(seen, expected, codes, weights)
        self.counted = np.empty(len(order))
        """What each of the given rows counts for in its group's rate."""
        self.counted[order] = counted
        in_atom = _in_atom(level)
        totals = weights.cumsum()
        places = np.searchsorted(totals, np.rint(GRID * (len(scores) - 1)) + 0.5).clip(
            0, len(scores) - 1
        )
        self.common_cuts, self.common_chances = scores[places], chances[places]
        """The score at each share of all rows, and its chance of being positive."""

        self.mass = np.bincount(codes, weights)
        """Each group's rows, or with weights its part of them."""
        self.sizes = self.mass**2 / np.bincount(codes, weights**2)
        """Each group's rows, or with weights Kish's effective number."""
        if outcome is not None:  # Only the rows with that outcome.
            self.sizes *= np.bincount(codes, counted) / self.mass
        shape = (len(groups.keys), len(GRID))
        self.cuts, self.rates, self.worth, self.positives, self.at_common = np.empty((5, *shape))
        self.selected = self.rates if outcome is None else np.empty(shape)
        """The share of all the group's people who get the positive label."""
        self.tied = np.empty(shape, dtype=bool)
        self._ranked: list[tuple[Floats, Floats]] = []
        below_common = just_below(self.common_cuts)
        by_group = np.argsort(codes.astype(np.int16), kind="stable")
        for group, rows in enumerate(np.split(by_group, np.cumsum(groups.sizes)[:-1])):
            own = scores[rows]
            own_weights = weights[rows]
            own_target = target[rows]
            # Rows with one score count as one kind of row, so that their order plays no part.
            ties = _levels(own)
            reached, everyone = (
                np.append(0, _tie_means(ties, each[rows]).cumsum()) for each in (counted, weights)
            )
            self._ranked.append((own, reached / reached[-1]))
            self.cuts[group], self.rates[group], self.tied[group] = _cuts(
                own, reached * (len(rows) / reached[-1]), in_atom[rows]
            )
            self.at_common[group] = self._share_above(group, below_common)
            if outcome is not None:
                self.selected[group] = (
                    everyone[np.searchsorted(-own, -self.cuts[group])] / everyone[-1]
                )
            # Outcomes are noisy, and the calibration is blind to the group: each counts half.
            worth = (own_target + chances[rows]) / 2
            for curve, each in ((self.worth, worth), (self.positives, own_target)):
                gained = np.append(0, _tie_means(ties, each * own_weights).cumsum())
                curve[group] = np.interp(everyone[-1] * self.selected[group], everyone, gained)

    def measured(self, cuts: Floats) -> Floats:
        """The share of each group's own rows that lie above its cut."""
        return np.array([self._share_above(group, cut) for group, cut in enumerate(cuts)])

    def possible_cuts(self, group: int) -> tuple[Floats, Floats]:
        """A cut for each way to part the group's rows, and the share that lies above it."""
        scores = np.unique(self._ranked[group][0])
        cuts = np.append(just_below(scores), scores[-1])
        return cuts, self._share_above(group, cuts)

    def share(self, steps: np.ndarray) -> Floats:
        """The share of all people who get the positive label."""
        return np.asarray(self.at(self.selected, steps) @ self.mass / self.mass.sum())

    def _share_above(self, group: int, cuts: Floats) -> Floats:
        scores, shares = self._ranked[group]
        return np.asarray(shares[np.searchsorted(-scores, -cuts, side="left")])

    def at(self, curve: Floats, steps: np.ndarray) -> Floats:
        """`steps` has a place on the grid for each group, along its last axis."""
        return np.asarray(curve[np.arange(len(self.sizes)), steps])

    def spread(self, rates: Floats | float) -> Floats:
        """How far a group's rate among new people may lie from the one that was set."""
        return np.sqrt(rates * (1 - rates) / (self.sizes + 2))

    def accuracy(self, steps: np.ndarray) -> float:
        selected = self.at(self.selected, steps) @ self.mass
        wrong = selected + self.positives[:, -1].sum() - 2 * self.at(self.positives, steps).sum()
        return float(1 - wrong / self.mass.sum()) if self.has_outcomes else np.nan


class Search:
    """Each lowest rate on the grid fixes a window, in which every group does its best."""

    def __init__(self, curves: Curves, aim: ParityConstraint) -> None:
        self._curves = curves
        self._aim = aim
        self._values = curves.worth - aim.cost * curves.selected * curves.mass[:, None]
        # For each power of two, the best place in the run of that length from each place on.
        best = [np.tile(np.arange(len(GRID), dtype=np.int16), (len(curves.sizes), 1))]
        for power in range(STEPS.bit_length() - 1):
            later = best[-1][:, np.minimum(np.arange(len(GRID)) + 2**power, STEPS)]
            gains = np.take_along_axis(self._values, later, 1) > np.take_along_axis(
                self._values, best[-1], 1
            )
            best.append(np.where(gains, later, best[-1]))
        self._best = np.array(best)

    def steps(self, min_ratio: float, caution: float = 0) -> np.ndarray:
        """Each group's place on the grid, at least `caution` spreads inside the window."""
        curves = self._curves
        share = self._aim.share
        lowest = GRID[:, None]
        highest = self._aim.highest_rate(GRID, min_ratio)[:, None]
        middle = (lowest + highest) / 2
        margin = np.minimum(caution * curves.spread(middle), middle - lowest)
        low = np.rint(STEPS * (lowest + margin)).astype(int)
        high = np.maximum(np.floor(STEPS * (highest - margin) + 1e-6).astype(int), low)
        steps = self._best_between(low, high) if share is None else self._holding(share, low, high)

        rates = curves.at(curves.rates, steps)
        shares = curves.share(steps)
        least, most = share_limits(float((curves.common_chances > self._aim.cost).mean()))
        astray = (
            np.maximum(least - shares, shares - most)
            if share is None
            else np.abs(shares - share) - 0.002
        )
        astray = np.maximum(astray - max(astray.min(), 0), 0)
        # Tied scores can put a window out of reach. Then the nearest miss has to do, first of all
        # among the large groups, whose rates say most about new people.
        large = curves.mass >= min(SMALL_SHARE * curves.mass.sum(), curves.mass.max())
        short, short_of_large = (
            np.maximum(min_ratio - np.nan_to_num(self._aim.ratio_of(each)), 0).round(9)
            for each in (rates, rates[:, large])
        )
        coarse = 0.05 * (share is not None and curves.tied.any())
        values = curves.at(self._values, steps).sum(axis=1)
        order = np.lexsort((-values, astray.round(9), short, short_of_large, astray > coarse))
        return np.asarray(steps[order[0]])

    def nearest_that_meets(self, min_ratio: float, share: float) -> np.ndarray | None:
        """The steps that meet the ratio despite ties, at the share nearest to this one."""
        curves = self._curves
        steps = np.repeat(np.arange(len(GRID))[:, None], len(curves.sizes), axis=1)
        steps = steps[np.nan_to_num(self._aim.ratio_of(curves.rates.T)) >= min_ratio - 1e-9]
        return steps[np.abs(curves.share(steps) - share).argmin()] if len(steps) else None

    def _best_between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        power = np.log2(high - low + 1).astype(int)
        group = np.arange(low.shape[1])
        first = self._best[power, group, low]
        last = self._best[power, group, high - 2**power + 1]
        return np.asarray(
            np.where(self._values[group, last] > self._values[group, first], last, first)
        )

    def _holding(self, share: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """One common threshold, by bisection, with each group's rate then kept to its window."""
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
    """The cut above which these scores lie, and no lower one."""
    return np.asarray(np.nextafter(scores, -np.inf))


def _membership(seen: Floats, expected: Floats, codes: np.ndarray, weights: Floats) -> Floats:
    """How far each row counts among its group's people with an outcome.

    A few such people say little about where the scores of new ones will lie. So every row of a
    small group also counts by its probability of the outcome, scaled to the group's own number.
    """
    people = np.bincount(codes, weights * seen)
    scale = (people + 1) / (np.bincount(codes, weights * expected) + 1)
    own = (people / (people + _EXPECTED_OUTCOMES))[codes]
    return np.asarray(own * seen + (1 - own) * scale[codes] * expected + 1e-9)


def _levels(scores: Floats) -> np.ndarray:
    """Number sorted scores, giving equal ones the same number."""
    return np.append(0, np.cumsum(scores[1:] != scores[:-1]))


def _tie_means(levels: np.ndarray, values: Floats) -> Floats:
    if levels[-1] + 1 == len(levels):
        return values
    return np.asarray((np.bincount(levels, values) / np.bincount(levels))[levels])


def _in_atom(levels: np.ndarray) -> np.ndarray:
    rows = np.bincount(levels)
    few_scores = len(rows) <= min(_FEW_SCORES, len(levels) / 2)
    return np.asarray((rows >= max(_ATOM * len(levels), 5))[levels] | few_scores)


def _calibrated(levels: np.ndarray, target: Floats, weights: Floats, n_levels: int) -> Floats:
    """The chance of being positive at each distinct score, in falling order."""
    rows = np.bincount(levels, weights)
    seen = np.flatnonzero(rows)
    means = np.bincount(levels, weights * target)[seen] / rows[seen]
    fitted = isotonic_regression(means, weights=rows[seen], increasing=False).x
    return np.asarray(np.interp(np.arange(n_levels), seen, fitted))


def _cuts(
    scores: Floats, reached: Floats, in_atom: np.ndarray
) -> tuple[Floats, Floats, np.ndarray]:
    """For each share on the grid: the score to be above, the share that is, and if ties decide.

    `reached` counts the rows before each score, and then all. Without weights it is 0, 1, 2, ...
    """
    n = len(scores)
    cuts = np.interp(GRID * (n + 1), (reached[:-1] + reached[1:] + 1) / 2, scores)
    cuts[-1] = just_below(cuts[-1])
    inside = np.minimum(np.searchsorted(reached[1:], GRID * n, side="right"), n - 1)
    above, through = (
        reached[np.searchsorted(-scores, -scores[inside], side=side)] / reached[-1]
        for side in ("left", "right")
    )
    taken = GRID - above > through - GRID
    tied = in_atom[inside]
    cuts = np.where(tied, np.where(taken, just_below(scores[inside]), scores[inside]), cuts)
    return cuts, np.where(tied, np.where(taken, through, above), GRID), tied
