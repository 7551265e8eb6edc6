"""Unpenalised, weighted logistic regression by Newton's method.

The functions take *signed* features: a matrix of shape (n_features, n_rows) in which the rows with
a negative label are multiplied by -1. A row's *margin* is the dot product of the coefficients and
its signed features, and its loss is log(1 + exp(-margin)). Feature 0 is the intercept.

Convergence is judged by the Newton decrement, which measures the distance to the optimum in
standard errors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast.studies.imbalance.fitting.encoding import blocks

Array = NDArray[np.floating]

SEPARATED = 1e4
"""The stand-in for the infinite coefficient of a category whose rows all have one label."""

_MAX_STEPS = 100
"""The number of Newton steps after which a fit is reported as not converged."""
_MAX_HALVINGS = 50
"""The number of times that a step may be halved in search of a lower loss."""


class Solution(NamedTuple):
    """The result of `newton`."""

    coefficients: Array
    hessian: Array
    converged: bool
    iterations: int


def fix_degenerate_indicators(
    signed: Array, weights: Array, n_indicators: int
) -> tuple[Array, Array]:
    """Fix the coefficients of indicators that have no finite estimate, for one or more fits.

    A category without rows gets the coefficient 0. A category whose rows all have the same label
    gets plus or minus `SEPARATED`, in place of the infinity that an iterative fit would slowly
    approach. Its rows are then fitted perfectly, so their weights are set to 0.

    Returns the new weights and the fixed coefficients, with NaN for those that remain to be fitted.
    """
    indicators = signed[:n_indicators]
    net = weights @ indicators.T
    total = weights @ np.abs(indicators).T
    degenerate = np.abs(net) == total
    fixed = np.full((*weights.shape[:-1], len(signed)), np.nan)
    fixed[..., :n_indicators] = np.where(degenerate, SEPARATED * np.sign(net), np.nan)
    one_outcome = np.argwhere(degenerate & (total > 0))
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
    """Fit by Newton's method with step halving, in the precision of `signed`.

    This solver is slow but robust. Coefficients stay at their starting values in directions that
    the data does not determine, as with constant or repeated columns. The fit also ends under
    complete separation, because the decrement vanishes as the coefficients grow.
    """
    weights, fixed = fix_degenerate_indicators(signed, weights, n_indicators)
    free = np.isnan(fixed)
    coefficients = np.where(free, 0.0 if start is None else start, fixed)
    rounding = 100 * float(np.finfo(signed.dtype).eps)
    margins = coefficients.astype(signed.dtype) @ signed
    loss = _loss(margins, weights)
    for iteration in range(1, _MAX_STEPS + 1):
        gradient = signed @ (weights * error_probability(margins))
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


def error_probability(margins: Array) -> Array:
    """Return the probability that the model gives to the wrong label of each row."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(margins)))


def curvature(margins: Array) -> Array:
    """Return the second derivative of each row's loss with respect to its margin."""
    smaller = error_probability(np.abs(margins))
    return smaller * (1 - smaller)


def hessian(features: Array, row_curvatures: Array) -> Array:
    """Return the Hessian of the loss, given each row's weighted curvature."""
    total = np.zeros((len(features), len(features)))
    for block in blocks(*features.shape):
        total += (features[:, block] * row_curvatures[block]) @ features[:, block].T
    return total


def pseudo_inverse(matrix: Array, free: NDArray[np.bool_], rounding: float) -> Array:
    """Invert a Hessian on its free coefficients, ignoring directions that are undetermined.

    `rounding` is the relative size below which an eigenvalue counts as 0.
    """
    # Scale to a unit diagonal first, so that a feature with a small curvature is not discarded.
    diagonal = matrix.diagonal()
    scale = free / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
    scaling = np.outer(scale, scale)
    inverse: Array = np.linalg.pinv(matrix * scaling, rtol=rounding, hermitian=True) * scaling
    return inverse


def _loss(margins: Array, weights: Array) -> float:
    return float(weights @ (np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)))
