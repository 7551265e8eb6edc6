"""The study's figures, one for each question, beside its tables."""

from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast.measures.balance import MEASURES
from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels, tick_labels
from skewcast.reporting.figures.plots import Series, correlation_axes
from skewcast.reporting.figures.style import GREY, GUIDE, figure_width, scaled
from skewcast.reporting.names import readable
from skewcast.storage.results import read_frame
from skewcast.studies.representation.report import CAPTIONS, for_people
from skewcast.studies.representation.tables import HARMED, OTHERS, tables


def analyse(stored: Path) -> Analysis:
    rows, record = read_frame(stored)
    small = record["settings"]["small_share"]
    made = tables(rows, small)
    figures = {
        "harm": _harm(made["harm"], small),
        "indexes": _indexes(made["indexes"], rows[rows.share == small], made["groups"]),
        "remedies": _remedies(made["remedies"]),
    }
    return Analysis(made, CAPTIONS, figures, for_people)


def _harm(harm: pd.DataFrame, small: float) -> Figure:
    """Each group's harm at the small share, and where there is room, at every share."""
    names = harm.dataset + ", " + harm.group
    is_wide = figure_width() > scaled(5)
    if (
        not is_wide
        and (short := names.str.replace(r"\S+: ", "", regex=True)).nunique() == names.nunique()
    ):
        names = short
    harm = harm.assign(name=names, percent=100 * harm.relative_harm)
    rows = harm[harm.share == small]
    order = rows.groupby("name").percent.mean().sort_values(ascending=False).index
    labels, height = tick_labels(list(order))
    titles = [f"At a share of {100 * small:g}%", "At every share"][: 1 + is_wide]
    figure, ((dots, *beside),) = panels([""], titles, max(height, 1.5), margin=1.5, sharey="none")
    scale = rows.percent / rows.harm
    rows = rows.assign(
        place=order.get_indexer(rows.name), low=rows.low * scale, high=rows.high * scale
    )
    classifiers = Series("classifier", harm.classifier)
    classifiers.intervals(dots, rows, "percent", "place")
    correlation_axes(dots, labels)
    dots.set_xlabel("Rise in its Brier score (%)")
    for curves in beside:
        for _, each in harm.assign(share=100 * harm.share).groupby("name"):
            classifiers.lines(curves, each, "share", "percent", lw=0.7)
        curves.axvline(100 * small, **GUIDE)
        curves.set(xlabel="Share of the training rows (%)", ylabel="Rise in its Brier score (%)")
    add_legend(figure, classifiers.dot_legend())
    return figure


def _indexes(indexes: pd.DataFrame, files: pd.DataFrame, groups: pd.DataFrame) -> Figure:
    """One file's forecast against the truth, and how well each index ranks the groups."""
    names = list(dict.fromkeys(indexes["index"]))
    labels, height = tick_labels(list(map(readable, names)))
    titles = ["How well it ranks the groups", "The forecast, from the first file"]
    figure, ((ranks, dots),) = panels([""], titles, max(height, 2.4), margin=1.2, sharey="none")
    classifiers = Series("classifier", groups.classifier)
    rows = indexes.assign(place=indexes["index"].map(names.index))
    classifiers.intervals(ranks, rows, "rank_correlation", "place")
    correlation_axes(ranks, labels)
    ranks.set(xlabel="Rank correlation with the harm", xlim=(None, 1))
    for place in range(len(MEASURES)):
        ranks.text(0.03, place, "the same for every group", color=GREY, va="center")
    first = files[files.draw == 0].dropna(subset="forecast_value").merge(groups)
    dots.axline((0, 0), slope=1, **GUIDE)
    colours = list(first.classifier.map(classifiers.colors))
    dots.vlines(first.harm, first.forecast_low, first.forecast_high, colours, lw=0.6, alpha=0.6)
    classifiers.dots(dots, first, "harm", "forecast_value")
    dots.set(xlabel="True harm (Brier score)", ylabel="Forecast, with its 90% interval")
    add_legend(figure, classifiers.dot_legend())
    return figure


def _remedies(remedies: pd.DataFrame) -> Figure:
    names = list(dict.fromkeys(remedies.remedy))
    labels, height = tick_labels(names)
    titles = {
        "won_back": "Brier score won back",
        "cost_to_others": "Cost to the others",
        "selection_gap": "Change in the gap in selection rates",
    }
    kinds = [HARMED, OTHERS]
    figure, grid = panels(kinds, list(titles.values()), 1.7 * height, margin=1.5)
    classifiers = Series("classifier", remedies.classifier)
    for axes, (kind, column) in zip(grid.flat, product(kinds, titles), strict=True):
        rows = remedies[remedies.groups == kind]
        rows = rows.assign(place=rows.remedy.map(names.index))
        if column != "won_back":
            rows = rows.assign(low=rows[column], high=rows[column])
        classifiers.intervals(axes, rows, column, "place")
        correlation_axes(axes, labels)
        axes.locator_params("x", nbins=4)
    add_legend(figure, classifiers.dot_legend())
    return figure
