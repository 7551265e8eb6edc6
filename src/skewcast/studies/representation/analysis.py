"""Make the representation study's tables, and a figure for each of its four questions."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skewcast.measures.balance import MEASURES
from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels, tick_labels, wrapped
from skewcast.reporting.figures.plots import Series, correlation_axes
from skewcast.reporting.figures.style import GREY, GUIDE, figure_width, scaled, shortened
from skewcast.reporting.names import capitalised, readable
from skewcast.reporting.numbers import exact_percent
from skewcast.storage.migrations import representation_scores
from skewcast.storage.results import read_frame
from skewcast.studies.representation import MORE_ROWS
from skewcast.studies.representation.methods_section import methods
from skewcast.studies.representation.report import CAPTIONS, for_people, headline_part
from skewcast.studies.representation.tables import HARMED, OTHERS, REAL_ROWS, TOGETHER, tables

_MOST_GROUPS_LISTED = 24
"""The most groups that the figure of harms shows, so that it fits on a page."""


def analyse(stored: Path) -> Analysis:
    rows, record = read_frame(stored)
    rows, settings = representation_scores(rows), record["settings"]
    small = settings["small_share"]
    made = tables(rows, small, settings.get("validation", ()))
    groups = made["groups"][made["groups"].part != TOGETHER]
    figures = {
        "decisions": _decisions(groups, made["decisions"], made["harm"], small),
        "harm": _harm(groups),
        "indexes": _indexes(made["indexes"], rows[rows.share == small], groups),
        "remedies": _remedies(made["remedies"]),
    }
    return Analysis(made, CAPTIONS, figures, for_people, {"methods.tex": methods(rows, record)})


def _decisions(
    groups: pd.DataFrame, decisions: pd.DataFrame, harm: pd.DataFrame, small: float
) -> Figure:
    """Plot what an equal share does to each group's error and decisions (first classifier only)."""
    keys = ["dataset", "group", "classifier"]
    rows = groups.loc[groups.classifier == groups.classifier.iloc[0], keys]
    rows = rows.merge(decisions[decisions.remedy == REAL_ROWS])
    rows = rows.assign(fall=-100 * rows.relative_brier, change=100 * rows.favourable_rate)
    rows["kind"] = np.where(
        rows.favourable == "assumed",
        "positive decisions, where no outcome is favourable",
        "favourable decisions",
    )
    label = "Change in its rate of decisions (points)"
    if rows.change.isna().all():  # An earlier release stored only the gaps between groups.
        gaps = rows[keys].merge(harm[harm.share == small]).independence
        rows = rows.assign(change=-100 * gaps, kind="selection rates")
        label = "Change in its gap to the others (points)"
    title = f"A group goes from {exact_percent(small)} of the training rows to an equal share"
    figure, ((axes,),) = panels([""], [title], 3.2, margin=0.6)
    axes.axhline(0, **GUIDE)
    kinds = Series("kind", sorted(rows.kind))
    kinds.dots(axes, rows, "fall", "change", s=26)
    axes.set(xlabel="Fall in its error (% of its Brier score)", ylabel=label)
    if rows.favourable_rate.notna().any():
        _label_extremes(axes, rows)
    add_legend(figure, kinds.dot_legend())
    return figure


def _label_extremes(axes: Axes, rows: pd.DataFrame) -> None:
    """Label the groups that gain and lose the most decisions, in a column right of the dots."""
    count = 3 if figure_width() > scaled(5) else 2
    gaining = rows[rows.change >= 0.5].nlargest(count, "change")
    losing = rows[rows.change <= -0.5].nsmallest(count, "change")
    left, right = axes.get_xlim()
    axes.set_xticks([x for x in axes.get_xticks() if left <= x <= right])
    axes.set_xlim(left, left + (right - left) / 0.62)
    width = 0.36 * (figure_width() / scaled(1) - 0.7)
    leader = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (0, 0.5), "shrinkB": 4.5}
    for extremes, sign, verb in ((gaining, 1, "gains"), (losing, -1, "loses")):
        axes.scatter(extremes.fall, extremes.change, 80, "none", edgecolors=GREY, linewidths=0.5)
        for rank, row in enumerate(extremes.itertuples()):
            # Drop the attribute's name before a category such as "Female", which is clear on its
            # own. Keep it before a band such as "< 30".
            name = shortened(re.sub(r"\S+: (?=[^\W\d])", "", row.group).replace(":", ""), 28)
            change = f"{verb} {abs(row.change):.0f} points"
            if row.favourable == "assumed":
                change = f"{abs(row.change):.0f} points {'more' if sign > 0 else 'fewer'} positives"
            axes.annotate(
                wrapped(f"{capitalised(name)} in {row.dataset}: {change}", width),
                (row.fall, row.change),
                (0.64, 0.5 + sign * 0.48 * (1 - (rank + 0.5) / count)),
                bbox={"color": "white", "pad": 1},
                textcoords="axes fraction",
                size="small",
                va="center",
                arrowprops=leader,
            )


def _harm(groups: pd.DataFrame) -> Figure:
    """Plot the harm of the most harmed groups, and the part of it that is due to too few rows."""
    names = groups.dataset + ", " + groups.group
    is_wide = figure_width() > scaled(5)
    short = names.str.replace(r"\S+: ", "", regex=True)
    groups = groups.assign(name=names if is_wide or short.nunique() < names.nunique() else short)
    order = groups.groupby("name").relative_harm.mean().nlargest(_MOST_GROUPS_LISTED).index
    rows = groups[groups.name.isin(order)]
    scale = 100 * rows.relative_harm / rows.harm
    rows = rows.assign(position=order.get_indexer(rows.name))
    rows[["harm", "low", "high", "too_few_rows"]] = rows[
        ["harm", "low", "high", "too_few_rows"]
    ].mul(scale, axis=0)
    labels, height = tick_labels(list(order))
    titles = ["The whole harm", "Due to too few rows"]
    titles = titles if is_wide and rows.too_few_rows.notna().any() else titles[:1]
    figure, (panel,) = panels([""], titles, max(height, 1.5), margin=2, sharex="all")
    classifiers = Series("classifier", groups.classifier)
    classifiers.intervals(panel[0], rows, "harm", "position")
    for axes in panel[1:]:
        classifiers.intervals(axes, rows.assign(low=0, high=0), "too_few_rows", "position")
    for axes in panel:
        correlation_axes(axes, labels)
        axes.set_xlabel("Rise in its Brier score (%)")
    add_legend(figure, classifiers.dot_legend())
    return figure


def _indexes(indexes: pd.DataFrame, files: pd.DataFrame, groups: pd.DataFrame) -> Figure:
    """Plot how well each index ranks the groups' harms, and the first draw's forecasts."""
    part = headline_part(groups)
    indexes, groups = indexes[indexes.part == part], groups[groups.part == part]
    names = list(dict.fromkeys(indexes["index"]))
    labels, height = tick_labels(list(map(readable, names)))
    first = files[files.draw == 0].dropna(subset="forecast_value").drop(columns="favourable")
    first = first.drop(columns="favourable_rate").merge(groups)
    quantities = {"harm": ("forecast", "Harm (Brier score)")}
    if "forecast_favourable_rate_value" in first:
        quantities["favourable_rate"] = "forecast_favourable_rate", "Change in decisions"
    titles = ["Each index of the harm", *(title for _, title in quantities.values())]
    figure, ((ranks, *scatters),) = panels(
        [""], titles, max(height, 1.9), least_width=1.5, margin=1.2, sharey="none"
    )
    classifiers = Series("classifier", groups.classifier)
    rows = indexes.assign(
        position=indexes["index"].map(names.index), low=indexes.rank_low, high=indexes.rank_high
    )
    classifiers.intervals(ranks, rows, "rank_correlation", "position")
    correlation_axes(ranks, labels)
    ranks.set(xlabel="Rank correlation", xlim=(None, 1))
    for position in range(len(MEASURES)):
        ranks.text(0.03, position, "the same for all", color=GREY, va="center")
    colours = list(first.classifier.map(classifiers.colors))
    for axes, (truth, (start, _)) in zip(scatters, quantities.items(), strict=True):
        axes.axline((0, 0), slope=1, **GUIDE)
        axes.vlines(first[truth], first[f"{start}_low"], first[f"{start}_high"], colours, lw=0.5)
        classifiers.dots(axes, first, truth, f"{start}_value", s=12)
        axes.set(xlabel="True value", ylabel="Forecast")
    add_legend(figure, classifiers.dot_legend())
    return figure


def _remedies(remedies: pd.DataFrame) -> Figure:
    """Plot each remedy's effect on the group's error, the others' error and the selection gap."""
    titles = {
        "won_back": "Brier score won back",
        "cost_to_others": "Cost to the others",
        "selection_gap": "Change in the gap in selection rates",
    }
    kinds = [HARMED, OTHERS]
    remedies = remedies[remedies.groups.isin(kinds) & (remedies.remedy != MORE_ROWS)]
    remedies = remedies.assign(**100 * remedies[[*titles, "low", "high"]])
    names = list(dict.fromkeys(remedies.remedy))
    labels, height = tick_labels(names)
    figure, grid = panels(kinds, list(titles.values()), 1.7 * height, margin=1.5)
    classifiers = Series("classifier", remedies.classifier)
    for axes, (kind, column) in zip(grid.flat, product(kinds, titles), strict=True):
        rows = remedies[remedies.groups == kind]
        rows = rows.assign(position=rows.remedy.map(names.index))
        if column != "won_back":
            rows = rows.assign(low=rows[column], high=rows[column])
        classifiers.intervals(axes, rows, column, "position")
        correlation_axes(axes, labels)
        axes.set_xlabel("Points" if kind == OTHERS else "")
    add_legend(figure, classifiers.dot_legend())
    return figure
