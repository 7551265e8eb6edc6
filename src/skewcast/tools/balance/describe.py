"""Describe a table's balance in words, tables and charts.

An audit uses the same functions to describe its groups.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from skewcast._utils.errors import listing, rows
from skewcast.data.groups import group_name
from skewcast.reporting.charts import Dot, Dots, largest_groups
from skewcast.reporting.document import Block, Document, Opening, PageOnly, Section, Table
from skewcast.reporting.names import capitalised, population, unit
from skewcast.reporting.numbers import percent
from skewcast.reporting.report import data_section
from skewcast.tools.balance.results import Balance, BalanceEntry, GroupSize

_NO_VERDICT = (
    "Sizes alone cannot tell whether a small share harms a group. To find out, run skewcast "
    "forecast, which also uses the predictors and the outcomes."
)
_MAX_SHARE_LACKING = 0.05
"""The share of rows that may lack a group, a decision or the like without a warning."""
_MAX_IN_A_TERMINAL = 7
"""The most attributes that are printed in a terminal, which is what three columns give.

With more attributes, the intersections appear only on the HTML page.
"""


def describe(balance: Balance[BalanceEntry[GroupSize]]) -> Document:
    """Return the findings and sections of a balance report."""
    unlabelled = balance.get("rows_without_outcome", 0)
    warnings = data_warnings(balance, {"have no outcome": unlabelled})
    notes = list(balance["notes"])
    if unlabelled:
        notes.append(
            f"The balance with the target leaves out {rows(unlabelled)} without an outcome."
        )
    entries = balance["attributes"]
    main = [entry for entry in entries if is_main(entry, balance)]
    opening = Opening("", warnings, [*_sizes(balance, main), _NO_VERDICT])
    sections = [
        Section("", [opening, balance_table(balance)]),
        *(Section(group_name(each["columns"]), _groups(each, balance)) for each in entries),
        data_section(balance["record"], notes + thin_groups(balance, main)),
    ]
    findings = [*opening.sentences(), *_sizes(balance, entries), *thin_groups(balance, entries)]
    return Document([*findings, _NO_VERDICT, *notes], sections)


def is_main(entry: BalanceEntry[Any], balance: Balance[Any]) -> bool:
    """Return whether an attribute is printed in a terminal, and not only shown on the page."""
    return is_main_among(entry["columns"], len(balance["attributes"]))


def is_main_among(columns: Sequence[str], n_attributes: int) -> bool:
    """Return whether the attribute with these columns is printed in a terminal."""
    return len(columns) == 1 or n_attributes <= _MAX_IN_A_TERMINAL


def data_warnings(balance: Balance[Any], lacking: dict[str, int]) -> list[str]:
    """Return the warnings about the data, such as suppressed counts and many unknown groups.

    `lacking` adds other counts of incomplete rows. Each key completes the sentence "12% of the
    people ...".
    """
    lines = list(balance["warnings"])
    if suppressed := balance["not_reported"]:
        names = [group_name([value or "(unknown)" for value in values]) for values in suppressed]
        lines.append(
            f"Counts are not reported for {listing(names, 8)}. Those rows are in no rate or ratio, "
            "and they could change the result."
        )
    unknown = {
        f"are of unknown {entry['columns'][0]}": entry["rows_unknown"]
        for entry in balance["attributes"]
        if len(entry["columns"]) == 1
    }
    for what, count in (unknown | lacking).items():
        if (share := count / balance["rows"]) > _MAX_SHARE_LACKING:
            lines.append(
                f"{share:.0%} of the {unit(balance)} {what}. They could change the result."
            )
    return lines


def thin_groups(balance: Balance[Any], entries: Sequence[BalanceEntry[Any]]) -> list[str]:
    """Return a note for each attribute that has empty, small, unreported or unknown groups."""
    lines = []
    for entry in entries:
        suppressed = not_reported_in(entry, balance)
        empty = [group["values"] for group in entry["groups"] if group["n"] == 0]
        small = [group["values"] for group in entry["groups"] if group["too_small"]]
        kinds = {
            "empty": [values for values in empty if values not in suppressed],
            "not reported": [values for values in empty if values in suppressed],
            f"too small (under {balance['min_size']} rows)": small,
        }
        parts = [
            f"{kind}: {listing(map(group_name, groups), 6)}"
            for kind, groups in kinds.items()
            if groups
        ]
        if entry["rows_unknown"]:
            parts.append(f"{rows(entry['rows_unknown'])} of unknown group")
        if parts:
            lines.append(f"{group_name(entry['columns'])}: {'; '.join(parts)}.")
    return lines


def balance_table(balance: Balance[Any]) -> Table:
    """Return a table of the four measures of balance for each attribute."""
    table = []
    for entry in balance["attributes"]:
        table.append({"Attribute": group_name(entry["columns"]), **entry["balance"]})
        if "balance_with_target" in entry:
            combined = group_name([*entry["columns"], balance["target"]["column"]])
            table.append({"Attribute": combined, **entry["balance_with_target"]})
    caption = (
        "Four measures of balance. Each is 1 if all groups have the same size. Empty groups are "
        "included."
    )
    return Table(pd.DataFrame(table), caption)


def groups_table(
    entry: BalanceEntry[Any], balance: Balance[Any], cells_of: Callable[[Any], dict[str, object]]
) -> pd.DataFrame:
    """Return a row for each group, with its size, the cells from `cells_of`, and a note."""
    suppressed, counted = not_reported_in(entry, balance), capitalised(unit(balance))
    table = []
    for group in entry["groups"]:
        row = {"Group": group_name(group["values"]), counted: group["n"]}
        row |= {"Share": percent(group["share"]), **cells_of(group)}
        if group["values"] in suppressed:
            row["Note"] = "partly not reported" if group["n"] else "not reported"
        elif group["too_small"] or not group["n"]:
            row["Note"] = "too small" if group["n"] else "empty"
        table.append({**row, "Note": row.get("Note", "")})
    if entry["rows_unknown"]:
        blank = dict.fromkeys(table[0], "")
        table.append({**blank, "Group": "(unknown)", counted: entry["rows_unknown"]})
    frame = pd.DataFrame(table)
    return frame if frame.Note.any() else frame.drop(columns="Note")


def _sizes(balance: Balance[Any], entries: Sequence[BalanceEntry[GroupSize]]) -> list[str]:
    """Return sentences on the table's size, and on each attribute's smallest and largest group."""
    lines = [f"The table has {population(balance)}."]
    for entry in entries:
        name = group_name(entry["columns"])
        groups = [group for group in entry["groups"] if group["n"]]
        if len(groups) < 2:
            lines.append(f"By {name}, fewer than two groups have rows.")
            continue
        small = min(groups, key=lambda group: group["n"])
        large = max(groups, key=lambda group: group["n"])
        if small["n"] < large["n"]:
            lines.append(
                f"By {name}, the smallest group is {group_name(small['values'])!r} with "
                f"{small['n']:,}, and the largest is {group_name(large['values'])!r} with "
                f"{large['n']:,}."
            )
    return lines


def _groups(entry: BalanceEntry[GroupSize], balance: Balance[Any]) -> Iterator[Block]:
    """Yield a chart and a table of one attribute's group sizes."""

    def by_target(group: GroupSize) -> dict[str, object]:
        if "target" not in balance:
            return {}
        target = balance["target"]
        headings = [f"{target['column']} = {label}" for label in target["values"]]
        return dict(zip(headings, group["n_by_target"], strict=True))

    def blocks() -> Iterator[Block]:
        groups, remark = largest_groups(entry["groups"])
        shares = [Dot(group_name(g["values"]), g["share"], 0, g["share"]) for g in groups]
        yield Dots(shares, f"Each group's share of the people.{remark}")
        yield Table(groups_table(entry, balance, by_target), "")

    yield from blocks() if is_main(entry, balance) else [PageOnly(blocks())]


def not_reported_in(entry: BalanceEntry[Any], balance: Balance[Any]) -> list[list[str | None]]:
    """Return the attribute's groups for which some or all counts are suppressed."""
    names = [each["columns"][0] for each in balance["attributes"] if len(each["columns"]) == 1]
    positions = [names.index(name) for name in entry["columns"]]
    return [[values[position] for position in positions] for values in balance["not_reported"]]
