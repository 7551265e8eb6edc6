"""Estimates of the groups' true rates by partial pooling, which reduces sampling noise.

A group borrows information from the groups that share a category with it. In the hierarchical
model, the logit of a group's rate is an overall mean, plus an effect for each of the group's
categories, plus an effect for the group itself. The scales of the effects are integrated out, with
a Laplace approximation at each of 64 points. The fit is written by hand because an MCMC sampler
would take seconds for each of the hundreds of rates in an audit.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, ndtri, softmax

from skewcast.measures.counts import Floats

DRAWS = 400

_SCALE_POINTS = 64
_MAX_STEPS = 12
_MEAN_SCALE = 2.5
"""The prior standard deviation of the overall mean, on the logit scale."""


def pooled_draws(
    successes: Floats,
    trials: Floats,
    levels: Sequence[int],
    rng: np.random.Generator,
    draws: int = DRAWS,
) -> Floats:
    """Draw the groups' rates from their posterior, as an array of shape (draws, n_groups).

    `levels` gives each protected column's number of categories. The groups are all combinations of
    those categories, with the last column varying fastest. A group with no trials is left out of
    the fit, and its rate is NaN.
    """
    rates = np.full((draws, len(trials)), np.nan)
    seen = np.flatnonzero(trials > 0)
    if len(seen):
        model = _Model(successes[seen], trials[seen], np.unravel_index(seen, levels), levels)
        rates[:, seen] = expit(model.logits(rng, draws))
    return rates


def summary(draws: Floats, level: float = 0.95) -> Floats:
    """Return the median of the draws along axis 0, then the two ends of their central interval."""
    ordered = np.sort(draws, axis=0)
    positions = np.rint(np.array([1, 1 - level, 1 + level]) / 2 * (len(draws) - 1)).astype(int)
    return np.asarray(ordered[positions])


def rate_summary(draws: Floats, successes: Floats, trials: Floats) -> Floats:
    """Return the median and the 95% interval of each rate's draws.

    A draw on the logit scale never reaches a rate of 0 or 1. So the interval is extended to 0 for a
    group with no successes, and to 1 for a group with no failures.
    """
    median, low, high = summary(draws)
    return np.array([median, low * (successes > 0), np.maximum(high, successes >= trials)])


class _Model:
    """The Laplace approximation to the posterior at every integration point, along axis 0.

    The prior covariance is a diagonal matrix plus one of low rank, so the cost grows only linearly
    with the number of groups.
    """

    def __init__(
        self, k: Floats, n: Floats, categories: Sequence[np.ndarray], levels: Sequence[int]
    ) -> None:
        varying = [index for index, count in enumerate(levels) if count > 1]
        shared = varying if len(varying) > 1 else []
        scales = _half_normal_points(1 + len(shared))
        self._own = (scales[:, :1] * (0.5 if shared else 1)) ** 2
        sizes = [1, *(levels[index] for index in shared)]
        scales[:, 0] = _MEAN_SCALE
        self._scales = np.repeat(scales, sizes, axis=1)
        effects = np.column_stack([np.zeros(len(n), np.intp), *(categories[i] for i in shared)])
        effects += np.cumsum(sizes) - sizes
        self._design = _indicators(effects, sum(sizes)).toarray()
        pairs = (effects[:, :, None] * sum(sizes) + effects[:, None, :]).reshape(len(n), -1)
        self._pairs = _indicators(pairs, sum(sizes) ** 2).T
        self._fit(k, n)

    def _fit(self, k: Floats, n: Floats) -> None:
        """Find the posterior mode by Newton's method, and weight each point by its evidence."""
        centre = logit((k.sum() + 0.5) / (n.sum() + 1))
        rank = self._design.shape[1]
        outer = self._scales[:, :, None] * self._scales[:, None, :]
        logits = np.tile(logit((k + expit(centre)) / (n + 1)), (_SCALE_POINTS, 1))
        for _ in range(_MAX_STEPS):
            rates = expit(logits)
            curvature = n * rates * (1 - rates)
            kept = 1 / (1 + self._own * curvature)
            pull = kept * (curvature * (logits - centre) + k - n * rates)
            together = (self._pairs @ (curvature * kept).T).T.reshape(-1, rank, rank)
            precision = np.eye(rank) + outer * together
            effects = np.linalg.solve(precision, (self._scales * (pull @ self._design))[..., None])
            common = (self._scales * effects[..., 0]) @ self._design.T
            own = self._own * (pull - curvature * kept * common)
            step = centre + common + own - logits
            logits += step.clip(-2, 2)
            if np.abs(step).max() < 0.01:
                break
        self._mode = logits
        self._kept = kept
        self._root = np.linalg.cholesky(precision)
        fit = k * logits - n * np.logaddexp(0, logits) - (own**2 / self._own - np.log(kept)) / 2
        volume = np.log(np.einsum("sii->si", self._root)).sum(axis=1)
        self._weights = softmax(fit.sum(axis=1) - (effects**2).sum(axis=(1, 2)) / 2 - volume)

    def logits(self, rng: np.random.Generator, draws: int) -> Floats:
        """Draw the groups' logits: pick an integration point, then sample around its mode."""
        points = rng.choice(_SCALE_POINTS, draws, p=self._weights)
        shifts = rng.standard_normal((draws, self._design.shape[1]))
        for point in np.unique(points):
            shifts[points == point] = np.linalg.solve(
                self._root[point].T, shifts[points == point].T
            ).T
        common = (shifts * self._scales[points]) @ self._design.T
        kept = self._kept[points]
        own = np.sqrt(self._own[points] * kept) * rng.standard_normal(kept.shape)
        return np.asarray(self._mode[points] + kept * common + own)


def _indicators(columns: np.ndarray, width: int) -> sparse.csr_array:
    """Return a sparse matrix in which row i has ones in the columns `columns[i]`."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return sparse.csr_array((np.ones(columns.size), columns.ravel(), starts), (len(columns), width))


def _half_normal_points(dimensions: int) -> Floats:
    """Return evenly spread points from a half-normal distribution, using a rank-1 lattice.

    SciPy's Sobol points would serve too, but importing them would add two seconds to a command.
    """
    steps = np.array([1, 19, 27, 11, 29, 7, 23, 13, 5, 17])
    positions = np.outer(np.arange(_SCALE_POINTS), np.resize(steps, dimensions)) + 21 * np.arange(
        dimensions
    )
    return np.asarray(ndtri(0.5 + (positions % _SCALE_POINTS + 0.5) / _SCALE_POINTS / 2))
