"""How much of a measured gap is sampling noise. Everything here resamples counts, never rows."""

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

_ENOUGH_EXTREME = 40
"""Once this many draws are as extreme as the data, the p-value is known to about a sixth."""
_FEW_EXPECTED = 10
_Z_95 = 1.959963984540054
_BATCH_CELLS = 1_000_000


class GapTest(NamedTuple):
    value: float
    noise_floor: float
    """The mean gap if outcomes had nothing to do with the groups."""
    noise_high: float
    """The gap that would then be passed one time in twenty."""
    p_value: float


def wilson_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """The 95% interval of a rate. Written out, since statsmodels takes two seconds to import."""
    k, n = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    centre = (k + _Z_95**2 / 2) / (n + _Z_95**2)
    half = _Z_95 / (n + _Z_95**2) * np.sqrt(ratio(k * (n - k), n) + _Z_95**2 / 4)
    # At a rate of 0 or 1 the near end is that rate exactly, whatever rounding makes of it.
    return (centre - half) * (k > 0), np.where(k < n, centre + half, ratio(k, n))


def student_margin(standard_error: Any, freedom: ArrayLike) -> Any:
    """Half the width of Student's 95% interval. NaN without a degree of freedom."""
    return stdtrit(freedom, 0.975) * standard_error


def gap_test(
    successes: Floats,
    trials: Floats,
    draws: int,
    rng: np.random.Generator,
    weights: Floats | None = None,
) -> GapTest:
    """A permutation test of whether groups' rates differ, with their mean pairwise gap.

    Shuffling outcomes among the rows deals the successes out hypergeometrically, so a draw costs
    one number a group. The gap alone would be a weak test, as tiny groups drown out a real
    difference between large ones. So a draw is ranked by both the gap and chi-square, and its more
    extreme rank counts. That keeps the test exact.

    With strata along a first axis, outcomes are shuffled within each, and the rates are adjusted.
    `weights` are as `strata` describes them.
    `draws` is the most that are made. After the first ones, it stops once the answer is clear.
    """
    successes, trials = np.atleast_2d(successes, trials)
    trials = comparable(trials)
    if not trials.any():
        return GapTest(np.nan, np.nan, np.nan, np.nan)
    cells = np.ix_(trials.any(axis=1), trials.any(axis=0))
    # Effective sizes are not whole numbers. The rates are kept as they are.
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
    # Without the largest term of a small group, whose luck must never be taken for certainty.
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
    """Whether about 1 draw in 300,000 or fewer would reach it: its cube root is close to normal."""
    roots = np.cbrt(drawn)
    return bool(np.cbrt(chi_square) > max(roots.mean() + 4.5 * roots.std(), roots.max()))


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values for their number, by Holm's method. NaN is not a test."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.minimum(
        np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)), 1
    )
    return adjusted


def _as_extreme(values: Floats) -> np.ndarray:
    """For each value, how many are as large. Values that differ by rounding alone are ties."""
    order = np.argsort(values)
    counts = np.empty(len(values), dtype=np.intp)
    # Looking values up in their order is several times as fast.
    counts[order] = len(values) - np.searchsorted(values[order], values[order] * (1 - 1e-9))
    return counts
