"""The mitigation study's figures."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skewcast.adversarial.analysis.figures import draw_lines, threshold
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.mitigation.comparison import ADVERSARY
from skewcast.mitigation.methods import METHODS
from skewcast.reporting.names import readable
from skewcast.reporting.style import (
    COLORS,
    GREY,
    MARKERS,
    figure_style,
    panels,
    shared_legend,
    shortened,
)


@figure_style()
def tradeoff(sweep: pd.DataFrame) -> Figure:
    """Accuracy against intersectional DFR on the test rows, a panel for each case."""
    cases = list(sweep.groupby("case", sort=False))
    columns = min(2, len(cases))
    rows = -(-len(cases) // columns)
    figure, grid = panels(rows, columns, 0.9 + 2.2 * rows, sharex=True)
    methods = [ADVERSARY, *(name for name in sweep.method.unique() if name != ADVERSARY)]
    for axes, (case, settings) in zip(grid.flat, cases, strict=False):
        for method, color, marker in zip(methods, cycle(COLORS), cycle(MARKERS)):
            _draw_method(
                axes, settings[settings.method == method], METHODS[method].label, color, marker
            )
        axes.axvline(FOUR_FIFTHS, color=GREY, linestyle="--", linewidth=0.8, label="80% rule")
        chance = settings[settings.chosen & (settings.method == ADVERSARY)].dfr_by_chance.mean()
        axes.axvline(chance, color=GREY, linestyle=":", label="DFR by chance")
        axes.set(title=shortened(str(case), 44), xlim=(0, 1))
    for axes in grid.flat[len(cases) :]:
        axes.set_visible(False)
    figure.supxlabel("Differential fairness ratio of the intersection", fontsize="medium")
    figure.supylabel("Accuracy", fontsize="medium")
    shared_legend(figure, columns=4)
    return figure


@figure_style()
def printed_settings(trajectory: pd.DataFrame) -> Figure:
    """The one run of the paper's printed settings. Diverged iterations are marked, not drawn."""
    figure, grid = panels(1, 1, 2.8)
    if trajectory.empty:
        grid[0, 0].set(title="Not run: mitigation.paper_text is null", xticks=[], yticks=[])
        return figure
    axes, rows = grid[0, 0], trajectory.assign(percent=trajectory.iteration.clip(lower=0))
    long = rows.melt(["iteration", "percent"], ["dfr", "accuracy", "positive_rate"])
    draw_lines(axes, long.assign(line=long.variable.map(readable)), "value")
    threshold(axes, FOUR_FIFTHS)
    if len(diverged := rows.percent[rows.diverged]):
        axes.plot(diverged, [-0.06] * len(diverged), "x", color="black", label="Diverged")
    axes.set(xlabel="Iteration", ylabel="Value on the test rows")
    shared_legend(figure)
    return figure


def _draw_method(axes: Axes, settings: pd.DataFrame, label: str, color: str, marker: str) -> None:
    """All settings hollow, and the one chosen on validation rows filled, with its spread."""
    settings = settings.dropna(subset="accuracy").sort_values("adversary_weight")
    swept = settings.adversary_weight.notna().any()
    look: dict[str, Any] = {"color": color, "marker": marker, "markersize": 4.5, "linewidth": 0.8}
    line = "-" if swept else "none"
    axes.plot(settings.dfr, settings.accuracy, linestyle=line, markerfacecolor="white", **look)
    best = settings[settings.chosen]
    spread = {"xerr": best.dfr_sd.fillna(0), "yerr": best.accuracy_sd.fillna(0), "elinewidth": 0.6}
    axes.errorbar(best.dfr, best.accuracy, linestyle="none", zorder=3, **spread, **look)
    axes.plot([], [], linestyle=line, label=f"{label}, by λ" if swept else label, **look)
    if swept:
        place: dict[str, Any] = {"xytext": (3, 3), "textcoords": "offset points", "fontsize": 6}
        for row in settings.itertuples():
            axes.annotate(
                f"{row.adversary_weight:g}", (row.dfr, row.accuracy), color=color, **place
            )
