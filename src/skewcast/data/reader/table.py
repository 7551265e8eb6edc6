"""Read a user's file into a DataFrame. All commands and the workflow use this one reader."""

import hashlib
import sys
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skewcast._utils.errors import Question, SkewcastError, listing, printable, rows, suggestion
from skewcast.data.reader import formats
from skewcast.data.reader.labels import as_text, folded, labels_in, matching, recoded, text_of
from skewcast.data.reader.layout import Column, Layout, Original, Text, find_table
from skewcast.data.reader.numbers import decimal_mark
from skewcast.data.reader.spec import Spec, documents_its_keys
from skewcast.data.reader.text import as_utf8, find_separator, text_cells
from skewcast.data.reader.vocabulary import is_named_like_an_identifier, is_named_like_counts
from skewcast.data.reader.workbook import workbook_cells
from skewcast.storage.files import StrPath, file_sha256

FEW_CELLS = 20_000
"""A table with at most this many cells is always read whole.

An audit needs all columns to recognise a table of counts, and such tables are usually small.
"""


@documents_its_keys("read")
def read_table(
    path: StrPath,
    *,
    spec: Any = None,
    columns: Sequence[str] = (),
    only: bool = False,
    verbatim: bool = False,
    **description: Any,
) -> pd.DataFrame:
    """Read a file into a DataFrame in the same way as the commands do.

    The format, encoding, separator and header are detected from the file's content. Titles above
    the table, blank rows and a closing total or remark are skipped.

    The cells of a text file or a workbook stay text, so the code 01 does not become the number 1,
    and only a blank cell is missing. The other functions of skewcast parse numbers where they need
    them. Parquet, JSON Lines and Stata files keep their own types.

    Parameters
    ----------
    path : str or path-like
        The file to read: CSV, TSV, JSON Lines, xlsx, xls, Parquet or Stata. It can be compressed.
        A folder is read as the parts of one Parquet table, and "-" is standard input.
    {spec}
    columns : list of str, default=()
        Column names that the header contains. They help to find the header below any title rows,
        and the right sheet of a workbook.
    only : bool, default=False
        If True, the columns that are not in `columns` may be left out, which makes a large text
        file or workbook faster to read. A small table is still read whole.
    verbatim : bool, default=False
        If True, the white space in cells is kept as it is. By default, it is stripped from both
        ends of a cell, and each run of it within a cell becomes one space.

    Returns
    -------
    table : DataFrame
        The table. Its index is the row number in the file, counted from 1. Text from a text file
        or a workbook is in categorical columns.

        `table.attrs` holds the `notes` on what was skipped or changed, the `source` (the file's
        name and SHA-256 hash), the whole `header`, the `separator` and the `decimal` mark. It also
        holds `missing` and `keep`. Those two keywords change no cell here, but the other functions
        apply them to this table, so you do not have to give them again.

    Other Parameters
    ----------------
    {description}

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from skewcast import read_table
    >>> lines = ["Applicants in 2024", "sex;branch;hired", "F;01;yes", "M;02;"]
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "applicants.csv")
    ...     _ = path.write_text("\\n".join(lines))
    ...     table = read_table(path, blank={"hired": "no"})
    >>> table
      sex branch hired
    3   F     01   yes
    4   M     02    no
    >>> table.attrs["notes"][0]
    'Took row 2 as the header, and skipped the rows above it.'
    """
    reading = Spec.of(spec, **description).for_tool("read")
    table, _ = read_file(path, reading, columns=columns, only=only, verbatim=verbatim)
    table.attrs |= {"missing": reading.missing, "keep": reading.keep}
    return with_labels_of(reading, table)


def read_file(
    path: StrPath,
    spec: Spec,
    *,
    columns: Sequence[str] = (),
    only: bool = False,
    verbatim: bool = False,
    keep_text: bool = False,
) -> tuple[pd.DataFrame, Original]:
    """Read a file, and return its table together with its rows as they are stored.

    Both come from one call because standard input can be read only once. The keys `blank` and
    `relabel` are not applied here. With `keep_text`, the content of a text file is kept too, so
    that its rows can be written out again exactly.
    """
    notes: list[str] = []
    columns = [*labels_in(columns, "columns"), *spec.columns()]
    sheet, encoding, separator, decimal = spec.sheet, spec.encoding, spec.separator, spec.decimal
    unused = {"sheet": sheet, "encoding": encoding, "separator": separator, "names": spec.names}
    wanted = set(map(folded, [*columns, *spec.blank, *spec.relabel]))
    may_identify = bool(spec.protected) and spec.person_id is None
    typed: tuple[pd.DataFrame, Original] | None
    try:
        if (file := Path(path)).is_dir():
            typed = formats.parquet_table(file)
            digest = file_sha256(file)
        else:
            content = sys.stdin.buffer.read() if str(path) == "-" else file.read_bytes()
            digest = hashlib.sha256(content).hexdigest()
            content = formats.unpacked(content)
            typed = formats.typed_table(content)
        if typed is not None:
            table = _numbered(typed[0])
            original = typed[1]
            header = list(map(str, table.columns))
        else:
            if formats.is_workbook(content):
                cells, values = workbook_cells(content, sheet, columns, notes)
                unused = {"encoding": encoding, "separator": separator}
            else:
                content, encoding = as_utf8(content, encoding, notes)
                separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator or "", separator)
                separator = separator or find_separator(content, columns)
                cells = text_cells(content, separator, notes)
                unused = {"sheet": sheet}
                values = None
            if not keep_text:
                content = b""  # Free the memory of a large file, since its cells are parsed.
            layout = find_table(cells, columns, spec.names, spec.missing, notes)
            is_text = keep_text and values is None
            text = Text(content, str(encoding), str(separator), layout) if is_text else None
            original = Original(partial(_stored_columns, cells, values, layout), text)
            header = list(layout.names.values())
            only &= len(header) * len(layout.rows) > FEW_CELLS
            only &= not any(map(is_named_like_counts, header))
            kept = {
                position: name
                for position, name in layout.names.items()
                if not only
                or folded(name) in wanted
                or (may_identify and is_named_like_an_identifier(name))
            }
            chosen = (cells[position].take(layout.rows) for position in kept)
            table = pd.DataFrame(
                dict(enumerate(_as_text(each, str if verbatim else text_of) for each in chosen)),
                range(len(layout.rows)),
            )
            table = table.set_axis(list(kept.values()), axis=1).set_axis(layout.rows + 1)
    except (MemoryError, Question):
        raise
    except Exception as error:  # Each format's library has its own errors for a broken file.
        cause = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise SkewcastError(f"Could not read {path}: {cause.rstrip('.')}.") from error
    notes += [f"The option {k} does not apply to this format." for k, v in unused.items() if v]
    # With other separators, a cell such as "1,2" is as likely to be a list of codes.
    if decimal is None and separator == ";":
        decimal = decimal_mark_of(table.loc[:, [folded(name) in wanted for name in table]])
    source = {
        "file": "standard input" if str(path) == "-" else printable(file.name),
        "sha256": digest,
    }
    table.attrs = {"notes": notes, "decimal": decimal, "source": source, "header": _Header(header)}
    table.attrs["separator"] = separator
    return table, original


def with_labels_of(spec: Spec, table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with the description's `blank` and `relabel` applied.

    Applying them a second time changes nothing. A saved description may name a column or a label
    that this table does not have, and that is not an error.
    """
    if not (spec.blank or spec.relabel):
        return table
    table = table.copy(deep=False)
    table.attrs = deepcopy({"notes": [], "relabel": {}} | table.attrs)
    for name in columns_at_hand(table, spec, "blank"):
        _fill_blanks(table, name, spec.blank[name])
    for name in columns_at_hand(table, spec, "relabel"):
        cells, labels = as_text(column(table, name)), spec.relabel[name]
        if labels.items() <= table.attrs["relabel"].get(cells.name, {}).items():
            continue  # Already applied. A second pass would undo a swap of two labels.
        absent = [old for old in labels if not matching(old, cells.cat.categories)]
        if absent and "relabel" not in spec.saved:
            held = listing(cells.cat.categories) or "only blanks"
            raise SkewcastError(f"{name!r} has no label {absent[0]!r} to relabel. It has {held}.")
        _merge_labels(table, cells, labels)
    return table


def columns_at_hand(table: pd.DataFrame, spec: Spec, key: str) -> list[str]:
    """Return the columns under a key, without absent ones if the key is a saved one."""
    header = list(map(str, table.columns))
    return [name for name in getattr(spec, key) if key not in spec.saved or matching(name, header)]


def _merge_labels(table: pd.DataFrame, cells: pd.Series, labels: Mapping[str, str]) -> None:
    """Relabel a column in place.

    The mapping is recorded in `attrs`, so that saved thresholds can apply it to new rows too.
    """
    new = {folded(old): label for old, label in labels.items()}
    merged = (new.get(folded(label), label) for label in cells.cat.categories)
    _replace(table, str(cells.name), recoded(cells.cat.codes.to_numpy(), merged))
    table.attrs["relabel"][cells.name] = dict(labels)
    pairs = "; ".join(f"{old!r} to {label!r}" for old, label in labels.items())
    table.attrs["notes"].append(f"In {cells.name!r}, these values were renamed: {pairs}.")


def _fill_blanks(table: pd.DataFrame, name: str, value: str) -> None:
    cells = as_text(column(table, name))
    if blanks := int(cells.isna().sum()):
        _replace(table, str(cells.name), as_text(cells.astype(object).fillna(value)).array)
        note = f"In {cells.name!r}, a blank is read as {value!r}: {rows(blanks)}."
        table.attrs["notes"].append(note)


def _replace(table: pd.DataFrame, name: str, cells: pd.Categorical) -> None:
    """Replace a column by position, since a DataFrame's names can be numbers or duplicates."""
    for position in np.flatnonzero(table.columns.map(str) == name):
        table.isetitem(position, cells)


def _stored_columns(
    cells: pa.Table, read_values: Callable[[], list[list[Any]]] | None, layout: Layout
) -> list[Column]:
    """Return the table's columns as the file stores them.

    For a workbook, `read_values` returns the typed cells of each column. For text it is None.
    """
    values = read_values() if read_values else None

    def stored(position: int) -> pa.ChunkedArray | list[Any]:
        if values is not None:
            return [values[position][row] for row in layout.rows]
        texts = cells[position].take(layout.rows)
        return pc.if_else(pc.equal(texts, ""), None, texts)

    return [(layout.header[position], stored(position)) for position in layout.names]


class _Header(list[str]):
    """A list of column names that is shared, and not copied, by `deepcopy`.

    pandas deep-copies `attrs` whenever a column is selected, which is slow for a wide file.
    """

    def __deepcopy__(self, _: object) -> "_Header":
        return self


def decimal_mark_of(table: pd.DataFrame) -> str | None:
    """Return the decimal mark that the table's first rows show, or None if it is unclear."""
    cells = table.head(1000).to_numpy(dtype=object).ravel()
    return decimal_mark({cell for cell in cells if isinstance(cell, str)})


def as_table(table: Any) -> pd.DataFrame:
    """Convert a pandas or polars DataFrame, an Arrow table or a dict of columns to pandas."""
    try:
        if isinstance(table, Mapping):
            table = pd.DataFrame(dict(table))
        elif not isinstance(table, pd.DataFrame) and hasattr(table, "to_pandas"):
            table = formats.to_pandas(table)
    except (ValueError, TypeError) as error:
        raise SkewcastError(f"The table cannot be used: {error}.") from error
    if not isinstance(table, pd.DataFrame):
        raise SkewcastError(
            "The table must be a path, a pandas or polars DataFrame, an Arrow table or a dict of "
            f"columns, not {type(table).__name__}."
        )
    if not len(table):
        raise SkewcastError("The table has no rows.")
    return table


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return the column with the given name, ignoring letter case and spacing."""
    names = [str(each) for each in table.columns]
    found = [name] if isinstance(name, str) and name in names else matching(name, names)
    if not found:
        header = table.attrs.get("header")
        is_as_read = header is not None and not matching(name, header)
        raise _no_column(str(name), header if is_as_read else names, is_as_read)
    first, *others = (table.iloc[:, i] for i, each in enumerate(names) if each in found)
    if not all(as_text(first).astype(object).equals(as_text(o).astype(object)) for o in others):
        raise SkewcastError(
            f"The header has the name {name!r} more than once, and those columns differ. "
            "Rename one."
        )
    return first.rename(found[0])


def _no_column(name: str, header: list[str], from_a_file: bool) -> SkewcastError:
    nearest = suggestion(name, header)
    advice = ""
    if from_a_file and len(header) == 1:
        advice = " If the file has more columns, name the character between them with --separator."
    elif from_a_file and not nearest:
        advice = " If the file has no header, name its columns with --names."
    return SkewcastError(
        f"There is no column {name!r}.{nearest} The columns are {listing(header, 30)}.{advice}"
    )


def _as_text(cells: pa.ChunkedArray, clean: Callable[[str], str]) -> pd.Categorical:
    """Convert an Arrow column of strings to a categorical, cleaning each distinct value once."""
    encoded = cells.combine_chunks().dictionary_encode()
    codes, labels = encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary
    # Identifiers and scores are usually plain ASCII without spaces, and so need no cleaning. Arrow
    # can check a million of them much faster than Python can clean them.
    if pc.all(pc.match_substring_regex(labels, "^[!-~]+$")).as_py():
        categories = pd.Index(labels.to_numpy(zero_copy_only=False), dtype=object)
        return pd.Categorical.from_codes(codes, categories, validate=False)
    return recoded(codes, map(clean, labels.to_pylist()))


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    """Number the rows from 1, after turning any named index into columns."""
    table = table.reset_index(drop=not any(table.index.names))
    if table.empty:
        raise SkewcastError("it has no rows")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))
