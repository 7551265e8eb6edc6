"""Choosing each group's selection rate: the most valuable ones that keep within a ratio."""

import numpy as np
from scipy.optimize import isotonic_regression

from skewcast.measures.counts import Floats
from skewcast.mitigation.thresholds.aim import Aim, dfr_of, highest_rate, share_limits
from skewcast.mitigation.thresholds.groups import Groups

STEPS = 1000
GRID = np.linspace(0, 1, STEPS + 1)

_ATOM = 0.01
"""A score that this share of all rows has will be shared by new people too."""


class Curves:
    """What follows from selecting each group's top share. Arrays are groups by `GRID`."""

    def __init__(self, scores: Floats, target: Floats, groups: Groups) -> None:
        """A row whose target is NaN still shows where its group's scores lie."""
        order = np.argsort(-scores)
        scores, target, codes = scores[order], target[order], groups.codes[order]
        first = np.append(True, scores[1:] != scores[:-1])
        level, known = np.cumsum(first) - 1, ~np.isnan(target)
        chances = _calibrated(level[known], target[known], level[-1] + 1)[level]
        target, in_atom = (
            np.where(known, target, chances),
            np.bincount(level)[level] >= max(_ATOM * len(scores), 5),
        )
        places = np.rint(GRID * (len(scores) - 1)).astype(int)
        self.common_cuts, self.common_chances = scores[places], chances[places]
        """The score at each share of all rows, and its chance of being positive."""

        self.sizes, shape = groups.sizes, (len(groups.keys), len(GRID))
        self.cuts, self.rates, self.worth, self.positives, self.at_common = np.empty((5, *shape))
        self.tied = np.empty(shape, dtype=bool)
        by_group = np.argsort(codes.astype(np.int16), kind="stable")
        for group, rows in enumerate(np.split(by_group, np.cumsum(self.sizes)[:-1])):
            own, n = scores[rows], len(rows)
            self.cuts[group], self.rates[group], self.tied[group] = _cuts(own, in_atom[rows])
            self.at_common[group] = np.searchsorted(-own, -self.common_cuts, side="right") / n
            # Outcomes are noisy, and the calibration is blind to the group: each counts half.
            worth = (target[rows] + chances[rows]) / 2
            for curve, each in ((self.worth, worth), (self.positives, target[rows])):
                curve[group] = np.interp(
                    n * self.rates[group], np.arange(n + 1), np.append(0, each.cumsum())
                )

    def at(self, curve: Floats, steps: np.ndarray) -> Floats:
        """`steps` has a place on the grid for each group, along its last axis."""
        return np.asarray(curve[np.arange(len(self.sizes)), steps])

    def spread(self, rates: Floats) -> Floats:
        """How far a group's rate among new people may lie from the one that was set."""
        return np.sqrt(rates * (1 - rates) / (self.sizes + 2))

    def accuracy(self, steps: np.ndarray) -> float:
        selected, found = (
            self.at(self.rates, steps) @ self.sizes,
            self.at(self.positives, steps).sum(),
        )
        return float(1 - (selected + self.positives[:, -1].sum() - 2 * found) / self.sizes.sum())


class Search:
    """Each lowest rate on the grid fixes a window, in which every group does its best."""

    def __init__(self, curves: Curves, aim: Aim) -> None:
        self._curves, self._aim = curves, aim
        self._values = curves.worth - aim.cost * curves.rates * curves.sizes[:, None]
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
        curves, share = self._curves, self._aim.share
        lowest, highest = GRID[:, None], highest_rate(GRID, min_ratio)[:, None]
        middle = (lowest + highest) / 2
        margin = np.minimum(caution * curves.spread(middle), middle - lowest)
        low = np.rint(STEPS * (lowest + margin)).astype(int)
        high = np.maximum(np.floor(STEPS * (highest - margin) + 1e-6).astype(int), low)
        steps = self._best_between(low, high) if share is None else self._holding(share, low, high)

        rates = curves.at(curves.rates, steps)
        shares = rates @ curves.sizes / curves.sizes.sum()
        least, most = share_limits(float((curves.common_chances > self._aim.cost).mean()))
        astray = (
            np.maximum(least - shares, shares - most)
            if share is None
            else np.abs(shares - share) - 0.002
        )
        astray = np.maximum(astray - max(astray.min(), 0), 0)
        # Tied scores can put a window out of reach. Then the nearest miss has to do.
        short = np.maximum(min_ratio - np.nan_to_num(dfr_of(rates)), 0).round(9)
        coarse = 0.05 * (share is not None and curves.tied.any())
        order = np.lexsort((-curves.at(self._values, steps).sum(axis=1), short, astray > coarse))
        return np.asarray(steps[order[0]])

    def _best_between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        power, group = np.log2(high - low + 1).astype(int), np.arange(low.shape[1])
        first, last = (self._best[power, group, start] for start in (low, high - 2**power + 1))
        return np.asarray(
            np.where(self._values[group, last] > self._values[group, first], last, first)
        )

    def _holding(self, share: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """One common threshold, by bisection, with each group's rate then kept to its window."""
        curves, common = self._curves, np.zeros(len(low), dtype=int)
        at_common = np.rint(STEPS * curves.at_common.T).astype(int)
        for power in reversed(range(STEPS.bit_length())):
            trial = np.minimum(common + 2**power, STEPS)
            selected = at_common[trial].clip(low, high) @ curves.sizes
            common = np.where(selected <= STEPS * share * curves.sizes.sum(), trial, common)
        return np.asarray(at_common[common].clip(low, high))


def _calibrated(levels: np.ndarray, target: Floats, n_levels: int) -> Floats:
    """The chance of being positive at each distinct score, in falling order."""
    rows = np.bincount(levels)
    seen = np.flatnonzero(rows)
    means = np.bincount(levels, target)[seen] / rows[seen]
    fitted = isotonic_regression(means, weights=rows[seen], increasing=False).x
    return np.asarray(np.interp(np.arange(n_levels), seen, fitted))


def _cuts(scores: Floats, in_atom: np.ndarray) -> tuple[Floats, Floats, np.ndarray]:
    """For each share on the grid: the score to be above, the share that is, and if ties decide."""
    n = len(scores)
    cuts = np.interp(GRID * (n + 1), np.arange(1, n + 1), scores)
    cuts[-1] = np.nextafter(cuts[-1], -np.inf)
    inside = np.minimum(GRID * n, n - 1).astype(int)
    above, through = (
        np.searchsorted(-scores, -scores[inside], side=side) / n for side in ("left", "right")
    )
    taken, tied = GRID - above > through - GRID, in_atom[inside]
    cuts = np.where(
        tied, np.where(taken, np.nextafter(scores[inside], -np.inf), scores[inside]), cuts
    )
    return cuts, np.where(tied, np.where(taken, through, above), GRID), tied
