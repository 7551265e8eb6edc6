"""Tests of whether proportions differ, with p-values that stay valid for tiny groups.

With few people and a rate near 0 or 1, the normal approximation gives p-values that are far too
small. So a group's deviation from the others is compared with the binomial distribution, at the
group's effective size.
"""

import numpy as np
from scipy.special import betainc, chdtrc, ndtr, xlogy

from skewcast.measures.counts import Floats, ratio

_MIN_EXPECTED = 5
"""The smallest expected count at which the chi-square approximation is trusted."""


def against_the_rest(
    values: Floats, sizes: Floats, offsets: Floats | None = None
) -> tuple[Floats, Floats]:
    """Test each group's proportion, minus its offset, against the other groups.

    Return two arrays: the other groups' mean of `values - offsets`, weighted by size, and the
    p-value for the hypothesis that the group has the same mean. A group whose value is undefined is
    left out, and gets NaN in both arrays.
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
    # The gap between the largest group and the rest is mostly noise in the smaller of the two.
    # So merge the rest into one group, and use the p-value of whichever side is smaller.
    largest = n.argmax()
    rest = np.delete(groups, largest, axis=1)
    merged = [*np.average(rest[:2], axis=1, weights=rest[2]), rest[2].sum()]
    pair = np.column_stack([groups[:, largest], merged])
    p_values[known[largest]] = _p_values(*pair)[int(pair[2, 1] <= pair[2, 0])]
    return others, p_values


def between_two(values: Floats, sizes: Floats) -> Floats:
    """Return p-values for the equality of pairs of proportions.

    Axis 0 of both arguments has length 2, and holds the two members of each pair.
    """
    tested = _p_values(values, np.zeros_like(values), np.where(sizes > 0, sizes, np.nan))
    return np.asarray(np.where(sizes[0] < sizes[1], tested[0], tested[1]))


def between_two_ratios(values: Floats, sizes: Floats) -> Floats:
    """Return p-values for the equality of pairs of ratios between proportions.

    In both arguments, axis 0 holds the two ratios of each pair, and axis 1 holds each ratio's
    numerator and denominator.
    """
    sizes = np.where(sizes > 0, sizes, np.nan)
    rates = (values * sizes + 0.5) / (sizes + 1)
    pooled = (rates * sizes).sum(axis=0) / sizes.sum(axis=0)
    # A rate that is high by chance must not make its own error look small.
    variances = (1 / np.minimum(rates, pooled) - 1) / sizes
    before, after = np.log(rates[:, 0] / rates[:, 1])
    return np.asarray(2 * ndtr(-np.abs(after - before) / np.sqrt(variances.sum(axis=(0, 1)))))


def all_alike(values: Floats, sizes: Floats) -> float:
    """Return the chi-square p-value for the equality of a series of proportions.

    Neighbouring proportions are merged until each has an expected count of at least five for both
    labels. The result is NaN if there are too few people for that. Far in the tail, either
    Pearson's statistic or the likelihood-ratio statistic can be too large, so the smaller of the
    two is used.
    """
    hits = values * sizes
    rate = hits.sum() / max(sizes.sum(), 1e-9)
    rarer = min(rate, 1 - rate) * sizes
    if rarer.sum() < 2 * _MIN_EXPECTED:
        return np.nan
    starts = [0]
    for index in range(1, len(sizes)):
        if min(rarer[starts[-1] : index].sum(), rarer[index:].sum()) >= _MIN_EXPECTED:
            starts.append(index)
    if len(starts) < 2:
        return np.nan
    observed = np.add.reduceat([hits, (1 - values) * sizes], starts, axis=1)
    expected = np.outer([rate, 1 - rate], observed.sum(axis=0))
    pearson = ((observed - expected) ** 2 / expected).sum()
    likelihood = 2 * xlogy(observed, observed / expected).sum()
    return float(chdtrc(len(starts) - 1, max(min(pearson, likelihood), 0)))


def _p_values(values: Floats, offsets: Floats, sizes: Floats) -> Floats:
    """Test `values - offsets` for each group on axis 0 against their common mean, two-sided."""
    shares = sizes / sizes.sum(axis=0)
    expected = (offsets + (shares * (values - offsets)).sum(axis=0)).clip(1e-9, 1 - 1e-9)
    variances = expected * (1 - expected) / sizes
    # The common mean is estimated, and includes the group itself. Rescaling corrects for both.
    of_deviation = variances * (1 - 2 * shares) + (shares**2 * variances).sum(axis=0)
    scaled = expected + (values - expected) * np.sqrt(ratio(variances, of_deviation))
    k = scaled.clip(0, 1) * sizes
    at_most = np.where(k == sizes, 1, betainc(sizes - k, k + 1, 1 - expected))
    at_least = np.where(k == 0, 1, betainc(k, sizes - k + 1, expected))
    return np.asarray(np.minimum(2 * np.minimum(at_most, at_least), 1))
