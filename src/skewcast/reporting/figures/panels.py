"""Layout of a figure as a grid of panels that fits the style's width and one page's height."""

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
"""The tallest figure, in inches, that leaves room for a caption on a page of a LaTeX article."""
_MIN_HEIGHT_SHARE = 0.6
"""The share of their requested height to which panels may shrink to fit on one page.

If that is not enough, more panels are put side by side, and so they get narrower.
"""
_TITLE_AND_TICKS = 0.45
"""The height of a panel's title and tick labels, in inches at the default font size."""
_LINE = 0.135
"""The height of a line of text, in inches at the default font size."""
_LETTER = 0.058
"""The average width of a character, in inches at the default font size."""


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
    """Return a figure and its axes, as an array of shape (len(rows), len(columns)).

    `rows` are the labels of the vertical axes, and `columns` are the panels' titles. If the panels
    would be narrower than `least_width`, the columns wrap and continue below. `height` is the
    height of each row, and `margin` is the width of the labels on the left. These three lengths are
    in inches for an 8-point font, and scale with the font size.
    """
    most = max(int((figure_width() - scaled(margin)) / scaled(least_width)), 1)
    wanted = np.broadcast_to(height, len(rows))
    fitting = int(_PAGE_HEIGHT / scaled(_MIN_HEIGHT_SHARE * wanted.sum() + _TITLE_AND_TICKS))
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
        block, position = divmod(column, across)
        first = {"all": grid[0, 0], "row": grid[row, 0], "column": grid[0, column], "none": None}
        axes = grid[row, column] = figure.add_subplot(
            cells[block * len(rows) + row, position], sharex=first[sharex], sharey=first[sharey]
        )
        label = wrapped(rows[row], heights[row])
        axes.set_title("" if row else titles[column], size=_size_to_fit(titles, width + 0.1))
        axes.set_ylabel("" if position else label, size=_size_to_fit(rows, 0.9 * min(heights)))
        axes.locator_params("x", nbins=int(np.clip(width / 0.4, 2, 7)))
        if row < len(rows) - 1 and sharex in ("all", "column"):
            axes.tick_params(labelbottom=False)
        if position and sharey in ("all", "row"):
            axes.tick_params(labelleft=False)
    return figure, grid


def _size_to_fit(labels: Sequence[str], inches: float) -> float:
    """Return a font size at which the longest word fits, down to 65% of the normal size."""
    longest = _LETTER * max(map(len, " ".join(labels).split()), default=1)
    return float(mpl.rcParams["font.size"] * np.clip(inches / longest, 0.65, 1))


def wrapped(text: str, inches: float) -> str:
    """Wrap text to a width in inches for an 8-point font, without breaking any word."""
    return fill(text, max(int(inches / _LETTER), 1), break_long_words=False, break_on_hyphens=False)


def tick_labels(labels: Sequence[str]) -> tuple[list[str], float]:
    """Wrap the labels of a vertical axis, and return them with the height that they need."""
    texts = [wrapped(shortened(label, 60), 0.42 * figure_width() / scaled(1)) for label in labels]
    lines = max((text.count("\n") + 1 for text in texts), default=1)
    return texts, _LINE * lines * max(len(labels), 1)


def add_legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """Add one legend above all panels, in as few lines as fit, and grow the figure to hold it."""
    labels = [
        wrapped(shortened(label, 70), figure_width() / scaled(1.1) - 0.6) for label in entries
    ]
    location: dict[str, Any] = {"loc": "outside upper center"}
    for n_lines in range(1, len(entries) + 1):
        across = ceil(len(entries) / n_lines)
        legend = figure.legend(list(entries.values()), labels, ncols=across, **location)
        extent = legend.get_window_extent()
        if extent.width <= 0.96 * figure.bbox.width or across == 1:
            grown = figure.get_figheight() + extent.height / figure.dpi
            figure.set_figheight(min(grown, _PAGE_HEIGHT))
            return
        legend.remove()
