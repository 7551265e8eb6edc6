"""Selecting rows from any input that a classifier takes.

scikit-learn has only private functions for this, so they are imported in this one module.
"""

from collections.abc import Mapping
from typing import Any

from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from skewcast.data.datasets.dataset import Rows


def rows_of(X: Any, rows: Rows) -> Any:
    """Return the given rows of an array, a DataFrame, a sparse matrix or a list."""
    return _safe_indexing(X, rows)


def input_for(estimator: Any, X: Any, rows: Rows, training: Rows | None = None) -> Any:
    """Return the given rows of `X` as input for the estimator.

    If `X` is a precomputed kernel, only the columns of the `training` rows are kept. By default,
    those are `rows` themselves.
    """
    return _safe_split(estimator, X, None, rows, training)[0]


def parameters_for(X: Any, fit_params: Mapping[str, Any], rows: Rows) -> dict[str, Any]:
    """Return the arguments of `fit` for the given rows, subsetting those with a value per row."""
    return dict(_check_method_params(X, fit_params, rows))
