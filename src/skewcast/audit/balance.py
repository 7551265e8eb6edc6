"""How evenly a table's rows are spread over its protected groups."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from skewcast.audit.content import Content, Entry
from skewcast.audit.report import Report
from skewcast.audit.tally import Attribute, protected_classes, tally
from skewcast.data.arguments import whole_number
from skewcast.data.groups import Bands
from skewcast.data.outcomes import two_outcomes
from skewcast.data.reader.labels import labels_in
from skewcast.data.reader.table import as_table, column
from skewcast.errors import SkewcastError
from skewcast.measures.balance import MEASURES


def measure_balance(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    *,
    target: str | None = None,
    bands: Bands | None = None,
    missing: Collection[str] = (),
    min_size: int = 10,
) -> Report:
    """The balance measures of each protected column and each intersection.

    target: a column of two values, with which each attribute is also combined.
    bands: for numeric columns, the edges to cut them at, such as `{"age": [25, 45]}`.
    missing: labels that stand for no value. A blank or null cell always does.
    min_size: a group with fewer rows is marked as too small.
    """
    return Report(balance_content(table, protected, target, bands, missing, min_size))


def balance_content(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    target: str | None,
    bands: Bands | None,
    missing: Collection[str],
    min_size: int,
) -> Content:
    table, missing = as_table(table), labels_in(missing, "missing")
    min_size = whole_number(min_size, "min_size")
    notes = list(table.attrs.get("notes", []))
    classes = protected_classes(table, protected, bands, missing, notes)
    content = Content(rows=len(table), min_size=min_size, attributes=[], notes=notes)
    codes, labels = np.zeros(len(table), dtype=np.int8), []
    if target is not None:
        outcomes = two_outcomes(target_column(table, target, classes), notes, missing)
        labels = list(outcomes.cat.categories)
        # A row without a target still belongs to its group.
        codes = outcomes.cat.codes.to_numpy() + 1
        content["target"] = {"column": outcomes.name, "values": labels}
        content["rows_without_outcome"] = int((codes == 0).sum())

    for attribute in tally(classes, codes, 1 + len(labels)):
        entry = balance_entry(attribute, min_size)
        if labels:
            entry["balance_with_target"] = balance_of(attribute.counts[:, 1:].ravel())
            for group, counts in zip(entry["groups"], attribute.counts[:, 1:], strict=True):
                group["n_by_target"] = counts.tolist()
        content["attributes"].append(entry)
    return content


def target_column(table: pd.DataFrame, target: str, classes: list[pd.Series]) -> pd.Series:
    cells = column(table, target)
    if cells.name in (each.name for each in classes):
        raise SkewcastError(f"The target {target!r} cannot also be a protected column.")
    return cells


def balance_entry(attribute: Attribute, min_size: int) -> Entry:
    sizes = attribute.counts.sum(axis=1)
    return {
        "columns": attribute.columns,
        "rows_unknown": attribute.rows_unknown,
        "balance": balance_of(sizes),
        "groups": [
            {"values": list(values), "n": n, "too_small": 0 < n < min_size}
            for values, n in zip(attribute.groups, sizes.tolist(), strict=True)
        ],
    }


def balance_of(sizes: np.ndarray) -> dict[str, float]:
    return {name: float(measure(sizes)) for name, measure in MEASURES.items()}
