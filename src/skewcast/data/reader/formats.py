"""Which format a file has, told by its content, since exports often carry the wrong extension."""

import bz2
import gzip
import io
import json
import lzma
import re
import sys
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from skewcast.errors import SkewcastError, listing

MAX_UNPACKED = 2 * 10**9
FORMATS = "CSV, TSV, JSON Lines, xlsx, xls, Parquet or Stata"

_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh.1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
}
_TYPED: dict[bytes, Callable[[io.BytesIO], pd.DataFrame]] = {
    rb"PAR1[\x00-\x1f]": pd.read_parquet,
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\x00": pd.read_stata,
    rb'(\xef\xbb\xbf)?\{\s*"': lambda file: pd.DataFrame(
        map(json.loads, filter(bytes.strip, file))
    ),
}
_UNSUPPORTED = {
    rb"\$FL[23]": "SPSS",
    rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*@relation\s": "ARFF",
    rb'\s*\[\s*\{\s*"': "a JSON array",
}


def content_of(path: Path) -> bytes:
    return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()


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


def typed_table(content: bytes) -> pd.DataFrame | None:
    """The table of a format that has its own names and types. None for cells that need a layout."""
    if name := _by_start(content, _UNSUPPORTED):
        raise SkewcastError(f"it is {name}, a format that is not supported. Save it as CSV")
    read = _by_start(content, _TYPED)
    return read(io.BytesIO(content)) if read else None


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
