"""A file's columns, with the types and spellings that a user's own fitted model learnt from.

Pickles name this module.
"""

import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer

from skewcast._utils.errors import SkewcastError, listing, rows
from skewcast.data.datasets.predictors import MISSING_LABEL
from skewcast.data.reader.labels import as_labels, as_text, text_of
from skewcast.data.reader.numbers import holds_numbers, is_in_percent
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.sensitive_features import respelled
from skewcast.data.user_table import UserTable


class Stateless(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


@dataclass(eq=False, repr=False)
class OwnColumns(Stateless):
    """The step before such a model when it is trained anew, on a dataset's numbers and labels."""

    names: list[str]
    known: dict[str, np.ndarray]
    takes_blanks: bool

    @classmethod
    def of(cls, model: Any, X: pd.DataFrame) -> Self:
        try:
            model.predict(X)
            takes_blanks = True
        except (ValueError, TypeError) as error:  # Other faults show when it is trained.
            takes_blanks = "NaN" not in str(error)
        return cls(list(X), dict(_encoded_labels(model)), takes_blanks)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({name: self._typed(X[name]) for name in self.names if name in X})

    def _typed(self, cells: pd.Series) -> pd.Series:
        read = cells
        if cells.dtype.kind != "f":
            cells = cells.mask(cells == MISSING_LABEL)
            read = _as_pandas_reads(cells.to_frame()).iloc[:, 0]
        if cells.name not in self.known:
            return read
        learnt = _learnt(as_text(cells).astype(object), self.known[cells.name])
        # Gradient boosting takes its categories from this type.
        return learnt.where(learnt.notna(), read).infer_objects().astype("category")


def is_users_own(estimator: Any) -> bool:
    return hasattr(estimator, "steps") and isinstance(estimator[0], OwnColumns)


def columns_for(model: Any, table: UserTable) -> pd.DataFrame:
    """What is neither a known label nor a number is left as `read_csv` reads it."""
    given = pd.DataFrame({name: column(table.frame, name) for name in model.feature_names_in_})
    X = _as_pandas_reads(given, table.missing)
    known = dict(_encoded_labels(model))
    decimal = table.decimal or decimal_mark_of(table.frame[:200])
    for name, cells in given.items():
        if name in known:
            X[name] = _checked(table, cells, X[name], known[name])
        elif holds_numbers(cells, table.missing):
            if is_in_percent(cells):
                raise SkewcastError(
                    f"{name!r} has a % sign, and the model may have learnt 37% as 37 or as 0.37. "
                    "Write plain numbers, on the scale of its training rows."
                )
            X[name] = table.numbers(cells, decimal)
    return X


def _as_pandas_reads(given: pd.DataFrame, missing: Collection[str] = ()) -> pd.DataFrame:
    read = pd.read_csv(io.StringIO(given.to_csv()), na_values=missing, low_memory=False)
    return read.iloc[:, 1:].set_axis(given.index)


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


def _learnt(labels: pd.Series, known: np.ndarray) -> pd.Series:
    """The known value that each label spells, if any: an encoder takes 2 and "2" for two."""
    values = {text_of(value): value for value in known if pd.notna(value)}
    found = {label: values.get(respelled(label, values)) for label in labels.dropna().unique()}
    return labels.map(pd.Series(found, dtype=object)).astype(object)


def _checked(table: UserTable, cells: pd.Series, read: pd.Series, known: np.ndarray) -> pd.Series:
    labels = as_labels(cells, [], table.missing).astype(object)
    learnt = _learnt(labels, known)
    if len(new := labels[read.notna() & learnt.isna()].dropna()):
        found = f"{cells.name!r} has {listing(new.unique(), 3)}, which the model has not seen"
        if not learnt.count():
            raise SkewcastError(f"{found}. Write the labels as it knows them: {listing(known)}.")
        table.warnings.append(f"{found}, in {rows(len(new))}. Its own rule for new labels applies.")
    return learnt.where(learnt.notna(), read.where(labels.notna())).infer_objects()
