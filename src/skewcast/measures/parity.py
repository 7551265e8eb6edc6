"""Parity and utility metrics for any number of groups.

Confusion counts have the shape (..., group, true label, predicted label), as for `unfairness`. A
group with no rows is left out, and a parity metric is NaN if fewer than two groups remain.
"""

import numpy as np
from numpy.typing import ArrayLike

from skewcast.measures.counts import Floats, as_counts, ratio
from skewcast.measures.criteria import confusion_parameter, group_rates, rate_counts

FOUR_FIFTHS = 0.8
SMALL_SHARE = 0.02
"""A group with less than this share of the people is small, and any other group is large."""
NEARLY_EVERYONE = 0.95
"""A decision that goes to more than this share of the people hardly tells anyone apart."""
SHARE_TOLERANCE = 0.02
"""Two models count as selecting the same share of people if their shares are this close.

Tied scores can make an exact match impossible.
"""
UTILITY = ["accuracy", "true_positive_rate", "positive_rate"]
"""The metrics that every study reports about its classifiers."""


def differential_fairness(confusion: ArrayLike) -> Floats:
    """Return the differential fairness, epsilon, of Foulds et al.

    Epsilon is the largest log ratio between two groups' probabilities of either decision. Each
    group's rate is smoothed by adding half a row with each decision.
    """
    selected, size = rate_counts(confusion)["independence"]
    lowest, highest = _extremes(np.where(size > 0, (selected + 0.5) / (size + 1), np.nan))
    return np.asarray(np.log(np.maximum(highest / lowest, (1 - lowest) / (1 - highest))))


def differential_fairness_ratio(confusion: ArrayLike) -> Floats:
    """Return the differential fairness ratio (DFR), exp(-epsilon). The usual benchmark is 0.8."""
    return np.exp(-differential_fairness(confusion))


def subgroup_fairness(confusion: ArrayLike) -> Floats:
    """Return the subgroup fairness, gamma, of Kearns et al.

    Gamma is the largest product of a group's share of the rows and the distance between its
    selection rate and the overall selection rate.
    """
    selected, size = rate_counts(confusion)["independence"]
    rows = size.sum(axis=-1, keepdims=True)
    overall = ratio(selected.sum(axis=-1, keepdims=True), rows)
    return _extremes(ratio(size, rows) * np.abs(ratio(selected, size) - overall))[1]


@confusion_parameter
def pairwise_ratios(confusion: ArrayLike) -> Floats:
    """Return the ratio between the selection rates of every pair of groups.

    Parameters
    ----------
    {confusion}

    Returns
    -------
    ratios : ndarray of shape (..., n_groups, n_groups)
        The entry `[..., i, j]` is the selection rate of group i divided by the selection rate of
        group j. It is NaN if either group has no rows, or if nobody in group j is selected.

    Examples
    --------
    >>> from skewcast.measures import pairwise_ratios
    >>> confusion = [[[40, 10], [5, 45]], [[8, 2], [6, 4]]]
    >>> pairwise_ratios(confusion).round(2).tolist()
    [[1.0, 1.83], [0.55, 1.0]]
    """
    rates = group_rates(confusion)["independence"]
    return ratio(rates[..., :, None], rates[..., None, :])


def passes_four_fifths(ratios: ArrayLike) -> Floats:
    """Return 1 where a ratio meets the four-fifths rule, 0 where it does not, and otherwise NaN.

    A ratio of exactly four fifths passes, even if floating-point rounding puts it just below 0.8.
    """
    values = np.asarray(ratios, dtype=np.float64)
    return np.where(np.isnan(values), np.nan, values >= FOUR_FIFTHS - 1e-12)


def utility(confusion: ArrayLike) -> dict[str, Floats]:
    """Return the accuracy, macro F1, positive rate and true-positive rate over all groups.

    These metrics expose a constant model, which the parity metrics would call perfectly fair.
    """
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
    """Return whether a model finds under 10% of the positives, or calls over 95% positive."""
    return np.asarray(np.less(true_positive_rate, 0.1) | np.greater(positive_rate, NEARLY_EVERYONE))


def misses_an_outcome(decisions: np.ndarray, outcomes: np.ndarray) -> bool:
    """Return whether the decisions have a recall below 10% for either label.

    Such decisions are nearly constant. Unlike `near_constant`, this check does not depend on which
    label is called positive.
    """
    return any(np.mean(decisions[outcomes == each] == each) < 0.1 for each in np.unique(outcomes))


@confusion_parameter
def scorecard(confusion: ArrayLike) -> dict[str, Floats]:
    """Return the parity and utility metrics of a classifier's predictions.

    Groups with no rows are left out. The parity metrics are NaN if fewer than two groups remain.

    Parameters
    ----------
    {confusion}

    Returns
    -------
    metrics : dict of str to ndarray of shape (...)
        The first four metrics describe all rows together, and the others compare the groups.

        - "accuracy": the share of predictions that are correct.
        - "f1": the macro-averaged F1 score.
        - "positive_rate": the share of rows that are predicted positive.
        - "true_positive_rate": the share of positive cases that are predicted positive.
        - "dfr": the differential fairness ratio (DFR), `exp(-df)`, where 1 is perfectly fair.
        - "df": differential fairness, the largest log ratio between two groups' probabilities of
          either prediction. Each group is smoothed by adding half a row with each prediction.
        - "dp": the highest selection rate minus the lowest.
        - "dpr": the lowest selection rate divided by the highest.
        - "four_fifths": 1 if "dpr" is 0.8 or more, and 0 if it is lower.
        - "eo": the highest true-positive rate minus the lowest.
        - "subgroup_fairness": the largest product of a group's share of the rows and the
          distance between its selection rate and the overall selection rate.

    Examples
    --------
    >>> from skewcast.measures import scorecard
    >>> confusion = [[[40, 10], [5, 45]], [[8, 2], [6, 4]]]
    >>> metrics = scorecard(confusion)
    >>> {name: round(float(metrics[name]), 2) for name in ("accuracy", "dpr", "dfr")}
    {'accuracy': 0.81, 'dpr': 0.55, 'dfr': 0.56}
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
    """Return the minimum and maximum along the last axis, or NaN with fewer than two values."""
    comparable = (~np.isnan(values)).sum(axis=-1) >= 2
    lowest, highest = np.fmin.reduce(values, axis=-1), np.fmax.reduce(values, axis=-1)
    return np.where(comparable, lowest, np.nan), np.where(comparable, highest, np.nan)
