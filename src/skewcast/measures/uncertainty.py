"""Confidence intervals and tests that tell a real gap from sampling noise.

All resampling works on counts, so its cost does not grow with the number of rows.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import mean_pairwise_gap
from skewcast.measures.strata import Adjustment, comparable

FIRST_DRAWS = 1999
"""The number of permutations that a test draws before it first considers stopping."""

_ENOUGH_EXTREME = 40
"""A test stops once more than this many draws are at least as extreme as the data.

The p-value then has a relative error of about a sixth.
"""
_FEW_EXPECTED = 10
"""A group that expects fewer cases of the rarer label is too small to end a test by itself."""
_Z_95 = 1.959963984540054
_BATCH_CELLS = 1_000_000
"""The most counts that are drawn at once, which bounds the memory that a test uses."""


class GapTest(NamedTuple):
    """The mean pairwise gap between groups, with the result of its permutation test."""

    value: float
    noise_floor: float
    """The gap that is expected from sampling noise alone, if all groups have one true rate."""
    noise_high: float
    """The gap that sampling noise alone would exceed one time in twenty."""
    p_value: float


def wilson_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """Return Wilson's 95% confidence interval for a rate.

    statsmodels has the same function, but takes two seconds to import.
    """
    k, n = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    centre = (k + _Z_95**2 / 2) / (n + _Z_95**2)
    half = _Z_95 / (n + _Z_95**2) * np.sqrt(ratio(k * (n - k), n) + _Z_95**2 / 4)
    # At a rate of 0 or 1, one end must equal that rate exactly, despite rounding errors.
    return (centre - half) * (k > 0), np.where(k < n, centre + half, ratio(k, n))


def student_margin(standard_error: Any, freedom: ArrayLike) -> Any:
    """Return half the width of Student's 95% interval, or NaN with no degrees of freedom."""
    return stdtrit(freedom, 0.975) * standard_error


def gap_test(
    successes: Floats,
    trials: Floats,
    draws: int,
    rng: np.random.Generator,
    weights: Floats | None = None,
) -> GapTest:
    """Test whether the groups' rates differ, by permutation, and measure their mean pairwise gap.

    Shuffling the outcomes among the rows gives the groups' successes a hypergeometric distribution,
    so a permutation costs only one random number for each group. The gap alone would be a weak
    statistic, because noise in tiny groups drowns out a real difference between large groups. So
    each permutation is ranked both by its gap and by its chi-square statistic, and the more extreme
    rank is used. The data are ranked in the same way, which keeps the test exact.

    If the counts have a first axis of strata, outcomes are shuffled within each stratum and the
    rates are adjusted for the strata. The module `strata` explains `weights`. `draws` is the most
    permutations to make. After the first `FIRST_DRAWS`, the test stops as soon as its answer is
    clear.
    """
    successes, trials = np.atleast_2d(successes, trials)
    trials = comparable(trials)
    if not trials.any():
        return GapTest(np.nan, np.nan, np.nan, np.nan)
    cells = np.ix_(trials.any(axis=1), trials.any(axis=0))
    # Shuffling needs whole numbers, so round the effective sizes while keeping the rates.
    sizes = np.maximum(trials[cells].round(), trials[cells] > 0).astype(np.int64)
    observed = np.nan_to_num(successes[cells] * ratio(sizes, trials[cells]))
    fit = Adjustment(observed, sizes.astype(float), None if weights is None else weights[cells])
    exact = observed.sum(axis=1)
    rows = sizes.sum(axis=1)
    totals = exact.round().clip(exact > 1e-6, rows - (exact < rows - 1e-6)).astype(np.int64)
    observed = fit.successes

    def statistics(counts: np.ndarray) -> Floats:
        rates = fit.rates(counts)
        gaps = mean_pairwise_gap(rates)
        # Where all rates are equal, rounding alone must not make the data stand out.
        return np.stack([gaps, (rates - fit.overall) ** 2 @ fit.effective_sizes]) * (gaps > 1e-12)

    def drawn(count: int) -> Floats:
        batch = max(_BATCH_CELLS // len(observed), 1)
        parts = []
        for n in (min(batch, count - start) for start in range(0, count, batch)):
            dealt: Iterable[np.ndarray] = map(
                rng.multivariate_hypergeometric, sizes, totals, repeat(n)
            )
            if weights is not None:
                dealt = map(fit.weighed, range(len(sizes)), dealt)
            parts.append(statistics(reduce(np.add, dealt)))
        return np.hstack(parts)

    both = np.hstack([statistics(observed[None]), drawn(min(draws, FIRST_DRAWS))])
    terms = (fit.rates(observed) - fit.overall) ** 2 * fit.effective_sizes
    # One small group can have a huge chi-square term by chance, so the largest such term is left
    # out of the statistic that may stop the test early.
    small = fit.effective_sizes * min(fit.overall, 1 - fit.overall) < _FEW_EXPECTED
    surely = terms.sum() - terms.max(where=small, initial=0)
    while True:
        (gaps, spreads) = both
        made = both.shape[1] - 1
        rank = np.minimum(_as_extreme(gaps), _as_extreme(spreads))
        extreme = int((rank <= rank[0]).sum())
        p_value = extreme / (made + 1)
        if made == draws or extreme > _ENOUGH_EXTREME:
            break
        if draws > 5 * FIRST_DRAWS and rank[0] == 1 and _is_far_out(surely, spreads[1:]):
            p_value = extreme / (draws + 1)
            break
        both = np.hstack([both, drawn(min(3 * made, draws - made))])
    return GapTest(*map(float, (gaps[0], gaps[1:].mean(), np.quantile(gaps[1:], 0.95), p_value)))


def _is_far_out(chi_square: float, drawn: Floats) -> bool:
    """Return whether at most about 1 draw in 300,000 would reach this chi-square statistic.

    The estimate relies on the cube root of the statistic being close to normally distributed.
    """
    roots = np.cbrt(drawn)
    return bool(np.cbrt(chi_square) > max(roots.mean() + 4.5 * roots.std(), roots.max()))


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values for multiple testing by Holm's method. A NaN does not count as a test."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.minimum(
        np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)), 1
    )
    return adjusted


def _as_extreme(values: Floats) -> np.ndarray:
    """Count, for each value, the values that are at least as large, ignoring rounding errors."""
    order = np.argsort(values)
    counts = np.empty(len(values), dtype=np.intp)
    # Searching for the values in sorted order is several times as fast.
    counts[order] = len(values) - np.searchsorted(values[order], values[order] * (1 - 1e-9))
    return counts
