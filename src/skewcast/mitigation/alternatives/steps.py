"""The pipeline steps that surround the classifier in a saved model.

Saved pickles refer to this module by name, so it must not move.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.datasets.dataset import Rows
from skewcast.data.datasets.predictors import MISSING_LABEL, predictor_numbers
from skewcast.data.reader.labels import as_labels
from skewcast.data.reader.numbers import is_in_percent
from skewcast.data.reader.spec import Spec
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.sensitive_features import respelled
from skewcast.data.user_table import UserTable
from skewcast.mitigation.thresholds.features import ProtectedColumns, as_rows
from skewcast.models.own_columns import Stateless
from skewcast.storage.migrations import MigratedPickle


@dataclass(eq=False, repr=False)
class HideColumns(Stateless):
    """Replace some columns by a constant. Columns that have names may then be absent.

    This has the effect of dropping the columns, but still works with a pipeline that picks its
    columns by name or position.
    """

    values: dict[int, pd.Series]

    def transform(self, X: Any) -> Any:
        return ProtectedColumns(self.values).hidden(as_rows(X))


@dataclass(eq=False, repr=False)
class ReadColumns(MigratedPickle, Stateless):
    """Read the predictors of new rows as those of the training file were read.

    Other columns are ignored.

    Attributes
    ----------
    usual : mapping
        Each column's median, which fills blank numbers, or its most common category. A median of
        NaN leaves blank numbers for the model to handle.
    labels : mapping
        The categories that the model knows, for each categorical column.
    missing : collection of str
        The texts that stand for a missing value.
    decimal : str or None
        The training file's decimal mark.
    in_percent : mapping
        Whether each numeric column was written with a percent sign, as in 37%.
    """

    usual: Mapping[str, float | str]
    labels: Mapping[str, Collection[str]]
    missing: Collection[str]
    decimal: str | None
    in_percent: Mapping[str, bool]

    @property
    def names(self) -> list[str]:
        return list(self.usual)

    def transform(self, X: Any) -> pd.DataFrame:
        table = UserTable(X, Spec(missing=tuple(self.missing)))
        columns = {name: column(table.frame, name) for name in self.usual}
        decimal = self._decimal_mark(table, [c for n, c in columns.items() if n not in self.labels])
        read = {
            name: self._known_labels(cells, name)
            if name in self.labels
            else self._numbers(table, cells, name, decimal)
            for name, cells in columns.items()
        }
        return pd.DataFrame(read).astype(dict.fromkeys(self.labels.keys() & read, object))

    def _decimal_mark(self, table: UserTable, numbers: list[pd.Series]) -> str | None:
        """Return the new file's decimal mark, or the training file's if the new one shows none.

        The training file's mark is used only if it suits the new file's separator.
        """
        has_semicolons = table.separator == ";"
        own = decimal_mark_of(pd.DataFrame({i: c[:200].array for i, c in enumerate(numbers)}))
        if own is None and has_semicolons:
            own = decimal_mark_of(table.frame)
        is_alike = has_semicolons == (self.decimal == ",")
        return table.decimal or own or (self.decimal if is_alike else None)

    def _numbers(
        self, table: UserTable, cells: pd.Series, name: str, decimal: str | None
    ) -> np.ndarray:
        """Return a column's numbers with blanks filled, refusing a likely change of scale."""
        numbers, usual = predictor_numbers(table, cells, decimal), float(self.usual[name])
        if not (numbers.count() or np.isnan(usual)):
            raise _wholly_blank(name, f"the training rows' median, {usual:g}")
        in_percent = is_in_percent(cells)
        is_far = not abs(usual) / 10 <= numbers.abs().median() <= 10 * abs(usual)
        if is_far and in_percent != self.in_percent.get(name, in_percent):
            raise SkewcastError(
                f"{name!r} has a % sign {'here' if in_percent else 'in the training rows'} only, "
                "which changes its scale. Write it as it was in the training rows."
            )
        return np.asarray(numbers.fillna(usual))

    def _known_labels(self, cells: pd.Series, name: str) -> np.ndarray:
        """Return a column's categories as the model spells them, refusing any unseen one."""
        known = self.labels[name]
        labels = as_labels(cells, [], self.missing).cat.remove_unused_categories()
        if not labels.count():
            raise _wholly_blank(name, f"one of {listing(known)}")
        spelling = {label: respelled(label, known) for label in labels.cat.categories}
        labels = labels.astype(object).map(spelling).astype(object).fillna(MISSING_LABEL)
        if len(unseen := labels[~labels.isin(known)]):
            found = "a blank" if unseen.iloc[0] == MISSING_LABEL else repr(unseen.iloc[0])
            raise SkewcastError(
                f"{name!r} has {found} in row {unseen.index[0]}, which the model has not seen. It "
                f"knows {listing(known)}. Change such cells to one of those, or drop their rows."
            )
        return np.asarray(labels)


def _wholly_blank(name: str, filling: str) -> SkewcastError:
    return SkewcastError(
        f"The predictor {name!r} is blank in every row. If its values are really unknown, fill it "
        f"with {filling}."
    )


def on_kernel_columns(model: Any, training: Rows) -> Pipeline:
    """Wrap a model so that it gets only the kernel's columns for its own training rows."""
    picking = FunctionTransformer(np.take, kw_args={"indices": training, "axis": 1})
    return Pipeline([("pick", picking), ("model", model)])


def with_threshold(model: Any, threshold: float) -> FixedThresholdClassifier:
    """Wrap a fitted model so that it predicts with a fixed threshold."""
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    fixed = FixedThresholdClassifier(
        FrozenEstimator(model), threshold=threshold, response_method=method
    )
    return fixed.fit(np.zeros((2, 1)), model.classes_)  # A frozen model learns nothing from this.
