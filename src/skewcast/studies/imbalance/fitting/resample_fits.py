"""Logistic regressions on many resamples of one pool at once.

The grid's speed rests on this, which is why it is written by hand; `benchmarks/` sets it beside
scikit-learn. A resample is a vector of weights over the pool's rows, so the gradients of all
resamples are two matrix products. Their Hessians are not computed but estimated, and BFGS corrects
the estimates. See `logistic` for the terms.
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
_DOUBLE_TOLERANCE = 1e-7
_SAMPLED_ROWS = 6000
_MAX_STEPS = 20
_N_OUTLYING = 1500


class Fits(NamedTuple):
    """The fits of some resamples, along axis 0. Those that did not converge need `newton`."""

    coefficients: Array
    inverse_hessians: Array
    converged: Mask
    iterations: NDArray[np.int64]


class ResampleFitter:
    """Fits in single precision, starting from a rough fit to the whole pool."""

    def __init__(self, signed: Array, n_indicators: int, start: Array | None = None) -> None:
        self._signed = signed
        self._n_indicators = n_indicators
        everyone = np.ones(signed.shape[1], dtype=np.float32)
        # From the fit to the real rows, one step mostly comes near enough.
        tolerance = 5 if start is None else 30
        anchor = logistic.newton(signed, everyone, n_indicators, start, tolerance)
        self.start = anchor.coefficients
        self._blank: Mask = np.logical_not(signed.any(axis=1))
        covariance = logistic.pseudo_inverse(anchor.hessian, ~self._blank, rounding=1e-5)
        self._covariance = covariance.astype(np.float32)
        self.error_bounds = self.error_bounds_for(signed)

        # Ordinary rows average out over a resample, so the pool's Hessian stands in for theirs. A
        # row with a huge amount or a rare level does not: it can hold most of the curvature in
        # its direction. Such rows enter each resample's Hessian exactly.
        n_outlying = min(_N_OUTLYING, len(everyone))
        n_ordinary = len(everyone) - n_outlying
        self._outlying = np.argpartition(self.error_bounds, n_ordinary)[n_ordinary:]
        self._outlying_rows = signed.take(self._outlying, axis=1)
        margins = self.start.astype(np.float32) @ signed
        self._start_misfit = logistic.misfit(margins)
        # Being only an estimate, the ordinary rows' Hessian is as good from a sample of them.
        ordinary = np.delete(np.arange(len(everyone)), self._outlying)
        sample = ordinary[:: 1 + n_ordinary // _SAMPLED_ROWS]
        curvatures = logistic.curvature(margins.take(sample)) / max(len(sample), 1)
        self._ordinary_hessian = logistic.hessian(signed.take(sample, axis=1), curvatures)

    def error_bounds_for(self, features: Array) -> Array:
        """For each row, how far the log-odds from `fit` may be from the exact ones."""
        variances = [
            np.einsum("ij,ij->j", self._covariance @ features[:, block], features[:, block])
            for block in blocks(*features.shape)
        ]
        # The last step leaves a fraction of the tolerance; the constant covers rounding.
        bounds: Array = np.sqrt(np.abs(np.concatenate(variances))) * (_SINGLE_TOLERANCE / 6) + 1e-6
        return bounds

    def fit(self, weights: Array) -> Fits:
        """`weights` is resamples by rows, in single precision."""
        weights, fixed = logistic.settle_levels(self._signed, weights, self._n_indicators)
        fixed[:, self._blank] = 0
        free = np.isnan(fixed)
        trusted = np.ones(len(weights), dtype=bool)

        def estimate(coefficients: Array) -> Array:
            inverses, regular = _invert(self._hessians(weights, coefficients), free)
            np.logical_and(trusted, regular, out=trusted)
            return inverses

        start = np.where(free, self.start, fixed)
        gradients = np.asarray(weights @ (self._signed * self._start_misfit).T, dtype=np.float64)
        fits = _bfgs(
            self._signed, weights, start, gradients, estimate(start), _SINGLE_TOLERANCE, estimate
        )
        np.logical_and(fits.converged, trusted, out=fits.converged)
        return fits

    def _hessians(self, weights: Array, coefficients: Array) -> Array:
        rows = self._outlying_rows
        copies = weights.take(self._outlying, axis=1)
        curvatures = copies * logistic.curvature(coefficients.astype(np.float32) @ rows)
        n_ordinary = weights.sum(axis=1) - copies.sum(axis=1)
        hessians: Array = n_ordinary[:, None, None] * self._ordinary_hessian
        for hessian, row_curvatures in zip(hessians, curvatures, strict=True):
            hessian += (rows * row_curvatures) @ rows.T
        return hessians


def refine(signed: Array, weights: Array, n_indicators: int, start: Array, inverse: Array) -> Fits:
    """Carry one converged fit on to the limits of double precision."""
    weights, _ = logistic.settle_levels(signed, weights[None], n_indicators)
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
    """`estimate` renews the inverse Hessians after the first step, which is by far the longest."""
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
        # The slopes at a step's two ends show whether it overshot. If so, try half of it.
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
    """Inverses on the free coefficients, and whether single precision can be trusted with each."""
    both_free = free[:, :, None] & free[:, None, :]
    identity = np.eye(free.shape[1])
    hessians = np.where(both_free, hessians, identity)
    inverses = np.linalg.inv(hessians * (1 + 1e-5 * identity) + 1e-6 * identity)
    variances = np.einsum("kii->ki", inverses)
    inflation = variances * np.einsum("kii->ki", hessians)
    regular = ((variances > 0) & (variances < 1e2) & (inflation < 1e4)).all(axis=1)
    # Without an inverse a fit stops at once, and wastes no steps.
    return inverses * (both_free & regular[:, None, None]), regular


def _gradients(signed: Array, weights: Array, coefficients: Array) -> Array:
    gradients = np.zeros(coefficients.shape)
    coefficients = coefficients.astype(signed.dtype)
    with np.errstate(over="ignore"):
        for block in blocks(*signed.shape):
            # weights * misfit(margins), in place: the study spends most of its time here.
            work = coefficients @ signed[:, block]
            np.exp(work, out=work)
            work += 1
            np.divide(weights[:, block], work, out=work)
            gradients += work @ signed[:, block].T
    return gradients


def _times(matrices: Array, vectors: Array) -> Array:
    product: Array = np.vecdot(matrices, vectors[:, None, :])
    return product


def _bfgs_update(inverses: Array, steps: Array, changes: Array) -> Array:
    bend = np.vecdot(steps, changes)[:, None]
    rho = 1 / np.where(bend > 0, bend, np.inf)
    mapped = _times(inverses, changes)
    other = rho * ((1 + rho * np.vecdot(changes, mapped)[:, None]) / 2 * steps - mapped)
    half = steps[:, :, None] * other[:, None, :]
    updated: Array = inverses + half + half.mT
    return updated
