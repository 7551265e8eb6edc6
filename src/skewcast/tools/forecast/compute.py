"""The forecast's entry point, which cross-validates a classifier and assembles the report."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from skewcast._utils.arguments import fraction, refuse_threshold_with_share, whole_number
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
"""The most attributes for which harms and remedies are forecast. Each attribute takes ten more
fits, so this limit keeps a forecast within 60 fits."""
_MAX_ATTRIBUTES_REFITTED_QUICKLY = 15
"""The same limit for the default classifier, which is much quicker to refit."""
_MAX_TEST_ROWS = 10**9
"""The largest test set that is accepted, which keeps the simulated counts in a safe range."""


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
    """Forecast what an audit will show of a model that is trained on this table.

    The classifier is cross-validated on the table, and test sets are simulated from its
    out-of-fold predictions. For each protected column and each intersection of columns, the report
    gives the gaps to expect between groups, how large they would be from sampling noise alone, and
    how many test rows an audit needs. It also says whether a group's small share of the rows raises
    its error, and what weights or more rows would change.

    The keyword `target` is required, unless `spec` names the target. The forecast assumes that the
    test rows will come from the same population as the table.

    Parameters
    ----------
    {table}
    {protected}
    {spec}
    classifier : str or estimator, default="logistic"
        The classifier to try. A string is "logistic", the name of a scikit-learn classifier such
        as "GaussianNB", or an import path. The predictors are then one-hot encoded and
        standardised.

        An estimator, such as a `Pipeline`, is treated as your own model, whether it is fitted or
        not. It is cloned and trained on the columns as they are, and it decides by its own
        `predict` unless you give `threshold` or `share`. A fitted estimator is refused if its
        retrained copy decides too differently from it.
    threshold : float or "base_rate", default=None
        The probability above which a prediction is positive. "base_rate" stands for the share of
        rows with the positive label. If `classifier` is a string, the default is 0.5, or the base
        rate if one label has under 20% of the rows.
    share : float, default=None
        The share of people who get the favourable decision. It takes the place of `threshold`,
        and requires `favourable`.
    test_rows : int, default=None
        The number of rows in the future test set. The default is 3/7 of the rows that have an
        outcome, as in a 70:30 split.
    tolerance : float, default=0.1
        The largest gap between groups that you accept, where 0.1 is 10 percentage points.
    {seed}

    Returns
    -------
    report : Report
        The expected rates and gaps of each attribute with 90% intervals, the harm to each small
        group, and the effect of each remedy.

    Other Parameters
    ----------------
    {description}

    See Also
    --------
    remedy_weights : Compute the training weights that the forecast tries.
    audit_predictions : Measure the gaps in a trained model's decisions.

    Examples
    --------
    >>> import numpy as np
    >>> from skewcast import forecast_fairness
    >>> rng = np.random.default_rng(0)
    >>> sex = np.repeat(["female", "male"], 500)
    >>> income = rng.normal(size=1000) + (sex == "male")
    >>> repaid = np.where(income + rng.normal(size=1000) > 0.5, "yes", "no")
    >>> table = {"sex": sex, "income": income, "repaid": repaid}
    >>> report = forecast_fairness(table, "sex", target="repaid", favourable="yes")
    >>> gap = report.to_dict()["attributes"][0]["forecast"]["independence"]
    >>> round(gap["expected"], 1)  # The gap in selection rate that an audit will show.
    0.4
    """
    seed = whole_number(seed, "seed")
    tolerance = fraction(tolerance, "tolerance")
    if test_rows is not None and whole_number(test_rows, "test_rows", 1) > _MAX_TEST_ROWS:
        raise SkewcastError(f"test_rows can be at most {_MAX_TEST_ROWS:,}.")
    refuse_threshold_with_share(threshold, share)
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
            g["representation"] is None for e in entries for g in _underrepresented(e, MIN_ROWS)
        )
        if any(entry["remedies"] for entry in entries):
            model["weight_parameter"] = trial.weight_parameter
        model["converged"] = trial.converged
    else:
        _withhold_probabilities(entries)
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
    """Summarise the quality of the classifier's out-of-fold predictions.

    A user's own model is refused if its scores rank people but its `predict` gives nearly all of
    them the same decision, because it then needs a threshold or a share.
    """
    target, decisions = trial.data.target, trial.plain.decisions
    auc = plain_auc(trial.plain.probabilities, target)
    quality = utility(np.bincount(trial.cells(), minlength=4).reshape(1, 2, 2))
    repeating = design_effect(target - target.mean(), trial.data.persons)
    # This is the standard error of the AUC of a model that only guesses.
    noise = np.sqrt(repeating * (1 / np.bincount(target)).sum() / 12)
    ranks = auc > 0.5 + max(3 * noise, 0.02)
    constant = misses_an_outcome(decisions, target)
    if ranks and constant and trial.threshold_from == MODELS_OWN:
        has_probabilities = gives_probabilities(trial.estimator)
        raise SkewcastError(
            "The model's own decisions are nearly constant: it predicts the positive label for "
            f"{decisions.mean():.1%} of the rows, although {target.mean():.1%} have it. Its scores "
            f"do rank people, with an AUC of {auc:.2f}, so say how to turn them into decisions. "
            f"Give {'--threshold, or ' if has_probabilities else ''}--share for the share of "
            "people who get the favourable decision."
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


def _underrepresented(entry: Entry, min_rows: int, part: float = 1) -> list[Group]:
    """Return the groups that have at least `min_rows` rows, but under `part` of an equal share."""
    sizes = [group["n"] for group in entry["groups"] if group["n"]]
    limit = part * sum(sizes) / max(len(sizes), 1)
    return [group for group in entry["groups"] if min_rows <= group["n"] < limit]


def _try_remedies(
    trial: Trial, people: People, entries: list[Entry], favourable: int, table: UserTable
) -> None:
    """Add the harms and the remedies to the entries, in place.

    Only a limited number of attributes are refitted, so those with a small group come first.
    """
    with_small = [entry for entry in entries if _underrepresented(entry, 1, SMALL)]
    uneven = [e for e in entries if e not in with_small and _underrepresented(e, MIN_ROWS)]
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
            "run the forecast with fewer protected columns, and ignore the other ones."
        )


def _add_harms(entry: Entry, remedies: Remedies) -> None:
    """Add the harm of a small share to each group that has enough rows to estimate it."""
    groups = remedies.groups
    is_tried = (groups.sizes >= MIN_ROWS) & (groups.shares < groups.equal_shares)
    for index in np.flatnonzero(is_tried).tolist():
        group = entry["groups"][groups.codes[index]]
        group["representation"] = remedies.representation(index)
        if groups.shares[index] < SMALL * groups.equal_shares[index]:
            group["more_rows"] = remedies.more_rows(index)


def _add_remedies(entry: Entry, remedies: Remedies, spec: Spec, *, copies: bool) -> None:
    """Add each remedy's effect on every group and on the lowest impact ratio."""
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


def _withhold_probabilities(entries: list[Entry]) -> None:
    """Blank the probabilities of failing, for a model that has learnt nothing.

    Such a model treats all groups alike, so the figures would wrongly promise a good audit.
    """
    for entry in entries:
        entry["chance_below_four_fifths"] = dict.fromkeys(entry["chance_below_four_fifths"], np.nan)
        for lowest in entry["lowest_ratios"]:
            lowest["chance_below_four_fifths"] = np.nan
        for gap in entry["forecast"].values():
            gap["chance_over_tolerance"] = np.nan
