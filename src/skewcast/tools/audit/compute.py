"""An audit of decisions: who is worse off, by how much, and how sure that is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from math import isnan

import numpy as np
import pandas as pd

from skewcast._utils.arguments import real_number, whole_number
from skewcast._utils.errors import SkewcastError
from skewcast.data.amounts import COUNT_OR_ONE_EACH, refuse_counts
from skewcast.data.disaggregation import disaggregate
from skewcast.data.groups import Bands, reference_classes
from skewcast.data.outcomes import favourable_code
from skewcast.data.people import find_people
from skewcast.data.periods import Dating
from skewcast.data.reader.labels import labels_in
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import ratio
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.parity import NEARLY_EVERYONE, utility
from skewcast.reporting.report import Report
from skewcast.tools.audit import harms
from skewcast.tools.audit.comparison import compare_models
from skewcast.tools.audit.decisions import (
    Decisions,
    OutcomeOptions,
    Threshold,
    one_against_the_rest,
    read_decisions,
    scores_without_threshold,
)
from skewcast.tools.audit.describe import describe
from skewcast.tools.audit.gaps import assess_gaps, entries_by_part, entry_of
from skewcast.tools.audit.gate import add_strata, gate
from skewcast.tools.audit.impact import (
    add_ratios_by_share,
    opposite_impacts,
    pairs_of_groups,
    to_reference,
)
from skewcast.tools.audit.periods.compute import audit_periods
from skewcast.tools.audit.rates import DECISION_CELLS, Settings
from skewcast.tools.audit.results import Audit, Class, Entry, Stratum
from skewcast.tools.audit.scores.comparison import compare_scores
from skewcast.tools.audit.scores.compute import add_scores, audit_scores
from skewcast.tools.audit.scores.describe import describe as describe_scores
from skewcast.tools.audit.sentences import require_favourable
from skewcast.tools.audit.summary.describe import summarise

_MIN_ALPHA = 0.001


def audit_predictions(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    *,
    target: str | None = None,
    prediction: str | None = None,
    positive: object = None,
    favourable: object = None,
    threshold: Threshold = None,
    count: str | None = None,
    selected: str | None = None,
    weight: str | None = None,
    reference: Mapping[str, object] | None = None,
    within: str | None = None,
    compare: str | None = None,
    fail_below: float | None = None,
    bands: Bands | None = None,
    missing: Collection[str] = (),
    min_size: int = 10,
    alpha: float = 0.05,
    seed: int = 0,
    period: str | None = None,
    period_order: Sequence[str] = (),
    date_format: str | None = None,
    keep: Collection[str] = (),
) -> Report:
    """Rates, gaps, harms and impact ratios for each protected column and each intersection.

    target: the true outcome. Without one, only the decisions' rates are compared.
    positive: the positive label. It is needed unless evident, as in 0/1 or no/yes.
    favourable: the label that a person would want to be given. `fail_below` and a summary need it,
        unless `selected` says so. Without it, the findings call nobody worse off.
    threshold: takes `prediction` as a score, positive from this value up, or above the "median".
        With a target, a score also gets each group's AUC and calibration, and needs no threshold.
    selected: with `count`, and in place of `prediction`, how many of a row's people were selected.
    reference: the class to set others against, by column. By default the best-off large group.
    within: a column of strata, such as jobs, within which groups are compared.
    period: a column of dates, years or labels such as 2024-Q1, each audited and compared.
    period_order, date_format: the labels from first to last, or a format such as "%d/%m/%y", where
        the labels leave their order open.
    compare: another model's decisions or scores for the same rows.
    fail_below: sets the report's `fails` if an impact ratio among the large groups is below it,
        overall or in any stratum, or if a protected column has none.
    alpha: the chance of flagging anything at all, if the decisions are fair.
    For `count`, `weight`, `bands`, `missing`, `keep` and `min_size`, see `measure_balance`.
    """
    if not _MIN_ALPHA <= (alpha := real_number(alpha, "alpha")) < 1:
        raise SkewcastError(f"alpha must be at least {_MIN_ALPHA} and below 1, not {alpha}.")
    if fail_below is not None:
        fail_below = real_number(fail_below, "fail_below")
        if not 0 < fail_below <= 1:
            raise SkewcastError(f"fail_below is a ratio above 0 and up to 1, not {fail_below}.")
    min_size = whole_number(min_size, "min_size")
    seed = whole_number(seed, "seed")
    given = UserTable(table, missing, keep)
    order = labels_in(period_order, "period_order")
    if period is None and (order or date_format):
        raise SkewcastError("period_order and date_format need a period.")
    dating = None if period is None else Dating(period, order, date_format)
    people = find_people(given, protected, bands, count, weight, within, selected, dating)
    options = OutcomeOptions(target, prediction, selected, compare, positive, favourable, threshold)
    if count is None and weight is None:
        outcomes = [name for name in (target, prediction, compare) if name is not None]
        refuse_counts(given, COUNT_OR_ONE_EACH, outcomes)
    if (scores := scores_without_threshold(given, options)) is not None:
        _refuse_without_threshold(
            scores.name,
            within=within,
            period=period,
            fail_below=fail_below,
            reference=reference or None,
        )
        actual = given.target(str(target), positive)
        result = audit_scores(given, people, scores, actual, Settings([], 1, min_size, alpha))
        wanted = favourable_code(favourable, list(actual.cat.categories))
        if favourable is not None:
            result["favourable"] = actual.cat.categories[wanted]
        add_ratios_by_share(result["attributes"], people, scores.to_numpy() * (2 * wanted - 1), {})
        if compare is not None:
            other = scores_without_threshold(
                given, options._replace(prediction=compare), "the other model"
            )
            if other is None:
                _refuse_without_threshold(scores.name, compare=compare)
            result["comparison"] = compare_scores(
                people, scores, other, actual.cat.codes.to_numpy()
            )
        return Report(result, describe_scores, flagged=result["flagged"])
    decisions = read_decisions(given, people, options)
    criteria = CRITERIA if decisions.target else ["independence"]
    if decisions.classes is not None and decisions.favourable_assumed:
        alpha /= decisions.classes.nunique()  # A gap in any of them is a finding.
    settings = Settings(criteria, decisions.favourable, min_size, alpha, seed)
    classes = {str(each.name): list(each.cat.categories) for each in people.classes}
    references = reference_classes(reference, classes)
    audit = audit_decisions(given, decisions, settings, references, fail_below)
    if decisions.classes is not None:
        audit["classes"] = _by_class(given, decisions, decisions.classes, settings)
        parts = (part for each in audit["classes"] for part in (each, *each["strata"]))
        entries = (entry for part in parts for entry in part["attributes"])
        is_uneven = any(entry["unfairness"]["independence"]["flagged"] for entry in entries)
        audit["flagged"] |= decisions.favourable_assumed and is_uneven
    if fail_below is not None:
        require_favourable(audit)
    return Report(
        audit,
        describe,
        flagged=audit["flagged"] or audit["constant_model"] or not audit["tests"],
        fails="fail_below" in audit and audit["fail_below"]["failed"],
        _summarise=summarise,
    )


def audit_decisions(
    table: UserTable,
    decisions: Decisions,
    settings: Settings,
    references: Mapping[str, str],
    fail_below: float | None = None,
) -> Audit:
    people = decisions.people
    cells = decisions.cells()
    # By outcome and decision. The third outcome is the unknown one.
    overall = np.bincount(cells + 1, people.mass(), 1 + DECISION_CELLS)[1:].reshape(3, 2)
    if not overall[:2].any():
        needed = "both a target and a prediction" if decisions.target else "a prediction"
        raise SkewcastError(f"No row has {needed}.")
    quality = utility(overall[None, :2])
    attributes = disaggregate(people, cells, DECISION_CELLS)
    strata = [] if people.strata is None else list(people.strata.cat.categories)
    # The tests of all people and those within each stratum share alpha, since either is a flag.
    sharing = settings._replace(families=2 if len(strata) > 1 else 1)
    assessments = assess_gaps(attributes, sharing)
    compared = harms.against_references(attributes, settings, references)
    entries = [
        _with_references(entry_of(attribute, assessment, settings), by_rate, references)
        for attribute, assessment, by_rate in zip(attributes, assessments, compared, strict=True)
    ]
    gaps = [gap for each in assessments for gap in each.gaps.values()]
    audit = Audit(
        rows=people.number(),
        rows_without_outcome=people.number((cells < 0) | (decisions.actual < 0)),
        rows_without_decision=people.number(cells < 0),
        not_reported=list(people.not_reported),
        min_size=settings.min_size,
        positive=decisions.labels[1],
        favourable=decisions.labels[decisions.favourable],
        unfavourable=decisions.labels[1 - decisions.favourable],
        favourable_assumed=decisions.favourable_assumed,
        prediction=decisions.prediction,
        accuracy=float(quality["accuracy"]) if decisions.target else np.nan,
        f1=float(quality["f1"]) if decisions.target else np.nan,
        positive_rate=float(overall[:, 1].sum() / overall.sum()),
        constant_model=not overall.sum(axis=0).all(),
        alpha=settings.alpha,
        tests=sum(not isnan(gap["p_value"]) for gap in gaps),
        draws=sharing.draws(len(attributes)),
        flagged=any(gap["flagged"] for gap in gaps),
        harms=harms.find_harms(compared, [each.gaps for each in assessments]),
        attributes=entries,
        weighted=people.weights is not None,
        notes=table.notes,
        warnings=table.warnings,
        record=table.reading()["record"],
    )
    if decisions.target:
        audit["target"] = decisions.target
    favoured = overall[:, decisions.favourable].sum() / overall.sum()
    if decisions.favourable_assumed or favoured >= NEARLY_EVERYONE:
        for entry, impact in zip(entries, opposite_impacts(attributes, settings), strict=True):
            entry["opposite_impact"] = impact
    for attribute, entry in zip(attributes, entries, strict=True):
        for side, wanted in (
            (entry["impact"], settings),
            (entry.get("opposite_impact"), settings.opposite()),
        ):
            if side and references.keys() & set(attribute.columns):
                side["to_reference"] = to_reference(
                    attribute, references, wanted, pairs_of_groups(attributes)
                )
    if people.strata is not None:
        audit["within"] = str(people.strata.name)
        parts = [slice(index, index + 1) for index in range(len(strata))]
        by_stratum = entries_by_part(attributes, parts, sharing)
        audit["strata"] = [
            Stratum(value=value, attributes=own)
            for value, own in zip(strata, by_stratum, strict=True)
        ]
        audit["flagged"] |= any(
            gap["flagged"] for entry in chain(*by_stratum) for gap in entry["unfairness"].values()
        )
        for attribute, entry in zip(attributes, entries, strict=True):
            if effect := harms.effect_of_strata(attribute, settings):
                entry["within"] = effect
    n_tests = audit["tests"]
    if decisions.target and decisions.scores is not None:
        scores = pd.Series(decisions.scores, name=decisions.prediction["column"])
        assessed = add_scores(entries, people, scores, decisions.actual, settings.alpha, n_tests)
        audit["score"] = assessed.overall
        audit["flagged"] |= assessed.flagged
        n_tests += assessed.n_tests
    if people.periods is not None:
        audit["period"] = str(people.periods.name)
        audit["rows_without_period"] = people.number(people.periods.isna().to_numpy())
        pairs = list(zip(attributes, entries, strict=True))
        audit["periods"], audit["trends"] = audit_periods(
            decisions, people.periods, pairs, settings, n_tests
        )
    if decisions.other:
        audit["comparison"] = compare_models(decisions, *decisions.other, settings)
        if decisions.target and decisions.other[0]["kind"] != "labels":
            name = decisions.other[0]["column"]
            other = pd.Series(table.numbers(table.frame[name]), name=name)
            compare_scores(people, scores, other, decisions.actual, audit["comparison"])
    if decisions.scores is not None:
        favoured_first = decisions.scores * (2 * decisions.favourable - 1)
        add_ratios_by_share(entries, people, favoured_first, references)
    if fail_below is not None:
        impacts = [entry["impact"] for entry in entries]
        audit["fail_below"] = gate(attributes, impacts, fail_below, settings)
        if strata:
            add_strata(audit["fail_below"], attributes, strata, settings)
        # A threshold that parts nobody points to a broken model, or to scores on another scale.
        if audit["constant_model"] and decisions.prediction["threshold"] is not None:
            audit["fail_below"]["failed"] = True
    return audit


def _by_class(
    table: UserTable, decisions: Decisions, classes: pd.Series, settings: Settings
) -> list[Class]:
    people = replace(decisions.people, periods=None)
    audited = []
    for label in classes.cat.categories:
        labels, predicted = one_against_the_rest(classes, label)
        own = decisions._replace(people=people, labels=labels, predicted=predicted, favourable=1)
        audit = audit_decisions(table, own, settings._replace(favourable=1), {})
        strata = audit.get("strata", [])
        audited.append(Class(value=label, attributes=audit["attributes"], strata=strata))
    return audited


def _refuse_without_threshold(column: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise SkewcastError(
            f"{column!r} holds scores, and {given[0]} needs decisions, so give a threshold."
        )


def _with_references(
    entry: Entry, by_rate: Mapping[str, harms.AgainstReference], named: Mapping[str, str]
) -> Entry:
    if not by_rate:
        return entry
    entry["references"] = {rate: each.reference for rate, each in by_rate.items()}
    for index, group in enumerate(entry["groups"]):
        group["against_reference"] = {rate: each.contrasts[index] for rate, each in by_rate.items()}
    if "favourable_rate" in by_rate and named.keys() & set(entry["columns"]):
        reference = entry["groups"][by_rate["favourable_rate"].standing.reference]
        entry["impact"]["reference"] = reference["values"]
        theirs = reference["rates"]["favourable_rate"]["value"]
        for group in entry["groups"]:
            own = group["rates"]["favourable_rate"]["value"]
            group["impact_ratio_to_reference"] = float(ratio(own, theirs))
    return entry
