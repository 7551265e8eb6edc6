"""The entry point of an audit, which checks the arguments and audits decisions or scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import pandas as pd

from skewcast._utils.arguments import (
    fraction,
    real_number,
    refuse_threshold_with_share,
    whole_number,
)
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
from skewcast.tools.audit.impact import add_ratios_by_share
from skewcast.tools.audit.rates import Settings
from skewcast.tools.audit.results import Class, is_uneven
from skewcast.tools.audit.scores.comparison import compare_scores
from skewcast.tools.audit.scores.compute import audit_scores
from skewcast.tools.audit.scores.describe import describe as describe_scores
from skewcast.tools.audit.sections import audit_decisions, what_was_decided
from skewcast.tools.audit.sentences import require_favourable
from skewcast.tools.audit.summary.describe import summarise

_MIN_ALPHA = 0.001
"""The smallest significance level, since the tests need more draws as the level falls."""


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
    """Find the protected groups that a model's decisions leave worse off.

    The audit covers each protected column and each intersection of columns. It measures each
    group's rates and impact ratio, and tests whether the gaps between groups are statistically
    significant. A group's impact ratio is its rate of the favourable decision, divided by the
    highest rate of any group.

    Name the decisions with `prediction`, a column of scores with `score`, or the columns of a
    table of counts with `count` and `selected`. Give `favourable` to say which label a person
    would want: without it, or `selected`, the findings call no group worse off. Give `target` to
    compare error rates as well as selection rates.

    Parameters
    ----------
    {table}
    {protected}
    {spec}
    threshold : float or "median", default=None
        The threshold that turns scores into decisions. A score is positive if it is at least
        this number or, with "median", if it is strictly above the median. With a `target`, the
        audit also gives each group's AUC and calibration, and the threshold is optional.
    share : float, default=None
        The share of people who get the favourable decision, as an alternative to `threshold`.
        With a share or a numeric threshold, scores in `compare` get their own threshold, which
        selects the same share of people.
    {rate}
    fail_below : float, default=None
        The lowest acceptable ratio between two large groups' values of `rate`, above 0 and at
        most 1. A large group has at least 2% of the people. The report's `fails` is True if a
        ratio is lower, overall or in any stratum, or if a protected column has no ratio.
    for_summary : bool, default=False
        Whether to raise an error before the audit if the favourable label is not stated. Set it
        if you will call the report's `to_summary`, which needs that label.
    {min_size}
    alpha : float, default=0.05
        The significance level, which is the probability that the audit flags anything at all
        if the decisions are fair. It must be at least 0.001 and below 1.
    {seed}

    Returns
    -------
    report : Report
        The findings, with each group's rates and each attribute's gaps and impact ratios. The
        report's `flagged` is True if a gap is statistically significant, if everyone gets the
        same decision, or if no groups can be compared.

    Other Parameters
    ----------------
    {description}

    Examples
    --------
    >>> from skewcast import audit_predictions
    >>> table = {
    ...     "sex": ["female"] * 200 + ["male"] * 200,
    ...     "hired": [1] * 60 + [0] * 140 + [1] * 100 + [0] * 100,
    ... }
    >>> report = audit_predictions(table, "sex", prediction="hired", favourable=1)
    >>> report.flagged
    True
    >>> report.to_frame()[["values", "favourable_rate", "impact_ratio"]].round(2)
          values  favourable_rate  impact_ratio
    0  (female,)              0.3           0.6
    1    (male,)              0.5           1.0
    """
    if not _MIN_ALPHA <= (alpha := real_number(alpha, "alpha")) < 1:
        raise SkewcastError(f"alpha must be at least {_MIN_ALPHA} and below 1, not {alpha}.")
    if fail_below is not None:
        fail_below = real_number(fail_below, "fail_below")
        if not 0 < fail_below <= 1:
            raise SkewcastError(f"fail_below must be above 0 and at most 1, not {fail_below}.")
    refuse_threshold_with_share(threshold, share)
    rule = threshold if share is None else Share(fraction(share, "The share to select"))
    min_size, seed = whole_number(min_size, "min_size"), whole_number(seed, "seed")
    settings = Settings([], 1, min_size, alpha, seed, rate=checked_rate(rate))
    described = Spec.of(spec, protected=protected, **description).for_tool("audit")
    described = replace(described, prediction=described.prediction or described.score, score=None)
    if rate != SELECTION_RATE and described.target is None:
        raise SkewcastError(f"The rate {rate} needs the true outcomes, so give --target.")
    read = partial(_read, threshold=rule, rate=rate, fail_below=fail_below, for_summary=for_summary)
    # A table of counts is read in full, because any of its columns may mark a row as a total.
    given, found = settled(table, described, read, only=not described.count)
    if isinstance(found, Decisions):
        return _report_on_decisions(given, found, settings, fail_below)
    return _report_on_scores(given, found, settings)


class _Scored(NamedTuple):
    """The input of an audit of scores alone, in which no threshold makes decisions."""

    people: People
    scores: pd.Series
    outcomes: pd.Series
    other: pd.Series | None


def _read(
    table: UserTable, threshold: Threshold, rate: str, fail_below: float | None, for_summary: bool
) -> tuple[UserTable, Decisions | _Scored]:
    """Read the table's decisions, or its scores if there is no threshold to apply to them."""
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
        # A gap in any class flags the audit, so the classes share alpha.
        settings = settings._replace(alpha=settings.alpha / decisions.classes.nunique())
    categories = {str(each.name): list(each.cat.categories) for each in decisions.people.classes}
    references = reference_classes(table.spec.reference, categories)
    audit = audit_decisions(table, decisions, settings, references, fail_below)
    if decisions.classes is not None:
        audit["classes"] = _by_class(table, decisions, decisions.classes, settings)
        audit["flagged"] |= decisions.favourable_assumed and any(map(is_uneven, audit["classes"]))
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
    """Audit each of three or more classes against all the other classes together."""
    people = replace(decisions.people, periods=None)
    audited = []
    for label in classes.cat.categories:
        labels, predicted = one_against_the_rest(classes, label)
        own = decisions._replace(people=people, labels=labels, predicted=predicted, favourable=1)
        audit = audit_decisions(table, own, settings._replace(favourable=1), {})
        strata = audit.get("strata", [])
        audited.append(Class(value=label, attributes=audit["attributes"], strata=strata))
    return audited
