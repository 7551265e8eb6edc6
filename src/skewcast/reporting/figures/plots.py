"""seaborn plots in the studies' style. Only the jobs that draw figures import this module."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from skewcast.reporting.figures.style import DASHES, GREY, GUIDE, MARKERS
from skewcast.reporting.names import readable


class Series:
    """One colour, marker and dash pattern for each label, shared by all panels and the legend."""

    def __init__(self, column: str, labels: Iterable[Any], *, are_keys: bool = False) -> None:
        """Assign a style to each of the `labels`, which the plotted tables hold in `column`.

        With `are_keys`, the labels are skewcast's own keys and the legend shows their readable
        names.
        """
        self.column = column
        indices = {label: index for index, label in enumerate(dict.fromkeys(labels))}
        self.names = {label: readable(label) if are_keys else str(label) for label in indices}
        self.colors = {label: f"C{index}" for label, index in indices.items()}
        # Colours and markers both repeat after eight labels. Shifting the markers by one in each
        # round keeps the combinations distinct.
        self.markers = {
            label: MARKERS[sum(divmod(index, len(MARKERS))) % len(MARKERS)]
            for label, index in indices.items()
        }
        self.dashes = {label: DASHES[index % len(DASHES)] for label, index in indices.items()}

    def lines(self, axes: Axes, rows: pd.DataFrame, x: str, y: str, **look: Any) -> None:
        """Draw a line for each label, with a break wherever `y` is undefined."""
        stretch = rows[y].isna().groupby(rows[self.column]).cumsum()
        look |= {"units": stretch, "estimator": None, "dashes": self.dashes}
        self._draw(sns.lineplot, axes, rows, x, y, **look)

    def dots(self, axes: Axes, rows: pd.DataFrame, x: str, y: str, **look: Any) -> None:
        look = {"s": 20, "linewidth": 0, "zorder": 3, "markers": self.markers} | look
        self._draw(sns.scatterplot, axes, rows, x, y, **look)

    def intervals(self, axes: Axes, rows: pd.DataFrame, value: str, place: str) -> None:
        """Draw each row's `value` as a dot, on a horizontal line from its `low` to its `high`.

        The column named by `place` gives the vertical position. Each label is shifted slightly from
        that position, so that the intervals do not overlap.
        """
        n = len(self.colors)
        shifts = {label: 0.7 * (i - (n - 1) / 2) / n for i, label in enumerate(self.colors)}
        if rows.empty:  # Before pandas 3.1, mapping an empty column keeps the labels' dtype.
            return
        rows = rows.assign(height=rows[place] + rows[self.column].map(shifts))
        axes.hlines(rows.height, rows.low, rows.high, list(rows[self.column].map(self.colors)))
        self.dots(axes, rows, value, "height")

    def look(self, label: Any) -> dict[str, Any]:
        """Return a label's colour, marker and dashes as keywords for Matplotlib's `plot`."""
        dashes = (0, self.dashes[label])
        return {"color": self.colors[label], "marker": self.markers[label], "linestyle": dashes}

    def line_legend(self) -> dict[str, Artist]:
        return {
            name: Line2D([], [], color=self.colors[label], linestyle=(0, self.dashes[label]))
            for label, name in self.names.items()
        }

    def dot_legend(self) -> dict[str, Artist]:
        return {
            name: Line2D([], [], color=self.colors[label], marker=self.markers[label], ls="none")
            for label, name in self.names.items()
        }

    def _draw(self, plot: Any, axes: Axes, rows: pd.DataFrame, x: str, y: str, **look: Any) -> None:
        if len(rows.dropna(subset=[x, y])):
            by_label = {"hue": self.column, "style": self.column, "palette": self.colors}
            with _keeping_labels(axes):
                plot(rows, x=x, y=y, legend=False, ax=axes, **by_label, **look)


def cloud(axes: Axes, x: pd.Series, y: pd.Series) -> None:
    """Draw a scatter plot of thousands of points, rasterised to keep a PDF small."""
    with _keeping_labels(axes):
        sns.scatterplot(x=x, y=y, s=4, alpha=0.25, linewidth=0, rasterized=True, ax=axes)


def histogram(axes: Axes, values: Any, **options: Any) -> None:
    with _keeping_labels(axes):
        sns.histplot(x=values, ax=axes, **{"color": GREY, "alpha": 1, "linewidth": 0} | options)


def correlation_axes(axes: Axes, labels: Sequence[str]) -> None:
    """Set up axes with a row for each label, from the top down, and a vertical line at zero."""
    axes.axvline(0, **GUIDE)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(max(len(labels), 1) - 0.4, -0.6))


@contextmanager
def _keeping_labels(axes: Axes) -> Iterator[None]:
    """Restore the axis labels afterwards, because seaborn fills an empty one with a column name."""
    xlabel, ylabel = axes.get_xlabel(), axes.get_ylabel()
    yield
    axes.set_xlabel(xlabel, visible=True)
    axes.set_ylabel(ylabel, visible=True)
