"""Rendering of a document as terminal text, with its sentences and main tables but no charts."""

import io
import shutil
import sys
from collections.abc import Sequence

import pandas as pd
from rich import box, table
from rich.console import Console
from rich.text import Text

from skewcast._utils.errors import printable, rows
from skewcast.reporting import document
from skewcast.reporting.charts import Charts, Dots
from skewcast.reporting.table_text import formatted, numeric_columns

_WIDTH_IN_A_PIPE = 120
_MAX_ROWS = 20
"""The most rows of a table that a terminal shows. The page and the JSON have all of them."""

_PageOnly = document.PageOnly | document.Folded | Dots | Charts | document.Image


def as_text(sections: Sequence[document.Section], full: bool = False) -> str:
    """Return the sections as text. Sections marked as detail are included only if `full` is set."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
    # Rich uses the encoding to decide whether it may draw lines with non-ASCII characters.
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    output = io.BytesIO()
    file = io.TextIOWrapper(output, encoding, errors="backslashreplace")
    console = Console(file=file, width=width, color_system=None, force_jupyter=False)
    page_has_more = False
    for section in (each for each in sections if full or not each.is_detail):
        blocks = list(section.blocks)
        shown = [block for block in blocks if not isinstance(block, _PageOnly)]
        page_has_more |= len(shown) < len(blocks)
        if section.title and any(getattr(block, "items", True) for block in shown):
            console.rule(_text(section.title), align="left")
        for block in shown:
            _print(console, block)
    if not full and any(section.is_detail for section in sections):
        console.print(_text("To see every table, give --full. The page (--html) adds charts."))
    elif page_has_more:
        console.print(_text("The page (--html) adds charts and more tables."))
    lines = output.getvalue().decode(encoding).splitlines()
    return "\n".join(line.rstrip() for line in lines)


def _print(console: Console, block: document.Block) -> None:
    match block:
        case document.Code():  # Code is not wrapped, so that it can be copied and pasted.
            for line in block.text.splitlines():
                console.print(_text(line), soft_wrap=True)
            console.print()
        case str() | document.Heading():
            console.print(_text(getattr(block, "text", str(block))), end="\n\n")
        case document.Opening():
            for sentence in block.sentences():
                _print(console, sentence)
            _print(console, document.Findings(block.items))
        case document.Findings():
            items = table.Table.grid(table.Column(no_wrap=True), table.Column(overflow="fold"))
            for item in block.items:
                items.add_row("- ", _text(item))
            if block.items:
                console.print(items, "")
        case document.Table():
            if block.caption:
                console.print(_text(block.caption))
            console.print(_table(block.frame[:_MAX_ROWS]), "")
            if (more := len(block.frame) - _MAX_ROWS) > 0:
                console.print(f"The JSON and the page have {rows(more)} more.", end="\n\n")


def _table(frame: pd.DataFrame) -> table.Table:
    cells = formatted(frame)
    drawn = table.Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, numeric in zip(cells.columns, numeric_columns(frame), strict=True):
        drawn.add_column(_text(name), justify="right" if numeric else "left", overflow="fold")
    for row in cells.to_numpy():
        drawn.add_row(*map(_text, row))
    return drawn


def _text(text: str) -> Text:
    """Wrap text so that Rich reads no markup in it and a terminal obeys no control characters."""
    return Text(printable(text))
