"""How well a score ranks, and what it means, in each group: AUC and calibration.

Both are treated as proportions with an effective size, which gives intervals that hold in small
groups without resampling. `benchmarks/` sets this beside Fairlearn's bootstrap.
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

_BORROWED_PEOPLE = 5
"""A few people cannot show their own variance, so this many count with the usual one."""
_USUAL_SPREAD = 0.4
"""Of placements, as a share of AUC × (1 - AUC). Normal scores have up to a third."""


class Proportion(NamedTuple):
    value: Floats
    size: Floats
    """The number of independent yes-or-no answers that would be as precise."""

    def bounded(self) -> Bounded:
        return Bounded(self.value, *wilson_interval(self.value * self.size, self.size))


@dataclass(frozen=True)
class Scores:
    """People by group and distinct score, in that order. The last three are by outcome first."""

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
        """The rows must be in the order of their scores. Those of group -1 are left out.

        `amounts` are the rows' people, and any weights and their squares. None counts each once.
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
        """Where each group begins, and at last where all end."""
        return np.searchsorted(self.group, np.arange(self.n_groups + 1))

    def sums(self, values: Floats) -> Floats:
        """By group, along the last axis."""
        sums = np.zeros((*values.shape[:-1], self.n_groups))
        filled = np.flatnonzero(np.diff(self.starts))
        sums[..., filled] = np.add.reduceat(values, self.starts[filled], axis=-1)
        return sums

    def spread(self, by_group: Floats) -> Floats:
        """The opposite: each group's value for each of its scores."""
        return np.repeat(by_group, np.diff(self.starts), axis=-1)

    def with_design_effects(self, by_group: Floats) -> Self:
        """For rows that repeat people: every variance is raised by its group's factor."""
        return (
            self
            if (by_group == 1).all()
            else replace(self, squares=self.squares * self.spread(by_group))
        )

    @cached_property
    def totals(self) -> Floats:
        """The weight by outcome and group."""
        return self.sums(self.weights)

    @cached_property
    def total_squares(self) -> Floats:
        return self.sums(self.squares)


class DesignEffects(NamedTuple):
    """That of each measure of a score, by group."""

    auc: Floats
    mean: Floats
    observed: Floats
    calibration: Floats


@np.errstate(over="ignore", invalid="ignore")
def design_effects(scores: Floats, outcomes: np.ndarray, weights: Floats, persons: Rows) -> Floats:
    """Those of all rows together, in the order of `DesignEffects`."""
    of_means = [
        weights * (each - np.average(each, weights=weights))
        for each in (scores, outcomes, scores - outcomes)
    ]
    of_auc = np.nan_to_num(Ranking(scores, weights).auc(outcomes).influence)
    return np.nan_to_num([design_effect(each, persons) for each in (of_auc, *of_means)], nan=1)


def auc(scores: Scores) -> Proportion:
    """The chance that a positive outscores a negative, with DeLong's variance."""
    totals = scores.totals
    earlier = np.cumsum(totals, axis=1) - totals
    placed = placements(scores.weights, scores.spread(earlier), scores.spread(totals))
    value = ratio(scores.sums(scores.weights[1] * placed[1]), totals[1])
    value = np.where(totals.all(axis=0), value.clip(0, 1), np.nan)

    placed -= scores.spread(value)
    variances = ratio(scores.sums(scores.squares * placed**2), totals**2)
    sizes = ratio(totals**2, scores.total_squares)
    # Near an AUC of 1, only the few people who are out of order show the spread.
    evidence = np.nan_to_num(np.maximum(sizes - 1, 0) * 2 * np.minimum(value, 1 - value))
    own = np.nan_to_num(ratio(variances * sizes, value * (1 - value)))
    usual = _blended(own, evidence, _USUAL_SPREAD, pooled=True)
    spreads = _blended(own, evidence, np.maximum(usual, _USUAL_SPREAD))
    return Proportion(value, ratio(1, (spreads / sizes).sum(axis=0)))


def observed_rate(scores: Scores) -> Proportion:
    weight = scores.totals.sum(axis=0)
    value = ratio(scores.totals[1], weight)
    errors = scores.total_squares[0] * value**2 + scores.total_squares[1] * (1 - value) ** 2
    rate = _with_errors(scores, value, errors)
    return rate._replace(size=np.minimum(rate.size, _kish_size(scores)))


@np.errstate(over="ignore", invalid="ignore")  # Scores too large to square get no interval.
def mean_score(scores: Scores) -> Bounded:
    """With Student's interval. A small group borrows the others' variance, if that is larger."""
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
    """The observed rate, as precise as it is in its difference from the mean score."""
    value = ratio(scores.totals[1], scores.totals.sum(axis=0))
    residuals = scores.score - scores.spread(means - value) - np.array([[0], [1]])
    return _with_errors(scores, value, scores.sums(scores.squares * residuals**2).sum(axis=0))


def roc_curve(scores: Scores, group: int) -> tuple[Floats, Floats]:
    """The false-positive and true-positive rates at up to about a hundred thresholds."""
    weights = scores.weights[:, slice(*scores.starts[group : group + 2])][:, ::-1]
    rates = np.pad(np.cumsum(weights, axis=1) / scores.totals[:, [group]], [(0, 0), (1, 0)])
    chosen = np.searchsorted(rates.sum(axis=0), np.linspace(0, 2, 101))
    false_positives, true_positives = rates[:, np.unique(chosen.clip(max=len(weights[0])))]
    return false_positives, true_positives


def reliability_curve(scores: Scores, group: int, n_bins: int) -> tuple[Floats, Bounded]:
    """The mean score and the observed rate, in bins of about equal weight."""
    part = slice(*scores.starts[group : group + 2])
    weights = scores.weights[:, part].sum(axis=0)
    bins = ((np.cumsum(weights) - weights / 2) / weights.sum() * n_bins).astype(np.intp)
    _, bins = np.unique(bins, return_inverse=True)
    arrays = (each[..., part] for each in (scores.people, scores.weights, scores.squares))
    binned = Scores(bins.max() + 1, bins, scores.score[part], *arrays)
    return mean_score(binned).value, observed_rate(binned).bounded()


def _kish_size(scores: Scores) -> Floats:
    return ratio(scores.totals.sum(axis=0) ** 2, scores.total_squares.sum(axis=0))


def _with_errors(scores: Scores, rate: Floats, errors: Floats) -> Proportion:
    """`errors` are the squared errors, summed with the squared weights."""
    binomial = scores.total_squares.sum(axis=0) * rate * (1 - rate)
    rarer_outcome = scores.sums(scores.people).min(axis=0)
    excess = _blended(np.nan_to_num(ratio(errors, binomial)), rarer_outcome, 1)
    return Proportion(rate, _kish_size(scores) / excess)


def _blended(own: Floats, evidence: Floats, usual: Floats | float, pooled: bool = False) -> Floats:
    """`own` as far as there is evidence for it. With `pooled`, for all groups together."""
    total = own * evidence
    if pooled:
        total, evidence = (each.sum(axis=-1, keepdims=True) for each in (total, evidence))
    return np.asarray((total + _BORROWED_PEOPLE * usual) / (evidence + _BORROWED_PEOPLE))


def are_probabilities(scores: Floats) -> bool:
    """Whether all lie from 0 to 1, but for rounding in single precision."""
    return bool((np.abs(scores - 0.5) <= 0.5 + 1e-6).all())
