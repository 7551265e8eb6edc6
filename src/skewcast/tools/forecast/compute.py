"""A forecast of the audit, from a training file alone."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from skewcast._utils.arguments import fraction, whole_number
from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.disaggregation import disaggregate
from skewcast.data.groups import group_name
from skewcast.data.outcomes import favourable_code
from skewcast.data.people import People
from skewcast.data.questions import settled
from skewcast.data.reader.spec import Spec, documents_its_keys
from skewcast.data.user_table import UserTable
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.dependence import design_effect
from skewcast.measures.parity import misses_an_outcome, utility
from skewcast.measures.ranks import plain_auc
from skewcast.models.classifiers import gives_probabilities, gives_scores, last_step
from skewcast.reporting.progress import tracked
from skewcast.reporting.report import Report
from skewcast.tools.forecast.describe import all_warnings, describe
from skewcast.tools.forecast.expectation import POWER, PlannedAudit, forecast_entry
from skewcast.tools.forecast.grouping import Grouping
from skewcast.tools.forecast.remedies import MIN_ROWS, SMALL, Remedies
from skewcast.tools.forecast.results import (
    REMEDIES,
    Entry,
    Forecast,
    Group,
    Model,
    Remedy,
    Weighting,
    is_harmed,
)
from skewcast.tools.forecast.trial import MODELS_OWN, Trial
from skewcast.tools.forecast.weights import line_of_python
from skewcast.tools.training.table import read_training, reading_for

_MAX_ATTRIBUTES_REFITTED = 4
"""Each takes ten fits, which keeps a forecast with any classifier within 60."""
_MAX_ATTRIBUTES_REFITTED_QUICKLY = 15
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
        _try_remedies(trial, people, entries, wanted, given)
        untried = sum(
            g["representation"] is None for e in entries for g in _under_equal(e, MIN_ROWS)
        )
        if any(entry["remedies"] for entry in entries):
            model["weight_parameter"] = trial.weight_parameter
        model["converged"] = trial.converged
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
    forecast["warnings"] = all_warnings(forecast)
    return Report(forecast, describe)


def _model(trial: Trial, predictors: list[str]) -> Model:
    """Refuses a model that ranks people, but gives nearly all of them the same decision."""
    target, decisions = trial.data.target, trial.plain.decisions
    auc = plain_auc(trial.plain.probabilities, target)
    quality = utility(np.bincount(trial.cells(), minlength=4).reshape(1, 2, 2))
    repeating = design_effect(target - target.mean(), trial.data.persons)
    noise = np.sqrt(repeating * (1 / np.bincount(target)).sum() / 12)  # Of a useless model's AUC.
    ranks = auc > 0.5 + max(3 * noise, 0.02)
    constant = misses_an_outcome(decisions, target)
    if ranks and constant and trial.threshold_from == MODELS_OWN:
        has_probabilities = gives_probabilities(trial.estimator)
        raise SkewcastError(
            f"The model's own decisions are nearly constant: it calls {decisions.mean():.1%} "
            f"of the rows positive, where {target.mean():.1%} are. Its scores do rank people, with "
            f"an AUC of {auc:.2f}, so say where you will cut them. Give "
            f"{'--threshold, or ' if has_probabilities else ''}--share for the share of people "
            "who get the favourable decision."
        )
    return Model(
        classifier=type(last_step(trial.estimator)).__name__,
        predictors=predictors,
        threshold=trial.plain.threshold,
        threshold_from=trial.threshold_from,
        auc=auc,
        accuracy=float(quality["accuracy"]),
        true_positive_rate=float(quality["true_positive_rate"]),
        positive_rate=float(quality["positive_rate"]),
        learns=bool(ranks and not constant),
        converged=trial.converged,
    )


def _under_equal(entry: Entry, least_rows: int, part: float = 1) -> list[Group]:
    """The attribute's groups that have less than this part of an equal share."""
    sizes = [group["n"] for group in entry["groups"] if group["n"]]
    limit = part * sum(sizes) / max(len(sizes), 1)
    return [group for group in entry["groups"] if least_rows <= group["n"] < limit]


def _try_remedies(
    trial: Trial, people: People, entries: list[Entry], favourable: int, table: UserTable
) -> None:
    """Add the harms and the remedies to the entries, beginning with those of a small group."""
    with_small = [entry for entry in entries if _under_equal(entry, 1, SMALL)]
    uneven = [e for e in entries if e not in with_small and _under_equal(e, MIN_ROWS)]
    if not gives_scores(trial.estimator):
        uneven = []
        table.notes.append("No group's harm was forecast, since the model gives no scores.")
    most = _MAX_ATTRIBUTES_REFITTED_QUICKLY if trial.is_quick else _MAX_ATTRIBUTES_REFITTED
    tried, left_out = (with_small + uneven)[:most], (with_small + uneven)[most:]
    for entry in tracked(tried, len(tried), "Trying the remedies"):
        groups = Grouping(people.groups(entry["columns"]), trial.data.persons)
        try:
            remedies = Remedies(trial, groups, favourable)
            if gives_scores(trial.estimator):
                _add_harms(entry, remedies)
            if entry in with_small or any(map(is_harmed, entry["groups"])):
                _add_remedies(entry, remedies, table.spec, copies=trial.weight_parameter is None)
        except SkewcastError as error:  # The forecast of the gaps still holds.
            table.notes.append(f"No remedy by {group_name(entry['columns'])} was tried. {error}")
    if left_out:
        table.notes.append(
            f"To limit the number of fits, no harm or remedy was forecast by "
            f"{listing([group_name(entry['columns']) for entry in left_out], 4)}. To get those, "
            "forecast with fewer protected columns, and ignore the others."
        )


def _add_harms(entry: Entry, remedies: Remedies) -> None:
    groups = remedies.groups
    is_tried = (groups.sizes >= MIN_ROWS) & (groups.shares < groups.equal_shares)
    for index in np.flatnonzero(is_tried).tolist():
        group = entry["groups"][groups.codes[index]]
        group["representation"] = remedies.representation(index)
        if groups.shares[index] < SMALL * groups.equal_shares[index]:
            group["more_rows"] = remedies.more_rows(index)


def _add_remedies(entry: Entry, remedies: Remedies, spec: Spec, *, copies: bool) -> None:
    effects = {key: getattr(remedies, key) for key in REMEDIES}
    changes = {key: each.by_group() for key, each in effects.items()}
    for index in np.flatnonzero(remedies.groups.is_known):
        group = entry["groups"][remedies.groups.codes[index]]
        group["remedies"] = {key: each[index] for key, each in changes.items()}
    entry["lowest_ratio_now"] = remedies.lowest_ratio(None)
    lines = {
        key: line_of_python(spec, entry["columns"], key, copies=copies)
        for key in get_args(Weighting)
    }
    entry["remedies"] = {
        key: Remedy(lowest_ratio=remedies.lowest_ratio(each), python=lines.get(key))
        for key, each in effects.items()
    }


def _withhold_chances(entries: list[Entry]) -> None:
    """A model that does nothing would be promised a pass."""
    for entry in entries:
        entry["chance_below_four_fifths"] = dict.fromkeys(entry["chance_below_four_fifths"], np.nan)
        for lowest in entry["lowest_ratios"]:
            lowest["chance_below_four_fifths"] = np.nan
        for gap in entry["forecast"].values():
            gap["chance_over_tolerance"] = np.nan
