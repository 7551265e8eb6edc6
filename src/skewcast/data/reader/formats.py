"""From a file to its cells, before anything is known about a header.

The format is told by the content, since exports often carry the wrong extension.
"""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes

from skewcast.errors import SkewcastError, listing, suggestion

_SEPARATORS = ("\t", ";", "|", ",")
"""In a tie the first wins: a comma is the likeliest to be part of a value."""
_SAMPLE_ROWS = 1000
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def unpack(path: Path) -> bytes:
    """A file's content, decompressed."""
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        return gzip.decompress(content)
    if content.startswith(b"BZh") and content[4:10] == b"1AY&SY":
        return bz2.decompress(content)
    if content.startswith(b"\xfd7zXZ"):
        return lzma.decompress(content)
    if content.startswith(b"\x28\xb5\x2f\xfd"):
        return bytes(pa.input_stream(pa.py_buffer(content), compression="zstd").read())
    if content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if {"[Content_Types].xml", "mimetype"}.isdisjoint(names):  # Those mark a workbook.
            if len(names) != 1:
                raise SkewcastError(f"it holds {len(names)} files, not one: {listing(names)}")
            return archive.read(names[0])
    return content


def is_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1")


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", _OLD_EXCEL))


def workbook_sheets(content: bytes, sheet: str | None) -> dict[str, pd.DataFrame]:
    """The cells of the named sheet, or of all that have any."""
    with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise SkewcastError(
                f"there is no sheet {sheet!r}.{suggestion(sheet, book.sheet_names)} "
                f"The sheets are {listing(book.sheet_names)}"
            )
        names = book.sheet_names if sheet is None else [sheet]
        sheets = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
    return {name: cells for name, cells in sheets.items() if not cells.empty}


def text_cells(
    content: bytes, encoding: str | None, separator: str | None, notes: list[str]
) -> pd.DataFrame:
    """Every line of delimited text as a row, blank ones too. `attrs` lists the `short_rows`."""
    text = _decode(content, encoding, notes).removeprefix("\ufeff").removesuffix("\x1a")
    if "\0" in text:
        raise SkewcastError("it is not CSV, TSV, xlsx, xls or Parquet")
    if not text.strip():
        return pd.DataFrame()
    sample = text[:1_000_000]
    separator = separator or max(_SEPARATORS, key=lambda mark: _regularity(sample, mark))
    cells = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        header=None,
        names=range(max(map(len, _sample_rows(sample, separator)))),
        dtype="category",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    width = _regularity(sample, separator)[1]
    if width and (cells[width - 1] == "").any():
        cells.attrs["short_rows"] = _short_rows(text, separator, width)
    return cells


def _short_rows(text: str, separator: str, width: int) -> list[int]:
    """pandas pads a short row without a word, though its cells may have slipped to the left."""
    return [number for number, row in enumerate(_rows(text, separator), 1) if len(row) < width]


def _decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    if encoding:
        return content.decode(encoding)
    if b"\0" not in content[:1000]:  # UTF-16 without a byte-order mark can be valid UTF-8.
        try:
            return content.decode()
        except UnicodeDecodeError:
            pass
    matches = from_bytes(content)
    if (best := matches.best()) is None:
        raise SkewcastError("it is not CSV, TSV, xlsx, xls or Parquet in a known encoding")
    if not best.encoding.startswith("utf"):
        # Single-byte code pages can hardly be told apart. Windows-1252 is by far the commonest.
        western = [match for match in matches if "cp1252" in match.could_be_from_charset]
        best, name = (western[0], "cp1252") if western else (best, best.encoding)
        notes.append(
            f"Read the file as {name}, not UTF-8. If labels look wrong, name its encoding."
        )
    return str(best)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    return list(islice(_rows(sample, separator), _SAMPLE_ROWS))


def _regularity(sample: str, separator: str) -> tuple[int, int]:
    """How many rows share the commonest number of cells, and that number, if it is above one."""
    widths = Counter(len(row) for row in _sample_rows(sample, separator) if row)
    width, rows = max(widths.items(), key=lambda item: item[::-1])
    return (rows, width) if width > 1 else (0, 0)
