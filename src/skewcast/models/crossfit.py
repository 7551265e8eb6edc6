"""Cross-fitting: every row is scored by a model that was trained without it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from skewcast._utils.randomness import stream
from skewcast._utils.splits import folds
from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.models.classifiers import fit_converges
from skewcast.models.subsets import input_for, parameters_for

FOLDS = 5


class CrossFit(NamedTuple):
    scores: Floats
    """NaN for a row that no split holds out."""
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
    parts = []
    converged = True
    for training, held_out in splits:
        model = clone(estimator)
        params = parameters_for(X, fit_params or {}, training)
        converged &= fit_converges(model, input_for(model, X, training), y[training], **params)
        parts.append((held_out, score(model, input_for(model, X, held_out, training))))
    scores = np.full((len(y), *parts[0][1].shape[1:]), np.nan)
    for held_out, part in parts:
        scores[held_out] = part
    return CrossFit(scores, converged)


def stratified_folds(target: np.ndarray, seed: int, persons: Rows | None = None) -> Rows:
    """Each row's fold. Every fold gets its share of both outcomes, and all rows of its people."""
    return folds(target, FOLDS, persons, stream("folds", seed))
