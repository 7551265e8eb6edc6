"""One look for all figures. The style travels in Matplotlib's settings, so colours are "C0" on."""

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
"""From Paul Tol's schemes. The first five differ in lightness, which every reader can see."""
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "<")
DASHES = ((), (4, 1.5), (5, 1.5, 1, 1.5), (1, 1.3), (5, 1, 1, 1, 1, 1), (8, 2))
"""Markers and dashes repeat what the colours say, for print in grey."""
GREY = "#666666"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 1.5}
"""The look of a line to compare with, such as zero."""

_USUAL_FONT_SIZE = 8


@contextmanager
def figure_style(
    width: float = 7, font_size: float = _USUAL_FONT_SIZE, palette: Sequence[Any] = HIGH_CONTRAST
) -> Iterator[None]:
    """Use it around both drawing and saving. `width` is in inches, and `font_size` in points."""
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
        "svg.hashsalt": "skewcast",  # Or the same figure would get other ids each time.
    }
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def figure_width() -> float:
    return float(mpl.rcParams["figure.figsize"][0])


def scaled(inches: float) -> float:
    """A length that suits the usual font size, for the one in use."""
    return float(inches * mpl.rcParams["font.size"] / _USUAL_FONT_SIZE)


def shortened(label: str, limit: int = 36) -> str:
    """Cut the middle out of a user's label that would squeeze the plot."""
    half = (limit - 1) // 2
    return label if len(label) <= limit else f"{label[:half]}…{label[-half:]}"
