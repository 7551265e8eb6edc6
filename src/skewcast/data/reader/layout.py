"""Find the table among the cells of a file: below titles, above footnotes, between blank rows.

The cells stay in Arrow, and each check converts only the few cells that it needs. A column that is
not used therefore costs almost nothing.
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

_HEADER_SEARCH_ROWS = 50
"""The number of non-blank rows at the top of a file in which the header is looked for."""

Row = list[str]


class Layout(NamedTuple):
    """The position of a table among the cells of a file."""

    names: dict[int, str]
    """The name of each column that is read, by its position."""
    rows: Rows
    """The positions of the rows that hold data."""
    header: Row
    """The header's cell for every column, which is blank if the column has no name."""
    header_row: int | None
    """The position of the header, or None if the user gave the column names."""
    has_row_names: bool
    """Whether each row starts with a row name, for which the header has no cell."""


def find_table(
    cells: pa.Table,
    expected: Sequence[str],
    names: Sequence[str],
    missing: Collection[str],
    notes: list[str],
) -> Layout:
    """Locate the header and the data rows, and add a note for any text that is skipped.

    `expected` lists column names that the header should contain. `names` replaces the header of a
    file that has none.
    """
    filled = np.delete(np.arange(len(cells)), _blank_rows(cells))
    if not len(filled):
        raise SkewcastError("it is empty")
    top = _rows(cells, filled[: 2 * _HEADER_SEARCH_ROWS])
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
            notes.append(f"Took row {start} as the header, and skipped the rows above it.")
        if has_row_names := _has_row_names(cells, start - 1, filled[position + 1 :]):
            notes.append("The header is one name short, so the first column is read as row names.")
            header = ["", *header[:-1]]
    used = [i for i, name in enumerate(header) if name and folded(name) in wanted]
    if _stands_out(below, used) and _starts_with_header(below, missing):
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
    """Count the expected column names that occur in the given rows."""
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
    """Return the position of the row that contains most of the wanted names.

    Without any match, this is the first well-filled row that has no other header below it.
    """
    width = median(sum(map(bool, row)) for row in top)
    scores = []
    for row in top[:_HEADER_SEARCH_ROWS]:
        # A title can mention a column's name too, so a tie goes to a well-filled row.
        scores.append((len(wanted & set(map(folded, row))), sum(map(bool, row)) > width / 2))
        if scores[-1] == (len(wanted), True):
            break
    position = scores.index(max(scores))
    if scores[position][0] == 0:
        while _starts_with_header(top[position + 1 :]):
            position += 1
    return position


def _has_row_names(cells: pa.Table, header_row: int, body: Rows) -> bool:
    """Return whether the rows start with a name that has no header, as R's `write.table` writes."""
    if cells.num_columns < 2 or cells[-1][header_row].is_valid or not len(body):
        return False
    return bool(
        cells[-2][header_row].is_valid
        and cells[-1].take(body).null_count == 0
        and not _is_blank(cells[-1], body).all()
        and len(cells[0].take(body).unique()) == len(body)
    )


def _stands_out(rows: list[Row], used: list[int]) -> bool:
    """Return whether, in a used column, the first row has text that no other row has.

    If no columns are named as used, any first row with rows below it qualifies.
    """
    first, *others = rows or [[]]
    return bool(others) and (
        not used
        or any(not is_number(first[i]) and all(r[i] != first[i] for r in others) for i in used)
    )


def _starts_with_header(rows: list[Row], missing: Collection[str] = ()) -> bool:
    """Return whether the first row has words in two or more columns that are otherwise numeric."""
    absent = LOOKS_MISSING | set(map(folded, missing))
    words = 0
    for head, *below in zip(*rows, strict=True) if len(rows) > 3 else ():
        if head and any(below) and all(is_number(cell) for cell in below if cell):
            if is_number(head) or folded(head) in absent:
                return False
            words += 1
    return words >= 2


def _is_decoration(row: Row, header: Row) -> bool:
    """Return whether a row is only a ruled line, such as "-----".

    A row with one or two signs in every column is not, since "-" can be a value.
    """
    cells = [cell for cell in row if cell]
    is_rule = all(len(cell) > 2 for cell in cells) or len(cells) < sum(map(bool, header))
    return is_rule and all(set(cell) <= set("-–=_`~") for cell in cells)


def _without_footer(
    cells: pa.Table, body: Rows, header: Row, used: list[int], notes: list[str]
) -> Rows:
    """Drop ruled lines at both ends of the table, and a total or remarks in its last rows."""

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
        # A firm may be called Total. Its row is data if it has values like the other rows.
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
    """Return the column names by position, making one up for a filled column that has none.

    `width` is the number of cells in the header's row, including blank cells. A row with a value
    beyond that width is refused.
    """
    last_named = max(i for i, name in enumerate(header) if name)
    names = {}
    for position, name in enumerate(header):
        if name:
            names[position] = name
        elif len(filled := body[~_is_blank(cells[position], body)]):
            if position > last_named and width < len(header):
                # If the row is longer than the header, an unquoted separator has shifted its
                # values.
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
    """The content and format of a delimited file, kept so that its rows can be written back."""

    content: bytes
    """The content as UTF-8, whatever the file's own `encoding` is."""
    encoding: str
    separator: str
    layout: Layout


Column = tuple[str, pa.ChunkedArray | list[Any]]
"""A column's name and cells. The cells are in Arrow if the format gives the column one type."""


class Original(NamedTuple):
    """A file's rows as they are stored, for the commands that write them back with decisions."""

    columns: Callable[[], list[Column]]
    text: Text | None = None
    json_lines: list[bytes] | None = None
    parquet_metadata: dict[bytes, bytes] | None = None
