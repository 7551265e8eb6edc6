"""What a job does around drawing: apply the config's `figures`, and write the files."""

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
"""Without a date, the same figure always gives the same bytes."""


@contextmanager
def drawing(settings: Mapping[str, Any]) -> Iterator[Callable[..., None]]:
    """Yields the function that saves a figure in the config's formats."""
    named = settings["palette"]
    palette = HIGH_CONTRAST if named == "high_contrast" else sns.color_palette(named)
    with figure_style(settings["width"], settings["font_size"], palette):
        yield partial(_save, settings["formats"])


def _save(formats: Collection[str], figure: Figure, png: StrPath, margin_note: str = "") -> None:
    """Write the PNG file, which the reports show, and the other formats beside it."""
    if margin_note:
        _add_margin_note(figure, margin_note)
    for text in figure.texts:
        text.set_wrap(not text.get_rotation())  # Matplotlib misplaces an upright one that wraps.
    files = {Path(png): _image(figure, "png")}
    figure.set_layout_engine("none")  # Or each format would be laid out and drawn twice.
    for other in ("pdf", "svg"):
        path = Path(png).with_suffix(f".{other}")
        if other in formats:
            files[path] = _image(figure, other)
        else:
            path.unlink(missing_ok=True)  # It would show an earlier result.
    write_together(files)


def _image(figure: Figure, suffix: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=suffix, **_OPTIONS[suffix])
    return image.getvalue()


def _add_margin_note(figure: Figure, note: str) -> None:
    width = figure.get_figwidth()
    figure.set_layout_engine("constrained", rect=(0, 0, 1 - scaled(0.15) / width, 1))
    place: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "center"}
    figure.text(1 - 0.02 / width, 0.5, note, color=GREY, size="small", **place)
