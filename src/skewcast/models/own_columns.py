"""The base class of skewcast's `Pipeline` steps, and a step that older saved models contain.

Saved models refer to this module by name, so it must not be moved or renamed.
"""

import io
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from skewcast.data.datasets.predictors import MISSING_LABEL
from skewcast.data.reader.labels import as_text, text_of
from skewcast.data.sensitive_features import respelled


class Stateless(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer that learns nothing, and so always counts as fitted."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


@dataclass(eq=False, repr=False)
class OwnColumns(Stateless):
    """A step that converts a dataset's columns to the types that a user's model was trained on.

    It exists only so that models saved by earlier versions still load. `known` holds the categories
    that the model learnt for each categorical column.
    """

    names: list[str]
    known: dict[str, np.ndarray]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({name: self._typed(X[name]) for name in self.names if name in X})

    def _typed(self, cells: pd.Series) -> pd.Series:
        read = cells
        if cells.dtype.kind != "f":
            cells = cells.mask(cells == MISSING_LABEL)
            read = as_pandas_reads(cells)
        if cells.name not in self.known:
            return read
        values = {text_of(value): value for value in self.known[cells.name] if pd.notna(value)}
        labels = as_text(cells).astype(object)
        found = {label: values.get(respelled(label, values)) for label in labels.dropna().unique()}
        learnt = labels.map(pd.Series(found, dtype=object)).astype(object)
        # Gradient boosting recognises a categorical predictor by this dtype.
        return learnt.where(learnt.notna(), read).infer_objects().astype("category")


def as_pandas_reads(cells: pd.Series, missing: Collection[str] = ()) -> pd.Series:
    """Convert a column of text to the type that `pandas.read_csv` would give it.

    Each distinct value is parsed only once.
    """
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    text = io.StringIO(pd.Series(distinct, dtype=object).to_csv())
    read = pd.read_csv(text, na_values=missing, low_memory=False).iloc[:, 1]
    return read.iloc[codes].set_axis(cells.index).rename(cells.name)
