"""Unpenalised, weighted logistic regression by Newton's method.

It takes *signed* features: a matrix of features by rows in which the negative examples are negated,
so that a row's loss is log(1 + exp(-margin)), where margin = coefficients @ row. Feature 0 is the
intercept. Convergence is judged by the Newton decrement, which is the distance to the optimum in
standard errors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast.studies.imbalance.fitting.encoding import blocks

Array = NDArray[np.floating]

SEPARATED = 1e4
"""Stands for the infinite coefficient of a level whose rows all have the same outcome."""

_MAX_STEPS = 100
_MAX_HALVINGS = 50


class Solution(NamedTuple):
    coefficients: Array
    hessian: Array
    converged: bool
    iterations: int


def settle_levels(signed: Array, weights: Array, n_indicators: int) -> tuple[Array, Array]:
    """Take the indicators that have no finite estimate out of a fit, or of several.

    A level without rows gets 0. A level with one outcome gets the limit that an iterative fit would
    creep towards, and its rows, which that fits perfectly, lose their weight. Returns the weights
    and the fixed coefficients, with NaN for those that are left to fit.
    """
    indicators = signed[:n_indicators]
    net = weights @ indicators.T
    total = weights @ np.abs(indicators).T
    settled = np.abs(net) == total
    fixed = np.full((*weights.shape[:-1], len(signed)), np.nan)
    fixed[..., :n_indicators] = np.where(settled, SEPARATED * np.sign(net), np.nan)
    one_outcome = np.argwhere(settled & (total > 0))
    if len(one_outcome):
        weights = weights.copy()
        for *fit, level in one_outcome:
            weights[tuple(fit)] *= indicators[level] == 0
    return weights, fixed


def newton(
    signed: Array,
    weights: Array,
    n_indicators: int,
    start: Array | None = None,
    tolerance: float = 1e-5,
) -> Solution:
    """Fit with step halving, in the precision of `signed`. Slow, but it copes with anything.

    Directions that the data leave open, such as constant or repeated columns, stay where they
    start. Under separation the decrement vanishes as the coefficients grow, so the fit ends.
    """
    weights, fixed = settle_levels(signed, weights, n_indicators)
    free = np.isnan(fixed)
    coefficients = np.where(free, 0.0 if start is None else start, fixed)
    rounding = 100 * float(np.finfo(signed.dtype).eps)
    margins = coefficients.astype(signed.dtype) @ signed
    loss = _loss(margins, weights)
    for iteration in range(1, _MAX_STEPS + 1):
        gradient = signed @ (weights * misfit(margins))
        second = hessian(signed, weights * curvature(margins))
        step = pseudo_inverse(second, free, rounding) @ gradient
        if gradient @ step < tolerance**2:
            return Solution(coefficients + step, second, True, iteration)
        for _ in range(_MAX_HALVINGS):
            margins = (coefficients + step).astype(signed.dtype) @ signed
            new_loss = _loss(margins, weights)
            if new_loss <= loss * (1 + rounding):
                break
            step /= 2
        else:
            break
        coefficients = coefficients + step
        loss = new_loss
    return Solution(coefficients, second, False, iteration)


def misfit(margins: Array) -> Array:
    """The probability that the model gives to each row's wrong class."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(margins)))


def curvature(margins: Array) -> Array:
    """The second derivative of each row's loss."""
    smaller = misfit(np.abs(margins))
    return smaller * (1 - smaller)


def hessian(features: Array, row_curvatures: Array) -> Array:
    total = np.zeros((len(features), len(features)))
    for block in blocks(*features.shape):
        total += (features[:, block] * row_curvatures[block]) @ features[:, block].T
    return total


def pseudo_inverse(matrix: Array, free: NDArray[np.bool_], rounding: float) -> Array:
    """Invert a Hessian on its free coefficients, and on the directions that the data decide."""
    # At a unit diagonal, a feature is not taken for undecided just because its curvature is small.
    diagonal = matrix.diagonal()
    scale = free / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
    scaling = np.outer(scale, scale)
    inverse: Array = np.linalg.pinv(matrix * scaling, rtol=rounding, hermitian=True) * scaling
    return inverse


def _loss(margins: Array, weights: Array) -> float:
    return float(weights @ (np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)))
