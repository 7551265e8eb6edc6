"""A forecast of the audit, from a training file alone."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from skewcast._utils.arguments import fraction, whole_number
from skewcast._utils.errors import SkewcastError
from skewcast.data.disaggregation import disaggregate
from skewcast.data.groups import Bands
from skewcast.data.outcomes import favourable_code
from skewcast.data.people import People
from skewcast.data.user_table import UserTable
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.parity import near_constant, utility
from skewcast.measures.ranks import plain_auc
from skewcast.models.classifiers import build_classifier, last_step
from skewcast.reporting.progress import tracked
from skewcast.reporting.report import Report
from skewcast.tools.forecast.describe import all_warnings, describe
from skewcast.tools.forecast.expectation import POWER, PlannedAudit, forecast_entry
from skewcast.tools.forecast.harm import MIN_ROWS, SMALL, RuleGap
from skewcast.tools.forecast.results import Entry, Forecast, Model, Representation
from skewcast.tools.forecast.trial import Trial
from skewcast.tools.training_table import read_training

_MAX_GROUPS_TRIED = 200
_MAX_TEST_ROWS = 10**9


def forecast_fairness(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    *,
    target: str,
    positive: object = None,
    favourable: object = None,
    ignore: Collection[str] = (),
    categorical: Collection[str] = (),
    allow: Collection[str] = (),
    classifier: Any = "logistic",
    threshold: float | Literal["base_rate"] | None = None,
    test_rows: int | None = None,
    tolerance: float = 0.1,
    bands: Bands | None = None,
    missing: Collection[str] = (),
    keep: Collection[str] = (),
    seed: int = 0,
) -> Report:
    """What an audit will show of a model that is trained on this table, and what would help.

    ignore, categorical: columns not to learn from, and columns of numbers that are codes.
    allow: columns to learn from, although they are named like sex, race or age.
    classifier: a scikit-learn classifier or Pipeline, its name, or its import path.
    threshold: by default 0.5, or the share of positives if one outcome is rare.
    test_rows: the size of the test set to come. By default 3/7 of the table's rows.
    tolerance: the gap that you accept.
    For the others, see `audit_predictions`.
    """
    seed = whole_number(seed, "seed")
    tolerance = fraction(tolerance, "tolerance")
    if test_rows is not None and whole_number(test_rows, "test_rows", 1) > _MAX_TEST_ROWS:
        raise SkewcastError(f"test_rows can be at most {_MAX_TEST_ROWS:,}.")
    given = UserTable(table, missing, keep)
    estimator = build_classifier(classifier, seed)
    data = read_training(
        given, protected, target, positive, ignore, categorical, allow, bands, estimator
    )
    schema = data.schema
    labels = list(schema.nominal[schema.target])
    wanted = favourable_code(favourable, labels)

    trial = Trial(estimator, data, seed, threshold)
    people = People.in_dataset(data)
    attributes = disaggregate(people, trial.cells(), 4)
    alpha = 0.05 / len(attributes) / len(CRITERIA)
    plan = PlannedAudit(int(test_rows or round(3 * len(data) / 7)), tolerance, wanted, alpha, seed)
    entries = [
        forecast_entry(attribute, plan)
        for attribute in tracked(attributes, len(attributes), "Forecasting")
    ]
    model = _model(trial)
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
        given.notes.append(f"The harm was not forecast for {untried:,} of the many small groups.")
    forecast["warnings"] = all_warnings(forecast)
    return Report(forecast, describe)


def _model(trial: Trial) -> Model:
    target = trial.data.target
    auc = plain_auc(trial.chances, target)
    quality = utility(np.bincount(trial.cells(), minlength=4).reshape(1, 2, 2))
    noise = np.sqrt((1 / np.bincount(target)).sum() / 12)  # Of a useless model's AUC.
    constant = near_constant(quality["true_positive_rate"], quality["positive_rate"])
    return Model(
        classifier=type(last_step(trial.estimator)).__name__,
        predictors=trial.predictors(),
        threshold=trial.threshold,
        threshold_from=trial.threshold_from,
        auc=auc,
        accuracy=float(quality["accuracy"]),
        true_positive_rate=float(quality["true_positive_rate"]),
        positive_rate=float(quality["positive_rate"]),
        learns=bool(auc > 0.5 + max(3 * noise, 0.02) and not constant),
        converged=trial.converged,
    )


def _forecast_harms(trial: Trial, people: People, entries: list[Entry], seed: int) -> int:
    """For the groups under an equal share. Returns how many were left out, as there are so many."""
    small = []
    for entry in entries:
        sizes = np.array([group["n"] for group in entry["groups"]])
        # People of no known group stay as they are, among the others.
        equal = sizes.sum() / max(np.count_nonzero(sizes), 1)
        small += [(entry, i, equal) for i in np.flatnonzero((sizes >= MIN_ROWS) & (sizes < equal))]
    tried = small[:_MAX_GROUPS_TRIED]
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
