"""Numeric features from which a row's group is estimated, whatever form the user's X has."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skewcast._utils.errors import SkewcastError, listing
from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Rows
from skewcast.data.sensitive_features import Groups, names_of
from skewcast.measures.counts import Floats
from skewcast.mitigation.thresholds.features import as_frame
from skewcast.storage.migrations import MigratedPickle

_MAX_ROWS = 20_000
"""The most rows that the models of the groups are fitted on, which keeps them quick."""
_MAX_SPARSE_COLUMNS = 200
"""A sparse matrix with more columns is reduced by a truncated SVD, rather than made dense."""
_MAX_LABELS = 30
"""The most indicator columns that one text column can become, which keeps the features narrow."""
_MIN_ROWS_OF_A_LABEL = 5
"""A text value with fewer rows could identify someone, so it is not stored with the model."""


class SideFeatures(MigratedPickle):
    """An encoder that gives a spline of the score, and the standardised or one-hot predictors.

    The predictors are included only if X is a table or a sparse matrix.
    """

    def __init__(self) -> None:
        self.columns: list[str] | None = None
        self._common_labels: dict[str, list[str]] = {}

    def fit_transform(self, X: Any, scores: Floats | None) -> Floats:
        if (table := as_frame(X)) is not None:
            self.columns = names_of(table)
            labels = self._as_input(table).select_dtypes(exclude="number")
            self._common_labels = {name: _common(cells) for name, cells in labels.items()}
        self._encoder = None if (encoder := _encoder(X)) is None else encoder.fit(self._as_input(X))
        self._spline = None
        if scores is not None:
            knots = np.unique(np.quantile(scores, np.linspace(0, 1, 5)))
            if len(knots) > 1:
                spline = preprocessing.SplineTransformer(degree=2, knots=knots[:, None])
                self._spline = spline.fit(scores[:, None])
        return self.transform(X, scores)

    def spline(self, scores: Floats) -> Floats:
        """Return the spline basis of the scores, or the scores themselves if they hardly vary."""
        column = scores[:, None]
        return column if self._spline is None else np.asarray(self._spline.transform(column))

    def transform(self, X: Any, scores: Floats | None) -> Floats:
        parts = [np.zeros((len(X), 1)) if scores is None else self.spline(scores)]
        if self._encoder is not None:
            parts.append(np.nan_to_num(self._encoder.transform(self._as_input(X))).clip(-5, 5))
        return np.hstack(parts, dtype=np.float64)

    def _as_input(self, X: Any) -> Any:
        """Return X as the encoder takes it, with the columns of `fit` and rare values merged."""
        if issparse(X):
            return X if X.shape[1] > _MAX_SPARSE_COLUMNS else X.toarray()
        if (table := as_frame(X)) is None:
            raise SkewcastError("X must be a table, as it was in fit.")
        if self.columns and isinstance(X, list):
            # A list of dicts can leave out a key for which no row has a value.
            table = table.reindex(columns=self.columns)
        elif self.columns and names_of(table) not in (None, self.columns):
            if lacking := [name for name in self.columns if name not in table]:
                raise SkewcastError(f"X lacks the columns {listing(lacking)}, which fit had.")
            table = table[self.columns]
        columns = {
            str(position): _numbers_or_labels(table.iloc[:, position].reset_index(drop=True))
            for position in range(table.shape[1])
        }
        for name, labels in self._common_labels.items():
            columns[name] = columns[name].where(columns[name].isin(labels), "other").astype(object)
        return pd.DataFrame(columns)


def logistic(
    features: Floats, classes: np.ndarray, weights: Floats | None = None, **options: float
) -> LogisticRegression:
    """Fit a logistic regression. A rough fit is enough, so it does not warn about convergence."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return LogisticRegression(**{"tol": 1e-3, **options}).fit(features, classes, weights)


def sample_rows(scores: Floats, groups: Groups, most: int) -> Rows:
    """Return the indices of all rows, or of a random sample if there are too many.

    The sample does not depend on the order of the rows.
    """
    if len(scores) <= (most := min(most, _MAX_ROWS)):
        return np.arange(len(scores))
    order = np.lexsort((groups.ranks()[groups.codes], scores))
    return order[stream("some rows").choice(len(scores), most, replace=False)]


def _numbers_or_labels(cells: pd.Series) -> pd.Series:
    """Convert a column to floats if it holds numbers or durations, and otherwise to text."""
    cells = cells.infer_objects()
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    if cells.dtype.kind in "iuf":
        return cells.astype(float).replace([np.inf, -np.inf], np.nan)
    return cells.astype(object).map(str).astype(object)


def _common(labels: pd.Series) -> list[str]:
    """Return the most frequent values of a text column, without rare ones such as names or IDs."""
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return list(counts[counts >= _MIN_ROWS_OF_A_LABEL].index[:_MAX_LABELS])


def _encoder(X: Any) -> Any:
    """Return an unfitted transformer for X, or None if X is neither a table nor sparse."""
    if issparse(X):
        wide = X.shape[1] > _MAX_SPARSE_COLUMNS
        return (
            make_pipeline(TruncatedSVD(50, random_state=0), preprocessing.StandardScaler())
            if wide
            else preprocessing.StandardScaler()
        )
    if as_frame(X) is None:
        return None
    one_hot = preprocessing.OneHotEncoder(
        handle_unknown="ignore", max_categories=_MAX_LABELS, sparse_output=False
    )
    labels = make_pipeline(
        preprocessing.FunctionTransformer(np.asarray, kw_args={"dtype": str}), one_hot
    )
    return ColumnTransformer(
        [("numbers", preprocessing.StandardScaler(), make_column_selector(dtype_include="number"))],
        remainder=labels,
    )
