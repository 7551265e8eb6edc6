"""A file's columns, with the types and spellings that a user's own fitted model learnt from."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer

from skewcast._utils.errors import SkewcastError, listing, rows
from skewcast.data.reader.labels import as_labels, text_of
from skewcast.data.reader.numbers import holds_numbers, is_in_percent
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.sensitive_features import respelled
from skewcast.data.user_table import UserTable


def columns_for(model: Any, table: UserTable) -> pd.DataFrame:
    """What is neither a known label nor a number is left as `read_csv` reads it."""
    given = pd.DataFrame({name: column(table.frame, name) for name in model.feature_names_in_})
    X = pd.read_csv(io.StringIO(given.to_csv()), na_values=table.missing, low_memory=False)
    X = X.iloc[:, 1:].set_axis(given.index)
    known = dict(_encoded_labels(model))
    decimal = table.decimal or decimal_mark_of(table.frame[:200])
    for name, cells in given.items():
        if name in known:
            X[name] = _as_learnt(table, cells, X[name], known[name])
        elif holds_numbers(cells, table.missing):
            if is_in_percent(cells):
                raise SkewcastError(
                    f"{name!r} has a % sign, and the model may have learnt 37% as 37 or as 0.37. "
                    "Write plain numbers, on the scale of its training rows."
                )
            X[name] = table.numbers(cells, decimal)
    return X


def _encoded_labels(part: Any) -> Iterator[tuple[str, np.ndarray]]:
    """By column, the labels of any encoder that gets the file's values, however it is wrapped."""
    names = getattr(part, "feature_names_in_", [])
    if steps := getattr(part, "steps", None):
        part = next(
            (step for _, step in steps if not isinstance(step, SimpleImputer)), steps[-1][1]
        )
    if len(names) == len(getattr(part, "categories_", [])) > 0:
        yield from zip(names, part.categories_, strict=True)
    elif steps:
        yield from _encoded_labels(part)
    elif isinstance(part, list | tuple):
        for each in part:
            yield from _encoded_labels(each)
    elif hasattr(part, "get_params") or hasattr(part, "predict_proba"):
        yield from _encoded_labels(list(vars(part).values()))


def _as_learnt(table: UserTable, cells: pd.Series, read: pd.Series, known: np.ndarray) -> pd.Series:
    """An encoder that ignores new labels would silently take 2 for another label than "2"."""
    values = {text_of(value): value for value in known if pd.notna(value)}
    labels = as_labels(cells, [], table.missing).astype(object)
    spelled = labels.map({label: respelled(label, values) for label in labels.dropna().unique()})
    is_known = spelled.isin(values)
    if len(new := labels[read.notna() & ~is_known].dropna()):
        found = f"{cells.name!r} has {listing(new.unique(), 3)}, which the model has not seen"
        if not is_known.any():
            raise SkewcastError(f"{found}. Write the labels as it knows them: {listing(values)}.")
        table.warnings.append(f"{found}, in {rows(len(new))}. Its own rule for new labels applies.")
    learnt = spelled.astype(object).map(pd.Series(values, dtype=object))
    return learnt.astype(object).where(is_known, read.where(labels.notna())).infer_objects()
