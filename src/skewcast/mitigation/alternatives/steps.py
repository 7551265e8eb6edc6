"""What a winner has around its classifier. Pickles name this module."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from skewcast.data.dataset import Rows
from skewcast.data.predictors import MISSING_LABEL
from skewcast.data.reader.labels import as_labels
from skewcast.data.reader.table import column
from skewcast.data.sensitive_features import respelled
from skewcast.data.user_table import UserTable
from skewcast.errors import listing, rows
from skewcast.mitigation.thresholds.features import ProtectedColumns, as_rows


class _Stateless(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class HideColumns(_Stateless):
    """Gives some columns one value for everyone. Named ones may then be absent.

    That drops them in effect, and still suits a pipeline that picks its columns by name or place.
    """

    def __init__(self, values: dict[int, pd.Series]) -> None:
        self.values = values

    def transform(self, X: Any) -> Any:
        return ProtectedColumns(self.values).hidden(as_rows(X))


class ReadColumns(_Stateless):
    """Reads new rows as the training file was read. Other columns are ignored.

    usual: for each column, the median or commonest label, which fills a blank.
    labels: for each column of categories, those that the model knows.
    """

    def __init__(
        self,
        usual: Mapping[str, float | str],
        labels: Mapping[str, Collection[str]],
        missing: Collection[str],
        decimal: str | None,
    ) -> None:
        self.usual = usual
        self.labels = labels
        self.missing = missing
        self.decimal = decimal

    def transform(self, X: Any) -> pd.DataFrame:
        table = UserTable(X, self.missing)
        read = {}
        for name, usual in self.usual.items():
            cells = column(table.frame, name)
            if name in self.labels:
                read[name] = self._known_labels(cells, name).fillna(usual).to_numpy()
            else:
                numbers = table.numbers(cells, table.decimal or self.decimal)
                read[name] = pd.Series(numbers).fillna(usual).to_numpy()
        return pd.DataFrame(read).astype(dict.fromkeys(self.labels.keys() & read, object))

    def _known_labels(self, cells: pd.Series, name: str) -> pd.Series:
        known = self.labels[name]
        labels = as_labels(cells, [], self.missing)
        spelling = {label: respelled(label, known) for label in labels.cat.categories}
        labels = labels.astype(object).map(spelling).astype(object).fillna(MISSING_LABEL)
        if (unseen := ~labels.isin(known)).any():
            warnings.warn(
                f"In {rows(unseen.sum())}, {name!r} has a value that the model has not seen: "
                f"{listing(labels[unseen].unique())}. It is taken for {self.usual[name]!r}.",
                stacklevel=2,
            )
        return labels.mask(unseen)


def on_kernel_columns(model: Any, training: Rows) -> Pipeline:
    """A precomputed kernel has a column for every row, and the model knows only some."""
    picking = FunctionTransformer(np.take, kw_args={"indices": training, "axis": 1})
    return Pipeline([("pick", picking), ("model", model)])


def with_threshold(model: Any, threshold: float) -> FixedThresholdClassifier:
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    fixed = FixedThresholdClassifier(
        FrozenEstimator(model), threshold=threshold, response_method=method
    )
    return fixed.fit(np.zeros((2, 1)), model.classes_)  # A frozen model learns nothing from this.
