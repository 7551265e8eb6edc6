"""Some rows of whatever a classifier takes. scikit-learn has only private functions for that."""

from collections.abc import Mapping
from typing import Any

from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from skewcast.data.datasets.dataset import Rows


def rows_of(X: Any, rows: Rows) -> Any:
    return _safe_indexing(X, rows)


def input_for(estimator: Any, X: Any, rows: Rows, training: Rows | None = None) -> Any:
    """Like `rows_of`, but a precomputed kernel also keeps only the columns of the `training` rows.

    Those are `rows` themselves by default.
    """
    return _safe_split(estimator, X, None, rows, training)[0]


def parameters_for(X: Any, fit_params: Mapping[str, Any], rows: Rows) -> dict[str, Any]:
    """The arguments of `fit` for some rows. Those with a value for each row of X are cut to fit."""
    return dict(_check_method_params(X, fit_params, rows))
