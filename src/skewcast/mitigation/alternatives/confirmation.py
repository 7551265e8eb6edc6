"""Comparing the baseline and the best candidate on the test rows, with 95% confidence intervals.

The intervals of changes are paired: they allow for both models scoring the same rows.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, ndtri

from skewcast._utils.randomness import stream
from skewcast.measures import contrasts
from skewcast.measures.contrasts import Estimate
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.ranks import Ranking
from skewcast.measures.scores import (
    DesignEffects,
    Scores,
    auc,
    calibration,
    design_effects,
    mean_score,
)
from skewcast.mitigation.alternatives.disparity import Disparity, LargeGroups, Rate
from skewcast.mitigation.alternatives.judging import SMOOTHING
from skewcast.mitigation.alternatives.results import Change, GroupChange

_TAIL = 0.025
_Z = float(ndtri(1 - _TAIL))
_MAX_PAIRS = 1000
"""The most pairs of groups per model in the gain's interval, whose cost grows with their square."""
_DRAWS = 2000
_ROWS_AT_FULL_SMOOTHING = 3500
"""Above this many test rows the smoothing narrows, so that its bias falls faster than the noise."""


class Scored(NamedTuple):
    """A fitted model with its scores for the test rows, and its threshold."""

    model: Any
    ranking: Ranking
    threshold: float

    @property
    def decisions(self) -> np.ndarray:
        return self.ranking.scores >= self.threshold


def lowest_ratio(rows: Disparity, decisions: np.ndarray) -> Estimate:
    """Return the lowest ratio between two large groups' rates, with its confidence interval.

    Any pair of groups can look low by chance, so the upper end allows for the number of pairs.
    """
    rates = rows.rates(decisions)
    _, counted = rows.parts(decisions)
    total, squares = rows.by_finest_group(np.array([counted, counted**2])) @ rows.large.members
    if rows.persons is not None:
        variances = [
            _paired_rates(each, [decisions])[1].diagonal()
            for each in (rows, replace(rows, persons=None))
        ]
        squares = squares * np.maximum(ratio(*variances), 1)
    top, bottom = rows.large.pairs

    def ratios(tail: float) -> contrasts.Bounded:
        each = np.array(contrasts.bounded(rates, ratio(total**2, squares), tail))
        return contrasts.quotient(*(contrasts.Bounded(*each[:, side]) for side in (top, bottom)))

    high = np.fmin.reduce(ratios(2 * _TAIL / len(top)).high, initial=1)
    return _estimate(rows.large.lowest(rates), ratios(_TAIL).low.min(), high)


def auc_estimate(rows: Disparity, scores: Floats) -> Estimate:
    """Return the AUC of the scores, with its confidence interval."""
    return _estimate(*np.ravel(auc(_tallied(rows, scores, "auc")).bounded()))


def _calibration_gap(rows: Disparity, scored: Scored, index: int, positive: int) -> Estimate:
    """Return a large group's mean probability of the positive label, minus its observed rate."""
    members = np.flatnonzero(rows.large.members[rows.codes, index] * rows.weights)
    if not (hasattr(scored.model, "predict_proba") and len(members)):
        return _estimate(np.nan, np.nan, np.nan)
    tallied = _tallied(rows.take(members), scored.ranking.scores[members], "calibration")
    means = mean_score(tallied).value
    value, *ends = (2 * positive - 1) * np.ravel(means - calibration(tallied, means).bounded())
    return _estimate(value, *sorted(ends))


def _tallied(rows: Disparity, scores: Floats, measure: str) -> Scores:
    """Tally the scores as one group, allowing for several rows of one person.

    `measure` names the field of `DesignEffects` that applies to the statistic that is wanted.
    """
    order = np.argsort(scores)
    weights = rows.weights[order] / rows.weights.max()
    one_group = np.zeros(len(order), dtype=np.intp)
    amounts = [None, weights, weights**2]
    tallied = Scores.tally(scores[order], rows.outcomes[order], one_group, 1, amounts)
    if rows.persons is None:
        return tallied
    effects = design_effects(scores, rows.outcomes, rows.weights, rows.persons)
    return tallied.with_design_effects(getattr(DesignEffects(*effects[:, None]), measure))


def auc_change(rows: Disparity, baseline: Scored, tested: Scored) -> Estimate:
    """Return the candidate's AUC minus the baseline's, with a paired confidence interval."""
    before, after = (each.ranking.auc(rows.outcomes) for each in (baseline, tested))
    change, error = after.less(before, rows.persons)
    return _estimate(change, change - _Z * error, change + _Z * error)


def ratio_gain(rows: Disparity, baseline: Scored, tested: Scored) -> Estimate:
    """Return the observed gain in the lowest ratio, with its confidence interval.

    For the selection rate, the interval comes from smoothed decisions, which are far less noisy.
    Smoothing pulls both ratios towards 1 and so understates a gain. That makes the lower end
    cautious, but the upper end must be extended to the one that the real decisions give. An error
    rate can move either way under smoothing, so its interval comes from the real decisions alone.

    `benchmarks/gain_intervals.py` measures the coverage.
    """
    decisions = [baseline.decisions, tested.decisions]
    before, after = (rows.large.lowest(rows.rates(each)) for each in decisions)
    if not rows.rate.trials.all():
        return _estimate(after - before, *_drawn_gains(rows, decisions))
    width = SMOOTHING * min(_ROWS_AT_FULL_SMOOTHING / len(rows.codes), 1) ** (1 / 3)
    smoothed = [each.ranking.smoothed(each.threshold, width) for each in (baseline, tested)]
    low, high = _gain_bounds(rows, smoothed)
    high = max(high, _gain_bounds(rows, decisions)[1])
    return _estimate(after - before, *np.clip([low, high], -1, 1))


def _drawn_gains(rows: Disparity, decisions: list[np.ndarray]) -> Floats:
    """Return the gain's interval, from random draws of both models' correlated rates."""
    rates, covariance = _paired_rates(rows, decisions)
    if not np.isfinite(covariance).all():
        return np.full(2, np.nan)
    # Drawing on the log-odds scale keeps a small group's rate between 0 and 1.
    margin = np.minimum(np.sqrt(covariance.diagonal()), 0.5)
    rates = rates.clip(margin, 1 - margin)
    noise = stream("gain").multivariate_normal(
        0 * rates, covariance, _DRAWS, method="eigh", check_valid="ignore"
    )
    drawn = expit(logit(rates) + noise / (rates * (1 - rates))).reshape(_DRAWS, 2, -1)
    top, bottom = rows.large.pairs
    lowest = np.array([(each[:, top] / each[:, bottom]).min(axis=1, initial=1) for each in drawn])
    return np.asarray(np.quantile(lowest[:, 1] - lowest[:, 0], [_TAIL, 1 - _TAIL]))


def _gain_bounds(rows: Disparity, decisions: list[np.ndarray]) -> tuple[float, float]:
    """Return the gain's interval, allowing for any pair of groups being the lowest.

    The lowest ratio has risen by at least some amount if every new ratio exceeds some old ratio by
    that amount. So every old ratio is compared with every new one. A bootstrap would not do, since
    it fails for a minimum when ratios are tied.
    """
    rates, covariance = _paired_rates(rows, decisions)
    old, new = (_lowest_pairs(rows.large, rates, model) for model in (0, 1))
    changes = new.values - old.values[:, None]
    variances = [((each.slopes @ covariance) * each.slopes).sum(axis=1) for each in (old, new)]
    halves = _Z * np.sqrt(np.add.outer(*variances) - 2 * old.slopes @ covariance @ new.slopes.T)
    return (changes - halves).max(axis=0).min(), (changes + halves).min(axis=1).max()


def group_changes(
    rows: Disparity, selection: Rate, baseline: Scored, tested: Scored, positive: int
) -> list[GroupChange]:
    """Return how each large group's rates and calibration differ between the two models.

    A group is worse off if the fall in its selection rate is statistically significant.
    """
    decisions = [baseline.decisions, tested.decisions]
    selected, aimed = (_changes(each, decisions) for each in (replace(rows, rate=selection), rows))
    sizes = rows.by_finest_group(np.sign(rows.weights[None]))[0] @ rows.large.members
    return [
        GroupChange(
            columns=list(group.columns),
            values=list(group.values),
            n=int(n),
            selection_rate=change,
            rate=rate,
            worse_off=change["change"]["high"] < 0,
            calibration_gap={
                "baseline": _calibration_gap(rows, baseline, index, positive),
                "tested": _calibration_gap(rows, tested, index, positive),
            },
        )
        for index, (group, n, change, rate) in enumerate(
            zip(rows.large.groups, sizes, selected, aimed, strict=True)
        )
    ]


class _Ratios(NamedTuple):
    values: Floats
    slopes: Floats
    """The derivative of each ratio (rows) with respect to each rate (columns)."""


def _lowest_pairs(large: LargeGroups, rates: Floats, model: int) -> _Ratios:
    """Return one model's ratios, with each pair in the order that gives the lower ratio."""
    offset = model * len(large.groups)
    ratios = large.ratios(rates[offset:])
    distinct = len(set(map(frozenset, zip(*large.pairs, strict=True))))
    lowest = np.argsort(ratios)[: min(distinct, _MAX_PAIRS)]
    top, bottom = (offset + side[lowest] for side in large.pairs)
    unit = np.eye(len(rates))
    slopes = ratio(unit[top] - ratios[lowest, None] * unit[bottom], rates[bottom, None])
    return _Ratios(np.minimum(ratios[lowest], 1), slopes)


def _changes(rows: Disparity, decisions: list[np.ndarray]) -> list[Change]:
    """Return each large group's rate under both models, and the change between them."""
    rates, covariance = _paired_rates(rows, decisions)
    old, new = np.split(np.arange(len(rates)), 2)
    halves = _Z * np.sqrt(covariance[old, old] + covariance[new, new] - 2 * covariance[old, new])
    return [
        Change(baseline=a, tested=b, change=_estimate(b - a, b - a - half, b - a + half))
        for a, b, half in np.array([rates[old], rates[new], halves]).T.tolist()
    ]


def _paired_rates(rows: Disparity, decisions: list[np.ndarray]) -> tuple[Floats, Floats]:
    """Return the large groups' rates under each model in turn, and their covariance matrix."""
    members = sparse.csr_array(rows.large.members)[rows.codes]
    rates, influences, floors = [], [], []
    for each in decisions:
        hits, trials = (members * part[:, None] for part in rows.parts(each))
        totals = trials.sum(axis=0)
        rates.append(ratio(hits.sum(axis=0), totals))
        influences.append((hits - trials * rates[-1]) * ratio(1, totals))
        # Add the variance of half a changed decision, so that no interval has zero width.
        floors.append(ratio((trials**2).sum(axis=0), totals**2) ** 2 / 4)
    influence = sparse.hstack(influences, format="csc")
    if rows.persons is not None:  # A person's influence is the sum over their rows.
        indices = rows.persons, np.arange(len(rows.persons))
        influence = sparse.csr_array((np.ones(len(rows.persons)), indices)) @ influence
    return np.hstack(rates), (influence.T @ influence).toarray() + np.diag(np.hstack(floors))


def _estimate(value: float, low: float, high: float) -> Estimate:
    """Return an estimate, with its interval widened if necessary to include the value."""
    ends = np.minimum(low, value), np.maximum(high, value)
    return Estimate(value=float(value), low=float(ends[0]), high=float(ends[1]))
