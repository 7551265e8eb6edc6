"""Whether one proportion differs from the others, with p-values that hold for tiny groups too.

A normal tail would be far too thin for a few people and a rate near 0 or 1. So each deviation is
read against the binomial distribution, at the effective size.
"""

import numpy as np
from scipy.special import betainc, chdtrc, ndtr, xlogy

from skewcast.measures.counts import Floats, ratio

_LEAST_EXPECTED = 5


def against_the_rest(
    values: Floats, sizes: Floats, offsets: Floats | None = None
) -> tuple[Floats, Floats]:
    """For each group, the others' mean of `values - offsets`, and a p-value for its own being that.

    A group whose value is undefined takes no part, and gets NaN.
    """
    offsets = np.zeros(len(values)) if offsets is None else offsets
    others, p_values = np.full((2, len(values)), np.nan)
    known = np.flatnonzero(~np.isnan(values) & (sizes > 0))
    if len(known) < 2:
        return others, p_values
    groups = np.array([values[known], offsets[known], sizes[known]])
    excess, n = groups[0] - groups[1], groups[2]
    others[known] = (excess @ n - excess * n) / (n.sum() - n)
    p_values[known] = _p_values(*groups)
    # How far the largest lies from the rest is mostly the rest's noise, so they are tested for it.
    largest = n.argmax()
    rest = np.delete(groups, largest, axis=1)
    merged = [*np.average(rest[:2], axis=1, weights=rest[2]), rest[2].sum()]
    pair = np.column_stack([groups[:, largest], merged])
    p_values[known[largest]] = _p_values(*pair)[int(pair[2, 1] <= pair[2, 0])]
    return others, p_values


def between_two(values: Floats, sizes: Floats) -> Floats:
    """P-values for pairs of proportions being equal. The first axis lists a pair's two."""
    tested = _p_values(values, np.zeros_like(values), np.where(sizes > 0, sizes, np.nan))
    return np.asarray(np.where(sizes[0] < sizes[1], tested[0], tested[1]))


def between_two_ratios(values: Floats, sizes: Floats) -> Floats:
    """P-values for pairs of ratios being equal. Both are by pair's side, then top or bottom."""
    sizes = np.where(sizes > 0, sizes, np.nan)
    rates = (values * sizes + 0.5) / (sizes + 1)
    pooled = (rates * sizes).sum(axis=0) / sizes.sum(axis=0)
    # A rate that is high by chance must not make its own error look small.
    variances = (1 / np.minimum(rates, pooled) - 1) / sizes
    before, after = np.log(rates[:, 0] / rates[:, 1])
    return np.asarray(2 * ndtr(-np.abs(after - before) / np.sqrt(variances.sum(axis=(0, 1)))))


def all_alike(values: Floats, sizes: Floats) -> float:
    """The p-value for a series of proportions being equal, by chi-square. NaN for too few people.

    Neighbours are merged until each expects five people of either kind. Far in the tail, either of
    Pearson's statistic and the likelihood ratio can be too large, so the smaller one counts.
    """
    hits = values * sizes
    rate = hits.sum() / max(sizes.sum(), 1e-9)
    rarer = min(rate, 1 - rate) * sizes
    if rarer.sum() < 2 * _LEAST_EXPECTED:
        return np.nan
    starts = [0]
    for place in range(1, len(sizes)):
        if min(rarer[starts[-1] : place].sum(), rarer[place:].sum()) >= _LEAST_EXPECTED:
            starts.append(place)
    if len(starts) < 2:
        return np.nan
    observed = np.add.reduceat([hits, (1 - values) * sizes], starts, axis=1)
    expected = np.outer([rate, 1 - rate], observed.sum(axis=0))
    pearson = ((observed - expected) ** 2 / expected).sum()
    likelihood = 2 * xlogy(observed, observed / expected).sum()
    return float(chdtrc(len(starts) - 1, max(min(pearson, likelihood), 0)))


def _p_values(values: Floats, offsets: Floats, sizes: Floats) -> Floats:
    """Each one along the first axis against their common excess, two-sided."""
    shares = sizes / sizes.sum(axis=0)
    expected = (offsets + (shares * (values - offsets)).sum(axis=0)).clip(1e-9, 1 - 1e-9)
    variances = expected * (1 - expected) / sizes
    # The common excess is an estimate, and holds the group's own. This scale undoes both.
    of_deviation = variances * (1 - 2 * shares) + (shares**2 * variances).sum(axis=0)
    scaled = expected + (values - expected) * np.sqrt(ratio(variances, of_deviation))
    k = scaled.clip(0, 1) * sizes
    at_most = np.where(k == sizes, 1, betainc(sizes - k, k + 1, 1 - expected))
    at_least = np.where(k == 0, 1, betainc(k, sizes - k + 1, expected))
    return np.asarray(np.minimum(2 * np.minimum(at_most, at_least), 1))
