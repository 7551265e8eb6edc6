"""The sentences and tables that describe the comparison with another model."""

from collections.abc import Iterator, Mapping
from math import isnan

import pandas as pd

from skewcast.data.groups import group_name
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.measures.parity import SHARE_TOLERANCE
from skewcast.reporting.document import Block, PageOnly, Section, Table
from skewcast.reporting.names import capitalised, readable, unit
from skewcast.reporting.numbers import percent, points, ratio_text, with_ends, with_interval
from skewcast.tools.audit.results import Audit, Change
from skewcast.tools.audit.scores import describe as scores
from skewcast.tools.audit.sentences import against_highest, decision, headline_ratio, single_columns


def _shares_differ(audit: Audit) -> bool:
    """Return whether the shares that the models select differ materially and significantly."""
    change = audit["comparison"]["overall"]["positive_rate"]
    return abs(change["change"]) > SHARE_TOLERANCE and change["low"] * change["high"] > 0


def _ratio_changes(audit: Audit) -> list[str]:
    """Describe the change in each protected column's lowest ratio, starting with the lowest.

    Each sentence starts in lower case, so that the caller can put a clause before it.
    """
    comparison = audit["comparison"]
    entries = comparison["attributes"][: len(single_columns(audit))]
    changes = [(each.get("parity", each["impact_ratio"]), each["columns"][0]) for each in entries]
    return [
        f"using {comparison['prediction']['column']!r} would take the lowest "
        f"{headline_ratio(audit)} by {column}{against_highest(audit)} from "
        f"{ratio_text(ratio['value'])} to {ratio_text(ratio['other'])}, a change of "
        f"{with_ends(ratio, '+z.3f', 'change')}."
        for ratio, column in sorted(changes, key=lambda pair: pair[0]["value"])
        if not isnan(ratio["change"])
    ]


def lead(audit: Audit) -> list[str]:
    """Return the sentences that open an audit with a comparison, or none without a comparison."""
    if "comparison" not in audit:
        return []
    own, other = audit["prediction"]["column"], audit["comparison"]["prediction"]["column"]
    change = audit["comparison"]["overall"]["positive_rate"]
    is_positive = audit["favourable"] == audit["positive"]
    shares = [percent(x if is_positive else 1 - x) for x in (change["value"], change["other"])]
    what = (
        decision(audit, audit["favourable"])
        if audit["favourable_assumed"]
        else "the favourable decision"
    )
    if _shares_differ(audit):
        text = (
            f"The two models select different shares: {own!r} gives {what} to {shares[0]}, and "
            f"{other!r} to {shares[1]}. That alone changes every ratio, so neither model can be "
            "called fairer."
        )
        if audit["comparison"]["prediction"]["kind"] == "labels":
            text += " To compare them at equal shares, give the other model's scores to --compare."
    elif changes := _ratio_changes(audit):
        text = f"With the same share getting {what} ({shares[0]}), {changes[0]}"
    else:
        return []
    return [text, f"The rest of this report is about {own!r}."]


def findings(audit: Audit) -> list[str]:
    """Return the findings of the comparison that `lead` does not already state."""
    if "comparison" not in audit:
        return []
    comparison = audit["comparison"]
    lines = []
    changes = {"accuracy": comparison["overall"]["accuracy"]} if "target" in audit else {}
    if not _shares_differ(audit):
        lines = list(map(capitalised, _ratio_changes(audit)[1:]))
        for entry in comparison["attributes"][: len(single_columns(audit))]:
            gap = entry["unfairness"]["independence"]
            changes[f"the gap in selection by {entry['columns'][0]}"] = gap
    parts = [
        f"{what} by {with_interval(change['change'], change['low'], change['high'], '+')} points"
        for what, change in changes.items()
    ]
    name = comparison["prediction"]["column"]
    return [*lines, f"Using {name!r} would change {'; '.join(parts)}."] if parts else lines


def sections(audit: Audit) -> list[Section]:
    return [
        Section("The other model", _summary(audit)),
        Section("All changes under the other model", _changes(audit), is_detail=True),
    ]


def _summary(audit: Audit) -> Iterator[Block]:
    comparison = audit["comparison"]
    yield (
        f"The other model is {comparison['prediction']['column']}. Both are measured on the same "
        f"{comparison['rows']:,} {unit(audit)}. Brackets show the 95% confidence interval of each "
        "change."
    )
    yield _ratios_table(audit)
    yield from scores.changes_tables(audit, ["brier"])


def _changes(audit: Audit) -> Iterator[Block]:
    comparison = audit["comparison"]
    yield from scores.changes_tables(audit, ["auc", "calibration_gap"])
    changes = {readable(name): change for name, change in comparison["overall"].items()}
    for entry in comparison["attributes"]:
        for criterion, change in entry["unfairness"].items():
            rate = readable(CRITERIA_BY_KEY[criterion].rate).lower()
            changes[f"Gap in {rate} by {group_name(entry['columns'])}"] = change
    yield _changes_table(changes, "Measure", "Overall rates and gaps, in percent.")
    yield PageOnly(
        _changes_table(
            {group_name(group["values"]): group["rates"][rate] for group in entry["groups"]},
            "Group",
            f"{readable('positive_rate' if rate == 'selection_rate' else rate)} by "
            f"{group_name(entry['columns'])}, in percent.",
        )
        for entry in comparison["attributes"]
        for rate in entry["groups"][0]["rates"]
    )


def _ratios_table(audit: Audit) -> Table:
    rows = []
    for entry in audit["comparison"]["attributes"]:
        lowest = entry.get("parity", entry["impact_ratio"])
        rows.append(
            {
                "Attribute": group_name(entry["columns"]),
                "This model": ratio_text(lowest["value"]),
                "The other": ratio_text(lowest["other"]),
                "Change": with_ends(lowest, "+z.3f", "change"),
            }
        )
    caption = f"The lowest {headline_ratio(audit)} among large groups."
    if _shares_differ(audit):
        caption += " The models select different shares, so a change does not show which is fairer."
    return Table(pd.DataFrame(rows), caption)


def _changes_table(changes: Mapping[str, Change], heading: str, caption: str) -> Table:
    rows = [
        {
            heading: name,
            "This model": points(each["value"]),
            "The other": points(each["other"]),
            "Change": with_interval(each["change"], each["low"], each["high"], "+"),
        }
        for name, each in changes.items()
    ]
    return Table(pd.DataFrame(rows), caption)
