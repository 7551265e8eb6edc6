"""Assemble the result of an audit of decisions, with one function for each optional part."""

from collections.abc import Mapping, Sequence
from itertools import chain
from math import isnan
from typing import Any, cast

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError
from skewcast.data.disaggregation import Attribute, disaggregate
from skewcast.data.reader.table import column
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import SELECTION_RATE
from skewcast.measures.parity import NEARLY_EVERYONE, utility
from skewcast.tools.audit import harms
from skewcast.tools.audit.comparison.compute import compare_models
from skewcast.tools.audit.decisions import Decisions
from skewcast.tools.audit.gaps import assess_gaps, entries_by_part, entry_of
from skewcast.tools.audit.gate import add_strata, gate
from skewcast.tools.audit.impact import (
    add_ratios_by_share,
    lowest_ratios,
    pairs_of_groups,
    to_reference,
)
from skewcast.tools.audit.periods.compute import audit_periods
from skewcast.tools.audit.rates import DECISION_CELLS, Settings
from skewcast.tools.audit.results import Audit, Entry, Stratum, any_flagged
from skewcast.tools.audit.scores.comparison import compare_scores
from skewcast.tools.audit.scores.compute import add_scores


def audit_decisions(
    table: UserTable,
    decisions: Decisions,
    settings: Settings,
    references: Mapping[str, str],
    fail_below: float | None = None,
) -> Audit:
    """Audit decisions that have been read from a table, and return the result.

    `references` maps a protected column to the category of its reference group, if the user named
    one.
    """
    # The chosen rate applies only to the headline's ratio, the comparison and `fail_below`.
    chosen, settings = settings, settings._replace(rate=SELECTION_RATE)
    people = decisions.people
    attributes = disaggregate(people, decisions.cells(), DECISION_CELLS)
    strata = [] if people.strata is None else list(people.strata.cat.categories)
    # The overall tests and the tests within strata share alpha, since either can flag the audit.
    sharing = settings._replace(families=2 if len(strata) > 1 else 1)
    audit = _rates_and_harms(table, decisions, attributes, sharing, references)
    _add_impacts(audit, attributes, settings, references)
    if chosen.rate != SELECTION_RATE:
        _add_parity(audit, attributes, chosen, references)
    if people.strata is not None:
        audit["within"] = str(people.strata.name)
        _add_strata(audit, attributes, strata, sharing)
    n_tests = audit["tests"]
    if decisions.scores is not None:
        n_tests += _add_scores(audit, decisions, decisions.scores, references)
    if people.periods is not None:
        audit["period"] = str(people.periods.name)
        audit["rows_without_period"] = people.number(people.periods.isna().to_numpy())
        pairs = list(zip(attributes, audit["attributes"], strict=True))
        audit["periods"], audit["trends"] = audit_periods(
            decisions, people.periods, pairs, settings, n_tests
        )
    _add_comparison(audit, table, decisions, chosen)
    if fail_below is not None:
        impacts = [entry.get("parity", entry["impact"]) for entry in audit["attributes"]]
        audit["fail_below"] = gate(attributes, impacts, fail_below, chosen)
        if strata:
            add_strata(audit["fail_below"], attributes, strata, chosen)
        # If all scores lie on one side of the threshold, the model is probably broken or its
        # scores are on another scale. Neither should pass the check.
        if audit["constant_model"] and decisions.prediction["threshold"] is not None:
            audit["fail_below"]["failed"] = True
    return audit


def what_was_decided(decisions: Decisions) -> dict[str, Any]:
    """Return the fields of an audit that name its labels and its columns."""
    return {
        "positive": decisions.labels[1],
        "favourable": decisions.labels[decisions.favourable],
        "unfavourable": decisions.labels[1 - decisions.favourable],
        "favourable_assumed": decisions.favourable_assumed,
        "prediction": decisions.prediction,
        **({"target": decisions.target} if decisions.target else {}),
    }


def _rates_and_harms(
    table: UserTable,
    decisions: Decisions,
    attributes: Sequence[Attribute],
    settings: Settings,
    references: Mapping[str, str],
) -> Audit:
    """Return the part that every audit has: the rates, the gaps and the harms."""
    people, cells = decisions.people, decisions.cells()
    # The rows are the negative, positive and unknown outcomes, and the columns are the decisions.
    overall = np.bincount(cells + 1, people.mass(), 1 + DECISION_CELLS)[1:].reshape(3, 2)
    if not overall[:2].any():
        needed = "both a target and a prediction" if decisions.target else "a prediction"
        raise SkewcastError(f"No row has {needed}.")
    quality = utility(overall[None, :2])
    assessments = assess_gaps(attributes, settings)
    compared = harms.against_references(attributes, settings, references)
    entries = [
        _with_references(entry_of(attribute, assessment, settings), by_rate, references)
        for attribute, assessment, by_rate in zip(attributes, assessments, compared, strict=True)
    ]
    gaps = [gap for each in assessments for gap in each.gaps.values()]
    fields: Any = {
        "rows": people.number(),
        "rows_without_outcome": people.number((cells < 0) | (decisions.actual < 0)),
        "rows_without_decision": people.number(cells < 0),
        "not_reported": list(people.not_reported),
        "min_size": settings.min_size,
        **what_was_decided(decisions),
        "accuracy": float(quality["accuracy"]) if decisions.target else np.nan,
        "f1": float(quality["f1"]) if decisions.target else np.nan,
        "positive_rate": float(overall[:, 1].sum() / overall.sum()),
        "constant_model": not overall.sum(axis=0).all(),
        "alpha": settings.alpha,
        "tests": sum(not isnan(gap["p_value"]) for gap in gaps),
        "draws": settings.draws(len(attributes)),
        "flagged": any(gap["flagged"] for gap in gaps),
        "harms": harms.find_harms(compared, [each.gaps for each in assessments]),
        "attributes": entries,
        "weighted": people.weights is not None,
        **table.reading(),
    }
    return cast(Audit, fields)


def _with_references(
    entry: Entry, by_rate: Mapping[str, harms.AgainstReference], named: Mapping[str, str]
) -> Entry:
    """Add the reference groups to an entry, with each group's comparison to them."""
    if not by_rate:
        return entry
    entry["references"] = {rate: each.reference for rate, each in by_rate.items()}
    for index, group in enumerate(entry["groups"]):
        group["against_reference"] = {rate: each.contrasts[index] for rate, each in by_rate.items()}
    if "favourable_rate" in by_rate and named.keys() & set(entry["columns"]):
        reference = entry["groups"][by_rate["favourable_rate"].group_rates.reference]
        entry["impact"]["reference"] = reference["values"]
        theirs = reference["rates"]["favourable_rate"]["value"]
        for group in entry["groups"]:
            own = group["rates"]["favourable_rate"]["value"]
            group["impact_ratio_to_reference"] = float(ratio(own, theirs))
    return entry


def _add_impacts(
    audit: Audit, attributes: Sequence[Attribute], settings: Settings, references: Mapping[str, str]
) -> None:
    """Add the ratios to a named reference group, and those for the unfavourable decision.

    The unfavourable decision's ratios are added only if the favourable label is unstated, or if
    nearly everyone gets it.
    """
    entries = audit["attributes"]
    favoured = audit["positive_rate"] if settings.favourable else 1 - audit["positive_rate"]
    if audit["favourable_assumed"] or round(favoured, 12) >= NEARLY_EVERYONE:
        for entry, impact in zip(
            entries, lowest_ratios(attributes, settings.opposite()), strict=True
        ):
            entry["opposite_impact"] = impact
    pairs = pairs_of_groups(attributes)
    for attribute, entry in zip(attributes, entries, strict=True):
        sides = (entry["impact"], settings), (entry.get("opposite_impact"), settings.opposite())
        for side, wanted in sides:
            if side and references.keys() & set(attribute.columns):
                side["to_reference"] = to_reference(attribute, references, wanted, pairs)


def _add_parity(
    audit: Audit, attributes: Sequence[Attribute], settings: Settings, references: Mapping[str, str]
) -> None:
    """Add the lowest ratios of a rate other than the selection rate."""
    audit["rate"] = settings.rate
    pairs, lowest = pairs_of_groups(attributes), lowest_ratios(attributes, settings)
    for attribute, entry, parity in zip(attributes, audit["attributes"], lowest, strict=True):
        entry["parity"] = parity
        if references.keys() & set(attribute.columns):
            parity["to_reference"] = to_reference(attribute, references, settings, pairs)


def _add_strata(
    audit: Audit, attributes: Sequence[Attribute], strata: Sequence[str], settings: Settings
) -> None:
    """Add the audit of each stratum, and the effect of the strata on each overall gap."""
    parts = [slice(index, index + 1) for index in range(len(strata))]
    by_stratum = entries_by_part(attributes, parts, settings)
    audit["strata"] = [
        Stratum(value=value, attributes=own) for value, own in zip(strata, by_stratum, strict=True)
    ]
    audit["flagged"] |= any_flagged(chain(*by_stratum))
    for attribute, entry in zip(attributes, audit["attributes"], strict=True):
        if effect := harms.effect_of_strata(attribute, settings):
            entry["within"] = effect


def _add_scores(
    audit: Audit, decisions: Decisions, scores: Floats, references: Mapping[str, str]
) -> int:
    """Add the audit of the scores behind the decisions, and return the number of tests added."""
    entries, people = audit["attributes"], decisions.people
    add_ratios_by_share(entries, people, scores * (2 * decisions.favourable - 1), references)
    if not decisions.target:
        return 0
    column = pd.Series(scores, name=decisions.prediction["column"])
    assessed = add_scores(entries, people, column, decisions.actual, audit["alpha"], audit["tests"])
    audit["score"] = assessed.overall
    audit["flagged"] |= assessed.flagged
    return assessed.n_tests


def _add_comparison(
    audit: Audit, table: UserTable, decisions: Decisions, settings: Settings
) -> None:
    """Add the comparison with another model, if the user named one."""
    if not decisions.other:
        return
    other, predicted = decisions.other
    audit["comparison"] = compare_models(decisions, other, predicted, settings)
    if decisions.target and "labels" not in (other["kind"], decisions.prediction["kind"]):
        own, theirs = (
            pd.Series(table.numbers(column(table.frame, name)), name=name)
            for name in (decisions.prediction["column"], other["column"])
        )
        compare_scores(decisions.people, own, theirs, decisions.actual, audit["comparison"])
