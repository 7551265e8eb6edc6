"""The document model in which every tool and study describes its results.

A document is a list of sections, and each section holds blocks such as paragraphs, tables and
charts. `page.py` renders a document as HTML, and `terminal.py` renders it as text. Blocks may come
from a generator, so that a block which a renderer skips is never built. A document with generators
can be rendered only once.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from skewcast.reporting.charts import Charts, Dots


class Heading(NamedTuple):
    text: str


class Findings(NamedTuple):
    """A bulleted list of sentences."""

    items: Sequence[str]


class Opening(NamedTuple):
    """The start of a tool's report: the main result, any warnings, and the other key findings."""

    lead: str
    warnings: Sequence[str]
    items: Sequence[str]

    def sentences(self) -> list[str]:
        """Return the lead and the warnings in the form that a list of findings uses."""
        return [*filter(None, [self.lead]), *(f"WARNING: {line}" for line in self.warnings)]


class Code(NamedTuple):
    text: str


class Table(NamedTuple):
    frame: pd.DataFrame
    caption: str
    figures: Collection[str] = ()
    """The text columns that hold formatted numbers, which a page aligns to the right."""


class Verdicts(NamedTuple):
    """A table of a paper's claims, with the verdict on each."""

    frame: pd.DataFrame
    """The table that `verdicts.judge` returns."""


class Image(NamedTuple):
    png: bytes
    caption: str


class Folded(NamedTuple):
    """Blocks that a page hides until the reader opens them, and that a terminal leaves out."""

    summary: str
    blocks: Iterable["Block"]


class PageOnly(NamedTuple):
    """Blocks that a page shows and a terminal leaves out, to keep its output short."""

    blocks: Iterable["Block"]


Text = str | Heading | Opening | Findings | Code
"""The blocks that hold only text. A plain string is a paragraph."""
Block = Text | Dots | Charts | Image | Table | Verdicts | Folded | PageOnly


class Section(NamedTuple):
    """A titled part of a document."""

    title: str
    """The heading. A section with an empty title stands above the table of contents."""
    blocks: Iterable[Block]
    is_detail: bool = False
    """Whether a terminal shows the section only when the full text is asked for."""


class Document(NamedTuple):
    """The description of a result, ready to be rendered."""

    findings: list[str]
    """Every finding, as sentences that can be read without the tables."""
    sections: list[Section]
