"""Write a user's rows back as they came in, with added columns."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.reader.layout import Original, Text

SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl")

_QUOTED = r' *"[^"]*+(?:""[^"]*+)*+"'


def as_parquet(original: Original, added: pd.DataFrame, notes: list[str]) -> bytes:
    """Return the rows as a Parquet file. The last of the `added` columns holds the decisions."""
    columns = original.columns()
    typed = [cells if isinstance(cells, pa.ChunkedArray) else _typed(cells) for _, cells in columns]
    if mixed := [name for (name, _), each in zip(columns, typed, strict=True) if each is None]:
        notes.append(
            f"The values of {listing(mixed)} have mixed types, so they are written as text."
        )
    arrays = [
        pa.array(_texts(cells), pa.string()) if each is None else each
        for (_, cells), each in zip(columns, typed, strict=True)
    ]
    names = [*(name for name, _ in columns), *added]
    new = [pa.array(cells.astype(object), from_pandas=True) for _, cells in added.items()]
    if original.text:
        arrays = [_typed_like(cells, added.iloc[:, -1]) for cells in arrays]
    table = pa.table(arrays + new, names, metadata=original.parquet_metadata)
    file = io.BytesIO()
    pq.write_table(table, file)
    return file.getvalue()


def as_json_lines(original: Original, added: pd.DataFrame) -> bytes:
    """Return the original JSON lines, each with the added fields before its closing brace."""
    if original.json_lines is None:
        raise SkewcastError("Only JSON Lines can be written as JSON Lines. Use .parquet or .csv.")

    def extended(line: bytes, values: dict[str, Any]) -> bytes:
        start, _, end = line.rpartition(b"}")
        field = json.dumps(values, ensure_ascii=False)[1:].encode()
        return start + (b"" if start.rstrip().endswith(b"{") else b", ") + field + end

    return b"".join(map(extended, original.json_lines, _rows(added)))


def as_delimited(original: Original, added: pd.DataFrame, source: Path, output: Path) -> bytes:
    """Return the rows as CSV or TSV.

    A text file keeps its own separator, unless the suffix of `output` asks for another.
    """
    text = original.text
    separator = "\t" if output.suffix.lower() == ".tsv" else ","
    if text and separator == "," and text.separator != " " and len(text.layout.header) > 1:
        is_csv = text.separator != "\t" or ".csv" in source.name.lower()
        separator = text.separator if is_csv else separator
    cells = [list(added), *([value or "" for value in row.values()] for row in _rows(added))]
    if text and text.separator == separator:
        written = "".join(_extended_records(text, cells))
    else:
        columns = [[name, *_texts(each)] for name, each in original.columns()]
        file = io.StringIO()
        csv.writer(file, delimiter=separator, lineterminator="\n").writerows(
            [*own, *new] for *own, new in zip(*columns, cells, strict=True)
        )
        written = file.getvalue()
    return _encoded(written, text.encoding if text else "utf-8")


def _extended_records(text: Text, cells: list[list[str]]) -> Iterator[str]:
    """Yield each record exactly as it was, followed by its new cells.

    A CSV writer is not used, because it would change the quoting.
    """
    separator = text.separator
    layout = text.layout
    escaped = re.escape(text.separator)
    field = rf"(?:{_QUOTED})?[^{escaped}\r\n]*+"
    records = re.findall(rf"({field}(?:{escaped}{field})*+)(\r\n?|\n|\Z)", text.content.decode())

    def quoted(cell: str) -> str:
        doubled = cell.replace('"', '""')
        return f'"{doubled}"' if separator in cell or '"' in cell else cell

    kept = [records[row] for row in layout.rows]
    if layout.header_row is None:
        kept.insert(0, (separator.join(map(quoted, layout.header)), records[0][1] or "\n"))
    else:
        kept.insert(0, records[layout.header_row])
    quotes = re.compile(rf"(?:^|(?<={escaped})){_QUOTED}")
    widths = [quotes.sub("", record).count(separator) for record, _ in kept]
    widths[0] += layout.has_row_names
    widest = max(widths)
    for (record, ending), width, new in zip(kept, widths, cells, strict=True):
        yield record + separator * (1 + widest - width) + separator.join(map(quoted, new)) + ending


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeError as error:
        raise SkewcastError(
            f"The file's encoding, {encoding}, cannot hold the new column's labels. Write "
            "Parquet instead."
        ) from error


def _rows(added: pd.DataFrame) -> list[dict[str, Any]]:
    return list(pa.Table.from_pandas(added, preserve_index=False).to_pylist())


def _typed(values: list[Any]) -> pa.Array | None:
    """Return the values as an Arrow array, or None if no single type holds them all exactly."""
    try:
        return pa.array(values)
    except OverflowError:
        is_unsigned = all(v is None or (type(v) is int and 0 <= v < 2**64) for v in values)
        return pa.array(values, pa.uint64()) if is_unsigned else None
    except pa.ArrowException:
        return None


def _typed_like(texts: pa.ChunkedArray, decisions: pd.Series) -> pa.ChunkedArray:
    """Give a text column the type of the decisions, if it holds only their labels.

    The true outcomes of a text file then compare equal to the decisions. Any other column is
    returned unchanged.
    """
    labels = decisions.cat.categories
    spellings = pa.array([str(label).lower() for label in labels])
    indices = pc.index_in(pc.utf8_lower(texts), spellings)
    if labels.dtype.kind not in "biuf" or indices.null_count > texts.null_count:
        return texts
    return pc.take(pa.array(labels), indices)


def _texts(cells: pa.ChunkedArray | list[Any]) -> list[str | None]:
    if isinstance(cells, pa.ChunkedArray):
        # As Python's float, a single-precision 0.7 would be written 0.699999988079071.
        is_short_float = cells.type in (pa.float16(), pa.float32())
        cells = (cells.cast(pa.string()) if is_short_float else cells).to_pylist()
    return [_text(cell) for cell in cells]


def _text(cell: object) -> str | None:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if cell is None else str(cell)
