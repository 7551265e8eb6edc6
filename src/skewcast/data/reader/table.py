"""The one reader for users' files."""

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
"""A table this small is read whole, so that an audit can see whether it holds counts."""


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
    """Read a table, with cells as text in their own spelling. Only a blank cell is missing.

    columns: names that the header holds, which finds it among title rows and sheets.
    only: the other columns may be left out, which is faster on a large file.
    verbatim: keeps the white space in cells as it is.

    What the keywords leave open is worked out from the file. Parquet, JSON Lines and Stata keep
    their types. The index is the file's row number. `attrs` holds `notes` on what was skipped, the
    `decimal` mark, the file's `source` (name and hash), the whole `header`, and the `separator`.
    The other functions remember the labels that are given here as `missing` or to `keep`.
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
    """The table as it stands, and its rows as they are stored, since a pipe is read only once.

    `keep_text` is for writing the rows of a text file out again to the letter.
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
                content = b""  # A large file's bytes need not stay beside its cells.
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
    if decimal is None and separator == ";":  # Elsewhere, "1,2" is as likely a list of codes.
        decimal = decimal_mark_of(table.loc[:, [folded(name) in wanted for name in table]])
    source = {
        "file": "standard input" if str(path) == "-" else printable(file.name),
        "sha256": digest,
    }
    table.attrs = {"notes": notes, "decimal": decimal, "source": source, "header": _Header(header)}
    table.attrs["separator"] = separator
    return table, original


def with_labels_of(spec: Spec, table: pd.DataFrame) -> pd.DataFrame:
    """The table with its blanks filled and its labels merged, as far as that is not done yet.

    A saved description may name a column or a label that this table lacks.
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
            continue  # Two labels that are swapped must be so only once.
        absent = [old for old in labels if not matching(old, cells.cat.categories)]
        if absent and "relabel" not in spec.saved:
            held = listing(cells.cat.categories) or "only blanks"
            raise SkewcastError(f"{name!r} has no label {absent[0]!r} to relabel. It has {held}.")
        _merge_labels(table, cells, labels)
    return table


def columns_at_hand(table: pd.DataFrame, spec: Spec, key: str) -> list[str]:
    """The columns that a key names. Those of a saved description need not be in this table."""
    header = list(map(str, table.columns))
    return [name for name in getattr(spec, key) if key not in spec.saved or matching(name, header)]


def _merge_labels(table: pd.DataFrame, cells: pd.Series, labels: Mapping[str, str]) -> None:
    """`attrs` keeps the labels, so that saved thresholds can merge them too."""
    new = {folded(old): label for old, label in labels.items()}
    merged = (new.get(folded(label), label) for label in cells.cat.categories)
    _replace(table, str(cells.name), recoded(cells.cat.codes.to_numpy(), merged))
    table.attrs["relabel"][cells.name] = dict(labels)
    pairs = "; ".join(f"{old!r} as {label!r}" for old, label in labels.items())
    table.attrs["notes"].append(f"In {cells.name!r}, these labels are read as others: {pairs}.")


def _fill_blanks(table: pd.DataFrame, name: str, value: str) -> None:
    cells = as_text(column(table, name))
    if blanks := int(cells.isna().sum()):
        _replace(table, str(cells.name), as_text(cells.astype(object).fillna(value)).array)
        note = f"In {cells.name!r}, a blank is read as {value!r}: {rows(blanks)}."
        table.attrs["notes"].append(note)


def _replace(table: pd.DataFrame, name: str, cells: pd.Categorical) -> None:
    """By position, since a DataFrame's columns can be numbers, or stand twice."""
    for position in np.flatnonzero(table.columns.map(str) == name):
        table.isetitem(position, cells)


def _stored_columns(
    cells: pa.Table, read_values: Callable[[], list[list[Any]]] | None, layout: Layout
) -> list[Column]:
    """`read_values` gives a workbook's typed cells, by column."""
    values = read_values() if read_values else None

    def stored(position: int) -> pa.ChunkedArray | list[Any]:
        if values is not None:
            return [values[position][row] for row in layout.rows]
        texts = cells[position].take(layout.rows)
        return pc.if_else(pc.equal(texts, ""), None, texts)

    return [(layout.header[position], stored(position)) for position in layout.names]


class _Header(list[str]):
    """pandas copies `attrs` deeply for every column that is taken, which on a wide file is slow."""

    def __deepcopy__(self, _: object) -> "_Header":
        return self


def decimal_mark_of(table: pd.DataFrame) -> str | None:
    """The mark that the first rows of some columns prove."""
    cells = table.head(1000).to_numpy(dtype=object).ravel()
    return decimal_mark({cell for cell in cells if isinstance(cell, str)})


def as_table(table: Any) -> pd.DataFrame:
    """What the API takes as a table: pandas, polars, Arrow, or a mapping of names to columns."""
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
    """The column of that name, whatever its letter case and spacing."""
    names = [str(each) for each in table.columns]
    found = [name] if isinstance(name, str) and name in names else matching(name, names)
    if not found:
        header = table.attrs.get("header")
        is_as_read = header is not None and not matching(name, header)
        raise _no_column(str(name), header if is_as_read else names, is_as_read)
    first, *others = (table.iloc[:, i] for i, each in enumerate(names) if each in found)
    if not all(as_text(first).astype(object).equals(as_text(o).astype(object)) for o in others):
        raise SkewcastError(
            f"The header has the name {name!r} more than once, over different values. Rename one."
        )
    return first.rename(found[0])


def _no_column(name: str, header: list[str], from_a_file: bool) -> SkewcastError:
    nearest = suggestion(name, header)
    advice = ""
    if from_a_file and len(header) == 1:
        advice = " If the file has more, name what parts them with --separator."
    elif from_a_file and not nearest:
        advice = " If the file has no header, name its columns with --names."
    return SkewcastError(
        f"There is no column {name!r}.{nearest} The columns are {listing(header, 30)}.{advice}"
    )


def _as_text(cells: pa.ChunkedArray, clean: Callable[[str], str]) -> pd.Categorical:
    encoded = cells.combine_chunks().dictionary_encode()
    codes, labels = encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary
    # A million identifiers or scores need no cleaning, and Arrow can tell that at once.
    if pc.all(pc.match_substring_regex(labels, "^[!-~]+$")).as_py():
        categories = pd.Index(labels.to_numpy(zero_copy_only=False), dtype=object)
        return pd.Categorical.from_codes(codes, categories, validate=False)
    return recoded(codes, map(clean, labels.to_pylist()))


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index(drop=not any(table.index.names))
    if table.empty:
        raise SkewcastError("it has no rows")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))
