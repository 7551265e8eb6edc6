"""Plot accuracy against fairness, and the run with the paper's printed settings."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.figures.labels import label_points
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GREY, GUIDE, shortened
from skewcast.studies.ethical_adversaries.figures import draw_runs
from skewcast.studies.mitigation_contest.comparison import fairness_column, labelled

_DOMINATED: dict[str, Any] = {"linestyle": "none", "ms": 3, "mfc": "white", "mew": 0.6}
_CHOSEN: dict[str, Any] = {"linestyle": "none", "marker": "o", "ms": 8, "mfc": "none", "mew": 0.6}


def tradeoff(sweep: pd.DataFrame, *, needs_group: bool) -> Figure:
    """Draw accuracy against fairness for each case, with each method's Pareto front."""
    fairness = fairness_column(sweep)
    rows = sweep[sweep.needs_group == needs_group]
    rows = rows.assign(dfr=rows[fairness], label=labelled(rows).method)
    rows.loc[rows.adversary_weight.notna(), "label"] += ", labelled with λ"
    methods = Series("label", rows.label)
    cases = rows.case.unique()
    figure, (grid,) = panels(
        [""], list(map(shortened, cases)), 1.6, least_width=2.6, sharex="none", sharey="none"
    )
    points = [rows[rows.case == case].dropna(subset=["dfr", "accuracy"]) for case in cases]
    for axes, settings in zip(grid, points, strict=True):
        _draw_fronts(axes, settings, methods)
        axes.axvline(FOUR_FIFTHS, **GUIDE)
        axes.margins(0.1, 0.18)
        # The axis may extend past 0 and 1 to make room for labels, but a ratio cannot, so drop
        # those ticks.
        left, right = axes.get_xlim()
        axes.set_xticks([x for x in axes.get_xticks() if max(left, 0) <= x <= min(right, 1)])
    where = "on the whole population" if fairness == "true_dfr" else "on the test rows"
    figure.supxlabel(f"Differential fairness ratio of the intersection, {where}")
    figure.supylabel("Accuracy")
    marks = {
        "Pareto front": Line2D([], [], color=GREY, marker="o", ms=4),
        "Other settings": Line2D([], [], color=GREY, marker="o", **_DOMINATED),
        "Chosen setting": Line2D([], [], color=GREY, **_CHOSEN),
        "Four-fifths rule": Line2D([], [], **GUIDE),
    }
    add_legend(figure, methods.dot_legend() | marks)
    figure.draw_without_rendering()  # Fix the layout first, because placing labels depends on it.
    for axes, settings in zip(grid, points, strict=True):
        texts = ["" if pd.isna(weight) else f"{weight:g}" for weight in settings.adversary_weight]
        label_points(axes, settings[["dfr", "accuracy"]].to_numpy(), texts)
    return figure


def printed_settings(trajectory: pd.DataFrame) -> Figure:
    """Draw the one run of the paper's printed settings, and mark the iterations that diverged."""
    figure, ((axes,),) = panels([""], [""], 2)
    rows = trajectory.assign(percent=trajectory.iteration.clip(lower=0))
    metrics = Series("variable", ["dfr", "accuracy", "positive_rate"], are_keys=True)
    draw_runs(axes, rows.melt(["iteration", "percent"], list(metrics.names)), "value", metrics)
    axes.axhline(FOUR_FIFTHS, **GUIDE)
    legend = metrics.line_legend()
    if len(diverged := rows.percent[rows.diverged]):
        (legend["Diverged"],) = axes.plot(diverged, [-0.06] * len(diverged), "x", color="black")
    axes.set(xlabel="Iteration", ylabel="Value on the test rows")
    add_legend(figure, legend)
    return figure


def _draw_fronts(axes: Axes, settings: pd.DataFrame, methods: Series) -> None:
    for label, own in settings.sort_values("dfr").groupby("label", sort=False):
        look: dict[str, Any] = {"color": methods.colors[label], "marker": methods.markers[label]}
        front, others, chosen = (own[rows] for rows in (own.on_front, ~own.on_front, own.chosen))
        axes.plot(others.dfr, others.accuracy, **look, **_DOMINATED)
        axes.plot(front.dfr, front.accuracy, ms=3.5, linewidth=0.9, **look)
        axes.plot(chosen.dfr, chosen.accuracy, **look | _CHOSEN)
