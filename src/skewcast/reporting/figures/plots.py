"""seaborn's plots in the studies' style. Only the jobs that draw import this.

A `Series` gives each label one colour, marker and dash, in every panel and in the legend.
"""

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
    def __init__(self, column: str, labels: Iterable[Any], *, are_keys: bool = False) -> None:
        """`column` holds the labels. With `are_keys`, the legend shows their readable names."""
        self.column = column
        places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
        self.names = {label: readable(label) if are_keys else str(label) for label in places}
        self.colors = {label: f"C{place}" for label, place in places.items()}
        # The colours repeat after as many labels as the markers, so those shift in each round.
        self.markers = {
            label: MARKERS[sum(divmod(place, len(MARKERS))) % len(MARKERS)]
            for label, place in places.items()
        }
        self.dashes = {label: DASHES[place % len(DASHES)] for label, place in places.items()}

    def lines(self, axes: Axes, rows: pd.DataFrame, x: str, y: str, **look: Any) -> None:
        """A line for each label, which stops wherever `y` is undefined."""
        stretch = rows[y].isna().groupby(rows[self.column]).cumsum()
        look |= {"units": stretch, "estimator": None, "dashes": self.dashes}
        self._draw(sns.lineplot, axes, rows, x, y, **look)

    def dots(self, axes: Axes, rows: pd.DataFrame, x: str, y: str, **look: Any) -> None:
        look = {"s": 20, "linewidth": 0, "zorder": 3, "markers": self.markers} | look
        self._draw(sns.scatterplot, axes, rows, x, y, **look)

    def intervals(self, axes: Axes, rows: pd.DataFrame, value: str, place: str) -> None:
        """Dots with a line from `low` to `high`. The labels share the height around `place`."""
        n = len(self.colors)
        shifts = {label: 0.7 * (i - (n - 1) / 2) / n for i, label in enumerate(self.colors)}
        if rows.empty:  # Before pandas 3.1, its columns would keep the type of the labels.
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
    """Thousands of dots, which stay an image in a PDF to keep it small."""
    with _keeping_labels(axes):
        sns.scatterplot(x=x, y=y, s=4, alpha=0.25, linewidth=0, rasterized=True, ax=axes)


def histogram(axes: Axes, values: Any, **options: Any) -> None:
    with _keeping_labels(axes):
        sns.histplot(x=values, ax=axes, **{"color": GREY, "alpha": 1, "linewidth": 0} | options)


def correlation_axes(axes: Axes, labels: Sequence[str]) -> None:
    """A row for each label, from the top down, and a line at zero."""
    axes.axvline(0, **GUIDE)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(max(len(labels), 1) - 0.4, -0.6))


@contextmanager
def _keeping_labels(axes: Axes) -> Iterator[None]:
    """seaborn names an axis without a label after its column."""
    xlabel, ylabel = axes.get_xlabel(), axes.get_ylabel()
    yield
    axes.set_xlabel(xlabel, visible=True)
    axes.set_ylabel(ylabel, visible=True)
