"""The AUC and the calibration of a score in each group.

Both are treated as proportions with an effective size. This gives confidence intervals that keep
their coverage in small groups, without resampling. A script in `benchmarks/` compares them with
Fairlearn's bootstrap.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from skewcast._utils.splits import Rows
from skewcast.measures.contrasts import Bounded
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.dependence import design_effect
from skewcast.measures.ranks import Ranking, placements
from skewcast.measures.uncertainty import student_margin, wilson_interval

_PRIOR_PEOPLE = 5
"""The weight, in people, that a typical variance gets in each group's estimate.

A small group has too few people to estimate its variance by itself.
"""
_USUAL_SPREAD = 0.4
"""A cautious prior for the variance of DeLong's placements, as a share of AUC × (1 - AUC).

For normally distributed scores, the share is at most a third.
"""


class Proportion(NamedTuple):
    """A proportion for each group, with its effective sample size."""

    value: Floats
    size: Floats
    """The number of independent binary observations that would give the same precision."""

    def bounded(self) -> Bounded:
        return Bounded(self.value, *wilson_interval(self.value * self.size, self.size))


@dataclass(frozen=True)
class Scores:
    """A tally of the rows, with one entry for each group and distinct score.

    The entries are sorted by group and then by score. `people`, `weights` and `squares` have the
    shape (2, n_entries). For each label, they hold the number of people, the sum of their weights,
    and the sum of their squared weights.
    """

    n_groups: int
    group: np.ndarray
    score: Floats
    people: Floats
    weights: Floats
    squares: Floats

    @classmethod
    def tally(
        cls,
        scores: Floats,
        outcomes: np.ndarray,
        groups: np.ndarray,
        n_groups: int,
        amounts: list[Floats | None],
    ) -> Self:
        """Tally rows that are already sorted by score. Rows whose group is -1 are left out.

        `amounts` lists the number of people in each row and then, if the rows are weighted, the
        weights and the squared weights. An amount of None counts each row once.
        """
        order = np.argsort(groups.astype(np.int16), kind="stable")[np.count_nonzero(groups < 0) :]
        groups, scores = groups.take(order), scores.take(order)
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (groups[1:] != groups[:-1]) | (scores[1:] != scores[:-1])
        n = np.count_nonzero(is_new)
        cells = np.cumsum(is_new) - 1 + n * outcomes.take(order).astype(np.intp)
        sums = (
            np.bincount(cells, each if each is None else each[order], 2 * n) for each in amounts
        )
        people, *weighted = (np.asarray(each, np.float64).reshape(2, n) for each in sums)
        return cls(n_groups, groups[is_new], scores[is_new], people, *(weighted or [people] * 2))

    @cached_property
    def starts(self) -> np.ndarray:
        """The index of each group's first entry, followed by the number of entries."""
        return np.searchsorted(self.group, np.arange(self.n_groups + 1))

    def sums(self, values: Floats) -> Floats:
        """Sum the values of each group's entries, along the last axis."""
        sums = np.zeros((*values.shape[:-1], self.n_groups))
        filled = np.flatnonzero(np.diff(self.starts))
        sums[..., filled] = np.add.reduceat(values, self.starts[filled], axis=-1)
        return sums

    def spread(self, by_group: Floats) -> Floats:
        """Repeat each group's value once for each of the group's entries."""
        return np.repeat(by_group, np.diff(self.starts), axis=-1)

    def with_design_effects(self, by_group: Floats) -> Self:
        """Return a tally in which each group's variances are multiplied by its design effect."""
        return (
            self
            if (by_group == 1).all()
            else replace(self, squares=self.squares * self.spread(by_group))
        )

    @cached_property
    def totals(self) -> Floats:
        """The total weight, by label and group."""
        return self.sums(self.weights)

    @cached_property
    def total_squares(self) -> Floats:
        return self.sums(self.squares)


class DesignEffects(NamedTuple):
    """The design effect of each measure of a score, by group."""

    auc: Floats
    mean: Floats
    observed: Floats
    calibration: Floats


@np.errstate(over="ignore", invalid="ignore")
def design_effects(scores: Floats, outcomes: np.ndarray, weights: Floats, persons: Rows) -> Floats:
    """Return the design effects over all rows, in the order of the fields of `DesignEffects`."""
    of_means = [
        weights * (each - np.average(each, weights=weights))
        for each in (scores, outcomes, scores - outcomes)
    ]
    of_auc = np.nan_to_num(Ranking(scores, weights).auc(outcomes).influence)
    return np.nan_to_num([design_effect(each, persons) for each in (of_auc, *of_means)], nan=1)


def auc(scores: Scores) -> Proportion:
    """Return each group's AUC, with an effective size that is based on DeLong's variance.

    The AUC is the probability that a positive case scores higher than a negative case.
    """
    totals = scores.totals
    earlier = np.cumsum(totals, axis=1) - totals
    placed = placements(scores.weights, scores.spread(earlier), scores.spread(totals))
    value = ratio(scores.sums(scores.weights[1] * placed[1]), totals[1])
    value = np.where(totals.all(axis=0), value.clip(0, 1), np.nan)

    placed -= scores.spread(value)
    variances = ratio(scores.sums(scores.squares * placed**2), totals**2)
    sizes = ratio(totals**2, scores.total_squares)
    # Near an AUC of 1, only the few wrongly ranked people carry information about the variance.
    evidence = np.nan_to_num(np.maximum(sizes - 1, 0) * 2 * np.minimum(value, 1 - value))
    own = np.nan_to_num(ratio(variances * sizes, value * (1 - value)))
    usual = _blended(own, evidence, _USUAL_SPREAD, pooled=True)
    spreads = _blended(own, evidence, np.maximum(usual, _USUAL_SPREAD))
    return Proportion(value, ratio(1, (spreads / sizes).sum(axis=0)))


def observed_rate(scores: Scores) -> Proportion:
    """Return the share of each group that has the positive outcome."""
    weight = scores.totals.sum(axis=0)
    value = ratio(scores.totals[1], weight)
    errors = scores.total_squares[0] * value**2 + scores.total_squares[1] * (1 - value) ** 2
    rate = _with_errors(scores, value, errors)
    return rate._replace(size=np.minimum(rate.size, _kish_size(scores)))


@np.errstate(over="ignore", invalid="ignore")  # Scores too large to square get no interval.
def mean_score(scores: Scores) -> Bounded:
    """Return each group's mean score, with Student's 95% confidence interval.

    A small group's variance is pulled towards the variance of all groups, if that is larger.
    """
    weight = scores.totals.sum(axis=0)
    value = ratio(scores.sums(scores.weights.sum(axis=0) * scores.score), weight)
    size = _kish_size(scores)
    errors = scores.sums(scores.squares.sum(axis=0) * (scores.score - scores.spread(value)) ** 2)
    freedom = np.nan_to_num(size - 1).clip(0)
    own = np.nan_to_num(ratio(errors * size**2, weight**2 * freedom))
    evidence = freedom / 8  # In skewed scores, a few high ones hold most of the variance.
    variance = np.maximum(own, _blended(own, evidence, ratio(own @ freedom, freedom.sum())))
    half = student_margin(np.sqrt(variance / size), np.maximum(freedom, 2))
    return Bounded(value, value - half, value + half)


def calibration(scores: Scores, means: Floats) -> Proportion:
    """Return each group's observed rate, with the precision of its gap from the mean score."""
    value = ratio(scores.totals[1], scores.totals.sum(axis=0))
    residuals = scores.score - scores.spread(means - value) - np.array([[0], [1]])
    return _with_errors(scores, value, scores.sums(scores.squares * residuals**2).sum(axis=0))


def roc_curve(scores: Scores, group: int) -> tuple[Floats, Floats]:
    """Return a group's false-positive and true-positive rates at up to 101 thresholds."""
    weights = scores.weights[:, slice(*scores.starts[group : group + 2])][:, ::-1]
    rates = np.pad(np.cumsum(weights, axis=1) / scores.totals[:, [group]], [(0, 0), (1, 0)])
    chosen = np.searchsorted(rates.sum(axis=0), np.linspace(0, 2, 101))
    false_positives, true_positives = rates[:, np.unique(chosen.clip(max=len(weights[0])))]
    return false_positives, true_positives


def reliability_curve(scores: Scores, group: int, n_bins: int) -> tuple[Floats, Bounded]:
    """Return a group's mean score and observed rate in bins of about equal weight."""
    part = slice(*scores.starts[group : group + 2])
    weights = scores.weights[:, part].sum(axis=0)
    bins = ((np.cumsum(weights) - weights / 2) / weights.sum() * n_bins).astype(np.intp)
    _, bins = np.unique(bins, return_inverse=True)
    arrays = (each[..., part] for each in (scores.people, scores.weights, scores.squares))
    binned = Scores(bins.max() + 1, bins, scores.score[part], *arrays)
    return mean_score(binned).value, observed_rate(binned).bounded()


def _kish_size(scores: Scores) -> Floats:
    """Return Kish's effective sample size for each group."""
    return ratio(scores.totals.sum(axis=0) ** 2, scores.total_squares.sum(axis=0))


def _with_errors(scores: Scores, rate: Floats, errors: Floats) -> Proportion:
    """Return the rate with the effective size that its errors imply.

    `errors` has each group's sum of squared errors, weighted by the squared weights.
    """
    binomial = scores.total_squares.sum(axis=0) * rate * (1 - rate)
    rarer_outcome = scores.sums(scores.people).min(axis=0)
    excess = _blended(np.nan_to_num(ratio(errors, binomial)), rarer_outcome, 1)
    return Proportion(rate, _kish_size(scores) / excess)


def _blended(own: Floats, evidence: Floats, usual: Floats | float, pooled: bool = False) -> Floats:
    """Shrink each group's `own` estimate towards `usual`, less so the more evidence it has.

    With `pooled`, return one estimate for all groups together.
    """
    total = own * evidence
    if pooled:
        total, evidence = (each.sum(axis=-1, keepdims=True) for each in (total, evidence))
    return np.asarray((total + _PRIOR_PEOPLE * usual) / (evidence + _PRIOR_PEOPLE))


def are_probabilities(scores: Floats) -> bool:
    """Return whether all scores lie from 0 to 1, allowing for single-precision rounding."""
    return bool((np.abs(scores - 0.5) <= 0.5 + 1e-6).all())
