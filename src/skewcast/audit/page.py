"""A report as the sections of an HTML page, with plots."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skewcast.audit.content import Content, Entry, Group, PlacedEntry, is_audit
from skewcast.audit.findings import findings
from skewcast.audit.presentation import gaps_table, groups_table, summary_tables
from skewcast.data.groups import group_name
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.html import Block, Findings, Folded, Image, Paragraph, Section, Table
from skewcast.reporting.names import readable
from skewcast.reporting.style import (
    COLORS,
    GREY,
    figure_style,
    panels,
    png_bytes,
    shared_legend,
    shortened,
)

_PLOTTED_GROUPS = 30
_HOW_TO_READ = (
    "A gap is the mean difference between two groups' rates. Its noise floor is the gap to expect "
    "from a classifier that ignores the groups, at these group sizes. A gap is flagged if its "
    "p-value, adjusted for the number of tests, is at most {alpha:g}. The test weighs large groups "
    "too, so it can flag a difference between them that tiny groups hide from the mean. Brackets "
    "hold 95% Wilson intervals."
)


def sections(content: Content) -> list[Section]:
    summary: list[Block] = [Findings(findings(content)), *summary_tables(content)]
    if is_audit(content):
        summary.append(Paragraph(_HOW_TO_READ.format(alpha=content["alpha"])))
    for placed in content["forecast"]["attributes"] if "forecast" in content else []:
        name, measure = group_name(placed["columns"]), content["forecast"]["measure"]
        caption = f"The study's curves and 90% intervals. The dashed line is this file's {name}."
        summary.append(Image(png_bytes(_forecast(placed, measure)), caption))
    details = [
        Section(group_name(entry["columns"]), _details(entry, content))
        for entry in content["attributes"]
    ]
    return [Section("Findings", summary), *details]


def _details(entry: Entry, content: Content) -> list[Block]:
    largest = sorted(entry["groups"], key=lambda group: -group["n"])[:_PLOTTED_GROUPS]
    shown = f" The {len(largest)} largest are shown." if len(largest) < len(entry["groups"]) else ""
    groups = Table(groups_table(entry, content, ["favourable_rate"]), "Groups.")
    listed: Block = Folded("All groups", [groups]) if shown else groups
    if "unfairness" not in entry:
        return [Image(png_bytes(_sizes(largest)), f"Rows in each group.{shown}"), listed]
    names = [criterion.rate for criterion in CRITERIA_BY_KEY.values()]
    rates = Table(groups_table(entry, content, names), "The criteria's rates.")
    caption = f"Left: groups' rates, with 95% intervals.{shown} Right: each gap against noise."
    return [
        Image(png_bytes(_rates_and_gaps(largest, entry)), caption),
        Table(gaps_table(entry), "Gaps."),
        listed,
        Folded("All rates", [rates]),
    ]


@figure_style()
def _sizes(groups: list[Group]) -> Figure:
    figure, ((axes,),) = panels(1, 1, 0.7 + 0.2 * len(groups))
    bars = axes.barh(range(len(groups)), [group["n"] for group in groups], color=COLORS[0])
    axes.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize="small")
    axes.set_xlabel("Rows")
    axes.margins(x=0.08)
    _label_rows(axes, [group_name(group["values"]) for group in groups])
    return figure


@figure_style()
def _rates_and_gaps(groups: list[Group], entry: Entry) -> Figure:
    groups = [group for group in groups if group["n"]]
    figure, ((left, right),) = panels(1, 2, 1 + 0.19 * max(len(groups), 6))
    rates = [group["rates"]["favourable_rate"] for group in groups]
    value, low, high = (_numbers(rates, key) for key in ("value", "low", "high"))
    left.hlines(range(len(groups)), low, high, color=COLORS[0])
    left.plot(value, range(len(groups)), "o", color=COLORS[0], markersize=4)
    if highest := entry["impact"]["large_groups"]["highest"]:
        top = next(group for group in entry["groups"] if group["values"] == highest)
        level = FOUR_FIFTHS * top["rates"]["favourable_rate"]["value"]
        left.axvline(level, color=GREY, linestyle="--", label="80% of the top large group")
    left.set(xlabel="Rate of the favourable outcome", xlim=(-0.03, 1.03))
    _label_rows(left, [group_name(group["values"]) for group in groups])

    gaps, rows = list(entry["unfairness"].values()), np.arange(len(entry["unfairness"]))
    right.barh(rows, _numbers(gaps, "noise_high"), color="#dddddd", label="95% of noise")
    right.plot(
        _numbers(gaps, "noise_floor"), rows, "|", color=GREY, markersize=11, label="Noise floor"
    )
    flagged = np.array([gap["flagged"] for gap in gaps])
    for chosen, style, color, label in (
        (~flagged, "o", 0, "Gap"),
        (flagged, "D", 1, "Flagged gap"),
    ):
        right.plot(
            _numbers(gaps, "value")[chosen], rows[chosen], style, color=COLORS[color], label=label
        )
    right.set(xlabel="Mean gap between two groups", xlim=(0, None))
    _label_rows(right, [readable(criterion) for criterion in entry["unfairness"]])
    shared_legend(figure)
    return figure


@figure_style()
def _forecast(entry: PlacedEntry, measure: str) -> Figure:
    figure, grid = panels(1, len(entry["criteria"]), 2, sharex=True, sharey=True)
    for axes, (criterion, scores) in zip(grid.flat, entry["criteria"].items(), strict=True):
        curve = {name: np.array(values, dtype=float) for name, values in scores["curve"].items()}
        axes.fill_between(curve["balance"], curve["low"], curve["high"], color="#d3e6f2")
        axes.plot(curve["balance"], curve["expected"], color=COLORS[0])
        axes.axvline(entry["balance"], color=COLORS[1], linestyle="--")
        axes.set_title(readable(criterion))
    grid[0, 0].set(ylabel="Measured gap", ylim=(0, None))
    figure.supxlabel(f"Balance ({readable(measure)})", fontsize="medium")
    return figure


def _numbers(records: Sequence[Mapping[str, object]], key: str) -> np.ndarray:
    return np.array([record[key] for record in records], dtype=float)


def _label_rows(axes: Axes, labels: list[str]) -> None:
    short = [shortened(label) for label in labels]
    # Shortening must not give two groups one name.
    unique = [f"{s} [{i + 1}]" if short.count(s) > 1 else s for i, s in enumerate(short)]
    axes.set_yticks(range(len(labels)), unique)
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
