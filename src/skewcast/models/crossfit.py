"""Cross-fitting: every row is scored by a model that was trained without it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.models.classifiers import fit_converges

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
        params = _check_method_params(X, fit_params or {}, training)
        converged &= fit_converges(model, *_safe_split(estimator, X, y, training), **params)
        unseen, _ = _safe_split(estimator, X, None, held_out, training)
        parts.append((held_out, score(model, unseen)))
    scores = np.full((len(y), *parts[0][1].shape[1:]), np.nan)
    for held_out, part in parts:
        scores[held_out] = part
    return CrossFit(scores, converged)


def stratified_folds(target: np.ndarray, seed: int) -> np.ndarray:
    """Each row's fold. Every fold gets its share of both outcomes."""
    shuffled = stream("folds", seed).permutation(len(target))
    folds = np.empty(len(target), dtype=np.int8)
    folds[shuffled[np.argsort(target[shuffled], kind="stable")]] = np.arange(len(target)) % FOLDS
    return folds


def splits_of(folds: np.ndarray) -> Iterator[tuple[Rows, Rows]]:
    return ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(FOLDS))
