"""Totals and subtotals in a table of counts. Left in, they would count people twice."""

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
_MAX_TRIED_ONE_BY_ONE = 2000
_NEARLY = 0.98
"""A total can miss its rows' sum by rounding, or exceed it by people whom they leave out."""
_LARGEST_ROWS = 5
"""If a table has totals, they are among its largest rows, so the labels of these are tried."""
_ROWS_TRIED = 50


class _Column(NamedTuple):
    labels: pd.Series
    is_total: np.ndarray
    """By row: whether its label here is named like a total."""
    keys: np.ndarray
    """By row: what a total's siblings share with it."""


class _Candidate(NamedTuple):
    """The rows that have one such label, and agree in the other columns' keys."""

    column: _Column
    rows: np.ndarray

    @property
    def label(self) -> str:
        return str(self.column.labels.iloc[self.rows[0]])


def find_totals(table: UserTable, grouping: Sequence[str], amounts: Amounts) -> np.ndarray:
    """The rows that sum the rows beside them, and are named like a total or have a blank label.

    `grouping` names the protected columns and the strata. A total can stand in any other column
    too. One that does not add up is refused if it may well be a total all the same. Otherwise that
    is an ordinary label. Any other label whose rows are such sums is refused too.
    """
    totals = np.zeros(len(table.frame), dtype=bool)
    summed = [each for each in (amounts.counts, amounts.selected) if each is not None]
    if not summed and amounts.weights is None:
        return totals
    values = np.column_stack(summed or [np.asarray(amounts.weights)])
    labelled = list(_label_columns(table, grouping, others_too=bool(summed)))
    # An unused column may hold remarks, so at first it only tells totals from other rows.
    coarse = [each if each.labels.name in grouping else _coarse(each) for each in labelled]
    _mark_totals(totals, coarse, grouping, values)
    if sum((each.is_total & ~totals).sum() for each in labelled) <= _MAX_TRIED_ONE_BY_ONE:
        _mark_totals(totals, labelled, grouping, values)
    while summed and _mark_unnamed_totals(totals, table, labelled, grouping, values):
        _mark_totals(totals, coarse, grouping, values)
    doubts: dict[object, str] = {}
    for candidate in _candidates(coarse, ~totals):
        siblings = next(_siblings(candidate, coarse, ~totals), None)
        key = candidate.column.labels.name, candidate.label
        if doubt := _doubt(table, candidate, siblings, values[:, 0], totals):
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
    n_marked = -1
    while totals.sum() > n_marked:  # A grand total adds up only once the subtotals are out.
        n_marked = totals.sum()
        for candidate in _candidates(labelled, ~totals):
            one_sibling_will_do = candidate.column.labels.name in grouping or _is_plain(candidate)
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
    """Mark the rows of one blank label that are sums of others. Returns whether there were any.

    A real group can be exactly as large as the others together, so a label with text is refused.
    """
    sizes = np.where(totals, 0, np.nan_to_num(values[:, 0]))
    largest = np.argsort(-sizes, kind="stable")[:_LARGEST_ROWS]
    for place, column in enumerate(labelled):
        for key in dict.fromkeys([_BLANK, *column.keys[largest]]):
            rows = (column.keys == key) & ~totals & ~column.is_total
            label = "" if key == _BLANK else column.labels.cat.categories[key]
            if not rows.any() or matching(label, table.keep):
                continue
            supposed = _supposing(labelled, place, rows)
            coarse = [each if each.labels.name in grouping else _coarse(each) for each in supposed]
            for columns in (coarse, supposed):
                are_sums, are_exact = _sums_among(columns, place, ~totals, values)
                if are_exact.any() and are_sums.all() and key == _BLANK:
                    totals |= rows
                    return True
                if (are_exact.any() and are_sums.all()) or 2 * are_exact.sum() > len(are_exact):
                    raise _may_be_a_total(
                        str(column.labels.name), label, table.frame.index[rows][0]
                    )
    return False


def _supposing(labelled: list[_Column], place: int, rows: np.ndarray) -> list[_Column]:
    """The columns, if these rows' label in one of them stood for a total.

    In another column, a label that only these rows have then stands for all of its values.
    """
    return [
        each._replace(is_total=rows if i == place else ~np.isin(each.keys, each.keys[~rows]))
        for i, each in enumerate(labelled)
    ]


def _sums_among(
    labelled: list[_Column], place: int, left: np.ndarray, values: Floats
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each of a column's candidates may be a total, and whether it is an exact one.

    An exact one has no suppressed count, and sums the people of at least two labels.
    """
    column = labelled[place]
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
        f"sums of the rows beside them. If they are totals, {remedy}, or their people count twice. "
        f"If they are people of their own, give {option('keep', [label])}.",
        {"relabel": renaming} if label else {"keep": [label]},
    )


def _label_columns(
    table: UserTable, grouping: Sequence[str], others_too: bool
) -> Iterator[_Column]:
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
    """The sets of rows that it may be the total of, the closest first."""
    own = candidate.column
    row = candidate.rows[0]
    exactly = left & ~own.is_total
    # A spreadsheet calls the subtotal of F "F Total".
    part = folded(TOTAL.sub("", candidate.label).strip(" :-()"))
    parts = [label for label in own.labels.cat.categories if folded(label) == part]
    if parts and _is_plain(candidate):
        exactly &= (own.labels == parts[0]).to_numpy()
    loosely = exactly.copy()
    known = own.labels.notna().to_numpy().copy()
    for other in (each for each in labelled if each is not own):
        same = other.keys == other.keys[row]
        exactly &= same
        if other.is_total[row] or other.keys[row] < 0:  # It may stand for all values there.
            known &= other.keys != _BLANK
        else:
            loosely &= same
    for rows, kept in product((exactly, loosely), (left, known)):
        if (rows & kept).any():
            yield rows & kept


def _adds_up(total: Floats, siblings: Floats) -> bool:
    """A number that was not reported can be anything."""
    stated = total.sum(axis=0)
    parts = np.nansum(siblings, axis=0)
    holds_the_rest = np.isnan(siblings).any(axis=0) & (stated >= parts)
    return bool((np.isclose(stated, parts, rtol=1e-9) | holds_the_rest | np.isnan(stated)).all())


def _is_plain(candidate: _Candidate) -> bool:
    """Whether its label says "total". "All" is often an ordinary answer."""
    return bool(TOTAL.search(candidate.label))


def _doubt(
    table: UserTable,
    candidate: _Candidate,
    siblings: np.ndarray | None,
    counts: Floats,
    totals: np.ndarray,
) -> str | None:
    """A warning about a label that stays in. Refuses one that is a total in all likelihood."""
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
    is_large_enough = stated >= _NEARLY * parts
    is_a_total_elsewhere = (candidate.column.labels[totals] == label).any()
    if (is_protected or _is_plain(candidate)) and (is_large_enough or is_a_total_elsewhere):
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
