"""Lay out an audit as a document: the answer first, then the ratios, the gaps and all rates."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from skewcast.data.groups import group_name
from skewcast.reporting.document import (
    Block,
    Document,
    Findings,
    Heading,
    Opening,
    PageOnly,
    Section,
    Table,
)
from skewcast.reporting.numbers import in_full, ratio_text
from skewcast.reporting.report import data_section
from skewcast.tools.audit import findings, sentences, tables
from skewcast.tools.audit.comparison import describe as comparison
from skewcast.tools.audit.periods import describe as periods
from skewcast.tools.audit.results import Audit, Entry
from skewcast.tools.audit.scores import describe as scores
from skewcast.tools.balance.describe import balance_table, is_main, thin_groups

_RATIOS = (
    "A group's impact ratio is its rate of the favourable decision, divided by the highest group's "
    "rate. The four-fifths rule is a common rule of thumb that asks for a ratio of at least 0.8. "
    "These figures are not a legal finding. A tiny group can have the highest rate by chance, so "
    "the ratios are also given among the large groups, which have at least 2% of the people."
)
_GAPS = (
    "A gap is the mean difference in a rate over all pairs of groups, in percentage points. Its "
    "noise floor is the gap that sampling noise alone would give at these group sizes, and the "
    "estimated true gap has that noise removed. FLAG marks a statistically significant difference: "
    "its p-value, adjusted for the number of tests ({tests}), is at most {alpha:g}."
)
_NAMES = (
    "In these rates, the positive label is {positive!r}. Equal selection rates are called "
    "demographic parity, or independence. Equal true-positive rates of the favourable outcome are "
    "called equal opportunity, and equal false-positive rates predictive equality; the two "
    "together are separation. Equal precision is called predictive parity; together with equal "
    "false-omission rates, it is sufficiency."
)
_RATES = (
    "The brackets hold 95% confidence intervals. A pooled rate borrows information from similar "
    "groups. That makes it more accurate for small groups, but no finding rests on it. Differences "
    "and ratios compare each group with the reference group. Their intervals are widened to allow "
    "for the number of comparisons, and for the choice of that group."
)


def describe(audit: Audit) -> Document:
    """Return the findings and sections of an audit of decisions."""
    entries = audit["attributes"]
    harms = [sentences.harm_sentence(harm, audit) for harm in sentences.harms(audit)]
    lead = " ".join([*comparison.lead(audit), sentences.lead(audit)])
    opening = Opening(lead, sentences.warnings(audit), _headlines(audit))
    first = Section("", [opening, *_summary(audit), _first_chart(audit)])
    sections = [first, Section("Impact ratios", _ratios(audit), is_detail=True)]
    if len(harms) > len(sentences.worst_harms(audit)):
        sections.append(Section("All groups that are worse off", [PageOnly([Findings(harms)])]))
    if "strata" in audit:
        sections.append(Section(f"Within {audit['within']}", _strata(audit)))
    if "classes" in audit:
        sections.append(Section("Each class", _classes(audit)))
    if "comparison" in audit:
        sections += comparison.sections(audit)
    if "periods" in audit:
        sections.append(periods.section(audit))
    if "score" in audit:
        sections.append(scores.section(audit)._replace(is_detail=True))
    main = [entry for entry in entries if is_main(entry, audit)]
    notes = sentences.notes(audit)
    sections += [
        Section("Gaps and sampling noise", _gaps(audit), is_detail=True),
        Section("Rates by group", [PageOnly(_rates(audit))]),
        data_section(audit["record"], notes + thin_groups(audit, main), **_threshold(audit)),
    ]
    lines = [
        *opening.sentences(),
        *harms,
        *findings.on_strata(audit),
        *comparison.findings(audit),
        *scores.changes(audit),
        *([periods.verdict(audit), *periods.findings(audit)] if "periods" in audit else []),
        *(scores.findings(audit) if "score" in audit else []),
        sentences.summary(audit),
    ]
    for entry in entries:
        lines += findings.flags(entry, audit) + findings.low_ratios(entry, audit)
    return Document([*lines, *thin_groups(audit, entries), *notes], sections)


def _headlines(audit: Audit) -> list[str]:
    """Return the most important findings, which are listed under the first paragraph."""
    harms = [sentences.harm_sentence(harm, audit) for harm in sentences.worst_harms(audit)]
    if audit["favourable_assumed"]:
        singles = sentences.single_columns(audit)
        harms = [line for entry in singles for line in findings.flags(entry, audit)[:1]]
    strata = findings.gaps_in_strata(audit)[:4] + findings.effects_of_strata(audit)[:2]
    changes = periods.headlines(audit) or [periods.verdict(audit)] if "periods" in audit else []
    of_scores = scores.headlines(audit) if "score" in audit else []
    compared = comparison.findings(audit) + scores.changes(audit)
    return compared + harms + strata + changes + of_scores


def _summary(audit: Audit) -> Iterator[Block]:
    """Yield the summary of the table, and the main figures of each attribute."""
    text = (
        f"{sentences.summary(audit)} The impact ratios below divide each rate by the highest rate "
        "among groups with at least 2% of the people."
    )
    if "target" in audit:
        text += f" The error rates treat {audit['favourable']!r} as the positive label."
    yield text
    yield from (
        tables.summary_table(each, audit) for each in audit["attributes"] if is_main(each, audit)
    )


def _first_chart(audit: Audit) -> Block:
    """Chart the rate with the worst harm, or else the protected column with the lowest ratio."""
    if worst := sentences.worst_harms(audit):
        entry = next(each for each in audit["attributes"] if each["columns"] == worst[0]["columns"])
        return tables.rate_chart(entry, worst[0]["rate"], audit)
    entry = min(sentences.single_columns(audit), key=_lowest_ratio)
    return tables.rate_chart(entry, "favourable_rate", audit)


def _ratios(audit: Audit) -> Iterator[Block]:
    yield _RATIOS
    yield tables.lowest_ratios(audit)
    yield from scores.ratios_by_share(audit)
    yield from _by_attribute(
        audit, lambda entry: tables.impact_table(entry, audit), findings.low_ratios
    )


def _gaps(audit: Audit) -> Iterator[Block]:
    yield _GAPS.format(**audit)
    if "target" in audit:
        yield _NAMES.format(**audit)
    if "within" in audit:
        yield f"These gaps and tests compare people with the same {audit['within']}."
    yield from _by_attribute(audit, tables.gaps_table, findings.flags)
    yield PageOnly([balance_table(audit)])


def _by_attribute(
    audit: Audit, table: Callable[[Entry], Table], findings_of: Callable[[Entry, Audit], list[str]]
) -> Iterator[Block]:
    """Yield a table for each attribute, followed on the page by the attribute's findings."""
    for entry in audit["attributes"]:
        # `map` is lazy, so a table that is only for the page is built only if the page is.
        yield table(entry) if is_main(entry, audit) else PageOnly(map(table, [entry]))
        yield PageOnly([Findings(findings_of(entry, audit))])


def _strata(audit: Audit) -> Iterator[Block]:
    yield PageOnly([Findings(findings.on_strata(audit))])
    yield tables.strata_table(audit, 0)
    yield PageOnly(tables.strata_table(audit, i) for i in range(1, len(audit["attributes"])))


def _classes(audit: Audit) -> Iterator[Block]:
    rows = [
        {
            "Class": each["value"],
            "By": group_name(entry["columns"]),
            "Lowest ratio": ratio_text(found["ratio"]),
            "Least often": group_name(found["lowest"]),
            "Most often": group_name(found["highest"]),
        }
        for each in audit["classes"]
        for entry in each["attributes"]
        if (found := entry["impact"]["large_groups"])["lowest"] and found["highest"]
    ]
    yield Table(
        pd.DataFrame(rows), "The large groups that are put into each class least and most often."
    )


def _rates(audit: Audit) -> Iterator[Block]:
    yield _RATES
    for entry in audit["attributes"]:
        yield Heading(group_name(entry["columns"]))
        for rate in entry["groups"][0]["rates"]:
            # The selection rate is the favourable rate or its complement, so it needs no table.
            if rate != "selection_rate":
                yield tables.rate_table(entry, rate, audit)


def _lowest_ratio(entry: Entry) -> float:
    """Return an attribute's lowest ratio among the large groups, or infinity if it has none."""
    return float(np.nan_to_num(entry["impact"]["large_groups"]["ratio"], nan=np.inf))


def _threshold(audit: Audit) -> dict[str, str]:
    """Return the threshold's line in the record of the audit, if a threshold was applied."""
    text = "above the median, {}" if audit["prediction"]["kind"] == "median" else "from {} up"
    threshold = audit["prediction"]["threshold"]
    return {} if threshold is None else {"Threshold": text.format(in_full(threshold))}
