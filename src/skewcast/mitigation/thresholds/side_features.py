"""Whatever a user's classifier takes, as plain numbers from which to guess a row's group."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)

from skewcast.data.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.randomness import stream

_MAX_ROWS = 20_000
_MAX_SPARSE_COLUMNS = 200


class SideFeatures:
    """The features, if they are a table or a sparse matrix, and a spline of the score."""

    def fit_transform(self, X: Any, scores: Floats | None) -> Floats:
        self._encoder = None if (encoder := _encoder(X)) is None else encoder.fit(_as_input(X))
        self._spline = None
        if (
            scores is not None
            and len(knots := np.unique(np.quantile(scores, np.linspace(0, 1, 5)))) > 1
        ):
            self._spline = SplineTransformer(degree=2, knots=knots[:, None]).fit(scores[:, None])
        return self.transform(X, scores)

    def spline(self, scores: Floats) -> Floats:
        return (
            scores[:, None]
            if self._spline is None
            else np.asarray(self._spline.transform(scores[:, None]))
        )

    def transform(self, X: Any, scores: Floats | None) -> Floats:
        parts = [np.zeros((len(X), 1)) if scores is None else self.spline(scores)]
        if self._encoder is not None:
            parts.append(np.nan_to_num(self._encoder.transform(_as_input(X))).clip(-5, 5))
        return np.hstack(parts, dtype=np.float64)


def is_table(X: Any) -> bool:
    return isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2 and X.shape[1] > 0


def logistic(features: Floats, classes: np.ndarray, **options: float) -> LogisticRegression:
    """A rough fit serves, so one that stops early is no cause for a warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return LogisticRegression(**{"tol": 1e-3, **options}).fit(features, classes)


def some_rows(n_rows: int, most: int = _MAX_ROWS) -> Rows:
    """All, or a fixed sample that is large enough for these side models."""
    most = min(most, _MAX_ROWS)
    return (
        np.arange(n_rows)
        if n_rows <= most
        else stream("some rows").choice(n_rows, most, replace=False)
    )


def _as_input(X: Any) -> Any:
    if issparse(X):
        return X if X.shape[1] > _MAX_SPARSE_COLUMNS else X.toarray()
    return pd.DataFrame(X).infer_objects().set_axis(map(str, range(np.shape(X)[1])), axis=1)


def _encoder(X: Any) -> Any:
    if issparse(X):
        wide = X.shape[1] > _MAX_SPARSE_COLUMNS
        return (
            make_pipeline(TruncatedSVD(50, random_state=0), StandardScaler())
            if wide
            else StandardScaler()
        )
    if not is_table(X):
        return None
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=30, sparse_output=False)
    labels = make_pipeline(FunctionTransformer(np.asarray, kw_args={"dtype": str}), one_hot)
    return ColumnTransformer(
        [("numbers", StandardScaler(), make_column_selector(dtype_include="number"))],
        remainder=labels,
    )
