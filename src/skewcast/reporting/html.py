"""Self-contained pages, put together from a few kinds of block. The template escapes all text."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from math import ceil, floor

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from skewcast import __version__
from skewcast.data.dataset import Origin
from skewcast.reporting.tables import formatted, numeric_columns
from skewcast.sharing import shareable_note


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Findings:
    items: Sequence[str]


@dataclass(frozen=True)
class Lead:
    """The verdict that a page opens with."""

    text: str


@dataclass(frozen=True)
class Warnings:
    items: Sequence[str]


@dataclass(frozen=True)
class Dot:
    label: str
    value: float
    low: float
    high: float
    ring: float | None = None
    """A second value."""
    marked: bool = False


@dataclass(frozen=True)
class Dots:
    """A plot of shares with intervals. The browser sets its labels, in any script."""

    rows: Sequence[Dot]
    caption: str
    line: float | None = None

    @property
    def ticks(self) -> list[float]:
        ends = [
            end
            for row in self.rows
            for end in (row.low, row.high, row.ring, self.line)
            if end is not None
        ]
        low, high = min(ends, default=0), max(ends, default=1)
        step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2) if high - low <= 6 * step)
        first = floor(low / step)
        return [step * index for index in range(first, max(ceil(high / step), first + 1) + 1)]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str


@dataclass(frozen=True)
class Verdicts:
    frame: pd.DataFrame
    """From `verdicts.judge`."""


@dataclass(frozen=True)
class Image:
    png: bytes
    caption: str


@dataclass(frozen=True)
class Folded:
    summary: str
    blocks: Sequence["Block"]


Block = (
    Heading
    | Paragraph
    | Lead
    | Warnings
    | Dots
    | Findings
    | Code
    | Table
    | Verdicts
    | Image
    | Folded
)


@dataclass(frozen=True)
class Section:
    title: str
    """A first section without one stands above the table of contents."""
    blocks: Sequence[Block]


def render(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("skewcast.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": lambda data: base64.b64encode(data).decode(),
        "formatted": formatted,
        "numeric_columns": numeric_columns,
    }
    template = environment.get_template("page.html")
    return template.render(title=title, sections=sections, version=__version__)


def provenance(
    settings: Mapping[str, object], origins: Sequence[Origin], versions: dict[str, str]
) -> list[Block]:
    """The closing part of a study's section: its data, settings and software."""
    files = pd.DataFrame(
        [
            {"File": item["file"], "Rows used": item["rows"], "SHA-256": item["sha256"]}
            for item in origins
        ]
    )
    notes = [
        f"{item['file']}: {shareable_note(note)}" for item in origins for note in item["notes"]
    ]
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)
    analysis = {name: version(name) for name in ("scipy", "statsmodels")}
    fitted, analysed = (", ".join(map(" ".join, each.items())) for each in (versions, analysis))
    return [
        Heading("Data, settings and versions"),
        Table(files, "Data."),
        Findings(notes),
        Folded("Settings", [Code(text)]),
        Paragraph(f"Fitted with {fitted}. Analysed with {analysed}."),
    ]
