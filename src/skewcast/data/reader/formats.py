"""Detect a file's format, and read the formats that store column names and types.

The format is detected from the content, because exported files often have the wrong extension.
"""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.reader.layout import Column, Original

MAX_UNPACKED = 2 * 10**9
"""The most bytes that a compressed file may unpack to, since it is unpacked in memory."""
FORMATS = "CSV, TSV, JSON Lines, xlsx, xls, Parquet or Stata"

_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh.1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
}
_UNSUPPORTED = {
    rb"\$FL[23]": "SPSS",
    rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*@relation\s": "ARFF",
    rb'\s*\[\s*\{\s*"': "a JSON array",
}


def unpacked(content: bytes) -> bytes:
    """Return the content of a compressed file or a zip of one file. Other content is unchanged."""
    if decompress := _by_start(content, _DECOMPRESSORS):
        # Measure the size in chunks first, so that a file that is too large never fills memory.
        stream = decompress(io.BytesIO(content))
        _check_size(map(len, iter(lambda: stream.read(2**22), b"")))
        return bytes(decompress(io.BytesIO(content)).read())
    if content.startswith(_ZIP):
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(member.file_size for member in archive.infolist())
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if {"[Content_Types].xml", "mimetype"}.isdisjoint(names):  # These members mark a workbook.
            if len(names) != 1:
                raise SkewcastError(f"it holds {len(names)} files, not one: {listing(names)}")
            return archive.read(names[0])
    return content


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, b"\xd0\xcf\x11\xe0"))


def typed_table(content: bytes) -> tuple[pd.DataFrame, Original] | None:
    """Read Parquet, Stata or JSON Lines, which store their own column names and types.

    Return None for delimited text and workbooks, in which the table has to be located first.
    """
    if name := _by_start(content, _UNSUPPORTED):
        raise SkewcastError(f"it is {name}, a format that is not supported. Save it as CSV")
    readers = {
        rb"PAR1[\x00-\x1f]": parquet_table,
        rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\x00": _stata_table,
        rb'(\xef\xbb\xbf)?\{\s*"': _json_table,
    }
    read = _by_start(content, readers)
    return read(io.BytesIO(content)) if read else None


def parquet_table(file: io.BytesIO | Path) -> tuple[pd.DataFrame, Original]:
    import pyarrow.parquet as pq

    table = pq.read_table(file)
    original = Original(partial(_columns_of, table), parquet_metadata=table.schema.metadata)
    return to_pandas(table), original


def to_pandas(table: Any) -> Any:
    """Convert an Arrow or polars table to pandas, keeping large integers exact."""
    if not isinstance(converted := table.to_pandas(), pd.DataFrame):
        return converted
    return _with_exact_integers(converted, lambda name: pa.table(table)[name].to_pylist())


def _stata_table(file: io.BytesIO) -> tuple[pd.DataFrame, Original]:
    """Read a Stata file, and replace its codes by their value labels.

    The labels are applied here because pandas refuses a file in which two codes share a label.
    """
    with pd.read_stata(file, iterator=True) as reader:
        codes = reader.read(convert_categoricals=False)
        sets = reader.value_labels()
        labels = {name: sets.get(key) for name, key in zip(codes, reader._lbllist, strict=True)}
    table = codes.assign(**{n: _labelled(codes[n], each) for n, each in labels.items() if each})

    def stored(name: str) -> pa.ChunkedArray | list[Any]:
        # If codes share a label, write the codes back, since the label would lose information.
        cells = table[name] if table[name].nunique() == codes[name].nunique() else codes[name]
        try:
            return pa.chunked_array([pa.array(cells)])
        except pa.ArrowException:  # Only some of its numbers have a label.
            return list(cells.astype(object).where(cells.notna(), None))

    return table, Original(lambda: [(name, stored(name)) for name in table])


def _labelled(codes: pd.Series, labels: Mapping[float, str]) -> pd.Categorical:
    """Replace codes by labels, ordered by code. A code without a label stays a number."""
    indices, distinct = pd.factorize(codes, sort=True)
    merged, categories = pd.Index([labels.get(code, code) for code in distinct]).factorize()
    return pd.Categorical.from_codes(np.append(merged, -1)[indices], categories, ordered=True)


def _json_table(file: io.BytesIO) -> tuple[pd.DataFrame, Original]:
    lines = list(filter(bytes.strip, file))
    records = list(map(json.loads, lines))
    table = pd.DataFrame(records)

    def values(name: str) -> list[Any]:
        return [record.get(name) for record in records]

    original = Original(lambda: [(name, values(name)) for name in table], json_lines=lines)
    return _with_exact_integers(table, values), original


def _columns_of(table: pa.Table) -> list[Column]:
    return list(zip(table.column_names, table.columns, strict=True))


def _with_exact_integers(table: pd.DataFrame, values: Callable[[str], list[Any]]) -> pd.DataFrame:
    """Restore large integers, which pandas rounds to floats if their column has a null."""
    for name, cells in table.select_dtypes(float).items():
        if cells.hasnans and 2**53 <= cells.abs().max() < np.inf:
            table[name] = pd.Series(values(str(name)), table.index, dtype=object)
    return table


def _by_start(content: bytes, table: dict[bytes, Any]) -> Any:
    """Return the value of the first pattern in `table` that matches the start of the content."""
    return next((value for start, value in table.items() if re.match(start, content)), None)


def _check_size(pieces: Iterable[int]) -> None:
    total = 0
    for size in pieces:
        if (total := total + size) > MAX_UNPACKED:
            raise SkewcastError(
                f"it unpacks to over {MAX_UNPACKED / 1e9:g} GB, which is the limit. Keep only the "
                "columns that you need, or save it as Parquet"
            )
