"""From a workbook to the cells of the sheet that holds the table."""

import io
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook

from skewcast._utils.errors import SkewcastError, listing, suggestion
from skewcast.data.reader.labels import text_of
from skewcast.data.reader.layout import names_found
from skewcast.data.reader.numbers import is_ambiguous


def workbook_cells(
    content: bytes, sheet: str | None, expected: Sequence[str], notes: list[str]
) -> tuple[pa.Table, list[Any]]:
    """The cells as text, and column by column with their own types."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet is not None and sheet not in book.sheet_names:
        raise SkewcastError(
            f"there is no sheet {sheet!r}.{suggestion(sheet, book.sheet_names)} "
            f"The sheets are {listing(book.sheet_names)}"
        )
    named = map(book.get_sheet_by_name, book.sheet_names if sheet is None else [sheet])
    sheets = [each for each in named if each.height]
    if len(sheets) < 2:
        return _cells(sheets[0], notes) if sheets else (pa.table({}), [])
    found = [names_found(each.to_python(nrows=50), expected) for each in sheets]
    fitting = [each for each, count in zip(sheets, found, strict=True) if count == max(found)]
    if len(fitting) > 1:
        names = listing(each.name for each in fitting)
        raise SkewcastError(f"the table could be on the sheets {names}. Name one sheet")
    notes.append(f"Read the sheet {fitting[0].name!r}.")
    return _cells(fitting[0], notes)


def _cells(sheet: CalamineSheet, notes: list[str]) -> tuple[pa.Table, list[Any]]:
    rows = sheet.to_python(skip_empty_area=False)
    merged = [(a, b) for a, b in sheet.merged_cell_ranges or [] if a[0] < b[0]]
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    if merged:
        notes.append(f"Cells that are merged over several rows count for each: {len(merged):,}.")
    columns = list(zip(*rows, strict=True))
    return pa.table({str(i): list(map(_text, cells)) for i, cells in enumerate(columns)}), columns


def as_value(cell: object) -> object:
    """A workbook stores every number as a float, and a blank as an empty text."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _text(value: object) -> str:
    """A typed 7.125 becomes 7.1250, so that it can never be taken for 7125."""
    if isinstance(value, str):
        return value
    text = text_of(value)
    return f"{text}0" if "." in text and is_ambiguous(text) else text
