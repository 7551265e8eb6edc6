"""Self-contained pages, put together from a few kinds of block. The template escapes all text."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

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


Block = Heading | Paragraph | Findings | Code | Table | Verdicts | Image | Folded


@dataclass(frozen=True)
class Section:
    title: str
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
