"""Out-of-fold predictions, in which every row is scored by a model that was trained without it."""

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
    """The out-of-fold scores, and whether every fit converged."""

    scores: Floats
    """The scores of each row. They are NaN for a row that no split holds out."""
    converged: bool


def cross_fit(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    splits: Iterable[tuple[Rows, Rows]],
    score: Callable[[Any, Any], Floats],
    fit_params: Mapping[str, Any] | None = None,
) -> CrossFit:
    """Fit a clone on the training rows of each split, and apply `score` to its held-out rows.

    `cross_val_predict` is not used because it requires every row to be held out, and would route
    `fit_params` a second time.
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
    """Return each row's fold, stratified by label, with all of a person's rows in one fold."""
    return folds(target, FOLDS, persons, stream("folds", seed))
