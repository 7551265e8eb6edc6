"""Logistic regressions on many resamples of one pool at once.

This solver is written by hand because the grid's speed depends on it. The scripts in `benchmarks/`
compare it with scikit-learn.

A resample is a vector of weights over the pool's rows, so two matrix products give the gradients of
all resamples. The Hessians are only approximated, and BFGS updates correct them. The module
`logistic` explains signed features, margins and the Newton decrement.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast.studies.imbalance.fitting import logistic
from skewcast.studies.imbalance.fitting.encoding import blocks
from skewcast.studies.imbalance.fitting.logistic import Array

Mask = NDArray[np.bool_]

_SINGLE_TOLERANCE = 3e-4
"""The Newton decrement below which a single-precision fit has converged."""
_DOUBLE_TOLERANCE = 1e-7
"""The Newton decrement below which a double-precision fit has converged."""
_SAMPLED_ROWS = 6000
"""The most ordinary rows that are used to approximate their Hessian, which saves time."""
_MAX_STEPS = 20
"""The number of BFGS steps after which a fit is left to the slower Newton's method."""
_N_OUTLYING = 1500
"""The number of high-leverage rows that enter each resample's Hessian exactly."""


class Fits(NamedTuple):
    """The fits of several resamples, indexed by the first axis.

    A fit that did not converge must be repeated with `logistic.newton`.
    """

    coefficients: Array
    inverse_hessians: Array
    converged: Mask
    iterations: NDArray[np.int64]


class ResampleFitter:
    """A single-precision solver that starts every resample from a rough fit to the pool."""

    def __init__(self, signed: Array, n_indicators: int, start: Array | None = None) -> None:
        self._signed = signed
        self._n_indicators = n_indicators
        unit_weights = np.ones(signed.shape[1], dtype=np.float32)
        # This fit is only a starting point, so its tolerance is loose. If `start` is the fit to
        # the real rows, one Newton step is usually enough.
        tolerance = 5 if start is None else 30
        anchor = logistic.newton(signed, unit_weights, n_indicators, start, tolerance)
        self.start = anchor.coefficients
        self._all_zero: Mask = np.logical_not(signed.any(axis=1))
        covariance = logistic.pseudo_inverse(anchor.hessian, ~self._all_zero, rounding=1e-5)
        self._covariance = covariance.astype(np.float32)
        self.error_bounds = self.error_bounds_for(signed)

        # Ordinary rows average out over a resample, so their part of its Hessian can be taken from
        # the pool. An outlying row, with an extreme value or a rare category, can supply most of
        # the curvature in one direction. Those rows enter each resample's Hessian exactly.
        n_outlying = min(_N_OUTLYING, len(unit_weights))
        n_ordinary = len(unit_weights) - n_outlying
        self._outlying = np.argpartition(self.error_bounds, n_ordinary)[n_ordinary:]
        self._outlying_rows = signed.take(self._outlying, axis=1)
        margins = self.start.astype(np.float32) @ signed
        self._start_errors = logistic.error_probability(margins)
        # The ordinary rows' Hessian is only an approximation, so a sample of them is enough.
        ordinary = np.delete(np.arange(len(unit_weights)), self._outlying)
        sample = ordinary[:: 1 + n_ordinary // _SAMPLED_ROWS]
        curvatures = logistic.curvature(margins.take(sample)) / max(len(sample), 1)
        self._ordinary_hessian = logistic.hessian(signed.take(sample, axis=1), curvatures)

    def error_bounds_for(self, features: Array) -> Array:
        """Return a bound for each row on the error of the log-odds that `fit` leads to."""
        variances = [
            np.einsum("ij,ij->j", self._covariance @ features[:, block], features[:, block])
            for block in blocks(*features.shape)
        ]
        # The last step leaves only a fraction of the tolerance as error. The 1e-6 covers rounding.
        bounds: Array = np.sqrt(np.abs(np.concatenate(variances))) * (_SINGLE_TOLERANCE / 6) + 1e-6
        return bounds

    def fit(self, weights: Array) -> Fits:
        """Fit all resamples, given float32 weights of shape (n_resamples, n_rows)."""
        weights, fixed = logistic.fix_degenerate_indicators(
            self._signed, weights, self._n_indicators
        )
        fixed[:, self._all_zero] = 0
        free = np.isnan(fixed)
        trusted = np.ones(len(weights), dtype=bool)

        def estimate(coefficients: Array) -> Array:
            inverses, regular = _invert(self._hessians(weights, coefficients), free)
            np.logical_and(trusted, regular, out=trusted)
            return inverses

        start = np.where(free, self.start, fixed)
        gradients = np.asarray(weights @ (self._signed * self._start_errors).T, dtype=np.float64)
        fits = _bfgs(
            self._signed, weights, start, gradients, estimate(start), _SINGLE_TOLERANCE, estimate
        )
        np.logical_and(fits.converged, trusted, out=fits.converged)
        return fits

    def _hessians(self, weights: Array, coefficients: Array) -> Array:
        """Approximate each resample's Hessian. Only the outlying rows' part is exact."""
        rows = self._outlying_rows
        copies = weights.take(self._outlying, axis=1)
        curvatures = copies * logistic.curvature(coefficients.astype(np.float32) @ rows)
        n_ordinary = weights.sum(axis=1) - copies.sum(axis=1)
        hessians: Array = n_ordinary[:, None, None] * self._ordinary_hessian
        for hessian, row_curvatures in zip(hessians, curvatures, strict=True):
            hessian += (rows * row_curvatures) @ rows.T
        return hessians


def refine(signed: Array, weights: Array, n_indicators: int, start: Array, inverse: Array) -> Fits:
    """Continue one converged fit in double precision, to a much tighter tolerance."""
    weights, _ = logistic.fix_degenerate_indicators(signed, weights[None], n_indicators)
    gradients = _gradients(signed, weights, start[None])
    return _bfgs(signed, weights, start[None], gradients, inverse[None], _DOUBLE_TOLERANCE)


def _bfgs(
    signed: Array,
    weights: Array,
    coefficients: Array,
    gradients: Array,
    inverses: Array,
    tolerance: float,
    estimate: Callable[[Array], Array] | None = None,
) -> Fits:
    """Run BFGS on several fits at once, dropping each from the batch when it converges.

    If `estimate` is given, it recomputes the inverse Hessians after the first step, which is by far
    the longest.
    """
    active = np.arange(len(weights))
    converged = np.zeros(len(active), bool)
    iterations = np.zeros(len(active), np.int64)
    fits = Fits(coefficients.copy(), inverses.copy(), converged, iterations)
    steps = _times(inverses, gradients)
    for iteration in range(1, _MAX_STEPS + 1):
        new_gradients = _gradients(signed, weights, coefficients + steps)
        if estimate and iteration == 1:
            inverses = estimate(coefficients + steps)
        inverses = _bfgs_update(inverses, steps, gradients - new_gradients)
        # The slopes at the two ends of a step show whether it overshot. If it did, it is halved.
        taken = np.vecdot(gradients + new_gradients, steps) >= 0
        coefficients = coefficients + steps * taken[:, None]
        gradients = np.where(taken[:, None], new_gradients, gradients)
        steps = np.where(taken[:, None], _times(inverses, gradients), steps / 2)
        iterations[active] = iteration
        done = taken & (np.abs(np.vecdot(gradients, steps)) < tolerance**2)
        if done.any():
            converged[active[done]] = True
            fits.coefficients[active[done]] = (coefficients + steps)[done]
            fits.inverse_hessians[active[done]] = inverses[done]
            if done.all():
                break
            state = (active, weights, coefficients, gradients, steps, inverses)
            active, weights, coefficients, gradients, steps, inverses = (x[~done] for x in state)
    return fits


def _invert(hessians: Array, free: Mask) -> tuple[Array, Mask]:
    """Invert each Hessian on its free coefficients.

    Also returns whether each Hessian is conditioned well enough for single precision.
    """
    both_free = free[:, :, None] & free[:, None, :]
    identity = np.eye(free.shape[1])
    hessians = np.where(both_free, hessians, identity)
    inverses = np.linalg.inv(hessians * (1 + 1e-5 * identity) + 1e-6 * identity)
    variances = np.einsum("kii->ki", inverses)
    inflation = variances * np.einsum("kii->ki", hessians)
    regular = ((variances > 0) & (variances < 1e2) & (inflation < 1e4)).all(axis=1)
    # An ill-conditioned fit gets an inverse of 0, so it stops at once instead of wasting steps.
    return inverses * (both_free & regular[:, None, None]), regular


def _gradients(signed: Array, weights: Array, coefficients: Array) -> Array:
    """Return the gradient of each fit's log-likelihood."""
    gradients = np.zeros(coefficients.shape)
    coefficients = coefficients.astype(signed.dtype)
    with np.errstate(over="ignore"):
        for block in blocks(*signed.shape):
            # This computes weights * error_probability(margins) without temporary arrays, because
            # the study spends most of its time here.
            work = coefficients @ signed[:, block]
            np.exp(work, out=work)
            work += 1
            np.divide(weights[:, block], work, out=work)
            gradients += work @ signed[:, block].T
    return gradients


def _times(matrices: Array, vectors: Array) -> Array:
    """Multiply each matrix by the vector with the same index."""
    product: Array = np.vecdot(matrices, vectors[:, None, :])
    return product


def _bfgs_update(inverses: Array, steps: Array, changes: Array) -> Array:
    """Apply the BFGS update to each inverse Hessian, unless its step shows no curvature."""
    curvature = np.vecdot(steps, changes)[:, None]
    rho = 1 / np.where(curvature > 0, curvature, np.inf)
    mapped = _times(inverses, changes)
    other = rho * ((1 + rho * np.vecdot(changes, mapped)[:, None]) / 2 * steps - mapped)
    half = steps[:, :, None] * other[:, None, :]
    updated: Array = inverses + half + half.mT
    return updated
