"""The sizes of a table's groups, and their balance."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from skewcast._utils.arguments import whole_number
from skewcast.data.amounts import COUNT_OR_ONE_EACH, refuse_counts
from skewcast.data.disaggregation import Attribute, disaggregate
from skewcast.data.groups import Bands
from skewcast.data.outcomes import two_outcomes
from skewcast.data.people import find_people
from skewcast.data.user_table import Target, UserTable
from skewcast.measures.balance import MEASURES
from skewcast.measures.counts import ratio
from skewcast.reporting.report import Report
from skewcast.tools.balance.describe import describe
from skewcast.tools.balance.results import Balance, BalanceEntry, GroupSize


def measure_balance(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    *,
    target: str | None = None,
    count: str | None = None,
    weight: str | None = None,
    bands: Bands | None = None,
    missing: Collection[str] = (),
    keep: Collection[str] = (),
    min_size: int = 10,
) -> Report:
    """The balance measures of each protected column and each intersection.

    target: a column of two values, with which each attribute is also combined.
    count: a column that says how many people each row stands for, or 1.
    weight: a column of sampling weights.
    bands: for numeric columns, the edges to cut them at, such as `{"age": [25, 45]}`.
    missing: labels that stand for no value. A blank or null cell always does, and in a protected
        column so does a non-answer, such as "Prefer not to say".
    keep: labels that are groups, although they read like a non-answer.
    min_size: a group with fewer rows is marked as too small.
    """
    min_size = whole_number(min_size, "min_size")
    given = UserTable(table, missing, keep)
    people = find_people(given, protected, bands, count, weight)
    cells = np.zeros(len(given.frame), dtype=np.int8)
    labels = []
    if target is not None:
        outcomes = two_outcomes(given.cells(target, "the target"), given.notes, given.missing)
        cells = outcomes.cat.codes.to_numpy() + 1  # A row without a target stays in its group.
        labels = list(outcomes.cat.categories)
    if count is None and weight is None:
        refuse_counts(given, COUNT_OR_ONE_EACH)
    entries = [
        _entry_with_target(attribute, min_size) if labels else balance_entry(attribute, min_size)
        for attribute in disaggregate(people, cells, 1 + len(labels))
    ]
    balance = Balance[BalanceEntry[GroupSize]](
        rows=people.number(),
        min_size=min_size,
        attributes=entries,
        not_reported=list(people.not_reported),
        notes=given.notes,
        warnings=given.warnings,
        record=given.reading()["record"],
    )
    if labels:
        balance["target"] = Target(column=outcomes.name, values=labels)
        balance["rows_without_outcome"] = people.number(cells == 0)
    return Report(balance, describe)


def balance_entry(attribute: Attribute, min_size: int) -> BalanceEntry[GroupSize]:
    weights = attribute.weights.sum(axis=(0, 2))
    shares = ratio(weights, weights.sum()).tolist()
    groups = [
        GroupSize(values=list(values), n=n, too_small=0 < n < min_size, share=share)
        for values, n, share in zip(attribute.groups, attribute.sizes.tolist(), shares, strict=True)
    ]
    return BalanceEntry(
        columns=attribute.columns,
        rows_unknown=int(attribute.unknown.sum()),
        balance=_balance_of(weights),
        groups=groups,
    )


def _entry_with_target(attribute: Attribute, min_size: int) -> BalanceEntry[GroupSize]:
    entry = balance_entry(attribute, min_size)
    entry["balance_with_target"] = _balance_of(attribute.weights[0, :, 1:].ravel())
    for group, counts in zip(entry["groups"], attribute.people[0, :, 1:], strict=True):
        group["n_by_target"] = counts.astype(int).tolist()
    return entry


def _balance_of(sizes: np.ndarray) -> dict[str, float]:
    return {name: float(measure(sizes)) for name, measure in MEASURES.items()}
