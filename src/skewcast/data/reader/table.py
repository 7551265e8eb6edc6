"""The one reader for users' files: CSV and TSV (compressed too), xlsx, xls and Parquet."""

import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from skewcast.data.reader import formats
from skewcast.data.reader.labels import as_text, matching
from skewcast.data.reader.layout import find_table, names_found
from skewcast.data.reader.numbers import decimal_mark
from skewcast.errors import SkewcastError, listing, suggestion
from skewcast.storage import StrPath


def read_table(
    path: StrPath,
    *,
    columns: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a table, with cells as text in their own spelling. Only a blank cell is missing.

    `columns` are names that the header holds, which finds it among title rows and sheets. The other
    options are worked out from the file if they are not given. Parquet keeps its types. The index
    is the file's row number, and `attrs` holds `notes` on what was skipped, and the `decimal` mark.
    """
    notes: list[str] = []
    try:
        content = formats.unpack(Path(path))
        if formats.is_parquet(content):
            table = _parquet(content)
        elif formats.is_workbook(content):
            cells = _choose_sheet(formats.workbook_sheets(content, sheet), columns, notes)
            table = find_table(cells, columns, notes)
        else:
            separator = "\t" if separator in ("tab", r"\t") else separator
            table = find_table(
                formats.text_cells(content, encoding, separator, notes), columns, notes
            )
    except MemoryError:
        raise
    except Exception as error:  # Each format's library has its own errors for a broken file.
        cause = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        cause = cause.removeprefix("Error tokenizing data. C error: ")
        raise SkewcastError(f"Could not read {path}: {cause.rstrip('.')}.") from error
    sample = (
        cell for cell in table.head(1000).to_numpy(dtype=object).ravel() if isinstance(cell, str)
    )
    table.attrs = {"notes": notes, "decimal": decimal or decimal_mark(sample)}
    return table


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """The column of that name, whatever its letter case and spacing."""
    names = [str(each) for each in table.columns]
    found = matching(name, names)
    if not found:
        raise SkewcastError(
            f"There is no column {name!r}.{suggestion(str(name), names)} "
            f"The columns are {listing(names, limit=30)}."
        )
    first, *others = (table.iloc[:, i] for i, each in enumerate(names) if each in found)
    if not all(as_text(first).astype(object).equals(as_text(o).astype(object)) for o in others):
        raise SkewcastError(
            f"The header has the name {name!r} more than once, over different values. Rename one."
        )
    return first.rename(found[0])


def _parquet(content: bytes) -> pd.DataFrame:
    table = pd.read_parquet(io.BytesIO(content))
    table = table.reset_index(drop=not any(table.index.names))
    if table.empty:
        raise SkewcastError("it has no rows")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _choose_sheet(
    sheets: dict[str, pd.DataFrame], columns: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    if len(sheets) < 2:
        return next(iter(sheets.values()), pd.DataFrame())
    found = {name: names_found(cells, columns) for name, cells in sheets.items()}
    fitting = [name for name in sheets if found[name] == max(found.values())]
    if len(fitting) > 1:
        raise SkewcastError(f"the table could be on the sheets {listing(fitting)}. Name one sheet")
    notes.append(f"Read the sheet {fitting[0]!r}.")
    return sheets[fitting[0]]
