"""A forecast of the audit, from a training file alone."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from skewcast._utils.arguments import fraction, whole_number
from skewcast._utils.errors import SkewcastError
from skewcast.data.disaggregation import disaggregate
from skewcast.data.outcomes import favourable_code
from skewcast.data.people import People
from skewcast.data.questions import settled
from skewcast.data.reader.spec import Spec, documents_its_keys
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.dependence import design_effect
from skewcast.measures.parity import misses_an_outcome, utility
from skewcast.measures.ranks import plain_auc
from skewcast.models.classifiers import gives_probabilities, gives_scores, last_step
from skewcast.reporting.progress import tracked
from skewcast.reporting.report import Report
from skewcast.tools.forecast.describe import all_warnings, describe
from skewcast.tools.forecast.expectation import POWER, PlannedAudit, forecast_entry
from skewcast.tools.forecast.harm import MIN_ROWS, SMALL, RuleGap
from skewcast.tools.forecast.results import Entry, Forecast, Model, Representation
from skewcast.tools.forecast.trial import MODELS_OWN, Trial
from skewcast.tools.training.table import read_training, reading_for

_MAX_GROUPS_TRIED = 200
_MAX_TEST_ROWS = 10**9


@documents_its_keys("forecast")
def forecast_fairness(
    table: Any,
    protected: str | Sequence[str] | None = None,
    *,
    spec: Any = None,
    classifier: Any = "logistic",
    threshold: float | Literal["base_rate"] | None = None,
    share: float | None = None,
    test_rows: int | None = None,
    tolerance: float = 0.1,
    seed: int = 0,
    **description: Any,
) -> Report:
    """What an audit will show of a model that is trained on this table, and what would help.

    table: a DataFrame, or the path of a file.
    classifier: your own scikit-learn classifier or Pipeline, fitted or not. It is cloned, trained
        on the columns as they are, and decides by its own `predict`. A name or an import path
        gives a classifier for which the predictors are encoded and standardised.
    threshold: the probability above which a prediction is positive. For a named classifier it is
        0.5 by default, or the share of positives if one outcome is rare.
    share: in place of a threshold, the share of people who get the favourable decision.
    test_rows: the size of the test set to come. By default 3/7 of the table's rows.
    tolerance: the gap that you accept.
    seed: for the folds and the random draws.
    """
    seed = whole_number(seed, "seed")
    tolerance = fraction(tolerance, "tolerance")
    if test_rows is not None and whole_number(test_rows, "test_rows", 1) > _MAX_TEST_ROWS:
        raise SkewcastError(f"test_rows can be at most {_MAX_TEST_ROWS:,}.")
    if threshold is not None and share is not None:
        raise SkewcastError("Give a threshold or a share, not both.")
    described = Spec.of(spec, protected=protected, **description).for_tool("forecast")
    read = partial(read_training, classifier=classifier, seed=seed, needs_favourable=bool(share))
    given, data, estimator, own, _ = settled(table, described, read, **reading_for(classifier))
    favourable = described.favourable
    schema = data.schema
    labels = list(schema.nominal[schema.target])
    wanted = favourable_code(favourable, labels)
    if share is not None:
        share = fraction(share, "The share to select")
        share = share if wanted else 1 - share

    trial = Trial(estimator, data, seed, threshold, share, own)
    model = _model(trial, list(own.used) if own else schema.predictors)
    people = People.in_dataset(data)
    attributes = disaggregate(people, trial.cells(), 4)
    alpha = 0.05 / len(attributes) / len(CRITERIA)
    plan = PlannedAudit(int(test_rows or round(3 * len(data) / 7)), tolerance, wanted, alpha, seed)
    entries = [
        forecast_entry(attribute, plan)
        for attribute in tracked(attributes, len(attributes), "Forecasting")
    ]
    untried = 0
    if model["learns"]:
        untried = _forecast_harms(trial, people, entries, seed)
    else:
        _withhold_chances(entries)
    forecast: Forecast = {
        "rows": len(data),
        "rows_without_outcome": len(given.frame) - len(data),
        "test_rows": plan.test_rows,
        "tolerance": tolerance,
        "power": POWER,
        "target": {"column": schema.target, "values": labels},
        "positive": labels[1],
        "favourable": labels[wanted],
        "favourable_assumed": favourable is None,
        "model": model,
        "attributes": entries,
        "small_groups_untried": untried,
        **given.reading(),
    }
    if untried:
        why = "there are so many" if gives_scores(estimator) else "the model gives no scores"
        given.notes.append(
            f"The harm was not forecast for {untried:,} of the small groups, since {why}."
        )
    forecast["warnings"] = all_warnings(forecast)
    return Report(forecast, describe)


def _model(trial: Trial, predictors: list[str]) -> Model:
    """Refuses a model that ranks people, but gives nearly all of them the same decision."""
    target = trial.data.target
    auc = plain_auc(trial.chances, target)
    quality = utility(np.bincount(trial.cells(), minlength=4).reshape(1, 2, 2))
    repeating = design_effect(target - target.mean(), trial.data.persons)
    noise = np.sqrt(repeating * (1 / np.bincount(target)).sum() / 12)  # Of a useless model's AUC.
    ranks = auc > 0.5 + max(3 * noise, 0.02)
    constant = misses_an_outcome(trial.decisions, target)
    if ranks and constant and trial.threshold_from == MODELS_OWN:
        has_probabilities = gives_probabilities(trial.estimator)
        raise SkewcastError(
            f"The model's own decisions are nearly constant: it calls {trial.decisions.mean():.1%} "
            f"of the rows positive, where {target.mean():.1%} are. Its scores do rank people, with "
            f"an AUC of {auc:.2f}, so say where you will cut them. Give "
            f"{'--threshold, or ' if has_probabilities else ''}--share for the share of people "
            "who get the favourable decision."
        )
    return Model(
        classifier=type(last_step(trial.estimator)).__name__,
        predictors=predictors,
        threshold=trial.threshold,
        threshold_from=trial.threshold_from,
        auc=auc,
        accuracy=float(quality["accuracy"]),
        true_positive_rate=float(quality["true_positive_rate"]),
        positive_rate=float(quality["positive_rate"]),
        learns=bool(ranks and not constant),
        converged=trial.converged,
    )


def _forecast_harms(trial: Trial, people: People, entries: list[Entry], seed: int) -> int:
    """For the groups under an equal share. Returns how many of them were left out."""
    small = []
    for entry in entries:
        sizes = np.array([group["n"] for group in entry["groups"]])
        # People of no known group stay as they are, among the others.
        equal = sizes.sum() / max(np.count_nonzero(sizes), 1)
        small += [(entry, i, equal) for i in np.flatnonzero((sizes >= MIN_ROWS) & (sizes < equal))]
    tried = small[: _MAX_GROUPS_TRIED if gives_scores(trial.estimator) else 0]
    residuals, rows = trial.residuals(), len(trial.data)
    for entry, index, equal in tracked(tried, len(tried), "Forecasting the harm"):
        gap = RuleGap(residuals, people.groups(entry["columns"]) == index, seed)
        harm, cost = gap.against(equal / rows)
        remedy = gap.remedy(harm, equal / rows)
        group = entry["groups"][index]
        if group["n"] < SMALL * equal:
            group["more_rows"] = gap.more_rows()
        group["representation"] = Representation(
            share=group["n"] / rows,
            equal_share=float(equal / rows),
            brier=gap.group_brier,
            harm=harm,
            cost_to_others=cost,
            harmed=remedy is not None,
            remedy=remedy,
        )
    return len(small) - len(tried)


def _withhold_chances(entries: list[Entry]) -> None:
    """A model that does nothing would be promised a pass."""
    for entry in entries:
        entry["chance_below_four_fifths"] = dict.fromkeys(entry["chance_below_four_fifths"], np.nan)
        for lowest in entry["lowest_ratios"]:
            lowest["chance_below_four_fifths"] = np.nan
        for gap in entry["forecast"].values():
            gap["chance_over_tolerance"] = np.nan
