"""Find the totals and subtotals in a table of counts, which would count people twice."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils.errors import Question, SkewcastError, option
from skewcast.data.amounts import Amounts
from skewcast.data.reader.labels import as_labels, folded, matching
from skewcast.data.reader.vocabulary import EVERYONE, TOTAL
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import Floats

_BLANK = -1
_ORDINARY = -2
_MAX_ROWS_CHECKED_IN_DETAIL = 2000
"""The most rows named like totals that get the slower check, by the labels of all columns."""
_NEAR_TOTAL_SHARE = 0.98
"""The share of its rows' sum from which an inexact total is still suspected to be one.

A total can fall short of the sum through rounding, or exceed it if the rows omit some people.
"""
_LARGEST_ROWS = 5
"""How many of the largest rows have their labels tried as totals, since totals are large."""
_ROWS_TRIED = 50
"""How many candidates are checked for each label that is tried as a total."""


class _Column(NamedTuple):
    """A column of labels in which a total could be marked."""

    labels: pd.Series
    is_total: np.ndarray
    """Whether each row's label in this column is named like a total."""
    keys: np.ndarray
    """A code for each row. A total in another column sums the rows that share its code."""


class _Candidate(NamedTuple):
    """A possible total: the rows that have one total-like label and the same keys elsewhere."""

    column: _Column
    rows: np.ndarray

    @property
    def label(self) -> str:
        return str(self.column.labels.iloc[self.rows[0]])


def find_totals(table: UserTable, grouping: Sequence[str], amounts: Amounts) -> np.ndarray:
    """Return a mask of the rows that are sums of other rows, and are named like totals or blank.

    `grouping` names the protected columns, the strata and the period, but a total can be marked in
    any other column too. A label that is named like a total and does not add up is refused if it is
    probably a total anyway, and is otherwise kept as an ordinary label. An ordinary label whose
    rows are sums of other rows is refused too.
    """
    totals = np.zeros(len(table.frame), dtype=bool)
    summed = [each for each in (amounts.counts, amounts.selected) if each is not None]
    if not summed and amounts.weights is None:
        return totals
    values = np.column_stack(summed or [np.asarray(amounts.weights)])
    labelled = list(_label_columns(table, grouping, others_too=bool(summed)))
    # An unused column may hold remarks, so the first pass uses it only to tell totals from other
    # rows.
    coarse = [each if each.labels.name in grouping else _coarse(each) for each in labelled]
    _mark_totals(totals, coarse, grouping, values)
    if sum((each.is_total & ~totals).sum() for each in labelled) <= _MAX_ROWS_CHECKED_IN_DETAIL:
        _mark_totals(totals, labelled, grouping, values)
    while summed and _mark_unnamed_totals(totals, table, labelled, grouping, values):
        _mark_totals(totals, coarse, grouping, values)
    doubts: dict[object, str] = {}
    for candidate in _candidates(coarse, ~totals):
        siblings = next(_siblings(candidate, coarse, ~totals), None)
        key = candidate.column.labels.name, candidate.label
        if doubt := _check_inexact_total(table, candidate, siblings, values[:, 0], totals):
            doubts.setdefault(key, doubt)
    table.warnings += doubts.values()
    if totals.any():
        numbers = ", ".join(map(str, table.frame.index[totals][:8]))
        table.notes.append(
            f"Left out the rows that are totals of other rows: {totals.sum():,} "
            f"(row {numbers}{' and more' if totals.sum() > 8 else ''})."
        )
    return totals


def _mark_totals(
    totals: np.ndarray, labelled: list[_Column], grouping: Sequence[str], values: Floats
) -> None:
    """Mark in `totals` the rows that are named like a total and equal the sum of their siblings."""
    n_marked = -1
    while totals.sum() > n_marked:  # A grand total adds up only after subtotals are marked.
        n_marked = totals.sum()
        for candidate in _candidates(labelled, ~totals):
            one_sibling_will_do = candidate.column.labels.name in grouping or _says_total(candidate)
            totals[candidate.rows] |= any(
                _adds_up(values[candidate.rows], values[siblings])
                for siblings in _siblings(candidate, labelled, ~totals)
                if one_sibling_will_do or siblings.sum() > 1
            )


def _mark_unnamed_totals(
    totals: np.ndarray,
    table: UserTable,
    labelled: list[_Column],
    grouping: Sequence[str],
    values: Floats,
) -> bool:
    """Mark the blank-labelled totals of one column, and return whether any were found.

    A real group can be exactly as large as all the others together. So if a label with text adds
    up, the user is asked about it.
    """
    sizes = np.where(totals, 0, np.nan_to_num(values[:, 0]))
    largest = np.argsort(-sizes, kind="stable")[:_LARGEST_ROWS]
    for position, column in enumerate(labelled):
        for key in dict.fromkeys([_BLANK, *column.keys[largest]]):
            rows = (column.keys == key) & ~totals & ~column.is_total
            label = "" if key == _BLANK else column.labels.cat.categories[key]
            if not rows.any() or matching(label, table.keep):
                continue
            supposed = _assuming_totals(labelled, position, rows)
            coarse = [each if each.labels.name in grouping else _coarse(each) for each in supposed]
            for columns in (coarse, supposed):
                are_sums, are_exact = _sums_among(columns, position, ~totals, values)
                if are_exact.any() and are_sums.all() and key == _BLANK:
                    totals |= rows
                    return True
                if (are_exact.any() and are_sums.all()) or 2 * are_exact.sum() > len(are_exact):
                    raise _may_be_a_total(
                        str(column.labels.name), label, table.frame.index[rows][0]
                    )
    return False


def _assuming_totals(labelled: list[_Column], position: int, rows: np.ndarray) -> list[_Column]:
    """Return the columns as they would be if `rows` were totals in the column at `position`.

    In the other columns, a label that only these rows have is then taken to stand for all values.
    """
    return [
        each._replace(is_total=rows if i == position else ~np.isin(each.keys, each.keys[~rows]))
        for i, each in enumerate(labelled)
    ]


def _sums_among(
    labelled: list[_Column], position: int, left: np.ndarray, values: Floats
) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each candidate in a column could be a total, and whether it is an exact one.

    An exact total involves no suppressed count, and sums the people of at least two labels.
    """
    column = labelled[position]
    verdicts = []
    for candidate in islice(_candidates_in(column, labelled, left), _ROWS_TRIED):
        stated = values[candidate.rows]
        parts = [s for s in _siblings(candidate, labelled, left) if _adds_up(stated, values[s])]
        is_exact = any(
            np.isfinite([*stated[:, 0], *values[rows, 0]]).all()
            and len(np.unique(column.keys[rows & (values[:, 0] > 0) & (column.keys != _BLANK)])) > 1
            for rows in parts
        )
        verdicts.append((bool(parts), is_exact))
    are_sums, are_exact = np.transpose(verdicts)
    return are_sums, are_exact


def _may_be_a_total(name: str, label: str, row: object) -> Question:
    renaming = {name: {label: "Total"}}
    remedy = f"give {option('relabel', renaming)}" if label else "write Total there"
    return Question(
        f"Row {row} has {repr(label) if label else 'a blank'} in {name!r}, and such rows are the "
        f"sums of the rows beside them. If they are totals, {remedy}, so that nobody is counted "
        f"twice. If they are a separate group of people, give {option('keep', [label])}.",
        {"relabel": renaming} if label else {"keep": [label]},
    )


def _label_columns(
    table: UserTable, grouping: Sequence[str], others_too: bool
) -> Iterator[_Column]:
    """Yield the grouping columns and, with `others_too`, the text columns that have no role."""
    for position, name in enumerate(map(str, table.frame.columns)):
        cells = table.frame.iloc[:, position].rename(name)
        is_other_text = name not in table.roles and cells.dtype.kind not in "biufmM"
        if name in grouping or (others_too and is_other_text):
            labels = as_labels(cells, [])
            named = [
                bool(TOTAL.search(x) or EVERYONE.match(x)) and not matching(x, table.keep)
                for x in labels.cat.categories
            ]
            codes = labels.cat.codes.to_numpy()
            yield _Column(labels, np.array([*named, False])[codes], codes)


def _coarse(column: _Column) -> _Column:
    """Return the column with one key for all the labels that are not named like a total."""
    return column._replace(keys=np.where(column.is_total, column.keys, _ORDINARY))


def _candidates(labelled: list[_Column], left: np.ndarray) -> Iterator[_Candidate]:
    for column in labelled:
        yield from _candidates_in(column, labelled, left)


def _candidates_in(
    column: _Column, labelled: list[_Column], left: np.ndarray
) -> Iterator[_Candidate]:
    rows = np.flatnonzero(column.is_total & left)
    for _, alike in pd.Series(rows).groupby([each.keys[rows] for each in labelled]):
        yield _Candidate(column, alike.to_numpy())


def _siblings(
    candidate: _Candidate, labelled: list[_Column], left: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield masks of the rows that the candidate could be the total of, the closest match first."""
    own = candidate.column
    row = candidate.rows[0]
    exactly = left & ~own.is_total
    # A spreadsheet calls the subtotal of F "F Total".
    part = folded(TOTAL.sub("", candidate.label).strip(" :-()"))
    parts = [label for label in own.labels.cat.categories if folded(label) == part]
    if parts and _says_total(candidate):
        exactly &= (own.labels == parts[0]).to_numpy()
    loosely = exactly.copy()
    known = own.labels.notna().to_numpy().copy()
    for other in (each for each in labelled if each is not own):
        same = other.keys == other.keys[row]
        exactly &= same
        if other.is_total[row] or other.keys[row] < 0:  # This label may stand for all values.
            known &= other.keys != _BLANK
        else:
            loosely &= same
    for rows, kept in product((exactly, loosely), (left, known)):
        if (rows & kept).any():
            yield rows & kept


def _adds_up(total: Floats, siblings: Floats) -> bool:
    """Return whether the siblings sum to the total. A suppressed count can have any value."""
    stated = total.sum(axis=0)
    parts = np.nansum(siblings, axis=0)
    holds_the_rest = np.isnan(siblings).any(axis=0) & (stated >= parts)
    return bool((np.isclose(stated, parts, rtol=1e-9) | holds_the_rest | np.isnan(stated)).all())


def _says_total(candidate: _Candidate) -> bool:
    """Return whether the label has a word for "total", unlike "All", which can be a real answer."""
    return bool(TOTAL.search(candidate.label))


def _check_inexact_total(
    table: UserTable,
    candidate: _Candidate,
    siblings: np.ndarray | None,
    counts: Floats,
    totals: np.ndarray,
) -> str | None:
    """Check a label that is named like a total but does not add up, and return any warning.

    If the label is probably a total anyway, raise an error instead.
    """
    name = str(candidate.column.labels.name)
    label = candidate.label
    is_protected = table.roles.get(name) == "a protected column"
    start = f"Row {table.frame.index[candidate.rows[0]]} has {label!r} in {name!r}, like a total"
    if siblings is None:
        is_a_class = is_protected and folded(label) not in map(folded, table.missing)
        if is_a_class and not candidate.column.is_total.all():
            raise SkewcastError(
                f"{start}, but the rows that it would sum are not there. If the table lists each "
                "attribute apart, name one protected column at a time. Otherwise delete the row, "
                "or rename the label."
            )
        return None
    stated = np.nansum(counts[candidate.rows])
    parts = np.nansum(counts[siblings])
    is_large_enough = stated >= _NEAR_TOTAL_SHARE * parts
    is_a_total_elsewhere = (candidate.column.labels[totals] == label).any()
    if (is_protected or _says_total(candidate)) and (is_large_enough or is_a_total_elsewhere):
        raise Question(
            f"{start}, but its numbers are not the sums of the rows beside it ({stated:,g} "
            f"people against {parts:,g}). If it is a total, delete it. If not, give "
            f"{option('keep', [label])}.",
            {"keep": [label]},
        )
    return (
        f"{start}, but is not the sum of the rows beside it, so it stays in. If it is a total, "
        "delete it, or those people count twice."
    )
