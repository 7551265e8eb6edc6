"""Accuracy against fairness, as a plot."""

import pandas as pd

from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.style import COLORS, GREY, figure_style, panels, png_bytes


@figure_style()
def frontier_png(frontier: pd.DataFrame, min_ratio: float) -> bytes:
    figure, (both,) = panels(1, 2, 2.4, sharex=True)
    chosen = frontier[frontier.min_ratio == min_ratio]
    labels = {
        "accuracy": "Accuracy (%)",
        "chance_of_four_fifths": "Chance of 0.8 on new people (%)",
    }
    for axes, (name, label) in zip(both, labels.items(), strict=True):
        axes.plot(frontier.dfr, 100 * frontier[name], "o-", color=COLORS[0], markersize=3)
        axes.plot(chosen.dfr, 100 * chosen[name], "D", color=COLORS[1], markersize=6)
        axes.axvline(FOUR_FIFTHS, color=GREY, linestyle="--", linewidth=0.8)
        axes.set(xlabel="Lowest ratio between two groups (DFR)", ylabel=label)
    both[1].set_ylim(-4, 104)
    return png_bytes(figure)
