"""Apply the config's `figures` section while a job draws, and write the image files."""

import io
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import seaborn as sns
from matplotlib.figure import Figure

from skewcast.reporting.figures.style import GREY, HIGH_CONTRAST, figure_style, scaled
from skewcast.storage.files import StrPath, write_together

_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"dpi": 300, "metadata": {"CreationDate": None}},
    "svg": {"dpi": 300, "metadata": {"Date": None}},
}
"""The arguments of `savefig` by format. Dates are left out to make the files reproducible."""


@contextmanager
def drawing(settings: Mapping[str, Any]) -> Iterator[Callable[..., None]]:
    """Apply the figure style, and yield a function that saves a figure in the config's formats."""
    named = settings["palette"]
    palette = HIGH_CONTRAST if named == "high_contrast" else sns.color_palette(named)
    with figure_style(settings["width"], settings["font_size"], palette):
        yield partial(_save, settings["formats"])


def _save(formats: Collection[str], figure: Figure, png: StrPath, margin_note: str = "") -> None:
    """Write the PNG file, which the reports show, and the other formats beside it."""
    if margin_note:
        _add_margin_note(figure, margin_note)
    for text in figure.texts:
        text.set_wrap(not text.get_rotation())  # Matplotlib misplaces rotated text that wraps.
    files = {Path(png): _image(figure, "png")}
    # Keep the layout of the PNG. Otherwise each further format would be laid out and drawn twice.
    figure.set_layout_engine("none")
    for other in ("pdf", "svg"):
        path = Path(png).with_suffix(f".{other}")
        if other in formats:
            files[path] = _image(figure, other)
        else:
            path.unlink(missing_ok=True)  # A leftover file would show an earlier result.
    write_together(files)


def _image(figure: Figure, suffix: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=suffix, **_OPTIONS[suffix])
    return image.getvalue()


def _add_margin_note(figure: Figure, note: str) -> None:
    """Write a small grey note along the right edge of the figure."""
    width = figure.get_figwidth()
    figure.set_layout_engine("constrained", rect=(0, 0, 1 - scaled(0.15) / width, 1))
    alignment: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "center"}
    figure.text(1 - 0.02 / width, 0.5, note, color=GREY, size="small", **alignment)
