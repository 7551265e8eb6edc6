"""The blocks of a page as text for a terminal."""

import io
import shutil
import sys
from collections.abc import Sequence

from rich import box, table
from rich.console import Console
from rich.text import Text

from skewcast.errors import printable
from skewcast.reporting.html import Block, Findings, Heading, Lead, Paragraph, Table, Warnings
from skewcast.reporting.tables import formatted, numeric_columns

_WIDTH_IN_A_PIPE = 120


def as_text(blocks: Sequence[Block]) -> str:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
    # From the encoding, Rich knows whether it may draw lines with more than ASCII.
    output, encoding = io.BytesIO(), getattr(sys.stdout, "encoding", None) or "utf-8"
    file = io.TextIOWrapper(output, encoding, errors="backslashreplace")
    console = Console(file=file, width=width, color_system=None, force_jupyter=False)
    for block in blocks:
        if isinstance(block, Heading):
            console.rule(_text(block.text), align="left")
        elif isinstance(block, Paragraph | Lead):
            console.print(_text(block.text), end="\n\n")
        elif isinstance(block, Warnings):
            for item in block.items:
                console.print(_text(f"WARNING: {item}"), "\n", sep="")
        elif isinstance(block, Findings) and block.items:
            items = table.Table.grid(table.Column(no_wrap=True), table.Column(overflow="fold"))
            for item in block.items:
                items.add_row("- ", _text(item))
            console.print(items, "")
        elif isinstance(block, Table):
            console.print(_text(block.caption), end="\n" if block.caption else "")
            console.print(_table(block), "")
    return "\n".join(line.rstrip() for line in output.getvalue().decode(encoding).splitlines())


def _table(block: Table) -> table.Table:
    cells, drawn = formatted(block.frame), table.Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, numeric in zip(cells.columns, numeric_columns(block.frame), strict=True):
        drawn.add_column(_text(name), justify="right" if numeric else "left", overflow="fold")
    for row in cells.to_numpy():
        drawn.add_row(*map(_text, row))
    return drawn


def _text(text: str) -> Text:
    """No markup, and no control characters that a terminal would obey."""
    return Text(printable(text))
