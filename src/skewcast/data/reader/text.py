"""Split delimited text into cells.

No line is dropped silently: each one becomes a row, or a part of a quoted cell.
"""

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
"""The separators to try. In a tie the first wins, since commas most often occur in values."""
_SAMPLE_BYTES = 500_000
_SAMPLE_ROWS = 1000
_QUOTED = rb'("[^"]*(?:""[^"]*)*")'


def as_utf8(content: bytes, encoding: str | None, notes: list[str]) -> tuple[bytes, str]:
    """Return the content as UTF-8, and the encoding in which to write the file back."""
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
    if text.startswith("\ufeff"):  # Choose an encoding that writes the byte-order mark again.
        name = "utf-8-sig" if name == "utf-8" else name.removesuffix("-le").removesuffix("-be")
    elif content.isascii() and text.encode() == content and not encoding:
        name = "utf-8"
    return text.removeprefix("\ufeff").removesuffix("\x1a").encode(), name


def find_separator(text: bytes, expected: Sequence[str]) -> str:
    """Return the separator that splits the first lines into the most regular rows."""
    sample = _sample(text)
    best = max(_SEPARATORS, key=lambda separator: _regularity(sample, separator))
    # Many values contain spaces. So a space is the separator only if it yields all the expected
    # columns, and the best other separator yields none.
    top = sample.decode(errors="ignore").replace('"', "").splitlines()[:50]
    found = [names_found((line.split(s) for line in top), expected) for s in (best, " ")]
    return " " if found[0] == 0 and found[1] == len(expected) > 0 and _fits_spaces(sample) else best


def text_cells(text: bytes, separator: str, notes: list[str]) -> pa.Table:
    """Parse text into a table of strings, keeping blank lines and padding short rows with nulls."""
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise SkewcastError(f"the separator must be one plain character, or tab, not {separator!r}")
    # Append a blank line. It is parsed as a blank row unless a quote was left open.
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
    """Return the rows that have `width` cells as a table, and the other rows as a list."""
    names = list(map(str, range(width)))
    ragged = []

    def set_aside(row: csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    table = csv.read_csv(
        pa.py_buffer(text),
        # Arrow numbers the invalid rows only when it runs without threads.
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
    """Return the first lines of the text, without cutting a line short."""
    lines = text[: text.find(b"\n", _SAMPLE_BYTES) + 1 or None].split(b"\n", _SAMPLE_ROWS)
    return b"\n".join(lines[:_SAMPLE_ROWS]) + b"\n"


def _regularity(sample: bytes, separator: str) -> tuple[int, int]:
    """Return how many rows have the most common number of cells, and that number.

    Both are 0 if most rows have a single cell, since the separator then splits nothing.
    """
    single, ragged = _parse(_without_padding(sample, separator), separator, 1)
    widths = Counter(row.actual_columns for row in ragged)
    widths[1] = pc.sum(pc.not_equal(single[0], "")).as_py() or 0
    width, rows = max(widths.items(), key=lambda item: item[::-1])
    return (rows, width) if width > 1 else (0, 0)


def _fits_spaces(sample: bytes) -> bool:
    """Return whether spaces split the sample at least as regularly as any other separator."""
    return _regularity(sample, " ")[0] >= max(1, *(_regularity(sample, s)[0] for s in _SEPARATORS))


def _without_padding(text: bytes, separator: str) -> bytes:
    """Remove spaces before quoted cells, or repeated spaces if the separator is a space.

    Arrow would read a quote after a space as text, and each of several spaces as a separator.
    """
    if separator == " ":
        return re.sub(rb"(?m)" + _QUOTED + rb"|^ +| +(?=[ \r\n]|\Z)", rb"\1", text)
    if b'"' not in text or b' "' not in text:  # A search for one byte is much faster.
        return text
    start = rb"(?m)(^|\r|" + re.escape(separator.encode()) + rb") *"
    return re.sub(start + _QUOTED, rb"\1\2", text)


def _check_cells_of_several_lines(cells: pa.Table, separator: str, notes: list[str]) -> None:
    """Refuse a quoted cell whose lines look like rows, and note other cells of several lines.

    Two stray quotes turn all the rows between them into one cell, which would lose those rows.
    """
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
    """Return a key for comparing cells, under which all numbers are equal."""
    return "0" if is_number(cell := cell.strip()) else cell
