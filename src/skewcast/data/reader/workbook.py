"""Find the sheet of a workbook that holds the table, and read its cells."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook

from skewcast._utils.errors import Question, SkewcastError, listing, suggestion
from skewcast.data.reader.labels import text_of
from skewcast.data.reader.layout import names_found
from skewcast.data.reader.numbers import is_ambiguous

_ERROR_OR_FORMULA = re.compile(rb't="e"|<(\w+:)?f[ >/]')


def workbook_cells(
    content: bytes, sheet: str | None, expected: Sequence[str], notes: list[str]
) -> tuple[pa.Table, Callable[[], list[list[Any]]]]:
    """Return a sheet's cells as text, and a function that returns their typed values by column.

    Unless `sheet` is given, the sheet that contains most of the `expected` column names is read.
    """
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet is not None and sheet not in book.sheet_names:
        raise SkewcastError(
            f"there is no sheet {sheet!r}.{suggestion(sheet, book.sheet_names)} "
            f"The sheets are {listing(book.sheet_names)}"
        )
    named = map(book.get_sheet_by_name, book.sheet_names if sheet is None else [sheet])
    sheets = [each for each in named if each.height]
    if len(sheets) < 2:
        return _cells(content, sheets[0], notes) if sheets else (pa.table({}), list)
    found = [names_found(each.to_python(nrows=50), expected) for each in sheets]
    fitting = [each for each, count in zip(sheets, found, strict=True) if count == max(found)]
    if len(fitting) > 1:
        names = listing(each.name for each in fitting)
        answer = {"sheet": fitting[0].name}
        raise Question(f"The table could be on the sheets {names}. Name one with --sheet.", answer)
    notes.append(f"Read the sheet {fitting[0].name!r}.")
    return _cells(content, fitting[0], notes)


def _cells(
    content: bytes, sheet: CalamineSheet, notes: list[str]
) -> tuple[pa.Table, Callable[[], list[list[Any]]]]:
    """Read one sheet. The value of a cell that is merged over several rows is copied to each."""
    rows = sheet.to_python(skip_empty_area=False)
    merged = [(a, b) for a, b in sheet.merged_cell_ranges or [] if a[0] < b[0]]
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    if merged:
        notes.append(f"Merged cells whose value was copied to each of their rows: {len(merged):,}.")
    columns = list(zip(*rows, strict=True))
    texts = pa.table({str(i): list(map(_text, cells)) for i, cells in enumerate(columns)})
    return texts, partial(_values, content, sheet.name, columns)


def _values(content: bytes, sheet: str, columns: list[tuple[Any, ...]]) -> list[list[Any]]:
    """Return the typed values of each column, with the text of any error such as #DIV/0!.

    Calamine is fast, but it reads an error as a blank. Rows that are written back to the user
    should keep the error, so a second library looks for errors.
    """
    values = [list(map(_as_value, cells)) for cells in columns]
    find_errors = _xlsx_errors if zipfile.is_zipfile(io.BytesIO(content)) else _xls_errors
    for row, column, text in find_errors(content, sheet):
        values[column][row] = text
    return values


def _xlsx_errors(content: bytes, name: str) -> Iterator[tuple[int, int, str]]:
    """Yield each error's row, column and text. Refuse a formula that has no stored value."""
    import openpyxl

    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = (each for each in archive.namelist() if re.fullmatch(r"xl/worksheets/.*\.xml", each))
    if not any(_ERROR_OR_FORMULA.search(archive.read(part)) for part in parts):
        return
    results, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)[name]
        for data_only in (True, False)
    )
    for sheet in (results, formulas):
        sheet.reset_dimensions()  # Some programs store a wrong size for the sheet.
    for result, formula in zip(*map(chain.from_iterable, (results, formulas)), strict=True):
        if result.data_type == "e":
            yield result.row - 1, result.column - 1, str(result.value)
        elif formula.data_type == "f" and result.data_type == "n" and result.value is None:
            raise SkewcastError(
                f"The formula in cell {formula.coordinate} has no stored value, so it would come "
                "back as a blank. Open the workbook in a spreadsheet program, and save it."
            )


def _xls_errors(content: bytes, name: str) -> Iterator[tuple[int, int, str]]:
    import xlrd

    sheet = xlrd.open_workbook(file_contents=content, logfile=io.StringIO()).sheet_by_name(name)
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                yield row, column, xlrd.error_text_from_code[cell.value]


def _as_value(cell: object) -> object:
    """Restore integers and blanks, which a workbook stores as floats and as empty strings."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _text(value: object) -> str:
    """Return a cell as text. The number 7.125 becomes "7.1250", so it cannot be read as 7125."""
    if isinstance(value, str):
        return value
    text = text_of(value)
    return f"{text}0" if "." in text and is_ambiguous(text) else text
