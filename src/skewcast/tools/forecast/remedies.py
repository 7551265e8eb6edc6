"""The verdict on each group's harm, and the effect of each remedy, for one attribute."""

from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from skewcast.measures.counts import ratio
from skewcast.measures.parity import SMALL_SHARE
from skewcast.models.classifiers import gives_scores
from skewcast.tools.forecast.grouping import Grouping, Means
from skewcast.tools.forecast.harm import CROSS_FITTED, EqualShares, estimates, noise_for
from skewcast.tools.forecast.results import (
    Cause,
    Changes,
    Estimate,
    MoreRows,
    Representation,
    Verdict,
)
from skewcast.tools.forecast.trial import Predictions, Trial

HARM_LIMIT = 0.05
"""A group is harmed if its Brier score exceeds that at an equal share by more than this fraction.
"""
MIN_ROWS = 20
"""The fewest rows that a group needs for a forecast of its harm. For the verdict "not harmed", it
needs this many rows of each label."""
SMALL = 0.8
"""A group is small if it has less than this fraction of an equal share."""

_PART_TO_NAME = 0.25
"""The fraction of the harm that a cause must make up to be named."""
_GAIN_THAT_MATTERS = 0.01
"""The smallest fall in log loss for which more rows are said to help."""


class Effects(NamedTuple):
    """What one remedy changes for each group."""

    favourable_rate: Means
    true_positive_rate: Means
    brier: list[Estimate]

    def by_group(self) -> list[Changes]:
        rates = self.favourable_rate.estimates(), self.true_positive_rate.estimates()
        return [
            Changes(favourable_rate=favourable, true_positive_rate=true_positive, brier=brier)
            for favourable, true_positive, brier in zip(*rates, self.brier, strict=True)
        ]


class Remedies:
    """The harms to one attribute's groups, and the effects of the three remedies on them.

    `favourable` is the code of the favourable label. Each remedy's `Effects` is the attribute named
    by its key in `REMEDIES`. A `group` argument is a position in `groups.codes`.
    """

    def __init__(self, trial: Trial, groups: Grouping, favourable: int) -> None:
        self._trial, self.groups, self._target = trial, groups, trial.data.target
        self._sign = 1 if favourable else -1
        self._is_favourable = self._target == favourable
        self.rates_now = groups.means(trial.plain.decisions == favourable)
        weighted = trial.weighted(
            groups.weights("equal_share_weights", self._target), groups.strata(self._target)
        )
        self.equal_share_weights = self._measured(weighted)
        self._equal = EqualShares(trial, groups, weighted)

    @cached_property
    def reweighing(self) -> Effects:
        """The effects of training with the weights of Kamiran and Calders."""
        weights = self.groups.weights("reweighing", self._target)
        return self._measured(self._trial.weighted(weights, self.groups.strata(self._target)))

    @cached_property
    def equal_shares(self) -> Effects:
        """The effects of training on real rows in which every group has an equal share."""
        favourable, true_positive, _ = self.equal_share_weights
        if not gives_scores(self._trial.estimator):
            # Without scores, the noise that weights add cannot be estimated and removed.
            return Effects(favourable, true_positive, estimates(np.nan * self._equal.outvoted()))
        return Effects(
            self._equal.rate_change(favourable, None).times(self._sign),
            self._equal.rate_change(true_positive, self._is_favourable).times(self._sign),
            estimates(-self._equal.outvoted() - self._equal.too_few_rows()),
        )

    def lowest_ratio(self, effects: Effects | None) -> Estimate:
        """Estimate the lowest impact ratio after a remedy, or without one if `effects` is None.

        As in an audit, it is taken among the large groups. If fewer than two groups are large, it
        is taken among all groups.
        """
        counted = self.groups.is_known & (self.groups.shares >= SMALL_SHARE)
        counted = counted if counted.sum() > 1 else self.groups.is_known
        parts = [self.rates_now, *([effects.favourable_rate] if effects else [])]
        noise = noise_for(self._trial, self.groups, len(parts))
        rates = np.sum([p.values + z * p.errors for p, z in zip(parts, noise, strict=True)], axis=0)
        rates = rates[:, counted].clip(0, 1)
        ratios = ratio(rates.min(axis=1), rates.max(axis=1))
        # A draw in which nobody gets the favourable decision has no ratio.
        return estimates(np.where(np.isnan(ratios), ratios[0], ratios)[:, None])[0]

    def representation(self, group: int) -> Representation:
        """Return the harm that a group's share does to it, with the verdict, cause and remedy."""
        harm, outvoted, too_few_rows, cost, score_gap = (each[group] for each in self._parts)
        brier, size = float(self._equal.brier[group]), int(self.groups.sizes[group])
        limit = HARM_LIMIT * brier / (1 + HARM_LIMIT)
        n_favourable = int(self.groups.sums(self._is_favourable)[group])
        rarer = min(n_favourable, size - n_favourable)
        verdict: Verdict = "cannot tell"
        if harm["value"] > limit and harm["low"] > 0:
            verdict = "harmed"
        elif rarer >= MIN_ROWS and all(x["high"] < limit for x in (harm, outvoted, too_few_rows)):
            verdict = "not harmed"
        found = Representation(
            share=float(self.groups.shares[group]),
            equal_share=float(self.groups.equal_shares[group]),
            brier=brier,
            harm=harm,
            outvoted=outvoted,
            too_few_rows=too_few_rows,
            cost_to_others=cost,
            score_gap=score_gap,
            verdict=verdict,
            harmed=verdict == "harmed",
            cause=None,
            remedy=None,
            rows_to_tell=None,
        )
        if verdict == "harmed":
            found["cause"] = _cause(outvoted["value"] / harm["value"])
            removed = -self.equal_share_weights.brier[group]["value"] / harm["value"]
            found["remedy"] = "equal-share weights" if removed > 0.5 else "real rows"
        elif verdict == "cannot tell" and not np.isnan(harm["value"]):
            # Ask for enough rows to narrow the interval to the larger of the harm and the limit.
            narrowing = (harm["high"] - harm["low"]) / max(harm["value"], limit)
            factor = max(narrowing**2, 2 * MIN_ROWS / max(rarer, 1), 2)
            found["rows_to_tell"] = ceil(float(f"{size * factor:.2g}"))
        return found

    def more_rows(self, group: int) -> MoreRows:
        """Return what a group would gain if it alone had several times as many rows."""
        (gain,) = estimates(self._equal.gain_from_more_rows()[:, [group]])
        helps = gain["low"] > 0 and gain["value"] > _GAIN_THAT_MATTERS
        return MoreRows(gain=gain["value"], low=gain["low"], high=gain["high"], helps=helps)

    @cached_property
    def _parts(self) -> list[list[Estimate]]:
        """Each group's harm, its two parts, the cost to the others, and the gap in scores."""
        outvoted, too_few_rows = self._equal.outvoted(), self._equal.too_few_rows()
        harm = outvoted + too_few_rows
        values, errors = self._equal.residual
        others = self.groups.of_others
        others_error = np.sqrt(others(errors**2 * self.groups.shares) / (1 - self.groups.shares))
        gap = Means(others(values) - values, np.hypot(errors, others_error)).times(self._sign)
        return [*map(estimates, (harm, outvoted, too_few_rows, -others(harm))), gap.estimates()]

    def _measured(self, after: Predictions) -> Effects:
        """Measure how a remedy's out-of-fold predictions differ from those without a remedy."""
        before = self._trial.plain
        flips = self._sign * (after.decisions.astype(float) - before.decisions)
        errors = [(each.probabilities - self._target) ** 2 for each in (after, before)]
        brier = self.groups.means(errors[0] - errors[1])
        # `extra` keeps the interval from vanishing when no decision in a small group changes.
        return Effects(
            self.groups.means(flips, extra=1),
            self.groups.means(flips, self._is_favourable, extra=1),
            Means(brier.values, CROSS_FITTED * brier.errors).estimates(),
        )


def _cause(outvoted_part: float) -> Cause:
    """Name the cause of a harm, given the fraction of it that comes from being outvoted."""
    if outvoted_part < _PART_TO_NAME:
        return "too few rows"
    return "outvoted" if outvoted_part > 1 - _PART_TO_NAME else "both"
