"""From delimited text to its cells. Every line ends up as a row, or as part of a quoted cell."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skewcast._utils.errors import SkewcastError
from skewcast.data.reader.formats import FORMATS
from skewcast.data.reader.layout import names_found
from skewcast.data.reader.numbers import is_number

_SEPARATORS = ("\t", ";", "|", ",")
"""In a tie the first wins: a comma is the likeliest to be part of a value."""
_SAMPLE_BYTES = 500_000
_SAMPLE_ROWS = 1000
_QUOTED = rb'("[^"]*(?:""[^"]*)*")'


def as_utf8(content: bytes, encoding: str | None, notes: list[str]) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding in which to write such a file back."""
    era = chardet.EncodingEra.MODERN_WEB
    guessing: dict[str, Any] = {"prefer_superset": True, "encoding_era": era}
    name = encoding or chardet.detect(content, max_bytes=len(content) or 1, **guessing)["encoding"]
    try:
        text = content.decode(name or "utf-8")
    except UnicodeError as error:
        raise SkewcastError(
            f"it is not {FORMATS}, or it needs its encoding named ({error})"
        ) from error
    if "\0" in text:
        raise SkewcastError(f"it is not {FORMATS}")
    if name and not (encoding or text.isascii() or name.lower().startswith("utf")):
        notes.append(
            f"Read the file as {name}, not UTF-8. If labels look wrong, name its encoding."
        )
    name = codecs.lookup(name or "utf-8").name
    if text.startswith("\ufeff"):  # The encodings that write a byte-order mark again.
        name = "utf-8-sig" if name == "utf-8" else name.removesuffix("-le").removesuffix("-be")
    elif content.isascii() and text.encode() == content and not encoding:
        name = "utf-8"
    return text.removeprefix("\ufeff").removesuffix("\x1a").encode(), name


def find_separator(text: bytes, expected: Sequence[str]) -> str:
    sample = _sample(text)
    best = max(_SEPARATORS, key=lambda separator: _regularity(sample, separator))
    # Spaces stand inside so many values that they count only where they alone give the columns.
    top = sample.decode(errors="ignore").replace('"', "").splitlines()[:50]
    found = [names_found((line.split(s) for line in top), expected) for s in (best, " ")]
    return " " if found[0] == 0 and found[1] == len(expected) > 0 and _fits_spaces(sample) else best


def text_cells(text: bytes, separator: str, notes: list[str]) -> pa.Table:
    """A row of strings for each line, blank ones too. A short row ends in nulls."""
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise SkewcastError(f"the separator must be one plain character, or tab, not {separator!r}")
    # A blank last line comes back as a blank row, unless a quote was left open.
    text = _without_padding(text, separator) + (b"\n" if text.endswith(b"\n") else b"\n\n")
    width = max(_regularity(_sample(text), separator)[1], 1)
    regular, ragged = _parse(text, separator, width)
    parts = [regular]
    numbers = [row.number - 1 for row in ragged]
    by_width = defaultdict(list)
    for row in ragged:
        by_width[row.actual_columns].append(row)
    order = [np.delete(np.arange(len(regular) + len(ragged)), numbers)]
    for count, rows in by_width.items():
        parts.append(
            _parse("\n".join(row.text for row in rows).encode() + b"\n", separator, count)[0]
        )
        order.append(np.array([row.number - 1 for row in rows]))
    cells = regular
    if ragged:
        cells = pa.concat_tables(parts, promote_options="default")
        cells = cells.take(np.argsort(np.concatenate(order)))
    if len(cells) - 1 in numbers or cells[width - 1][-1].as_py():
        raise SkewcastError(f"a quote in row {len(cells)} is never closed")
    if b'"' in text and text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n") > len(cells):
        _check_cells_of_several_lines(cells.select(range(width)), separator, notes)
    return cells[:-1]


def _parse(text: bytes, separator: str, width: int) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The rows that have `width` cells, and the others."""
    names = list(map(str, range(width)))
    ragged = []

    def set_aside(row: csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    table = csv.read_csv(
        pa.py_buffer(text),
        # Only without threads does Arrow number the rows that it sets aside.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=2**26),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return table, ragged


def _sample(text: bytes) -> bytes:
    """The first lines, whole."""
    lines = text[: text.find(b"\n", _SAMPLE_BYTES) + 1 or None].split(b"\n", _SAMPLE_ROWS)
    return b"\n".join(lines[:_SAMPLE_ROWS]) + b"\n"


def _regularity(sample: bytes, separator: str) -> tuple[int, int]:
    """How many rows share the commonest number of cells, and that number, if it is above one."""
    single, ragged = _parse(_without_padding(sample, separator), separator, 1)
    widths = Counter(row.actual_columns for row in ragged)
    widths[1] = pc.sum(pc.not_equal(single[0], "")).as_py() or 0
    width, rows = max(widths.items(), key=lambda item: item[::-1])
    return (rows, width) if width > 1 else (0, 0)


def _fits_spaces(sample: bytes) -> bool:
    return _regularity(sample, " ")[0] >= max(1, *(_regularity(sample, s)[0] for s in _SEPARATORS))


def _without_padding(text: bytes, separator: str) -> bytes:
    """Arrow would take a padded quote as text, and each space of a run as a separator."""
    if separator == " ":
        return re.sub(rb"(?m)" + _QUOTED + rb"|^ +| +(?=[ \r\n]|\Z)", rb"\1", text)
    if b'"' not in text or b' "' not in text:  # One byte is found much faster than two.
        return text
    start = rb"(?m)(^|\r|" + re.escape(separator.encode()) + rb") *"
    return re.sub(start + _QUOTED, rb"\1\2", text)


def _check_cells_of_several_lines(cells: pa.Table, separator: str, notes: list[str]) -> None:
    """Two stray quotes make one cell of all the rows between them. Such lines resemble rows."""
    broken = np.any([pc.match_substring_regex(c, "[\r\n]").fill_null(False) for c in cells], axis=0)
    if not broken.any():
        return
    usual = [set(map(_kind, column[:_SAMPLE_ROWS].drop_null().to_pylist())) for column in cells]

    def resembles_a_row(line: str) -> bool:
        values = line.split(separator)
        alike = sum(_kind(value) in kinds for value, kinds in zip(values, usual, strict=False))
        return len(values) == len(usual) > 1 and 2 * alike >= len(usual)

    numbers = np.flatnonzero(broken) + 1
    records = zip(
        *(column.fill_null("").to_pylist() for column in cells.filter(broken)), strict=True
    )
    for number, record in zip(numbers, records, strict=True):
        lines = re.split("\r\n?|\n", separator.join(record))
        if len(list(islice(filter(resembles_a_row, lines), 2))) > 1:
            raise SkewcastError(
                f"a quote in row {number} makes one cell of {len(lines)} lines that look like "
                "rows. Remove the stray quote"
            )
    notes.append(
        f"Rows with a quoted cell of several lines: {len(numbers):,}, first row {numbers[0]}."
    )


def _kind(cell: str) -> str:
    """All numbers are alike."""
    return "0" if is_number(cell := cell.strip()) else cell
