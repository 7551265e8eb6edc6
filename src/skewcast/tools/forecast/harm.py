"""What real rows at equal shares would do to each group, from the training file alone.

A model that cannot see the groups settles between their rules, by their shares. Equal-share weights
move it as real rows would, but they also magnify the noise of a small group's outcomes. So the
weighted model shows the way, and its noise is taken out. docs/representation.md gives the method.

An array of *draws* has a column for each group. Its first row is the estimate, and the other rows
scatter as far as the file leaves the estimate open.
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
"""`gain_from_more_rows` is about this many times a group's rows."""
CROSS_FITTED = np.sqrt(2)
"""The factor by which a cross-fitted error varies more than independent rows would suggest.

Each row is tested on a model that the others trained, and trains the model that tests them. So the
product of any two rows' residuals enters twice."""

_DRAWS = 1000
_TINY = 1e-6


class EqualShares:
    """`weighted` are the trial's predictions after training with equal-share weights."""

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

        # Beyond its mean, a move helps a group as far as it goes with the group's residuals.
        uneven_moves = moves - self._move[groups.index]
        covariance = groups.means((residuals - self.residual.values[groups.index]) * uneven_moves)
        # Over all rows the plain model has left nothing to gain, so what shows there is its noise.
        excess = groups.centred(covariance.values + noise[1] * CROSS_FITTED * covariance.errors)
        # It can only help a group that gains share, and hurt one that loses share. The estimate
        # counts only what exceeds a standard error, since most of it is usually noise.
        sign = np.sign(self._gained_share)
        confirmed = sign * excess
        confirmed[0] -= excess.std(axis=0)
        self._covariance = sign * np.maximum(confirmed, 0)
        # In a weighted least-squares fit, the mean covariance is the variance of the real moves.
        real, seen = (
            np.array([excess[0], groups.means(uneven_moves**2).values]) @ groups.equal_shares
        )
        self._real_part = np.clip(real / (seen + _TINY), 0, 1)

        variance = groups.means(trial.variances)
        surplus = variance.values - groups.of_others(variance.values)
        self._surplus_variance = np.maximum(surplus + noise[2] * variance.errors, 0)

    def outvoted(self) -> Floats:
        """Draws of the fall in each group's Brier score that is due to its new share.

        A move `m` takes `2 r m - m²` off the square of a residual `r`. That is summed over the
        group's mean move, and over the part of the move that differs from row to row.
        """
        move_noise = (self._residual_noise @ self._gained_share)[:, None]
        residual, move = self.residual.values + self._residual_noise, self._move + move_noise
        # The move was fitted to these very residuals, whose noise flatters it. The estimate keeps
        # the part of its square that exceeds the noise, and the draws lose the mean flattery.
        move[0] *= np.maximum(1 - move_noise.var() / (self._move**2 + _TINY**2), 0)
        even = 2 * residual * move - move**2
        even[1:] -= np.mean(2 * self._residual_noise * move_noise - move_noise**2, axis=0)
        uneven = 2 * self._covariance - (self._covariance @ self._groups.equal_shares)[:, None]
        return np.asarray(even + uneven)

    def too_few_rows(self) -> Floats:
        """Draws of the fall that is due to its further rows, which steady its probabilities."""
        kept = self._groups.shares / self._groups.equal_shares
        return np.asarray(self._surplus_variance * np.maximum(1 - kept, 0))

    def gain_from_more_rows(self) -> Floats:
        """Draws of the fall in each group's log loss, if it alone had `TIMES` its rows."""
        share = self._groups.shares
        then = TIMES * share / (1 + (TIMES - 1) * share)
        residual = self.residual.values + self._residual_noise
        gap = residual - self._groups.of_others(residual)
        uneven = ratio(self._covariance, (1 - share) * self._gained_share.clip(0))
        squared_distance = gap**2 - gap.var(axis=0) + uneven
        gain = squared_distance * ((1 - share) ** 2 - (1 - then) ** 2)
        gain += self._surplus_variance * (1 - 1 / TIMES)
        # Near its minimum, the log loss grows as the Brier score does, over twice the variance.
        return np.asarray(gain / (2 * self.brier))

    def rate_change(self, by_weights: Means, among: np.ndarray | None) -> Means:
        """The change in each group's rate of positive decisions, over all rows or `among` some.

        It lies between that of the weighted model and that of the plain model after the group's
        mean move alone, by how much of the rest of the move is real. `by_weights` is the change
        that the weights were seen to make.
        """
        groups, plain, weighted = self._groups, self._trial.plain, self._weighted
        # The change in the mean probability for each unit of log-odds. An overconfident model's
        # probabilities understate it.
        slope = groups.means(plain.probabilities * (1 - plain.probabilities)).values
        slope = np.maximum(slope, self.brier / 2)
        # Rows within the noise of the threshold count in part, which steadies a small group's rate.
        widths = (self.residual.errors / slope + _TINY)[groups.index]

        def rate(probabilities: Floats, threshold: float, shifts: Floats | float = 0) -> Floats:
            margins = _log_odds(probabilities) - _log_odds(threshold)
            decisions = ndtr((margins + (shifts / slope)[groups.index]) / widths)
            return groups.means(decisions, among).values

        after = self._real_part * rate(weighted.probabilities, weighted.threshold)
        after += (1 - self._real_part) * rate(plain.probabilities, weighted.threshold, self._move)
        change = after - rate(plain.probabilities, plain.threshold)
        # The mean move has noise that all groups share. A fixed share of decisions cancels it.
        common = float(np.linalg.norm(self._gained_share * self.residual.errors))
        low, high = (
            rate(weighted.probabilities, weighted.threshold, shift) for shift in (-common, common)
        )
        spread = 0 if self._trial.share else (high - low) / 2
        return Means(change, np.hypot(by_weights.errors, spread))


def noise_for(trial: Trial, groups: Grouping, n_arrays: int) -> Floats:
    """Several arrays of standard normal draws, each with a first row of zeros."""
    shape = n_arrays, _DRAWS + 1, len(groups.sizes)
    noise = stream("remedies", trial.seed).standard_normal(shape)
    noise[:, 0] = 0
    return noise


def estimates(draws: Floats) -> list[Estimate]:
    """For each column of draws, the estimate and a 90% interval that holds it."""
    low, high = np.quantile(draws[1:], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    ends = np.array([draws[0], np.minimum(low, draws[0]), np.maximum(high, draws[0])])
    return [Estimate(value=value, low=low, high=high) for value, low, high in ends.T.tolist()]


def _log_odds(probabilities: Floats | float) -> Floats:
    return np.asarray(logit(np.clip(probabilities, _TINY, 1 - _TINY)))
