"""Parity and utility metrics for any number of groups.

All take confusion counts shaped (..., group, target, prediction), as `unfairness` does. A group
without rows takes no part, and with fewer than two groups a metric is NaN.
"""

import numpy as np
from numpy.typing import ArrayLike

from skewcast.measures.counts import Floats, as_counts, ratio
from skewcast.measures.criteria import group_rates, rate_counts

FOUR_FIFTHS = 0.8
SMALL_SHARE = 0.02
"""A group with at least this share of the people is large."""
NEARLY_EVERYONE = 0.95
SHARE_TOLERANCE = 0.02
"""Two models select the same share if they are this close. Tied scores can keep them apart."""
UTILITY = ["accuracy", "true_positive_rate", "positive_rate"]
"""What every study reports about its classifiers."""


def differential_fairness(confusion: ArrayLike) -> Floats:
    """Epsilon of Foulds et al.: the largest log ratio of two groups' chances of either outcome.

    Each group's rate is smoothed by half a row of each outcome.
    """
    selected, size = rate_counts(confusion)["independence"]
    lowest, highest = _extremes(np.where(size > 0, (selected + 0.5) / (size + 1), np.nan))
    return np.asarray(np.log(np.maximum(highest / lowest, (1 - lowest) / (1 - highest))))


def differential_fairness_ratio(confusion: ArrayLike) -> Floats:
    """DFR = exp(-epsilon), which is read against 0.8."""
    return np.exp(-differential_fairness(confusion))


def subgroup_fairness(confusion: ArrayLike) -> Floats:
    """Gamma of Kearns et al.: the largest product of a group's share and its gap to all."""
    selected, size = rate_counts(confusion)["independence"]
    rows = size.sum(axis=-1, keepdims=True)
    overall = ratio(selected.sum(axis=-1, keepdims=True), rows)
    return _extremes(ratio(size, rows) * np.abs(ratio(selected, size) - overall))[1]


def pairwise_ratios(confusion: ArrayLike) -> Floats:
    """At [..., i, j], the selection rate of group i over that of group j."""
    rates = group_rates(confusion)["independence"]
    return ratio(rates[..., :, None], rates[..., None, :])


def passes_four_fifths(ratios: ArrayLike) -> Floats:
    """1 or 0, and NaN for an undefined ratio. Exactly four fifths passes, despite rounding."""
    values = np.asarray(ratios, dtype=np.float64)
    return np.where(np.isnan(values), np.nan, values >= FOUR_FIFTHS - 1e-12)


def utility(confusion: ArrayLike) -> dict[str, Floats]:
    """Accuracy, macro F1 and two rates over all groups: what exposes a constant model."""
    total = as_counts(confusion).sum(axis=-3)
    right = np.einsum("...ii->...i", total)
    rows = total.sum(axis=(-2, -1))
    f1 = ratio(2 * right, total.sum(axis=-1) + total.sum(axis=-2))
    return {
        "accuracy": ratio(right.sum(axis=-1), rows),
        "f1": f1.mean(axis=-1),
        "positive_rate": ratio(total[..., 1].sum(axis=-1), rows),
        "true_positive_rate": ratio(total[..., 1, 1], total[..., 1, :].sum(axis=-1)),
    }


def near_constant(true_positive_rate: ArrayLike, positive_rate: ArrayLike) -> np.ndarray:
    """A model that finds under a tenth of the positives, or calls over 95% positive."""
    return np.asarray(np.less(true_positive_rate, 0.1) | np.greater(positive_rate, NEARLY_EVERYONE))


def misses_an_outcome(decisions: np.ndarray, outcomes: np.ndarray) -> bool:
    """Whether decisions are nearly constant: they find under a tenth of one of the two outcomes.

    Unlike `near_constant`, this does not depend on which outcome is called positive.
    """
    return any(np.mean(decisions[outcomes == each] == each) < 0.1 for each in np.unique(outcomes))


def scorecard(confusion: ArrayLike) -> dict[str, Floats]:
    """Every metric of this module that is one number.

    `dp` is the highest selection rate minus the lowest, and `dpr` the lowest over the highest.
    `eo` is the highest true-positive rate minus the lowest.
    """
    rates = group_rates(confusion)
    lowest, highest = _extremes(rates["independence"])
    dpr = ratio(lowest, highest)
    return {
        **utility(confusion),
        "dfr": differential_fairness_ratio(confusion),
        "df": differential_fairness(confusion),
        "dp": highest - lowest,
        "dpr": dpr,
        "four_fifths": passes_four_fifths(dpr),
        "eo": np.ptp(_extremes(rates["separation_tp"]), axis=0),
        "subgroup_fairness": subgroup_fairness(confusion),
    }


def _extremes(values: Floats) -> tuple[Floats, Floats]:
    comparable = (~np.isnan(values)).sum(axis=-1) >= 2
    lowest, highest = np.fmin.reduce(values, axis=-1), np.fmax.reduce(values, axis=-1)
    return np.where(comparable, lowest, np.nan), np.where(comparable, highest, np.nan)
