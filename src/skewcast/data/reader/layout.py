"""Finding the table among a sheet's cells: below titles, above footnotes, between blank rows.

The cells stay in Arrow, and only those that a question needs are looked at. So a column that
nobody asked for costs next to nothing.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewcast._utils.errors import SkewcastError
from skewcast.data.datasets.dataset import Rows
from skewcast.data.reader.labels import LOOKS_MISSING, folded, text_of
from skewcast.data.reader.numbers import is_number
from skewcast.data.reader.vocabulary import TOTAL

_TOP = 50
"""The header is among this many rows that hold anything."""

Row = list[str]


class Layout(NamedTuple):
    names: dict[int, str]
    """The columns' names, by position."""
    rows: Rows
    header: Row
    """A name or a blank for every column."""
    header_row: int | None
    """None if the names were given."""
    has_row_names: bool


def find_table(
    cells: pa.Table,
    expected: Sequence[str],
    names: Sequence[str],
    missing: Collection[str],
    notes: list[str],
) -> Layout:
    """`expected` are names that the header holds. `names` stand in for a missing header."""
    filled = np.delete(np.arange(len(cells)), _blank_rows(cells))
    if not len(filled):
        raise SkewcastError("it is empty")
    top = _rows(cells, filled[: 2 * _TOP])
    wanted = set(map(folded, expected))
    has_row_names = False
    if names:
        header = _given_header(cells, names)
        start = filled[0]
        below = top
    else:
        position = _header_position(top, wanted)
        header = top[position]
        start = filled[position] + 1
        below = top[position + 1 :]
        if position:
            notes.append(f"Took row {start} as the header, and skipped what stands above it.")
        if has_row_names := _has_row_names(cells, start - 1, filled[position + 1 :]):
            notes.append("The header is one name short, so the first column is read as row names.")
            header = ["", *header[:-1]]
    used = [i for i, name in enumerate(header) if name and folded(name) in wanted]
    if _stands_out(below, used) and _is_header_of(below, missing):
        raise SkewcastError(
            f"row {filled[filled >= start][0] + 1} has text where the rows below have numbers, so "
            "it looks like a second header. Use its names, or delete it"
        )

    # With one column, a blank line is a row with a blank cell.
    if sum(map(bool, header)) == 1:
        body = np.arange(start, len(cells))
    else:
        body = _without_footer(cells, filled[filled >= start], header, used, notes)
    if not np.isin(body, filled).any():
        raise SkewcastError("it has a header but no rows")
    if used or not wanted:
        _refuse_repeated_header(cells, body, header)
    # A header can end in separators, for columns that have no name.
    width = len(names) or sum(column[start - 1].is_valid for column in cells) + has_row_names
    named = _named_columns(cells, body, header, width, notes)
    return Layout(named, body, header, None if names else int(start) - 1, has_row_names)


def names_found(rows: Iterable[Iterable[object]], expected: Sequence[str]) -> int:
    """How many of the expected names stand in these rows."""
    lacking = set(map(folded, expected))
    total = len(lacking)
    for row in rows:
        if lacking:
            lacking -= set(map(folded, row))
    return total - len(lacking)


def _rows(cells: pa.Table, rows: Rows) -> list[Row]:
    columns = (column.to_numpy() for column in cells.take(rows))
    return [[text_of(cell or "") for cell in row] for row in zip(*columns, strict=True)]


def _is_blank(column: pa.ChunkedArray, rows: Rows) -> np.ndarray:
    lengths = pc.binary_length(pc.utf8_trim_whitespace(column.take(rows)))
    return np.asarray(pc.equal(lengths.fill_null(0), 0))


def _blank_rows(cells: pa.Table) -> Rows:
    rows = np.arange(len(cells))
    for column in cells:
        if len(rows):
            rows = rows[_is_blank(column, rows)]
    return rows


def _given_header(cells: pa.Table, names: Sequence[str]) -> Row:
    if len(names) > cells.num_columns:
        raise SkewcastError(f"it has {cells.num_columns} columns, and {len(names)} are named")
    return [*map(text_of, names), *[""] * (cells.num_columns - len(names))]


def _header_position(top: list[Row], wanted: set[str]) -> int:
    width = median(sum(map(bool, row)) for row in top)
    scores = []
    for row in top[:_TOP]:
        # A title that mentions a column's name is no header, unless nothing else has that name.
        scores.append((len(wanted & set(map(folded, row))), sum(map(bool, row)) > width / 2))
        if scores[-1] == (len(wanted), True):
            break
    position = scores.index(max(scores))
    if scores[position][0] == 0:
        while _is_header_of(top[position + 1 :]):
            position += 1
    return position


def _has_row_names(cells: pa.Table, header_row: int, body: Rows) -> bool:
    """R's `write.table` starts each row with a name of its own, and the header without one."""
    if cells.num_columns < 2 or cells[-1][header_row].is_valid or not len(body):
        return False
    return bool(
        cells[-2][header_row].is_valid
        and cells[-1].take(body).null_count == 0
        and not _is_blank(cells[-1], body).all()
        and len(cells[0].take(body).unique()) == len(body)
    )


def _stands_out(rows: list[Row], used: list[int]) -> bool:
    """Whether the first row differs from all others in a column that matters."""
    first, *others = rows or [[]]
    return bool(others) and (
        not used
        or any(not is_number(first[i]) and all(r[i] != first[i] for r in others) for i in used)
    )


def _is_header_of(rows: list[Row], missing: Collection[str] = ()) -> bool:
    """Whether the first row has words in the columns where all the others have numbers."""
    absent = LOOKS_MISSING | set(map(folded, missing))
    words = 0
    for head, *below in zip(*rows, strict=True) if len(rows) > 3 else ():
        if head and any(below) and all(is_number(cell) for cell in below if cell):
            if is_number(head) or folded(head) in absent:
                return False
            words += 1
    return words >= 2


def _is_decoration(row: Row, header: Row) -> bool:
    """Whether a row is a rule or the like. One that fills every column may be data: "+", "-"."""
    cells = [cell for cell in row if cell]
    is_rule = all(len(cell) > 2 for cell in cells) or len(cells) < sum(map(bool, header))
    return is_rule and all(set(cell) <= set("-–=_`~") for cell in cells)


def _without_footer(
    cells: pa.Table, body: Rows, header: Row, used: list[int], notes: list[str]
) -> Rows:
    """Drop rules at both ends, and closing rows that are a total or a lone remark."""

    def recurs(column: int, text: str) -> bool:
        values = pc.utf8_trim_whitespace(cells[column].take(body))
        return bool((pc.sum(pc.equal(values, text)).as_py() or 0) > 1)

    if len(body) > 1 and _is_decoration(_rows(cells, body[:1])[0], header):
        notes.append(f"Skipped row {body[0] + 1}, which holds only punctuation.")
        body = body[1:]
    while len(body) > 1:
        (last,) = _rows(cells, body[-1:])
        (column, text), *others = [(i, cell) for i, cell in enumerate(last) if cell] or [(0, "")]
        is_prose = body[-1] - body[-2] > 1 or ": " in text or text.count(" ") > 3
        is_remark = is_prose and not others and not is_number(text)
        # A firm may be called Total. Its row has values like any other.
        is_total = TOTAL.fullmatch(text.removesuffix(":")) and not (
            all(last[i] for i in used)
            and any(recurs(i, last[i]) for i in used if column not in used)
        )
        if not (
            _is_decoration(last, header) or ((is_remark or is_total) and not recurs(column, text))
        ):
            break
        notes.append(f"Skipped row {body[-1] + 1} as a footer.")
        body = body[:-1]
    return body


def _refuse_repeated_header(cells: pa.Table, body: Rows, header: Row) -> None:
    for position, name in enumerate(header):
        if name and len(body):
            values = pc.utf8_trim(pc.utf8_trim_whitespace(cells[position].take(body)), '\ufeff"')
            body = body[np.asarray(pc.equal(values, name).fill_null(False))]
    if len(body):
        raise SkewcastError(f"the header is repeated in row {body[0] + 1}. Delete that row")


def _named_columns(
    cells: pa.Table, body: Rows, header: Row, width: int, notes: list[str]
) -> dict[int, str]:
    """`width` is the number of cells in the header's row, blank ones included."""
    last_named = max(i for i, name in enumerate(header) if name)
    names = {}
    for position, name in enumerate(header):
        if name:
            names[position] = name
        elif len(filled := body[~_is_blank(cells[position], body)]):
            if position > last_named and width < len(header):
                # In a row that is longer than the header, a separator has pushed a value here.
                longer = filled[np.asarray(cells[width].take(filled).is_valid())]
                if len(longer):
                    raise SkewcastError(
                        f"row {longer[0] + 1} has more cells than the header. Name every column, "
                        "or quote the values that hold the separator"
                    )
            names[position] = f"(column {len(names) + 1})"
    if len(short := body[np.asarray(cells[last_named].take(body).is_null())]):
        notes.append(
            f"Rows with too few cells: {len(short):,}, first row {short[0] + 1}. Their last "
            "columns count as blank. Check that no value has slipped into the wrong column."
        )
    return names


class Text(NamedTuple):
    """A delimited file."""

    content: bytes
    """In UTF-8, whatever `encoding` the file has."""
    encoding: str
    separator: str
    layout: Layout


Column = tuple[str, pa.ChunkedArray | list[Any]]
"""A name, and the cells: in Arrow if the format gives the column a type, or else as they come."""


class Original(NamedTuple):
    columns: Callable[[], list[Column]]
    text: Text | None = None
    json_lines: list[bytes] | None = None
    parquet_metadata: dict[bytes, bytes] | None = None
