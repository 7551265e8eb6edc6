"""A figure as a grid of panels, laid out for the style's width."""

from collections.abc import Mapping, Sequence
from math import ceil
from textwrap import fill
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from skewcast.reporting.figures.style import figure_width, scaled, shortened

Sharing = Literal["all", "row", "column", "none"]

_PAGE_HEIGHT = 7
"""Inches, which leaves room for a caption on a page of LaTeX's article."""
_LEAST_SQUEEZE = 0.6
"""Panels get lower to keep a figure on one page. Below this share, they get narrower instead."""
_TITLE_AND_TICKS = 0.45
_LINE = 0.135
_LETTER = 0.058
"""Inches, at the usual font size."""


def panels(
    rows: Sequence[str],
    columns: Sequence[str],
    height: float | Sequence[float],
    *,
    least_width: float = 1.1,
    margin: float = 0.5,
    sharex: Sharing = "column",
    sharey: Sharing = "row",
) -> tuple[Figure, Any]:
    """A figure and its axes by row and column, which `rows` label and `columns` title.

    Columns that would be narrower than `least_width` go on below the others. `height` is that of
    each row, and `margin` the width of the labels on the left. All three are inches at 8 points.
    """
    most = max(int((figure_width() - scaled(margin)) / scaled(least_width)), 1)
    wanted = np.broadcast_to(height, len(rows))
    fitting = int(_PAGE_HEIGHT / scaled(_LEAST_SQUEEZE * wanted.sum() + _TITLE_AND_TICKS))
    n_blocks = min(ceil(len(columns) / most), max(fitting, 1))
    across = ceil(len(columns) / n_blocks)
    n_blocks = ceil(len(columns) / across)
    room = max(_PAGE_HEIGHT / scaled(n_blocks) - _TITLE_AND_TICKS, 0.5)
    heights = (wanted * min(room / wanted.sum(), 1)).tolist()
    width = (figure_width() / scaled(1) - margin) / across - 0.15
    titles = [wrapped(title, width) for title in columns]
    above = _TITLE_AND_TICKS + _LINE * max(title.count("\n") for title in titles)
    size = figure_width(), min(scaled(n_blocks * (sum(heights) + above) + _LINE), _PAGE_HEIGHT)
    figure = Figure(size, layout="constrained")
    FigureCanvasAgg(figure)  # The legend is measured with its renderer.
    cells = figure.add_gridspec(n_blocks * len(rows), across, height_ratios=heights * n_blocks)
    grid = np.empty((len(rows), len(columns)), dtype=object)
    for row, column in np.ndindex(grid.shape):
        block, place = divmod(column, across)
        first = {"all": grid[0, 0], "row": grid[row, 0], "column": grid[0, column], "none": None}
        axes = grid[row, column] = figure.add_subplot(
            cells[block * len(rows) + row, place], sharex=first[sharex], sharey=first[sharey]
        )
        label = wrapped(rows[row], heights[row])
        axes.set_title("" if row else titles[column], size=_size_to_fit(titles, width + 0.1))
        axes.set_ylabel("" if place else label, size=_size_to_fit(rows, 0.9 * min(heights)))
        axes.locator_params("x", nbins=int(np.clip(width / 0.4, 2, 7)))
        if row < len(rows) - 1 and sharex in ("all", "column"):
            axes.tick_params(labelbottom=False)
        if place and sharey in ("all", "row"):
            axes.tick_params(labelleft=False)
    return figure, grid


def _size_to_fit(labels: Sequence[str], inches: float) -> float:
    """A word that is longer than its panel gets smaller letters, and is not broken."""
    longest = _LETTER * max(map(len, " ".join(labels).split()), default=1)
    return float(mpl.rcParams["font.size"] * np.clip(inches / longest, 0.65, 1))


def wrapped(text: str, inches: float) -> str:
    """In lines of that length at 8 points. No word is broken."""
    return fill(text, max(int(inches / _LETTER), 1), break_long_words=False, break_on_hyphens=False)


def tick_labels(labels: Sequence[str]) -> tuple[list[str], float]:
    """Labels for a vertical axis, wrapped to leave room for the plot, and the height they need."""
    texts = [wrapped(shortened(label, 60), 0.42 * figure_width() / scaled(1)) for label in labels]
    lines = max((text.count("\n") + 1 for text in texts), default=1)
    return texts, _LINE * lines * max(len(labels), 1)


def add_legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """One legend above all panels, in as few lines as fit. The figure grows to make room."""
    labels = [
        wrapped(shortened(label, 70), figure_width() / scaled(1.1) - 0.6) for label in entries
    ]
    place: dict[str, Any] = {"loc": "outside upper center"}
    for n_lines in range(1, len(entries) + 1):
        across = ceil(len(entries) / n_lines)
        legend = figure.legend(list(entries.values()), labels, ncols=across, **place)
        extent = legend.get_window_extent()
        if extent.width <= 0.96 * figure.bbox.width or across == 1:
            grown = figure.get_figheight() + extent.height / figure.dpi
            figure.set_figheight(min(grown, _PAGE_HEIGHT))
            return
        legend.remove()
