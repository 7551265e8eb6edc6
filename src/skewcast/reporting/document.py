"""The one document model. Tools and studies describe their results in it, and render nothing.

`page.py` turns a document into HTML, and `terminal.py` into text. Blocks may come from a generator,
so that what a renderer leaves out is never built. Such a document can be rendered only once.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from skewcast.reporting.charts import Charts, Dots


class Heading(NamedTuple):
    text: str


class Findings(NamedTuple):
    items: Sequence[str]


class Opening(NamedTuple):
    """What a tool's page opens with: the answer, the doubts about it, and what else matters."""

    lead: str
    warnings: Sequence[str]
    items: Sequence[str]

    def sentences(self) -> list[str]:
        """The lead and the warnings, as they stand among the findings."""
        return [*filter(None, [self.lead]), *(f"WARNING: {line}" for line in self.warnings)]


class Code(NamedTuple):
    text: str


class Table(NamedTuple):
    frame: pd.DataFrame
    caption: str
    figures: Collection[str] = ()
    """Columns of text that hold numbers, which a page aligns as such."""


class Verdicts(NamedTuple):
    frame: pd.DataFrame
    """From `verdicts.judge`."""


class Image(NamedTuple):
    png: bytes
    caption: str


class Folded(NamedTuple):
    """Closed on the page until the reader opens it, and left out in a terminal."""

    summary: str
    blocks: Iterable["Block"]


class PageOnly(NamedTuple):
    """More than a person will read in a terminal."""

    blocks: Iterable["Block"]


Text = str | Heading | Opening | Findings | Code
"""A plain string is a paragraph."""
Block = Text | Dots | Charts | Image | Table | Verdicts | Folded | PageOnly


class Section(NamedTuple):
    title: str
    """A first section without one stands above the table of contents."""
    blocks: Iterable[Block]
    is_detail: bool = False
    """Whether a terminal leaves it out, unless the full text is asked for."""


class Document(NamedTuple):
    findings: list[str]
    """All that matters, as sentences that can be read without the tables."""
    sections: list[Section]
