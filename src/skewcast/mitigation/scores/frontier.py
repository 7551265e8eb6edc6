"""Accuracy against fairness, as a plot."""

import pandas as pd

from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.style import COLORS, GREY, figure_style, panels, png_bytes


@figure_style()
def frontier_png(frontier: pd.DataFrame, min_ratio: float) -> bytes:
    figure, ((cost, holding),) = panels(1, 2, 2.4, sharex=True)
    chosen = frontier[frontier.min_ratio == min_ratio]
    lines = [
        (cost, "accuracy", "o-", None),
        (holding, "chance_among_large_groups", "o-", "Among large groups"),
        (holding, "chance_of_four_fifths", "s:", "Among all groups"),
    ]
    for axes, name, style, label in lines:
        axes.plot(frontier.dfr, 100 * frontier[name], style, c=COLORS[0], ms=3, label=label)
        axes.plot(chosen.dfr, 100 * chosen[name], "D", c=COLORS[1], ms=6)
    for axes, label in ((cost, "Accuracy (%)"), (holding, "Chance of 0.8 on new people (%)")):
        axes.axvline(FOUR_FIFTHS, color=GREY, linestyle="--", linewidth=0.8)
        axes.set(xlabel="Lowest ratio between two groups (DFR)", ylabel=label)
    holding.set_ylim(-4, 104)
    holding.legend(loc="upper left")
    return png_bytes(figure)
