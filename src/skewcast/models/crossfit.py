"""Cross-fitting: every row is scored by a model that was trained without it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.models.classifiers import fit_converges

FOLDS = 5


class CrossFit(NamedTuple):
    scores: Floats
    """NaN for a row that no split holds out."""
    last_model: Any
    converged: bool


def cross_fit(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    splits: Iterable[tuple[Rows, Rows]],
    score: Callable[[Any, Any], Floats],
    fit_params: Mapping[str, Any] | None = None,
) -> CrossFit:
    """`splits` are training rows and held-out rows.

    `cross_val_predict` must hold out every row, and would route `fit_params` a second time.
    """
    scores = np.full(len(y), np.nan)
    converged = True
    for training, held_out in splits:
        model = clone(estimator)
        params = _check_method_params(X, fit_params or {}, training)
        converged &= fit_converges(model, *_safe_split(estimator, X, y, training), **params)
        scores[held_out] = score(model, _safe_split(estimator, X, None, held_out, training)[0])
    return CrossFit(scores, model, converged)
