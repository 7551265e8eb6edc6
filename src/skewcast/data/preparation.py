"""From a table of text and its definition in the config to a coded dataset."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewcast.config.datasets import DatasetConfig, ProtectedConfig
from skewcast.data.bundled import bundled_file, file_sha256
from skewcast.data.dataset import Dataset, Schema
from skewcast.data.reading import find_column, read_table
from skewcast.errors import SkewcastError, listing
from skewcast.storage import read_frame

MAX_CATEGORIES = 200
MISSING_LABEL = "(missing)"


def prepare_file(definition: DatasetConfig) -> tuple[Dataset, dict[str, Any]]:
    """Read and code a dataset. Also returns its origin: file, hash, rows and notes."""
    path = Path(definition.file or bundled_file(str(definition.bundled)))
    data, notes = prepare(read_table(path), definition)
    return data, {"file": path.name, "sha256": file_sha256(path), "rows": len(data), "notes": notes}


def prepare_fetched(path: str, definition: DatasetConfig) -> tuple[Dataset, dict[str, Any]]:
    """The same for a table that a rule has fetched and stored with its origin."""
    table, origin = read_frame(path)
    data, notes = prepare(table, definition)
    return data, {**origin, "rows": len(data), "notes": origin["notes"] + notes}


def prepare(table: pd.DataFrame, definition: DatasetConfig) -> tuple[Dataset, list[str]]:
    """Code a table. The notes count every row and cell that was left out or filled in."""
    notes: list[str] = []
    target = find_column(table, definition.target)
    protected = {item.name: find_column(table, item.column) for item in definition.protected}
    categorical = {find_column(table, name) for name in definition.categorical}
    unused = {target, *protected.values(), *(find_column(table, n) for n in definition.ignore)}

    columns = {
        item.name: _protected_classes(table[protected[item.name]], item)
        for item in definition.protected
    }
    for name in table.columns:
        if name not in unused:
            if name in columns:
                raise SkewcastError(f"The protected attribute {name!r} has another column's name.")
            columns[name] = _predictor(table[name], name in categorical)
    columns[target] = _target(table[target], definition.positive)
    frame = pd.DataFrame(columns)

    for name in [*protected, target]:
        if unknown := int(frame[name].isna().sum()):
            notes.append(f"Left out {unknown:,} rows whose {name} is blank or not a listed class.")
            frame = frame[frame[name].notna()]
    frame = _without_missing(frame, definition.missing, notes)
    for name in [*protected, target]:
        if frame[name].nunique() < 2:
            raise SkewcastError(f"Fewer than two classes of {name!r} have rows. {' '.join(notes)}")

    nominal = {name: list(frame[name].cat.categories) for name in frame.select_dtypes("category")}
    numeric = [name for name in frame if name not in nominal]
    return Dataset.from_frame(frame, Schema(numeric, nominal, list(protected), target)), notes


def _target(cells: pd.Series, positive: str) -> pd.Series:
    values = sorted(cells.dropna().unique())
    if len(values) != 2:
        raise SkewcastError(
            f"The target {cells.name!r} must have two values, but has {len(values)}: "
            f"{listing(values)}."
        )
    if positive not in values:
        raise SkewcastError(
            f"The positive label {positive!r} is not a value of {cells.name!r}: {listing(values)}."
        )
    return cells.astype(pd.CategoricalDtype(sorted(values, key=lambda value: value == positive)))


def _protected_classes(cells: pd.Series, attribute: ProtectedConfig) -> pd.Series:
    if attribute.bands:
        edges = attribute.bands
        labels = [
            f"< {edges[0]:g}",
            *(f"{low:g} to < {high:g}" for low, high in pairwise(edges)),
            f">= {edges[-1]:g}",
        ]
        return pd.cut(pd.to_numeric(cells), [-np.inf, *edges, np.inf], right=False, labels=labels)
    if attribute.classes is None:
        return _categories(cells)
    class_of = {value: name for name, values in attribute.classes.items() for value in values}
    return cells.map(class_of).astype(pd.CategoricalDtype(list(attribute.classes)))


def _predictor(cells: pd.Series, categorical: bool) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce")
    if categorical or numbers.count() < cells.count():
        return _categories(cells)
    return numbers.astype(np.float64)


def _categories(cells: pd.Series) -> pd.Series:
    if (count := cells.nunique()) > MAX_CATEGORIES:
        raise SkewcastError(
            f"{cells.name!r} has {count:,} categories, and the limit is {MAX_CATEGORIES}."
        )
    return cells.astype("category")


def _without_missing(frame: pd.DataFrame, policy: str, notes: list[str]) -> pd.DataFrame:
    missing = frame.isna().sum().loc[lambda counts: counts > 0]
    if missing.empty:
        return frame
    counts = ", ".join(f"{name} ({count:,})" for name, count in missing.items())
    if policy == "refuse":
        raise SkewcastError(f"Predictors have missing values: {counts}. See the key `missing`.")
    if policy == "drop":
        complete = frame.dropna()
        notes.append(f"Left out {len(frame) - len(complete):,} rows with missing values: {counts}.")
        return complete
    notes.append(f"Filled missing values with the median, or a category of their own: {counts}.")
    filled = frame.copy()
    for name in missing.index:
        if isinstance(frame[name].dtype, pd.CategoricalDtype):
            filled[name] = frame[name].cat.add_categories(MISSING_LABEL).fillna(MISSING_LABEL)
        else:
            filled[name] = frame[name].fillna(frame[name].median())
    return filled
