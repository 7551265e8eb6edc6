"""Measure the sizes of a table's protected groups, and how equal they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.arguments import whole_number
from skewcast.data.amounts import count_or_one_each, refuse_counts
from skewcast.data.disaggregation import Attribute, disaggregate
from skewcast.data.outcomes import two_outcomes
from skewcast.data.people import People, find_people
from skewcast.data.questions import settled
from skewcast.data.reader.spec import Spec, documents_its_keys
from skewcast.data.user_table import Target, UserTable
from skewcast.measures.balance import MEASURES
from skewcast.measures.counts import ratio
from skewcast.reporting.report import Report
from skewcast.tools.balance.describe import describe
from skewcast.tools.balance.results import Balance, BalanceEntry, GroupSize


@documents_its_keys("balance")
def measure_balance(
    table: Any,
    protected: str | Sequence[str] | None = None,
    *,
    spec: Any = None,
    min_size: int = 10,
    **description: Any,
) -> Report:
    """Measure how equal the sizes of the protected groups are.

    The report gives the Gini, Shannon, Simpson and imbalance-ratio measures for each protected
    column and each intersection of columns. Each measure is 1 if all groups have the same size.
    If you give a `target`, the report also measures the groups combined with its two labels.

    Parameters
    ----------
    {table}
    {protected}
    {spec}
    {min_size}

    Returns
    -------
    report : Report
        The size of each group, and the balance of each attribute.

    Other Parameters
    ----------------
    {description}

    Examples
    --------
    >>> from skewcast import measure_balance
    >>> table = {"sex": ["female"] * 10 + ["male"] * 90}
    >>> report = measure_balance(table, "sex")
    >>> round(report.to_dict()["attributes"][0]["balance"]["gini"], 2)
    0.36
    """
    min_size = whole_number(min_size, "min_size")
    described = Spec.of(spec, protected=protected, **description).for_tool("balance")
    # A table of counts is read in full, because any of its columns may mark a row as a total.
    given, people, outcomes = settled(table, described, _read, only=not described.count)
    cells = np.zeros(len(given.frame), dtype=np.int8)
    labels = []
    if outcomes is not None:
        # A blank target gets cell 0, so that its row still counts towards its group's size.
        cells = outcomes.cat.codes.to_numpy() + 1
        labels = list(outcomes.cat.categories)
    entries = [
        _entry_with_target(attribute, min_size) if labels else balance_entry(attribute, min_size)
        for attribute in disaggregate(replace(people, persons=None), cells, 1 + len(labels))
    ]
    balance = Balance[BalanceEntry[GroupSize]](
        rows=people.number(),
        min_size=min_size,
        attributes=entries,
        not_reported=list(people.not_reported),
        **given.reading(),  # type: ignore[typeddict-item]
    )
    if outcomes is not None:
        balance["target"] = Target(column=outcomes.name, values=labels)
        balance["rows_without_outcome"] = people.number(cells == 0)
    return Report(balance, describe)


def _read(table: UserTable) -> tuple[UserTable, People, pd.Series | None]:
    people, outcomes = find_people(table), None
    if (target := table.spec.target) is not None:
        outcomes = two_outcomes(table.cells(target, "the target"), table.notes, table.missing)
    if table.spec.count is None and table.spec.weight is None:
        refuse_counts(table, count_or_one_each)
    return table, people, outcomes


def balance_entry(attribute: Attribute, min_size: int) -> BalanceEntry[GroupSize]:
    """Return an attribute's group sizes and its measures of balance."""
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
    """Return an attribute's entry, with its groups also split by the target's labels."""
    entry = balance_entry(attribute, min_size)
    entry["balance_with_target"] = _balance_of(attribute.weights[0, :, 1:].ravel())
    for group, counts in zip(entry["groups"], attribute.people[0, :, 1:], strict=True):
        group["n_by_target"] = counts.astype(int).tolist()
    return entry


def _balance_of(sizes: np.ndarray) -> dict[str, float]:
    return {name: float(measure(sizes)) for name, measure in MEASURES.items()}
