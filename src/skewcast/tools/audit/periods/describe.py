"""The sentences, tables and charts that describe an audit's periods."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from math import isnan

import numpy as np
import pandas as pd

from skewcast.data.groups import group_name
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.charts import Axis, Chart, Charts, Line
from skewcast.reporting.document import Block, Findings, Folded, PageOnly, Section, Table
from skewcast.reporting.names import capitalised, readable, unit
from skewcast.reporting.numbers import percent, points, ratio_text, with_interval
from skewcast.tools.audit.results import Audit, PeriodChange, reference_of
from skewcast.tools.audit.sentences import described, rate_name, ratio_name

_MAX_LINES = 8
"""The most groups in a chart, because the page has only eight line styles."""
_MAX_HEADLINES = 4
"""The most changes that the opening of a report lists, to keep it short."""
_MOSTLY = 0.75
"""The share of a change that the rates, or the mix, must explain to be called its main source."""
_HIGHEST_SHOWN_RATIO = 2
"""The furthest that an interval may stretch a chart's axis, as a small group's can be very wide."""
_FIRST = ("ratio_to_reference", "favourable_rate")
"""The measures whose changes are reported first, in this order."""


def section(audit: Audit) -> Section:
    return Section(f"By {audit['period']}", _blocks(audit))


def verdict(audit: Audit) -> str:
    """Return one sentence on whether anything changed significantly between the periods."""
    count = len(audit["periods"])
    if count == 1:
        return f"There is only one {audit['period']}, so there is no change to test."
    if findings(audit):
        return f"Over the {count} periods, some changes are statistically significant."
    return f"Over the {count} periods, no change is statistically significant."


def headlines(audit: Audit) -> list[str]:
    return findings(audit)[:_MAX_HEADLINES]


def findings(audit: Audit) -> list[str]:
    """Describe the significant changes: first ratios, then trends, favourable rates and the rest.

    Within each kind of change, the latest period comes first. A change from the first period to the
    last is reported only if no step between two neighbouring periods shows it.
    """
    periods = audit["periods"]
    spans = [(a["value"], b["value"], b["changes"]) for a, b in pairwise(periods)][::-1]
    in_a_step = {_subject(each) for *_, changes in spans for each in changes if each["flagged"]}
    found = [(a, b, change) for a, b, changes in spans for change in _worth_saying(changes)]
    ends = periods[0]["value"], periods[-1]["value"]
    drift = _worth_saying(periods[-1].get("changes_since_first", []), in_a_step)
    found += [(*ends, change) for change in drift if _subject(change) not in in_a_step]
    found.sort(key=lambda each: [*_FIRST, each[2]["measure"]].index(each[2]["measure"]))
    lines = [f"From {a} to {b}, {_sentence(change, audit)}" for a, b, change in found]
    of_ratios = sum(change["measure"] == _FIRST[0] for *_, change in found)
    drifted = {_subject(change) for change in drift} - in_a_step
    return [*lines[:of_ratios], *_trends(audit, drifted), *lines[of_ratios:]]


def _trends(audit: Audit, said: set[tuple[str, ...]]) -> list[str]:
    """Describe the significant trends, except for those whose subject is in `said`.

    An intersection's trend is also left out if a wider group that contains it has a trend.
    """
    flagged = {
        frozenset(zip(trend["columns"], trend["values"], strict=True)): trend
        for trend in audit["trends"]
        if trend["flagged"]
    }
    lines = []
    for categories, trend in flagged.items():
        is_said = ("favourable_rate", *trend["columns"], *trend["values"]) in said
        if is_said or any(wider and wider < categories for wider in flagged):
            continue
        first, last = (
            f"{percent(rate)} in {period}"
            for rate, period in zip(trend["rates"], trend["periods"], strict=True)
        )
        course = f"{trend['course']} from {first} to {last}"
        if trend["course"] == "varied":
            course = f"varied between {first} and {last}"
        people = described(trend["columns"], trend["values"])
        lines.append(
            f"Over all periods, the {rate_name(audit)} of "
            f"{f'people whose {people}' if people else 'all people'} {course}, a statistically "
            "significant change."
        )
    return lines


def _subject(change: PeriodChange) -> tuple[str, ...]:
    """Return a key that identifies the measure and the group that changed."""
    return change["measure"], *change["columns"], *change["values"]


def _worth_saying(
    changes: list[PeriodChange], said: Iterable[tuple[str, ...]] = ()
) -> list[PeriodChange]:
    """Return the significant changes that do not just repeat another change.

    An intersection's change is left out if one of its categories changed in the same measure. A
    falling share is left out if another group's share of the same attribute rose.
    """
    flagged = [change for change in changes if change["flagged"]]
    subjects = {*map(_subject, flagged), *said}
    grew = [
        each["columns"] for each in flagged if each["measure"] == "share" and each["change"] > 0
    ]

    def repeats(change: PeriodChange) -> bool:
        categories = zip(change["columns"], change["values"], strict=True)
        if len(change["columns"]) > 1 and any(
            (change["measure"], *c) in subjects for c in categories
        ):
            return True
        return change["measure"] == "share" and change["change"] < 0 and change["columns"] in grew

    return [change for change in flagged if not repeats(change)]


def _sentence(change: PeriodChange, audit: Audit) -> str:
    people = f"people whose {described(change['columns'], change['values'])}"
    verb = "rose" if change["change"] > 0 else "fell"
    if change["measure"] == "ratio_to_reference":
        entry = next(each for each in audit["attributes"] if each["columns"] == change["columns"])
        reference = group_name(reference_of(entry) or [])
        subject = f"the {ratio_name(audit)} of {people}, against {reference},"
        ends = ratio_text(change["before"]), ratio_text(change["value"])
    else:
        is_favoured = change["measure"] == "favourable_rate"
        subject = (
            f"the {rate_name(audit) if is_favoured else readable(change['measure']).lower()} of "
        )
        subject += people if change["columns"] else "all people"
        ends = percent(change["before"]), percent(change["value"])
    text = f"{subject} {verb} from {ends[0]} to {ends[1]}, a statistically significant change."
    return f"{text} {_source(change, audit)}".strip()


def _source(change: PeriodChange, audit: Audit) -> str:
    """Say how much of a change comes from the rates, and how much from the mix of people.

    Return an empty string if the change cannot be split, as when no other column describes the
    group's people.
    """
    columns = [name for name in audit["attributes"][-1]["columns"] if name not in change["columns"]]
    columns += [audit["within"]] if "within" in audit else []
    if not columns or isnan(change["from_rates"]) or not change["change"]:
        return ""
    is_ratio = change["measure"] == "ratio_to_reference"
    rates, mix = (
        f"{part:+z.3f}".replace("-", "−") if is_ratio else f"{points(part, '+')} points"
        for part in (change["from_rates"], change["from_mix"])
    )
    share = change["from_rates"] / change["change"]
    source = "from both the rates and who applied"
    if share >= _MOSTLY:
        source = "mostly from the rates"
    elif share <= 1 - _MOSTLY:
        source = "mostly from who applied"
    kinds = ", ".join(columns)
    return (
        f"That comes {source}: a different mix of people (by {kinds}) accounts for {mix}, and "
        f"different rates for the same mix account for {rates}."
    )


def _blocks(audit: Audit) -> Iterator[Block]:
    yield verdict(audit)
    yield PageOnly([Findings(findings(audit))])
    yield _overview(audit)
    for index, entry in enumerate(audit["periods"][0]["attributes"]):
        yield PageOnly(map(partial(_charts, audit), [index]))
        yield Folded(
            f"Every {audit['period']}, by {group_name(entry['columns'])}",
            map(partial(_by_group, audit), [index]),
        )


def _overview(audit: Audit) -> Table:
    rows = []
    for period in audit["periods"]:
        row = {"Period": period["value"], capitalised(unit(audit)): period["rows"]}
        row[f"{capitalised(rate_name(audit))}, %"] = with_interval(**period["favourable_rate"])
        for entry in period["attributes"]:
            lowest = entry["impact"]["large_groups"]["ratio"]
            row[f"By {group_name(entry['columns'])}"] = ratio_text(lowest)
        rows.append(row)
    caption = (
        f"Each period, with the lowest {ratio_name(audit)} among the groups that have at least 2% "
        "of its people."
    )
    return Table(pd.DataFrame(rows), caption)


def _by_group(audit: Audit, index: int) -> Table:
    rows = []
    for period in audit["periods"]:
        for group in period["attributes"][index]["groups"]:
            rate = group["rates"]["favourable_rate"]
            rows.append(
                {
                    "Period": period["value"],
                    "Group": group_name(group["values"]),
                    capitalised(unit(audit)): group["n"],
                    "Share": percent(group["share"]),
                    f"{capitalised(rate_name(audit))}, %": with_interval(
                        rate["value"], rate["low"], rate["high"]
                    ),
                    capitalised(ratio_name(audit)): ratio_text(group["impact_ratio"]),
                }
            )
    return Table(pd.DataFrame(rows), "Each ratio is relative to the period's highest rate.")


def _charts(audit: Audit, index: int) -> Charts:
    entry = audit["attributes"][index]
    groups = entry["groups"]
    large = [
        i for i, g in enumerate(groups) if g["n"] and g["values"] not in entry["impact"]["left_out"]
    ]
    shown = sorted(large, key=lambda i: -groups[i]["n"])[:_MAX_LINES]
    by_group = [[p["attributes"][index]["groups"][i] for p in audit["periods"]] for i in shown]
    x = Axis.labelled(audit["period"], [period["value"] for period in audit["periods"]])
    # Shift the groups slightly apart, so that no interval hides another.
    shifts = 0.4 * (np.arange(len(shown)) - (len(shown) - 1) / 2) / max(len(shown), 1)
    positions = (shifts[:, None] + np.arange(len(audit["periods"]))).tolist()

    lines = [
        Line.of(own, [group["rates"]["favourable_rate"] for group in periods])
        for own, periods in zip(positions, by_group, strict=True)
    ]
    charts = [Chart(lines, x, Axis.of(capitalised(rate_name(audit)), _ends(lines)))]
    caption = f"By {group_name(entry['columns'])}, with 95% confidence intervals."
    if reference := reference_of(entry):
        lines = [
            Line.of(own, [group["ratio_to_reference"] for group in periods])
            for own, periods in zip(positions, by_group, strict=True)
        ]
        values = [value for line in lines for value in line.y]
        ends = [FOUR_FIFTHS, *values, *(min(end, _HIGHEST_SHOWN_RATIO) for end in _ends(lines))]
        y = Axis.of(capitalised(ratio_name(audit)), ends, ".2f")
        charts.append(Chart(lines, x, y, Line((x.low, x.high), (FOUR_FIFTHS, FOUR_FIFTHS))))
        caption += (
            f" The ratios are relative to {group_name(reference)}, and the dashed line marks four "
            "fifths."
        )
    if len(shown) < sum(bool(group["n"]) for group in groups):
        caption += " The smallest groups are only in the table."
    return Charts(charts, [group_name(groups[i]["values"]) for i in shown], caption)


def _ends(lines: list[Line]) -> list[float]:
    """Return the ends of all the lines' confidence intervals."""
    return [end for line in lines for end in (*line.low, *line.high)]
