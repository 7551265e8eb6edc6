"""The style that all figures share.

The style is applied through Matplotlib's settings, so drawing code names its colours "C0", "C1" and
so on.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.rcsetup import cycler

HIGH_CONTRAST = (
    *("#004488", "#DDAA33", "#BB5566", "#000000", "#6699CC"),
    *("#117733", "#EE99AA", "#888888"),
)
"""The default palette, from Paul Tol's colour schemes.

The first five colours differ in lightness, so colour-blind readers can tell them apart.
"""
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "<")
DASHES = ((), (4, 1.5), (5, 1.5, 1, 1.5), (1, 1.3), (5, 1, 1, 1, 1, 1), (8, 2))
"""Dash patterns. Like the markers, they keep the series distinct when printed in greyscale."""
GREY = "#666666"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 1.5}
"""The style of a reference line, such as the line at zero."""

_USUAL_FONT_SIZE = 8


@contextmanager
def figure_style(
    width: float = 7, font_size: float = _USUAL_FONT_SIZE, palette: Sequence[Any] = HIGH_CONTRAST
) -> Iterator[None]:
    """Apply the style within a `with` block, which must cover both drawing and saving.

    `width` is in inches, and `font_size` is in points.
    """
    settings: dict[Any, Any] = {
        "figure.figsize": (width, width),
        "figure.dpi": 200,
        "font.size": font_size,
        "font.family": "DejaVu Sans",
        **dict.fromkeys(["axes.labelsize", "axes.titlesize", "figure.labelsize"], "medium"),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 0.9 * font_size),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
        **dict.fromkeys(["axes.grid", "axes.axisbelow"], True),
        "axes.prop_cycle": cycler(color=list(palette)),
        "axes.edgecolor": "#cccccc",
        "grid.color": "#e8e8e8",
        "lines.linewidth": 1.2,
        "lines.markersize": 4.8,
        "legend.frameon": False,
        "legend.columnspacing": 1.2,
        "text.parse_math": False,  # A user's label may hold dollar signs.
        "pdf.fonttype": 42,  # TrueType. Publishers refuse the default, Type 3.
        "svg.hashsalt": "skewcast",  # Without a fixed salt, SVG ids change on every run.
    }
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def figure_width() -> float:
    return float(mpl.rcParams["figure.figsize"][0])


def scaled(inches: float) -> float:
    """Scale a length that suits the default font size to the font size in use."""
    return float(inches * mpl.rcParams["font.size"] / _USUAL_FONT_SIZE)


def shortened(label: str, limit: int = 36) -> str:
    """Replace the middle of a long label with an ellipsis, so that it leaves room for the plot."""
    half = (limit - 1) // 2
    return label if len(label) <= limit else f"{label[:half]}…{label[-half:]}"
