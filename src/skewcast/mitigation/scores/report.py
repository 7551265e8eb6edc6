"""What fair thresholds change, in words, tables and plots."""

from typing import Any, TypedDict

import pandas as pd

from skewcast.audit import headline, page, presentation
from skewcast.audit.content import AuditContent, Record
from skewcast.audit.findings import verdict_text
from skewcast.data.groups import group_name
from skewcast.reporting.html import (
    Block,
    Findings,
    Image,
    Lead,
    Paragraph,
    Section,
    Table,
    Warnings,
)
from skewcast.reporting.numbers import chance, percent, ratio_text
from skewcast.reporting.report import Report

LAW = (
    "Thresholds that differ by protected group are unlawful in some settings, such as employment "
    "and credit in the United States. Take legal advice before you use them."
)
_MAX_IN_A_TERMINAL = 7


class Content(TypedDict):
    """The JSON of docs/mitigation.md."""

    rows: int
    rows_held_out: int
    min_ratio: float
    cost: float | None
    share: float | None
    threshold_before: float
    chance: float
    chance_of_four_fifths: float
    chance_among_large_groups: float
    thresholds: list[dict[str, Any]]
    frontier: list[dict[str, float]]
    before: AuditContent
    after: AuditContent
    warnings: list[str]
    notes: list[str]
    record: Record


class MitigationReport(Report):
    def __init__(self, content: Content) -> None:
        self.content = self._content = content

    @property
    def findings(self) -> list[str]:
        warnings = [f"WARNING: {line}" for line in self._warnings()]
        return [self._lead(), *warnings, *self._details(), *self.content["notes"]]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.content["thresholds"])

    def _audits(self) -> dict[str, AuditContent]:
        return {"Before": self.content["before"], "After": self.content["after"]}

    def _warnings(self) -> list[str]:
        assumed = headline.warnings(self.content["after"])
        return [*self.content["warnings"], *assumed, LAW]

    def _lead(self) -> str:
        before, after = self._audits().values()
        ratios = [
            ratio_text(a["attributes"][-1]["impact"]["large_groups"]["ratio"])
            for a in (before, after)
        ]
        return (
            f"On {self.content['rows_held_out']:,} held-out rows, the lowest impact ratio among "
            f"large groups goes from {' to '.join(ratios)}, and accuracy from "
            f"{percent(before['accuracy'])} to {percent(after['accuracy'])}."
        )

    def _details(self) -> list[str]:
        content, (before, after) = self.content, self._audits().values()
        aim = (
            f"select {percent(content['share'])}"
            if content["share"]
            else f"select from a chance of {content['cost']:.3g} up"
        )
        return [
            f"The aim was to {aim}, at a ratio of {content['min_ratio']:g}. Before, one threshold "
            f"of {content['threshold_before']:g} predicted {before['positive']!r} for "
            f"{percent(before['positive_rate'])}. Now that is {percent(after['positive_rate'])}.",
            "That ratio is for both decisions, which is stricter than the 80% rule. The chance "
            "that it is 0.8 or more on new people is "
            f"{chance(content['chance_among_large_groups'])} among the large groups, and "
            f"{chance(content['chance_of_four_fifths'])} among all.",
            *(
                f"After: {headline.harm_sentence(harm, after)}"
                for harm in headline.worst_harms(after)[:2]
            ),
        ]

    def _ratios(self, most: int | None = None) -> Table:
        columns = {
            name: [
                f"{ratio_text(large['ratio'])}: {verdict_text(large)}"
                for large in (entry["impact"]["large_groups"] for entry in audit["attributes"])
            ]
            for name, audit in self._audits().items()
        }
        names = [group_name(entry["columns"]) for entry in self.content["after"]["attributes"]]
        caption = "The lowest impact ratio among large groups, against the 80% rule."
        return Table(pd.DataFrame({"Attribute": names, **columns})[:most], caption)

    def _terminal(self) -> list[Block]:
        first: list[Block] = [
            Lead(self._lead()),
            Warnings(self._warnings()),
            Findings(self._details()),
        ]
        return [*first, self._ratios(_MAX_IN_A_TERMINAL), Findings(self.content["notes"])]

    def _sections(self) -> list[Section]:
        # Late, since only the page needs Matplotlib.
        from skewcast.mitigation.scores.frontier import frontier_png

        content, frontier = self.content, pd.DataFrame(self.content["frontier"])
        caption = "What each ratio costs, on the rows that set the thresholds. ◆ is your choice."
        plot = Image(frontier_png(frontier, content["min_ratio"]), caption)
        parts = [Section("", [*self._terminal()[:3], self._ratios(), plot])]
        for name, audit in self._audits().items():
            blocks: list[Block] = [Lead(headline.verdict(audit))]
            blocks.append(
                Findings([headline.harm_sentence(h, audit) for h in headline.worst_harms(audit)])
            )
            for entry in [*headline.singles(audit), *audit["attributes"][1:][-1:]]:
                blocks += [
                    page.rate_plot(entry, "favourable_rate", audit),
                    Table(presentation.gaps_table(entry), ""),
                ]
            parts.append(Section(f"{name}: the audit of the held-out rows", blocks))
        thresholds = [
            {
                "Group": group_name(each["values"]),
                "Rows": each["n"],
                "Selected above": f"{each['threshold']:.6g}",
            }
            for each in content["thresholds"]
        ]
        details: list[Block] = [
            Paragraph(
                "The saved thresholds are set on all rows. The audits use a second set, from the "
                "rows that were not held out."
            ),
            Table(pd.DataFrame(thresholds), "Thresholds."),
            Table(frontier, "The frontier."),
        ]
        record: list[Block] = [page.record_table(content["record"]), Findings(content["notes"])]
        return [*parts, Section("Thresholds", details), Section("Data and notes", record)]
