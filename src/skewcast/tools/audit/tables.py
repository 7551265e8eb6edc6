"""The tables and the chart of an audit."""

from itertools import product
from math import isnan

import numpy as np
import pandas as pd

from skewcast.data.groups import group_name
from skewcast.measures.counts import ratio
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.charts import Dot, Dots, largest_groups
from skewcast.reporting.document import Table
from skewcast.reporting.names import capitalised, readable
from skewcast.reporting.numbers import percent, points, ratio_text, with_interval
from skewcast.reporting.table_text import p_value_text
from skewcast.tools.audit import sentences
from skewcast.tools.audit.results import Audit, Entry, Gap, Group, Impact
from skewcast.tools.balance.describe import groups_table

_MIRRORS = {
    "true_positive_rate": "false_positive_rate",
    "false_positive_rate": "true_positive_rate",
    "precision": "false_omission_rate",
    "false_omission_rate": "precision",
}
"""For each rate of the negative label, the rate of the positive label that is 1 minus it."""


def summary_table(entry: Entry, audit: Audit) -> Table:
    """Return each group's main figures.

    The error rates treat the favourable label as the positive one.
    """
    rates = (
        {"true_positive_rate", "false_positive_rate", audit.get("rate")}
        if "target" in audit
        else set()
    )
    is_mirrored = audit["favourable"] != audit["positive"]
    harmed = [x["values"] for x in sentences.harms(audit) if x["columns"] == entry["columns"]]

    impact = entry["impact"]
    highest = impact["large_groups"]["highest"] or impact["all_groups"]["highest"]
    favoured = {tuple(g["values"]): g["rates"]["favourable_rate"]["value"] for g in entry["groups"]}
    top = favoured.get(tuple(highest or ()), np.nan)

    def cells_of(group: Group) -> dict[str, object]:
        own, is_small = favoured[tuple(group["values"])], group["values"] in impact["left_out"]
        cells: dict[str, object] = {
            capitalised(sentences.rate_name(audit)): percent(own),
            capitalised(sentences.ratio_name(audit)): ratio_text(float(ratio(own, top))),
        }
        cells |= _reference_cell(group, impact)
        for rate, mirror in _MIRRORS.items():
            if rate in rates:
                value = group["rates"][mirror if is_mirrored else rate]["value"]
                cells[readable(rate)] = percent(1 - value if is_mirrored else value)
        notes = ["worse off"] * (group["values"] in harmed) + ["under 2%"] * is_small
        return cells | {"Note": ", ".join(notes)}

    frame = groups_table(entry, audit, cells_of).drop(columns="Share")
    return Table(frame, f"By {group_name(entry['columns'])}.")


def lowest_ratios(audit: Audit) -> Table:
    """Return each attribute's lowest impact ratio, among the large groups and among all groups."""
    limit = audit["fail_below"]["ratio"] if "fail_below" in audit else FOUR_FIFTHS
    rows = []
    for entry, (side, label) in product(audit["attributes"], sentences.sides(audit).items()):
        impact = entry[side]
        reading = {"If people want": label} if audit["favourable_assumed"] else {}
        results = {"all": impact["all_groups"]}
        if impact["left_out"]:
            results = {"large": impact["large_groups"], **results}
        for groups, result in results.items():
            is_tested = result["passes"] is not None
            rows.append(
                {
                    "Attribute": group_name(entry["columns"]),
                    **reading,
                    "Groups": groups,
                    "Lowest ratio": ratio_text(result["ratio"], limit) if is_tested else None,
                    "The ratio is": sentences.against_four_fifths(result) if is_tested else None,
                    "More rows to be sure": f"{result['more_rows']:,}"
                    if result["more_rows"]
                    else "",
                }
            )
    caption = "The lowest impact ratio of each attribute."
    if any("reference" in entry["impact"] for entry in audit["attributes"]):
        caption += " These ratios compare with the highest group, not with your reference."
    return Table(pd.DataFrame(rows), caption)


def impact_table(entry: Entry, audit: Audit) -> Table:
    """Return each group's rate of the favourable decision and its impact ratios."""
    impact = entry["impact"]

    rates = np.array([group["rates"]["favourable_rate"]["value"] for group in entry["groups"]])
    most_refused = np.fmax.reduce(1 - rates) if np.isfinite(rates).sum() > 1 else np.nan

    def cells_of(group: Group) -> dict[str, object]:
        rate = group["rates"]["favourable_rate"]["value"]
        cells: dict[str, object] = {
            capitalised(sentences.rate_name(audit)): percent(rate),
            capitalised(sentences.ratio_name(audit)): ratio_text(group["impact_ratio"]),
        }
        if impact["left_out"]:
            cells["Among large groups"] = ratio_text(group["impact_ratio_large_groups"])
        cells |= _reference_cell(group, impact)
        if audit["favourable_assumed"]:
            opposite = float(ratio(1 - rate, most_refused))
            cells[f"Ratio for {audit['unfavourable']!r}"] = ratio_text(opposite)
        if group["values"] in impact["left_out"]:
            cells["Note"] = "under 2%"
        return cells

    return Table(groups_table(entry, audit, cells_of), f"By {group_name(entry['columns'])}.")


def rate_table(entry: Entry, name: str, audit: Audit) -> Table:
    """Return one rate for each group: as measured, as pooled, and compared with the reference."""
    rows = []
    for group in entry["groups"]:
        rate = group["rates"][name]
        if isnan(rate["value"]):
            continue
        row = {
            "Group": group_name(group["values"]),
            "Measured, %": with_interval(rate["value"], rate["low"], rate["high"]),
            "Pooled, %": with_interval(rate["pooled"], rate["pooled_low"], rate["pooled_high"]),
        }
        if group["values"] == entry.get("references", {}).get(name):
            row |= {"Difference, points": "reference", "Ratio": ""}
        elif versus := group.get("against_reference", {}).get(name):
            difference = with_interval(versus["difference"], versus["low"], versus["high"], "+")
            ends = f"{ratio_text(versus['ratio_low'])} to {ratio_text(versus['ratio_high'])}"
            row["Difference, points"] = difference
            row["Ratio"] = f"{ratio_text(versus['ratio'])} ({ends})"
        rows.append(row)
    title = sentences.rate_name(audit) if name == "favourable_rate" else readable(name)
    return Table(pd.DataFrame(rows), f"{capitalised(title)}: {sentences.meaning(name, audit)}.")


def gaps_table(entry: Entry) -> Table:
    """Return an attribute's gap in each rate, with its noise floor and its test."""
    rows = [
        {
            "Rate": readable(CRITERIA_BY_KEY[criterion].rate),
            "Gap": points(gap["value"]),
            "Noise floor": points(gap["noise_floor"]),
            "Estimated true gap": _estimated_gap(gap),
            "p": p_value_text(gap["p_value"]),
            "Adjusted p": p_value_text(gap["p_adjusted"]),
            "Finding": _finding(gap),
        }
        for criterion, gap in entry["unfairness"].items()
    ]
    return Table(pd.DataFrame(rows), f"Gaps by {group_name(entry['columns'])}, in points.")


def strata_table(audit: Audit, index: int) -> Table:
    """Return the rates and flags in each stratum, for the attribute at `index`."""
    rows = []
    for stratum in audit["strata"]:
        entry = stratum["attributes"][index]
        rates = [
            f"{group_name(group['values'])} "
            f"{percent(group['rates']['favourable_rate']['value'])} of {group['n']:,}"
            for group in entry["groups"]
            if group["n"]
        ]
        flagged = [key for key, gap in entry["unfairness"].items() if gap["flagged"]]
        rows.append(
            {
                "Stratum": stratum["value"],
                capitalised(sentences.rate_name(audit)): "; ".join(rates),
                "Lowest ratio": ratio_text(entry["impact"]["large_groups"]["ratio"]),
                "Flagged": ", ".join(readable(CRITERIA_BY_KEY[key].rate) for key in flagged),
            }
        )
    name = group_name(audit["attributes"][index]["columns"])
    return Table(pd.DataFrame(rows), f"By {name}, for each value of {audit['within']}.")


def rate_chart(entry: Entry, name: str, audit: Audit) -> Dots:
    """Return a chart of one rate by group, which marks the groups that are worse off."""
    harmed = [
        harm["values"]
        for harm in sentences.harms(audit)
        if harm["columns"] == entry["columns"] and harm["rate"] == name
    ]
    groups, remark = largest_groups(entry["groups"], harmed)
    dots = []
    for group in groups:
        rate = group["rates"][name]
        if not isnan(rate["value"]):
            numbers = rate["value"], rate["low"], rate["high"], rate["pooled"]
            dots.append(Dot(group_name(group["values"]), *numbers, group["values"] in harmed))
    dots.sort(key=lambda dot: dot.ring or 0)
    caption = (
        f"The groups by {group_name(entry['columns'])}: {sentences.meaning(name, audit)}, with "
        "95% confidence intervals. A ring marks the pooled estimate, which borrows information "
        "from similar groups."
    )
    if harmed:
        caption += " Diamonds mark the groups that are worse off."
    line = None
    highest = entry["impact"]["large_groups"]["highest"]
    if name == "favourable_rate" and highest and not audit["favourable_assumed"]:
        top = next(group for group in entry["groups"] if group["values"] == highest)
        line = FOUR_FIFTHS * top["rates"][name]["value"]
        caption += " The dashed line is four fifths of the highest large group's rate."
    return Dots(dots, caption + remark, line)


def _reference_cell(group: Group, impact: Impact) -> dict[str, str]:
    """Return a group's ratio to the reference under its heading, if the user named a reference."""
    if "reference" not in impact:
        return {}
    heading = f"Ratio to the reference, {group_name(impact['reference'])}"
    return {heading: ratio_text(group["impact_ratio_to_reference"])}


def _estimated_gap(gap: Gap) -> str:
    if gap["estimate_low"] == 0:
        return f"no more than {points(gap['estimate_high'])}"
    return with_interval(gap["estimate"], gap["estimate_low"], gap["estimate_high"])


def _finding(gap: Gap) -> str:
    if isnan(gap["value"]):
        return "undefined"
    return "FLAG" if gap["flagged"] else "not significant"
