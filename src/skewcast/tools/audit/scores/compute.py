"""Each group's AUC and calibration, with tests of whether they differ from the other groups'."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError
from skewcast.data.disaggregation import disaggregate
from skewcast.data.people import People
from skewcast.data.user_table import Target, UserTable
from skewcast.measures import scores as measures
from skewcast.measures.contrasts import Bounded
from skewcast.measures.counts import Floats
from skewcast.measures.dependence import Repeats
from skewcast.measures.deviations import against_the_rest
from skewcast.measures.scores import DesignEffects, Scores
from skewcast.tools.audit.added_tests import Family, adjust, estimates, tested
from skewcast.tools.audit.rates import Settings
from skewcast.tools.audit.results import (
    AgainstOthers,
    Curves,
    OverallScore,
    Prediction,
    Score,
    ScoreAudit,
    ScoredEntry,
)
from skewcast.tools.balance.compute import balance_entry

_MAX_CURVES = 8
"""The most groups that get curves, because the page has only eight line styles."""
_MAX_BINS = 10
"""The most bins in a reliability curve."""
_PEOPLE_IN_A_BIN = 100
"""A reliability curve gets one bin for this many people, so that its points are not just noise."""


class AssessedScores(NamedTuple):
    """The score's figures over all rows, the number of tests, and whether any is flagged."""

    overall: OverallScore
    n_tests: int
    flagged: bool


def audit_scores(
    table: UserTable, people: People, scores: pd.Series, outcomes: pd.Series, settings: Settings
) -> ScoreAudit:
    """Audit a score that has no threshold, and so makes no decisions."""
    actual = outcomes.cat.codes.to_numpy()
    cells = np.where(scores.isna(), -1, actual)
    if not (cells >= 0).any():
        raise SkewcastError("No row has both a target and a score.")
    entries: list[Any] = [
        balance_entry(attribute, settings.min_size) for attribute in disaggregate(people, cells, 2)
    ]
    assessed = add_scores(entries, people, scores, actual, settings.alpha, n_other_tests=0)
    labels = list(outcomes.cat.categories)
    return ScoreAudit(
        rows=people.number(),
        rows_without_outcome=people.number(cells < 0),
        not_reported=list(people.not_reported),
        min_size=settings.min_size,
        target=Target(column=outcomes.name, values=labels),
        positive=labels[1],
        prediction=Prediction(column=scores.name, threshold=None, kind="scores"),
        alpha=settings.alpha,
        flagged=assessed.flagged or not assessed.n_tests,
        score=assessed.overall,
        attributes=entries,
        **table.reading(),  # type: ignore[typeddict-item]
    )


def add_scores(
    entries: Sequence[ScoredEntry[Any]],
    people: People,
    column: pd.Series,
    actual: np.ndarray,
    alpha: float,
    n_other_tests: int,
) -> AssessedScores:
    """Add the field `score` to every group in `entries`, and return the overall figures.

    Single columns and the intersection of all columns also get `score_curves`. The rows are sorted
    only once, for all attributes.
    """
    known = np.flatnonzero(column.notna().to_numpy() & (actual >= 0))
    rows = known[np.argsort(column.to_numpy()[known])]
    scores, outcomes = column.to_numpy().take(rows), actual.take(rows)
    amounts = [None if each is None else each.take(rows) for each in people.amounts()]
    if are_probabilities := measures.are_probabilities(scores):
        scores = scores.clip(0, 1)

    repeats, overall_effects = None, np.ones(len(DesignEffects._fields))
    if people.persons is not None and len(rows):
        weights = np.ones(len(rows)) if people.weights is None else people.weights[rows]
        repeats = Repeats(people.persons[rows], weights)
        overall_effects = measures.design_effects(scores, outcomes, weights, people.persons[rows])

    families: list[Family] = []
    for entry in entries:
        groups = people.groups(entry["columns"]).take(rows)
        tallied = Scores.tally(scores, outcomes, groups, len(entry["groups"]), amounts)
        effects = DesignEffects(*np.ones((len(overall_effects), tallied.n_groups)))
        if repeats:
            effects = DesignEffects(
                *repeats.design_effects(overall_effects, groups, tallied.n_groups)
            )
        assessed = _assess(tallied, effects, are_probabilities)
        for group, score in zip(entry["groups"], assessed, strict=True):
            group["score"] = score
        if len(entry["columns"]) == 1 or entry is entries[-1]:
            entry["score_curves"] = _curves(
                entry, tallied.with_design_effects(effects.calibration), are_probabilities
            )
        families.append([score["auc"] for score in assessed])
        families.append([gap for score in assessed if (gap := score["calibration_gap"])])
    n_tests = adjust(families, n_other_tests, alpha)
    everyone = Scores.tally(scores, outcomes, np.zeros(len(rows), np.int16), 1, amounts)
    (overall,) = _assess(everyone, DesignEffects(*overall_effects[:, None]), are_probabilities)
    return AssessedScores(
        OverallScore(**overall, column=column.name, are_probabilities=are_probabilities),
        n_tests,
        any(test["flagged"] for family in families for test in family),
    )


def _assess(scores: Scores, effects: DesignEffects, are_probabilities: bool) -> list[Score]:
    """Return each group's AUC, mean score, observed rate and calibration gap."""
    auc = measures.auc(scores.with_design_effects(effects.auc))
    aucs = _against_others(auc.bounded(), *against_the_rest(*auc))
    mean = measures.mean_score(scores.with_design_effects(effects.mean))
    gaps: Sequence[AgainstOthers | None] = [None] * scores.n_groups
    if are_probabilities:
        mean = Bounded(*np.clip(mean, 0, 1))
        rate = measures.calibration(scores.with_design_effects(effects.calibration), mean.value)
        value, low, high = rate.bounded()
        others, p_values = against_the_rest(*rate, mean.value)
        gap = Bounded(mean.value - value, mean.value - high, mean.value - low)
        gaps = _against_others(gap, -others, p_values)
    sizes = scores.sums(scores.people).sum(axis=0).round().astype(int).tolist()
    observed = estimates(
        measures.observed_rate(scores.with_design_effects(effects.observed)).bounded()
    )
    return [
        Score(n=n, auc=area, mean=average, observed=share, calibration_gap=difference)
        for n, area, average, share, difference in zip(
            sizes, aucs, estimates(mean), observed, gaps, strict=True
        )
    ]


def _against_others(own: Bounded, others: Floats, p_values: Floats) -> list[AgainstOthers]:
    return [
        AgainstOthers(**tested(estimate, p_value), others=theirs)
        for estimate, theirs, p_value in zip(
            estimates(own), others.tolist(), p_values.tolist(), strict=True
        )
    ]


def _curves(entry: ScoredEntry[Any], scores: Scores, are_probabilities: bool) -> list[Curves]:
    """Return the ROC and reliability curves of the largest groups that have both labels."""
    groups = entry["groups"]
    candidates = np.flatnonzero(scores.totals.all(axis=0)).tolist()
    curves = []
    for index in sorted(candidates, key=lambda i: -groups[i]["score"]["n"])[:_MAX_CURVES]:
        false_positives, true_positives = measures.roc_curve(scores, index)
        n_bins = min(max(groups[index]["score"]["n"] // _PEOPLE_IN_A_BIN, 1), _MAX_BINS)
        means, observed = measures.reliability_curve(scores, index, n_bins)
        curves.append(
            Curves(
                values=groups[index]["values"],
                false_positive_rates=false_positives.tolist(),
                true_positive_rates=true_positives.tolist(),
                mean_scores=means.tolist() if are_probabilities else [],
                observed=estimates(observed) if are_probabilities else [],
            )
        )
    return curves
