"""Which format a file has, told by its content, since exports often carry the wrong extension."""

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
    if decompress := _by_start(content, _DECOMPRESSORS):
        # Measured in pieces first, so that refusing a file takes no memory.
        stream = decompress(io.BytesIO(content))
        _check_size(map(len, iter(lambda: stream.read(2**22), b"")))
        return bytes(decompress(io.BytesIO(content)).read())
    if content.startswith(_ZIP):
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(member.file_size for member in archive.infolist())
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if {"[Content_Types].xml", "mimetype"}.isdisjoint(names):  # Those mark a workbook.
            if len(names) != 1:
                raise SkewcastError(f"it holds {len(names)} files, not one: {listing(names)}")
            return archive.read(names[0])
    return content


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, b"\xd0\xcf\x11\xe0"))


def typed_table(content: bytes) -> tuple[pd.DataFrame, Original] | None:
    """The table of a format that has its own names and types. None for cells that need a layout."""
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
    """An Arrow or polars table as a pandas one."""
    if not isinstance(converted := table.to_pandas(), pd.DataFrame):
        return converted
    return _with_exact_integers(converted, lambda name: pa.table(table)[name].to_pylist())


def _stata_table(file: io.BytesIO) -> tuple[pd.DataFrame, Original]:
    """pandas would refuse a file in which two codes have one label, so the labels are set here."""
    with pd.read_stata(file, iterator=True) as reader:
        codes = reader.read(convert_categoricals=False)
        sets = reader.value_labels()
        labels = {name: sets.get(key) for name, key in zip(codes, reader._lbllist, strict=True)}
    table = codes.assign(**{n: _labelled(codes[n], each) for n, each in labels.items() if each})

    def stored(name: str) -> pa.ChunkedArray | list[Any]:
        # Codes that share a label are handed back as codes, since the label cannot tell them apart.
        cells = table[name] if table[name].nunique() == codes[name].nunique() else codes[name]
        try:
            return pa.chunked_array([pa.array(cells)])
        except pa.ArrowException:  # Only some of its numbers have a label.
            return list(cells.astype(object).where(cells.notna(), None))

    return table, Original(lambda: [(name, stored(name)) for name in table])


def _labelled(codes: pd.Series, labels: Mapping[float, str]) -> pd.Categorical:
    """The categories are in the order of their codes. A code without a label stays a number."""
    places, distinct = pd.factorize(codes, sort=True)
    merged, categories = pd.Index([labels.get(code, code) for code in distinct]).factorize()
    return pd.Categorical.from_codes(np.append(merged, -1)[places], categories, ordered=True)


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
    """Keep long whole numbers exact. Beside a null, pandas would round them to floats."""
    for name, cells in table.select_dtypes(float).items():
        if cells.hasnans and 2**53 <= cells.abs().max() < np.inf:
            table[name] = pd.Series(values(str(name)), table.index, dtype=object)
    return table


def _by_start(content: bytes, table: dict[bytes, Any]) -> Any:
    return next((value for start, value in table.items() if re.match(start, content)), None)


def _check_size(pieces: Iterable[int]) -> None:
    total = 0
    for size in pieces:
        if (total := total + size) > MAX_UNPACKED:
            raise SkewcastError(
                f"it unpacks to over {MAX_UNPACKED / 1e9:g} GB, which is the limit. Keep only the "
                "columns that you need, or save it as Parquet"
            )
