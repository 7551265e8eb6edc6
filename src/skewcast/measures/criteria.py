"""Fairness criteria, each of which compares one rate across groups.

Confusion counts have the shape (..., group, true label, predicted label), where index 1 is the
positive label. For example, `confusion[g, 1, 0]` is the number of false negatives in group g. The
five criteria are defined in section III-D of Mecati et al. (2023).
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skewcast._utils.docstrings import shared_parameters
from skewcast._utils.errors import SkewcastError, listing
from skewcast.measures.counts import Floats, as_counts, ratio

TN, FP, FN, TP = range(4)

confusion_parameter = shared_parameters(
    confusion="""
        confusion : array-like of shape (..., n_groups, 2, 2)
            One confusion matrix for each group, laid out as by scikit-learn's `confusion_matrix`:
            `[[tn, fp], [fn, tp]]`. Any leading axes hold separate sets of groups.
        """
)


class Criterion(NamedTuple):
    """A rate that should be equal in all groups, defined by cells of the confusion matrix."""

    rate: str
    """The rate's key in an audit. `reporting/names.py` has the name that readers see."""
    numerator: list[int]
    denominator: list[int]


CRITERIA_BY_KEY = {
    "independence": Criterion("selection_rate", [TP, FP], [TN, FP, FN, TP]),
    "separation_tp": Criterion("true_positive_rate", [TP], [TP, FN]),
    "separation_fp": Criterion("false_positive_rate", [FP], [FP, TN]),
    "sufficiency_pp": Criterion("precision", [TP], [TP, FP]),
    "sufficiency_pn": Criterion("false_omission_rate", [FN], [FN, TN]),
}
"""The definition of every criterion. All other lists of criteria are derived from this one."""

CRITERIA = tuple(CRITERIA_BY_KEY)
"""The names of the fairness criteria, which are the keys in the result of `unfairness`.

Each criterion compares one rate across groups. "independence" compares the selection rate,
"separation_tp" the true-positive rate, "separation_fp" the false-positive rate, "sufficiency_pp"
the precision, and "sufficiency_pn" the false-omission rate.

Examples
--------
>>> from skewcast.measures import CRITERIA
>>> CRITERIA[:3]
('independence', 'separation_tp', 'separation_fp')
"""

CRITERIA_BY_RATE = {criterion.rate: criterion for criterion in CRITERIA_BY_KEY.values()}
SELECTION_RATE = "selection_rate"
PARITIES = {
    SELECTION_RATE: "demographic parity",
    "true_positive_rate": "equal opportunity",
    "false_positive_rate": "predictive equality",
    "precision": "predictive parity",
    "false_omission_rate": "false-omission rate parity",
}
"""The usual name for equality in each rate, when the favourable outcome counts as positive."""
THRESHOLD_RATES = (SELECTION_RATE, "true_positive_rate", "false_positive_rate")
"""The rates that can only rise as a threshold falls, so that thresholds can equalise them."""

UndefinedRates = Literal["skip", "zero", "missing"]


def checked_rate(rate: object, allowed: Collection[str] = PARITIES) -> str:
    if not isinstance(rate, str) or rate not in allowed:
        raise SkewcastError(f"rate must be one of {listing(allowed)}, not {rate!r}.")
    return rate


def favourable_cells(rate: str, favourable: int) -> tuple[list[int], list[int]]:
    """Return the confusion cells of a rate's numerator and denominator.

    The `favourable` label, 0 or 1, counts as the positive one.
    """
    _, *parts = CRITERIA_BY_RATE[checked_rate(rate)]
    numerator, denominator = ([x if favourable else TP - x for x in part] for part in parts)
    return numerator, denominator


def rate_counts(confusion: ArrayLike) -> dict[str, tuple[Floats, Floats]]:
    """Return the numerator and denominator of each criterion's rate, for every group."""
    counts = as_counts(confusion)
    if counts.ndim < 3 or counts.shape[-2:] != (2, 2):
        raise SkewcastError(
            f"Confusion counts must be shaped (..., groups, 2, 2), not {counts.shape}."
        )
    cells = [counts[..., target, prediction] for target in (0, 1) for prediction in (0, 1)]

    def total(chosen: list[int]) -> Floats:
        return np.asarray(sum(cells[cell] for cell in chosen))

    return {
        key: (total(criterion.numerator), total(criterion.denominator))
        for key, criterion in CRITERIA_BY_KEY.items()
    }


@confusion_parameter
def group_rates(confusion: ArrayLike) -> dict[str, Floats]:
    """Return the rate that each fairness criterion compares, for every group.

    Parameters
    ----------
    {confusion}

    Returns
    -------
    rates : dict of str to ndarray of shape (..., n_groups)
        The selection rate ("independence"), true-positive rate ("separation_tp"),
        false-positive rate ("separation_fp"), precision ("sufficiency_pp") and false-omission
        rate ("sufficiency_pn"). A rate is NaN if nobody is in its denominator.

    Examples
    --------
    >>> from skewcast.measures import group_rates
    >>> confusion = [[[40, 10], [5, 45]], [[8, 2], [6, 4]]]
    >>> group_rates(confusion)["separation_tp"].tolist()
    [0.9, 0.4]
    """
    return {name: ratio(*counts) for name, counts in rate_counts(confusion).items()}


def mean_pairwise_gap(rates: Floats) -> Floats:
    """Return the mean absolute difference over all pairs of defined rates along the last axis."""
    # Among m sorted rates, k * (m - k) pairs span the step from the k-th rate to the next, so no
    # m-by-m table of differences is needed. NaN sorts last.
    steps = np.diff(np.sort(rates, axis=-1), axis=-1)
    m = (~np.isnan(rates)).sum(axis=-1)
    k = np.arange(1, rates.shape[-1])
    return ratio(np.nansum(steps * k * (m[..., None] - k), axis=-1), m * (m - 1) / 2)


@confusion_parameter
def unfairness(
    confusion: ArrayLike, *, undefined: UndefinedRates = "skip", skip_extremes: bool = False
) -> dict[str, Floats]:
    """Return the mean gap between the groups' rates, for each fairness criterion.

    The gap is the absolute difference between two groups' rates, averaged over all pairs of groups.
    Groups with no rows are always left out.

    Parameters
    ----------
    {confusion}
    undefined : {"skip", "zero", "missing"}, default="skip"
        What to do with a group that has rows but no defined rate, such as the true-positive rate
        of a group with no positive cases. "skip" leaves the group out, "zero" takes its rate to
        be 0, and "missing" makes the criterion NaN.
    skip_extremes : bool, default=False
        Whether to leave out rates of exactly 0 or 1 as well. This hides real gaps, so use it only
        to compare results with the tables of Mecati et al. (2023).

    Returns
    -------
    gaps : dict of str to ndarray of shape (...)
        The mean gap for each name in `CRITERIA`. It is 0 if all groups have the same rate, and at
        most 1. It is NaN if fewer than two groups have a rate.

    Examples
    --------
    >>> from skewcast.measures import unfairness
    >>> confusion = [[[40, 10], [5, 45]], [[8, 2], [6, 4]]]
    >>> gaps = unfairness(confusion)
    >>> round(float(gaps["independence"]), 2), round(float(gaps["separation_tp"]), 2)
    (0.25, 0.5)
    """
    if undefined not in (allowed := ("skip", "zero", "missing")):
        raise SkewcastError(f"undefined must be one of {listing(allowed)}, not {undefined!r}.")
    rates = group_rates(confusion)
    has_rows = ~np.isnan(rates["independence"])
    gaps = {}
    for name, rate in rates.items():
        lacking = has_rows & np.isnan(rate)
        if skip_extremes:
            rate = np.where((rate == 0) | (rate == 1), np.nan, rate)
        gap = mean_pairwise_gap(np.where(lacking, 0, rate) if undefined == "zero" else rate)
        gaps[name] = np.where(lacking.any(axis=-1), np.nan, gap) if undefined == "missing" else gap
    return gaps
