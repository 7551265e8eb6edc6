"""An audit of decisions: who is worse off, by how much, and how sure that is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import pandas as pd

from skewcast._utils.arguments import fraction, real_number, whole_number
from skewcast._utils.errors import SkewcastError
from skewcast.data.amounts import count_or_one_each, refuse_counts
from skewcast.data.groups import reference_classes
from skewcast.data.outcomes import favourable_code
from skewcast.data.people import People, find_people
from skewcast.data.questions import settled
from skewcast.data.reader.spec import Spec, documents_its_keys
from skewcast.data.user_table import UserTable
from skewcast.measures.criteria import CRITERIA, SELECTION_RATE, checked_rate
from skewcast.reporting.report import Report
from skewcast.tools.audit.decisions import (
    Decisions,
    Share,
    Threshold,
    as_scores,
    one_against_the_rest,
    read_decisions,
)
from skewcast.tools.audit.describe import describe
from skewcast.tools.audit.impact import (
    add_ratios_by_share,
)
from skewcast.tools.audit.rates import Settings
from skewcast.tools.audit.results import Class
from skewcast.tools.audit.scores.comparison import compare_scores
from skewcast.tools.audit.scores.compute import audit_scores
from skewcast.tools.audit.scores.describe import describe as describe_scores
from skewcast.tools.audit.sections import audit_decisions, what_was_decided
from skewcast.tools.audit.sentences import require_favourable
from skewcast.tools.audit.summary.describe import summarise

_MIN_ALPHA = 0.001


@documents_its_keys("audit")
def audit_predictions(
    table: Any,
    protected: str | Sequence[str] | None = None,
    *,
    spec: Any = None,
    threshold: float | Literal["median"] | None = None,
    share: float | None = None,
    rate: str = "selection_rate",
    fail_below: float | None = None,
    for_summary: bool = False,
    min_size: int = 10,
    alpha: float = 0.05,
    seed: int = 0,
    **description: Any,
) -> Report:
    """Rates, gaps, harms and impact ratios for each protected column and each intersection.

    Without a target, only the decisions' rates are compared. Without the favourable label, the
    findings call nobody worse off.

    table: a DataFrame, or the path of a file.
    threshold: takes `prediction` as a score, positive from this value up, or above the "median".
        With a target, a score also gets each group's AUC and calibration, and needs no threshold.
    share: in place of a threshold, the share of people who get the favourable decision. With
        either, a score in `compare` is cut so that it selects the same share.
    rate: the rate of the favourable outcome that the headline and `fail_below` are about. It is
        "selection_rate" for demographic parity, "true_positive_rate" for equal opportunity,
        "false_positive_rate" for predictive equality, "precision" for predictive parity, or
        "false_omission_rate".
    fail_below: sets the report's `fails` if an impact ratio among the large groups is below it,
        overall or in any stratum, or if a protected column has none.
    for_summary: asks at once for the favourable label, which the report's `to_summary` needs.
    min_size: a group with fewer rows is marked as too small.
    alpha: the probability of flagging anything at all, if the decisions are fair.
    seed: for the random draws of the tests.
    """
    if not _MIN_ALPHA <= (alpha := real_number(alpha, "alpha")) < 1:
        raise SkewcastError(f"alpha must be at least {_MIN_ALPHA} and below 1, not {alpha}.")
    if fail_below is not None:
        fail_below = real_number(fail_below, "fail_below")
        if not 0 < fail_below <= 1:
            raise SkewcastError(f"fail_below is a ratio above 0 and up to 1, not {fail_below}.")
    if threshold is not None and share is not None:
        raise SkewcastError("Give a threshold or a share, not both.")
    cut = threshold if share is None else Share(fraction(share, "The share to select"))
    min_size, seed = whole_number(min_size, "min_size"), whole_number(seed, "seed")
    settings = Settings([], 1, min_size, alpha, seed, rate=checked_rate(rate))
    described = Spec.of(spec, protected=protected, **description).for_tool("audit")
    described = replace(described, prediction=described.prediction or described.score, score=None)
    if rate != SELECTION_RATE and described.target is None:
        raise SkewcastError(f"The rate {rate} needs the true outcomes, so give --target.")
    read = partial(_read, threshold=cut, rate=rate, fail_below=fail_below, for_summary=for_summary)
    # In a table of counts, a total can stand in any column.
    given, found = settled(table, described, read, only=not described.count)
    if isinstance(found, Decisions):
        return _report_on_decisions(given, found, settings, fail_below)
    return _report_on_scores(given, found, settings)


class _Scored(NamedTuple):
    """Scores that no threshold turns into decisions."""

    people: People
    scores: pd.Series
    outcomes: pd.Series
    other: pd.Series | None


def _read(
    table: UserTable, threshold: Threshold, rate: str, fail_below: float | None, for_summary: bool
) -> tuple[UserTable, Decisions | _Scored]:
    spec, people = table.spec, find_people(table)
    if spec.count is None and spec.weight is None:
        refuse_counts(table, count_or_one_each, spec.columns())
    may_be_scores = threshold is None and spec.target is not None and spec.prediction is not None
    scores = as_scores(table, str(spec.prediction), "the prediction") if may_be_scores else None
    if scores is None:
        decisions = read_decisions(table, people, threshold)
        is_one_sided = isinstance(threshold, Share) or rate != SELECTION_RATE
        if is_one_sided or fail_below is not None or (for_summary and decisions.classes is None):
            require_favourable(what_was_decided(decisions))
        return table, decisions
    other = None if spec.compare is None else as_scores(table, spec.compare, "the other model")
    for_decisions = {
        key: spec.stated().get(key) for key in {"within", "period", "reference"} - spec.saved
    }
    for_decisions |= {"fail_below": fail_below, "compare": spec.compare if other is None else None}
    for_decisions["rate"] = None if rate == SELECTION_RATE else rate
    if given := sorted(name for name, value in for_decisions.items() if value is not None):
        raise SkewcastError(
            f"{scores.name!r} holds scores, and {given[0]} needs decisions, so give a threshold "
            "or a share."
        )
    people = replace(people, strata=None, periods=None)
    return table, _Scored(people, scores, table.target(scores.to_numpy()), other)


def _report_on_scores(table: UserTable, scored: _Scored, settings: Settings) -> Report:
    people, scores, outcomes, other = scored
    result = audit_scores(table, people, scores, outcomes, settings)
    wanted = favourable_code(table.spec.favourable, list(outcomes.cat.categories))
    if table.spec.favourable is not None:
        result["favourable"] = outcomes.cat.categories[wanted]
    add_ratios_by_share(result["attributes"], people, scores.to_numpy() * (2 * wanted - 1), {})
    if other is not None:
        result["comparison"] = compare_scores(people, scores, other, outcomes.cat.codes.to_numpy())
    return Report(result, describe_scores, flagged=result["flagged"])


def _report_on_decisions(
    table: UserTable, decisions: Decisions, settings: Settings, fail_below: float | None
) -> Report:
    criteria = CRITERIA if decisions.target else ["independence"]
    settings = settings._replace(criteria=criteria, favourable=decisions.favourable)
    if decisions.classes is not None and decisions.favourable_assumed:
        # A gap in any of them is a finding.
        settings = settings._replace(alpha=settings.alpha / decisions.classes.nunique())
    classes = {str(each.name): list(each.cat.categories) for each in decisions.people.classes}
    references = reference_classes(table.spec.reference, classes)
    audit = audit_decisions(table, decisions, settings, references, fail_below)
    if decisions.classes is not None:
        audit["classes"] = _by_class(table, decisions, decisions.classes, settings)
        parts = (part for each in audit["classes"] for part in (each, *each["strata"]))
        entries = (entry for part in parts for entry in part["attributes"])
        is_uneven = any(entry["unfairness"]["independence"]["flagged"] for entry in entries)
        audit["flagged"] |= decisions.favourable_assumed and is_uneven
    return Report(
        audit,
        describe,
        flagged=audit["flagged"] or audit["constant_model"] or not audit["tests"],
        fails="fail_below" in audit and audit["fail_below"]["failed"],
        _summarise=summarise,
    )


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
