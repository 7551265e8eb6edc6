"""Finding the table among a sheet's cells: below titles, above footnotes, between blank rows."""

import re
from collections.abc import Sequence

import pandas as pd

from skewcast.data.reader.labels import LOOKS_MISSING, as_text, folded
from skewcast.data.reader.numbers import is_number
from skewcast.errors import SkewcastError

_TOP = 50
"""The header is among this many rows that hold anything."""
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)

Row = list[str]


def find_table(cells: pd.DataFrame, expected: Sequence[str], notes: list[str]) -> pd.DataFrame:
    """Text columns under their names, indexed by the file's row numbers.

    `expected` are names that the header should hold, which settles where it is.
    """
    short_rows = cells.attrs.pop("short_rows", [])
    cells = pd.DataFrame({key: as_text(cells[key]) for key in cells}).dropna(axis=1, how="all")
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    filled = cells.dropna(how="all")
    if filled.empty:
        raise SkewcastError("it is empty")
    top = _rows(filled.head(4 * _TOP))
    position = _header_position(top, expected)
    header, header_row = top[position], filled.index[position]
    if position:
        notes.append(f"Took row {header_row} as the header, and skipped what stands above it.")
    if _is_header_of(top[position + 1 :]):
        raise SkewcastError(
            f"row {filled.index[position + 1]} has text where the rows below have numbers, so it "
            f"looks like a second header below row {header_row}. Use its names, or delete it"
        )

    # With one column, a blank line is a row with a blank cell.
    is_single = sum(map(bool, header)) == 1
    body = (cells if is_single else filled).loc[header_row + 1 :]
    for end in (0, -1):
        if len(body) > 1 and not is_single and _is_decoration(_rows(body.iloc[[end]])[0], header):
            notes.append(f"Skipped row {body.index[end]}, which holds only punctuation.")
            body = body.drop(body.index[end])
    body = _without_footer(body, header, notes).set_axis(header, axis=1)
    if body.dropna(how="all").empty:
        raise SkewcastError("it has a header but no rows")
    _refuse_repeated_header(body)
    if len(short := body.index.intersection(short_rows)):
        notes.append(
            f"Rows with too few cells: {len(short):,}, first row {short[0]}. Their last columns "
            "count as blank. Check that no value has slipped into the wrong column."
        )
    return _with_names(body)


def names_found(cells: pd.DataFrame, expected: Sequence[str]) -> int:
    """How many of the expected names stand near the top of a sheet."""
    return len(set(map(folded, expected)) & set(map(folded, cells.head(_TOP).to_numpy().ravel())))


def _rows(cells: pd.DataFrame) -> list[Row]:
    return [[v if isinstance(v, str) else "" for v in row] for row in cells.to_numpy(dtype=object)]


def _header_position(top: list[Row], expected: Sequence[str]) -> int:
    wanted, width = set(map(folded, expected)), pd.Series([sum(map(bool, r)) for r in top]).median()
    scores = [
        (len(wanted & set(map(folded, row))), sum(map(bool, row)) > width / 2) for row in top[:_TOP]
    ]
    # A title that mentions a column's name is no header, unless nothing else has that name.
    position = scores.index(max(scores))
    if scores[position][0] == 0:
        while _is_header_of(top[position + 1 :]):
            position += 1
    return position


def _is_header_of(rows: list[Row]) -> bool:
    """Whether the first row has words in the columns where all the others have numbers."""
    if len(rows) < 4:
        return False
    heads = [
        head
        for head, *below in zip(*rows, strict=True)
        if head and any(below) and all(is_number(cell) for cell in below if cell)
    ]
    words = [head for head in heads if not is_number(head) and head.casefold() not in LOOKS_MISSING]
    return len(words) == len(heads) >= 2


def _is_decoration(row: Row, header: Row) -> bool:
    """Such as a rule under the header. A row that fills every column may be data: "+", "-"."""
    cells = [cell for cell in row if cell]
    is_rule = all(len(cell) > 2 for cell in cells) or len(cells) < sum(map(bool, header))
    return is_rule and all(set(cell) <= set("-–=_`~") for cell in cells)


def _without_footer(body: pd.DataFrame, header: Row, notes: list[str]) -> pd.DataFrame:
    """Drop closing rows that are a total, or a lone remark that is no value of its column."""
    width = sum(map(bool, header))
    while len(body) > 1 and width > 1:
        (last,) = _rows(body.tail(1))
        cells = [(column, text) for column, text in enumerate(last) if text]
        column, text = cells[0]
        set_apart = body.index[-1] - body.index[-2] > 1
        is_remark = (
            len(cells) == 1
            and not is_number(text)
            and (set_apart or ": " in text or text.count(" ") > 3)
        )
        if not (is_remark or _TOTAL.fullmatch(text)) or (body.iloc[:, column] == text).sum() > 1:
            break
        notes.append(f"Skipped row {body.index[-1]} as a footer: {text[:60]!r}.")
        body = body.iloc[:-1]
    return body


def _refuse_repeated_header(body: pd.DataFrame) -> None:
    named = [position for position, name in enumerate(body.columns) if name]
    repeats = body
    for position in named:
        repeats = repeats[repeats.iloc[:, position] == body.columns[position]]
    if len(repeats):
        raise SkewcastError(f"the header is repeated in row {repeats.index[0]}. Delete that row")


def _with_names(body: pd.DataFrame) -> pd.DataFrame:
    names, kept = list(body.columns), []
    last_named = max(position for position, name in enumerate(names) if name)
    for position, name in enumerate(names):
        first_row = body.iloc[:, position].first_valid_index()
        if position > last_named and first_row is not None:
            raise SkewcastError(
                f"row {first_row} has more cells than the header. Name the last column, or quote "
                "the values that hold the separator"
            )
        if name or first_row is not None:
            kept.append(position)
    names = [name or f"(column {position + 1})" for position, name in enumerate(names)]
    return body.set_axis(names, axis=1).iloc[:, kept]
