"""The one document model. Tools and studies describe their results in it, and render nothing.

`page.py` turns a document into HTML, and `terminal.py` into text. Blocks may come from a generator,
so that what a renderer leaves out is never built. Such a document can be rendered only once.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from skewcast.reporting.charts import Axis, Lines, Points

_MAX_DOTS = 30


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Findings:
    items: Sequence[str]


@dataclass(frozen=True)
class Opening:
    """What a tool's page opens with: the answer, the doubts about it, and what else matters."""

    lead: str
    warnings: Sequence[str]
    items: Sequence[str]

    def sentences(self) -> list[str]:
        """The lead and the warnings, as they stand among the findings."""
        return [*filter(None, [self.lead]), *(f"WARNING: {line}" for line in self.warnings)]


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
    def axis(self) -> Axis:
        ends = (end for row in self.rows for end in (row.low, row.high, row.ring, self.line))
        return Axis.of("", [end for end in ends if end is not None])


@dataclass(frozen=True)
class Charts:
    """Charts side by side. `names` are those of the lines, or kinds of point, in each of them."""

    charts: Sequence[Lines] | Sequence[Points]
    names: Sequence[str]
    caption: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str
    figures: Collection[str] = ()
    """Columns of text that hold numbers, which a page aligns as such."""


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
    """Closed on the page until the reader opens it, and left out in a terminal."""

    summary: str
    blocks: Iterable["Block"]


@dataclass(frozen=True)
class PageOnly:
    """More than a person will read in a terminal."""

    blocks: Iterable["Block"]


Text = str | Heading | Opening | Findings | Code
"""A plain string is a paragraph."""
Block = Text | Dots | Charts | Image | Table | Verdicts | Folded | PageOnly


@dataclass(frozen=True)
class Section:
    title: str
    """A first section without one stands above the table of contents."""
    blocks: Iterable[Block]


@dataclass(frozen=True)
class Document:
    findings: list[str]
    """All that matters, as sentences that can be read without the tables."""
    sections: list[Section]
    fields: Mapping[str, object] = field(default_factory=dict)
    """Further fields of the JSON that hold sentences."""


def largest_groups(groups: Sequence[Any], first: Sequence[Any] = ()) -> tuple[list[Any], str]:
    """As many groups as a chart has room for, and a remark for its caption if that is not all.

    Those whose `values` are among `first` are kept, however small.
    """
    filled = [group for group in groups if group["n"]]
    filled.sort(key=lambda group: (group["values"] not in first, -group["n"]))
    remark = f" Only {_MAX_DOTS} groups are shown." if len(filled) > _MAX_DOTS else ""
    return filled[:_MAX_DOTS], remark
