"""Read how many people each row stands for, from published counts or from sampling weights."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd

from skewcast._utils.errors import Question, SkewcastError, option
from skewcast.data.reader.labels import as_text, folded, matching
from skewcast.data.reader.numbers import decimal_mark, is_ambiguous, is_number, undressed
from skewcast.data.reader.table import FEW_CELLS
from skewcast.data.reader.vocabulary import is_named_like_counts
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import Floats

MAX_PEOPLE = 10**9 - 1

_SPARSEST = 50
"""A table of counts may omit empty combinations, but must list at least one in this many."""
_MAY_MEAN_ZERO = {"", "-", "--", "–"}
_UNEVEN_WEIGHTS = 10
"""Weights get a warning if they divide the effective sample size by more than this."""


@dataclass(frozen=True)
class Amounts:
    """Each row's count, number selected and weight.

    A field is None if the table has no such column. NaN stands for a count that was not reported.
    """

    counts: Floats | None
    selected: Floats | None
    weights: Floats | None

    def __getitem__(self, rows: np.ndarray) -> "Amounts":
        return Amounts(*(None if each is None else each[rows] for each in vars(self).values()))


def read_amounts(
    table: UserTable, count: str | None, selected: str | None, weight: str | None
) -> Amounts:
    if selected is not None and count is None:
        problem = "The number selected needs --count: how many people each row stands for."
        if named := [x for x in map(str, table.frame.columns) if is_named_like_counts(x)]:
            raise Question(f"{problem} That may be {named[0]!r}.", {"count": named[0]})
        raise SkewcastError(problem)
    roles = {"the count": count, "the number selected": selected}
    cells = {role: table.cells(name, role) for role, name in roles.items() if name is not None}
    decimal = _decimal_mark_of_counts(table, list(cells.values()))
    counts, chosen = (
        _counts(table, cells[role], decimal) if role in cells else None for role in roles
    )
    return Amounts(counts, chosen, None if weight is None else _weights(table, weight))


def not_reported(table: UserTable, amounts: Amounts, in_no_group: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose count or number selected is suppressed.

    Rows that are in no group or have a count of 0 are not included. A blank or a dash could also
    mean 0, so it raises a question unless it is declared as missing.
    """
    found = np.zeros(len(table.frame), dtype=bool)
    names = {role: name for name, role in table.roles.items()}
    for role, values in (("the count", amounts.counts), ("the number selected", amounts.selected)):
        if values is None:
            continue
        lacking = np.isnan(values) & ~in_no_group & (amounts.counts != 0)
        texts = as_text(table.cells(names[role], role)[lacking]).astype(object).fillna("")
        doubtful = texts[texts.isin(_MAY_MEAN_ZERO - set(map(folded, table.missing)))]
        if len(doubtful):
            row, text = doubtful.index[0], doubtful.iloc[0]
            raise Question(
                f"{names[role]!r} is {role}, and is {repr(text) if text else 'blank'} in row "
                f"{row}. If that means 0, write 0. If the number was not reported, give "
                f"{option('missing', [text])}.",
                {"missing": [text]},
            )
        found |= lacking
    return found


def uneven_weight_warnings(amounts: Amounts) -> list[str]:
    """Return a warning if a few large weights make the effective sample size very small."""
    if amounts.weights is None:
        return []
    weights = amounts.weights / amounts.weights.max()
    people = np.ones(len(weights)) if amounts.counts is None else np.nan_to_num(amounts.counts)
    effective = (people @ weights) ** 2 / (people @ weights**2)
    if effective * _UNEVEN_WEIGHTS >= people.sum():
        return []
    return [
        f"A few rows carry most of the weight, so the {people.sum():,.0f} people give only as "
        f"much evidence as {effective:,.0f} people of equal weight would. Check the largest "
        f"weight, {amounts.weights.max():g}."
    ]


def is_one_each(table: UserTable, count: object) -> bool:
    """Return whether `count` is the number 1, which says that each row is one person."""
    return str(count) == "1" and "1" not in map(str, table.frame.columns)


def refuse_counts(
    table: UserTable, ask: Callable[[str, str], SkewcastError], ignore: Collection[str] = ()
) -> None:
    """Refuse a table that looks like a table of counts, although no count was named.

    Such a table has a column of whole numbers, and lists each combination of the other columns
    once. `ask` builds the error from a sentence about the finding and the name of that column.
    """
    frame = table.frame
    names = dict(enumerate(map(str, frame.columns)))
    if "people" in table.reading():
        return
    if frame.size > FEW_CELLS and not any(map(is_named_like_counts, names.values())):
        return
    text = pd.DataFrame({i: as_text(frame.iloc[:, i]).array for i in names})
    levels = text.nunique()
    free = [i for i in names if names[i] not in table.roles and not matching(names[i], ignore)]
    whole = [i for i in free if levels[i] and all(map(_is_whole, text[i].cat.categories))]
    named = [i for i in whole if is_named_like_counts(names[i])]
    amounts = named + [
        i for i in whole if levels[i] > len(frame) / 2 and not _is_numbering(text[i])
    ]
    # An ID or a measurement would make any rows distinct.
    keys = [i for i in names if i not in free or (i not in amounts and 2 * levels[i] <= len(frame))]
    keys = [i for i in keys if levels[i]]  # An empty column tells no rows apart.
    combinations = prod(levels[keys].tolist())
    is_crossed = len(frame) > 4 and combinations <= 2 * len(frame)
    is_listed = named and combinations <= _SPARSEST * len(frame)
    if amounts and (is_listed or is_crossed) and not text[keys].duplicated().any():
        name = names[amounts[0]]
        raise ask(
            f"This looks like a table of counts, with the number of people in {name!r}.", name
        )


def count_or_one_each(finding: str, name: str) -> Question:
    """Return the question of whether the column `name` holds counts."""
    choices = f"{option('count', name)}, or {option('count', 1)} if each row is one person"
    return Question(f"{finding} Give {choices}.", {"count": name})


def _is_whole(label: str) -> bool:
    return bool(re.fullmatch(r"\d+(\.0+)?|\d{1,3}([,. '’]\d{3})+", label))


def _is_numbering(labels: pd.Series) -> bool:
    """Return whether a column only numbers the rows, from 0 or from 1."""
    return list(labels) in ([str(start + i) for i in range(len(labels))] for start in (0, 1))


def _counts(table: UserTable, cells: pd.Series, decimal: str | None) -> Floats:
    values = table.numbers(cells, decimal)
    if (wrong := (values < 0) | (values % 1 > 0)).any():
        row = wrong.argmax()
        raise SkewcastError(
            f"{cells.name!r} is {values[row]:g} in row {cells.index[row]}, but a count of people "
            "is a whole number from 0 up. If the column holds sampling weights, name it with "
            "--weight."
        )
    return values


def _weights(table: UserTable, name: str) -> Floats:
    values = table.numbers(table.cells(name, "the weight"))
    if (wrong := ~(values >= 0)).any():
        raise SkewcastError(
            f"{name!r} is the weight, so it needs a number from 0 up in every row. Row "
            f"{table.frame.index[wrong.argmax()]} is missing or negative."
        )
    return values


def _decimal_mark_of_counts(table: UserTable, counts: Sequence[pd.Series]) -> str | None:
    """Return the decimal mark with which to read counts, or ask if it is unclear.

    A count has no decimals, so the comma in 28,606 separates thousands. But 12.000 could be 12,
    written as a float.
    """
    written = [as_text(cells) for cells in counts if cells.dtype.kind not in "iuf"]
    numbers = [text for cells in written for text in cells.cat.categories if is_number(text)]
    numbers = [undressed(text)[0] for text in numbers]
    unclear = list(filter(is_ambiguous, numbers))
    known = decimal_mark(numbers) or table.decimal
    if known or not unclear:
        return known
    thousands = unclear[0][-4]
    separator = table.separator
    # If counts are written as floats, all of them have decimals, and the decimals are zeros.
    is_evident = any(map(str.isdigit, numbers)) or not all(x.endswith("000") for x in unclear)
    if thousands == "," and separator != ";":
        is_evident = True
    elif thousands == "." and separator == "," and unclear == numbers:
        is_evident = False  # These could as well be weights with three decimals.
    if not is_evident:
        raise Question(
            f"The count {unclear[0]!r} may have a decimal mark or a mark for thousands. Name the "
            "file's decimal mark with --decimal.",
            {"decimal": "." if thousands == "," else ","},
        )
    table.notes.append(
        f"In counts such as {unclear[0]!r}, the mark is read as a thousands separator."
    )
    return "." if thousands == "," else ","
