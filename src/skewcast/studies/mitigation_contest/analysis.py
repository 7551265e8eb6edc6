"""The contest's tables, and its figures."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GUIDE, shortened
from skewcast.storage import migrations
from skewcast.storage.results import read_frame
from skewcast.studies.ethical_adversaries.figures import draw_runs
from skewcast.studies.mitigation_contest import comparison, contest, opportunity


def analyse(stored: Path) -> Analysis:
    counts, record = read_frame(stored)
    counts = migrations.mitigation_counts(counts)
    runs = comparison.runs(counts)
    sweep = comparison.sweep(runs)
    printed = comparison.paper_text(counts, record)
    tables = {
        "sweep": sweep,
        "comparison": comparison.comparison(sweep),
        "winners": contest.winners(runs, sweep),
        "differences": contest.differences(runs, sweep),
        "holding": comparison.holding(runs),
        "opportunity": opportunity.table(counts),
    }
    figures = {"tradeoff": tradeoff(sweep), "paper_text": printed_settings(printed)}
    files = {"runs.csv": runs, "paper_text.csv": printed}
    captions = comparison.CAPTIONS | {"opportunity": opportunity.CAPTION}
    return Analysis(tables, captions, figures, comparison.for_people, files)


def tradeoff(sweep: pd.DataFrame) -> Figure:
    """Accuracy against DFR: a row for each case, and a column for each kind of method."""
    fairness = "true_dfr" if sweep.true_dfr.notna().any() else "dfr"
    sweep = sweep.assign(dfr=sweep[fairness], dfr_sd=sweep[f"{fairness}_sd"])
    sweep = sweep.assign(label=sweep.method.map(lambda key: comparison.CONTESTANTS[key].label))
    sweep.loc[sweep.adversary_weight.notna(), "label"] += ", by λ"
    methods = Series("label", sweep.label)
    cases = list(sweep.groupby("case", sort=False))
    figure, grid = panels(
        [shortened(str(case)) for case, _ in cases], ["Group known", "Group not known"], 1.1
    )
    for row, (_, settings) in zip(grid, cases, strict=True):
        for axes, needs_group in zip(row, (True, False), strict=True):
            _draw_methods(axes, settings[settings.needs_group == needs_group], methods)
            axes.axvline(FOUR_FIFTHS, **GUIDE)
            axes.set(xlim=(0, 1))
    where = "on the whole population" if fairness == "true_dfr" else "on the test rows"
    figure.supxlabel(f"Differential fairness ratio of the intersection, {where}")
    figure.supylabel("Accuracy")
    add_legend(figure, methods.dot_legend() | {"80% rule": Line2D([], [], **GUIDE)})
    return figure


def printed_settings(trajectory: pd.DataFrame) -> Figure:
    """The one run of the paper's printed settings. Diverged iterations are marked, not drawn."""
    figure, ((axes,),) = panels([""], [""], 2)
    if trajectory.empty:
        axes.set(title="Not run: mitigation.paper_text is null", xticks=[], yticks=[])
        return figure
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


def _draw_methods(axes: Axes, settings: pd.DataFrame, methods: Series) -> None:
    """All settings hollow, and the one chosen on validation rows filled, with its spread."""
    settings = settings.dropna(subset="accuracy").sort_values("adversary_weight")
    for label, own in settings.groupby("label", sort=False):
        look: dict[str, Any] = {"color": methods.colors[label], "linewidth": 0.7}
        line = "-" if own.adversary_weight.notna().any() else "none"
        marker = methods.markers[label]
        axes.plot(own.dfr, own.accuracy, linestyle=line, marker=marker, ms=4, mfc="white", **look)
        best = own[own.chosen]
        spread = best.accuracy_sd.fillna(0), best.dfr_sd.fillna(0)
        axes.errorbar(best.dfr, best.accuracy, *spread, linestyle="none", **look)
    methods.dots(axes, settings[settings.chosen], "dfr", "accuracy", s=28)
