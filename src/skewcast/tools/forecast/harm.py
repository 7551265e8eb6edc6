"""Estimates of what an equal share of real training rows would do for each group.

A model that cannot see the groups compromises between their rules, that is, between the ways in
which their outcomes depend on the predictors. Larger groups count for more. Equal-share weights
move that compromise as real rows would, but they also magnify the noise in a small group's
outcomes. So this module starts from the weighted model and corrects for its noise.
docs/representation.md gives the method.

A *move* is the change in a row's predicted probability from the unweighted to the weighted model.
An array of *draws* has a column for each group. Its first row is the point estimate, and its other
rows are random draws whose spread shows the sampling uncertainty.
"""

import numpy as np
from scipy.special import logit, ndtr

from skewcast._utils.randomness import stream
from skewcast.measures.counts import Floats, ratio
from skewcast.tools.forecast.expectation import LEVEL
from skewcast.tools.forecast.grouping import Grouping, Means
from skewcast.tools.forecast.results import Estimate
from skewcast.tools.forecast.trial import Predictions, Trial

TIMES = 4
"""The factor by which `gain_from_more_rows` multiplies a group's rows."""
CROSS_FITTED = np.sqrt(2)
"""The factor by which cross-validation widens the standard error of a change in error.

Each row is scored by a model that the other rows trained, and helps to train the models that score
them. So the product of any two rows' residuals enters the estimate twice.
"""

_DRAWS = 1000
_TINY = 1e-6


class EqualShares:
    """The estimated effect on each group of training on real rows at equal shares.

    `weighted` holds the trial's out-of-fold predictions after training with equal-share weights.
    """

    def __init__(self, trial: Trial, groups: Grouping, weighted: Predictions) -> None:
        self._trial, self._groups, self._weighted = trial, groups, weighted
        probabilities, target = trial.plain.probabilities, trial.data.target
        residuals, moves = target - probabilities, weighted.probabilities - probabilities
        self.brier = np.maximum(groups.means(residuals**2).values, _TINY)
        self.residual = groups.means(residuals)
        self._move = groups.means(moves).values
        self._gained_share = groups.equal_shares - groups.shares
        noise = noise_for(trial, groups, 3)
        self._residual_noise = groups.centred(noise[0] * self.residual.errors)

        # The part of a move that varies within a group helps only if it covaries with residuals.
        uneven_moves = moves - self._move[groups.index]
        covariance = groups.means((residuals - self.residual.values[groups.index]) * uneven_moves)
        # The unweighted model is already the best for all rows together, so the mean covariance
        # over all rows is noise, and is subtracted.
        excess = groups.centred(covariance.values + noise[1] * CROSS_FITTED * covariance.errors)
        # The covariance can only help a group that gains share, and hurt one that loses share.
        # Most of it is usually noise, so the estimate counts only what exceeds a standard error.
        sign = np.sign(self._gained_share)
        confirmed = sign * excess
        confirmed[0] -= excess.std(axis=0)
        self._covariance = sign * np.maximum(confirmed, 0)
        # In a weighted least-squares fit, the mean covariance equals the variance of the moves
        # without their noise. Its ratio to the observed variance is the part that is signal.
        real, seen = (
            np.array([excess[0], groups.means(uneven_moves**2).values]) @ groups.equal_shares
        )
        self._real_part = np.clip(real / (seen + _TINY), 0, 1)

        variance = groups.means(trial.variances)
        surplus = variance.values - groups.of_others(variance.values)
        self._surplus_variance = np.maximum(surplus + noise[2] * variance.errors, 0)

    def outvoted(self) -> Floats:
        """Return draws of the fall in each group's Brier score that its new share would cause.

        A move `m` takes `2 r m - m²` off the square of a residual `r`. That fall is computed in two
        parts: for the group's mean move, and for the part of the move that differs between rows.
        """
        move_noise = (self._residual_noise @ self._gained_share)[:, None]
        residual, move = self.residual.values + self._residual_noise, self._move + move_noise
        # The move was fitted to these same residuals, so its benefit is overstated. The estimate
        # shrinks the move by its sampling variance, and the draws have their mean bias subtracted.
        move[0] *= np.maximum(1 - move_noise.var() / (self._move**2 + _TINY**2), 0)
        even = 2 * residual * move - move**2
        even[1:] -= np.mean(2 * self._residual_noise * move_noise - move_noise**2, axis=0)
        uneven = 2 * self._covariance - (self._covariance @ self._groups.equal_shares)[:, None]
        return np.asarray(even + uneven)

    def too_few_rows(self) -> Floats:
        """Return draws of the fall in each group's Brier score from steadier predictions.

        More rows of a group reduce the variance that its probabilities have beyond the others'.
        """
        kept = self._groups.shares / self._groups.equal_shares
        return np.asarray(self._surplus_variance * np.maximum(1 - kept, 0))

    def gain_from_more_rows(self) -> Floats:
        """Return draws of the fall in each group's log loss if it alone had `TIMES` its rows."""
        share = self._groups.shares
        then = TIMES * share / (1 + (TIMES - 1) * share)
        residual = self.residual.values + self._residual_noise
        gap = residual - self._groups.of_others(residual)
        uneven = ratio(self._covariance, (1 - share) * self._gained_share.clip(0))
        squared_distance = gap**2 - gap.var(axis=0) + uneven
        gain = squared_distance * ((1 - share) ** 2 - (1 - then) ** 2)
        gain += self._surplus_variance * (1 - 1 / TIMES)
        # Near the minimum, a change in log loss is the change in Brier score divided by twice the
        # variance of the outcome, which the Brier score estimates.
        return np.asarray(gain / (2 * self.brier))

    def rate_change(self, by_weights: Means, among: np.ndarray | None) -> Means:
        """Estimate the change in each group's rate of positive decisions.

        The rate is taken over all rows, or over those in the mask `among`. The estimate lies
        between the rate of the weighted model and the rate of the unweighted model shifted by the
        group's mean move. It is nearer to the first when more of the remaining move is signal.
        `by_weights` is the change that the weights were measured to make, and supplies the standard
        errors.
        """
        groups, plain, weighted = self._groups, self._trial.plain, self._weighted
        # The slope is the change in the mean probability for each unit of log-odds. It has a lower
        # bound because an overconfident model's probabilities understate it.
        slope = groups.means(plain.probabilities * (1 - plain.probabilities)).values
        slope = np.maximum(slope, self.brier / 2)
        # Rows close to the threshold count only in part, which steadies a small group's rate.
        widths = (self.residual.errors / slope + _TINY)[groups.index]

        def rate(probabilities: Floats, threshold: float, shifts: Floats | float = 0) -> Floats:
            margins = _log_odds(probabilities) - _log_odds(threshold)
            decisions = ndtr((margins + (shifts / slope)[groups.index]) / widths)
            return groups.means(decisions, among).values

        after = self._real_part * rate(weighted.probabilities, weighted.threshold)
        after += (1 - self._real_part) * rate(plain.probabilities, weighted.threshold, self._move)
        change = after - rate(plain.probabilities, plain.threshold)
        # Part of the noise in the mean move is common to all groups. If a fixed share of people is
        # selected, the threshold moves with that noise and cancels it.
        common = float(np.linalg.norm(self._gained_share * self.residual.errors))
        low, high = (
            rate(weighted.probabilities, weighted.threshold, shift) for shift in (-common, common)
        )
        spread = 0 if self._trial.share else (high - low) / 2
        return Means(change, np.hypot(by_weights.errors, spread))


def noise_for(trial: Trial, groups: Grouping, n_arrays: int) -> Floats:
    """Return `n_arrays` arrays of standard normal draws, with a column for each group.

    The first row of each array is zero, so that adding the noise leaves the point estimate as it
    is.
    """
    shape = n_arrays, _DRAWS + 1, len(groups.sizes)
    noise = stream("remedies", trial.seed).standard_normal(shape)
    noise[:, 0] = 0
    return noise


def estimates(draws: Floats) -> list[Estimate]:
    """Return the point estimate and the 90% interval of each column of draws.

    The interval is widened, if necessary, to contain the point estimate.
    """
    low, high = np.quantile(draws[1:], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    ends = np.array([draws[0], np.minimum(low, draws[0]), np.maximum(high, draws[0])])
    return [Estimate(value=value, low=low, high=high) for value, low, high in ends.T.tolist()]


def _log_odds(probabilities: Floats | float) -> Floats:
    return np.asarray(logit(np.clip(probabilities, _TINY, 1 - _TINY)))
