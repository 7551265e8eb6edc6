"""A report's content as tables, for the terminal and for the page."""

from collections.abc import Mapping, Sequence
from math import isnan

import numpy as np
import pandas as pd

from skewcast.audit.content import Content, Entry, Gap, PlacedEntry, Placement
from skewcast.audit.findings import findings
from skewcast.data.groups import group_name
from skewcast.reporting.html import Block, Findings, Heading, Paragraph, Table
from skewcast.reporting.names import readable
from skewcast.reporting.tables import UNDEFINED, p_value_text

_TERMINAL_GROUPS = 40
_TERMINAL_ATTRIBUTES = 7
# A bare "never" would reassure about a file that is less balanced than any dataset of the study.
_PASSED = {"always": "at every studied balance", "never": "at no studied balance"}


def overview(content: Content) -> list[Block]:
    """For the terminal, where what comes last is seen first."""
    blocks: list[Block] = []
    entries = content["attributes"]
    if len(entries) > _TERMINAL_ATTRIBUTES:
        entries = [entry for entry in entries if len(entry["columns"]) == 1]
    for entry in entries:
        groups = groups_table(entry, content, ["favourable_rate"])
        blocks += [Heading(group_name(entry["columns"])), Table(groups[:_TERMINAL_GROUPS], "")]
        if (more := len(groups) - _TERMINAL_GROUPS) > 0:
            blocks.append(Paragraph(f"{more:,} more groups are in the JSON and the HTML page."))
        if "unfairness" in entry:
            blocks.append(Table(gaps_table(entry), ""))
    shown = content.copy()
    shown["attributes"] = entries
    blocks += [Heading("Overview"), *summary_tables(shown)]
    blocks += [Heading("Findings"), Findings(findings(shown))]
    if hidden := len(content["attributes"]) - len(entries):
        gaps = [e.get("unfairness", {}) for e in content["attributes"][len(entries) :]]
        flags = sum(gap["flagged"] for each in gaps for gap in each.values())
        text = f"The {hidden} intersections, with {flags} flags, are in the JSON and the HTML page."
        blocks.append(Paragraph(text))
    return blocks


def summary_tables(content: Content) -> list[Block]:
    balance, impact = [], []
    for entry in content["attributes"]:
        name = group_name(entry["columns"])
        balance.append({"Attribute": name, **entry["balance"]})
        if "balance_with_target" in entry:
            combined = group_name([*entry["columns"], content["target"]["column"]])
            balance.append({"Attribute": combined, **entry["balance_with_target"]})
        if "impact" in entry:
            row = {"Attribute": name, "DFR": entry["dfr"]}
            ratios = entry["impact"]["all_groups"], entry["impact"]["large_groups"]
            for result, label in zip(ratios, ("All groups", "Groups from 2%"), strict=True):
                verdict = "passes" if result["passes"] else "fails"
                row[label] = None if isnan(result["ratio"]) else f"{result['ratio']:.3f} {verdict}"
            impact.append(row)
    tables: list[Block] = [Table(_frame(balance), "Balance, from 0 to 1. Empty groups count.")]
    if impact:
        caption = "Differential fairness ratio, and the lowest impact ratio against the 80% rule."
        tables.append(Table(_frame(impact), caption))
    if placement := content.get("forecast"):
        tables += [forecast_table(placed, placement) for placed in placement["attributes"]]
    return tables


def groups_table(entry: Entry, content: Content, rates: Sequence[str]) -> pd.DataFrame:
    total, rows = sum(group["n"] for group in entry["groups"]), []
    for group in entry["groups"]:
        row: dict[str, object] = {"Group": group_name(group["values"]), "Rows": group["n"]}
        if "rates" in group:
            row |= {readable(name): _with_interval(**group["rates"][name]) for name in rates}
            if "favourable_rate" in rates:
                row["Impact ratio"] = group["impact_ratio"]
                if entry["impact"]["left_out"]:
                    row["Among groups from 2%"] = group["impact_ratio_large_groups"]
        else:
            row["Share"] = group["n"] / total if total else None
            for label, n in zip(
                content["target"]["values"] if "target" in content else [],
                group.get("n_by_target", []),
                strict=True,
            ):
                row[f"{content['target']['column']} = {label}"] = n
        note = "too small" if group["too_small"] else "" if group["n"] else "empty"
        rows.append({**row, "Note": note})
    table = _frame(rows)
    return table if table.Note.any() else table.drop(columns="Note")


def gaps_table(entry: Entry) -> pd.DataFrame:
    return _frame(
        [
            {
                "criterion": criterion,
                "Gap": gap["value"],
                "Noise floor": gap["noise_floor"],
                "p": p_value_text(gap["p_value"]),
                "Adjusted p": p_value_text(gap["p_adjusted"]),
                "Verdict": _verdict(gap),
            }
            for criterion, gap in entry["unfairness"].items()
        ]
    )


def forecast_table(entry: PlacedEntry, forecast: Placement) -> Table:
    rows = []
    for criterion, scores in entry["criteria"].items():
        limit = scores["tolerance_passed_below"]
        passed = (
            _PASSED.get(scores["tolerance_passed"] or "") if isnan(limit) else f"below {limit:.3f}"
        )
        rows.append(
            {
                "criterion": criterion,
                "Gap (90% interval)": _with_interval(
                    scores["expected"], scores["low"], scores["high"]
                ),
                f"Likely over {forecast['tolerance']:g}": passed,
                "Skill": scores["skill"],
                "Coverage": scores["coverage"],
                "Skill on other data": scores["skill_other_data"],
                "Coverage there": scores["coverage_other_data"],
            }
        )
    balance = UNDEFINED if isnan(entry["balance"]) else f"{entry['balance']:.3f}"
    caption = (
        f"Forecast for {group_name(entry['columns'])} ({readable(forecast['measure'])} {balance}), "
        f"from the study's {entry['study_attribute']}. A skill of 0 is a constant's."
    )
    return Table(_frame(rows), caption)


def _verdict(gap: Gap) -> str:
    if isnan(gap["value"]):
        return "undefined"
    return "FLAG" if gap["flagged"] else "within noise"


def _with_interval(value: float, low: float, high: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:.3f} ({low:.3f}–{high:.3f})"


def _frame(rows: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    return pd.DataFrame([{k: np.nan if v is None else v for k, v in row.items()} for row in rows])
