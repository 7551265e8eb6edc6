"""Unfairness criteria. The first five are those of Mecati et al. 2023, section III-D.

All take confusion counts shaped (..., group, target, prediction), where index 1 is the positive
class: `confusion[g, 1, 0]` is the number of false negatives in group g.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skewcast.errors import SkewcastError, listing
from skewcast.measures.counts import Floats, as_counts, ratio

TN, FP, FN, TP = range(4)


class Criterion(NamedTuple):
    """A rate that should be the same in every group: some cells of its counts, over some others."""

    label: str
    rate: str
    """The rate's key in an audit."""
    rate_label: str
    wording: str
    """Completes "the groups differ in"."""
    numerator: list[int]
    denominator: list[int]


CRITERIA_BY_KEY = {
    "independence": Criterion(
        "Independence",
        "selection_rate",
        "Selection rate",
        "how often they are predicted positive",
        [TP, FP],
        [TN, FP, FN, TP],
    ),
    "separation_tp": Criterion(
        "Separation TP",
        "true_positive_rate",
        "True-positive rate",
        "how often their positive cases are found",
        [TP],
        [TP, FN],
    ),
    "separation_fp": Criterion(
        "Separation FP",
        "false_positive_rate",
        "False-positive rate",
        "how often their negative cases are predicted positive",
        [FP],
        [FP, TN],
    ),
    "sufficiency_pp": Criterion(
        "Sufficiency PP",
        "precision",
        "Precision",
        "how often a positive prediction is right",
        [TP],
        [TP, FP],
    ),
    "sufficiency_pn": Criterion(
        "Sufficiency PN",
        "false_omission_rate",
        "False-omission rate",
        "how often a negative prediction is wrong",
        [FN],
        [FN, TN],
    ),
}
"""The one list of criteria."""

CRITERIA = tuple(CRITERIA_BY_KEY)

UndefinedRates = Literal["skip", "zero", "missing"]


def rate_counts(confusion: ArrayLike) -> dict[str, tuple[Floats, Floats]]:
    """For each criterion, the numerator and denominator of the rate that it compares."""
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


def group_rates(confusion: ArrayLike) -> dict[str, Floats]:
    """For each criterion, every group's rate. A rate with nobody in its denominator is NaN."""
    return {name: ratio(*counts) for name, counts in rate_counts(confusion).items()}


def mean_pairwise_gap(rates: Floats) -> Floats:
    """The mean absolute difference over all pairs of defined rates along the last axis."""
    # The step between the k-th and the next sorted rate lies between k * (m - k) pairs, so no
    # m-by-m table is needed. NaN sorts last.
    steps = np.diff(np.sort(rates, axis=-1), axis=-1)
    m = (~np.isnan(rates)).sum(axis=-1)
    k = np.arange(1, rates.shape[-1])
    return ratio(np.nansum(steps * k * (m[..., None] - k), axis=-1), m * (m - 1) / 2)


def unfairness(
    confusion: ArrayLike, *, undefined: UndefinedRates = "skip", skip_extremes: bool = False
) -> dict[str, Floats]:
    """For each criterion, the mean gap between two groups' rates: 0 is fair, 1 is the worst.

    Groups without rows never take part. For a group that has rows but no defined rate, `undefined`
    chooses: "skip" leaves it out, "zero" takes its rate as 0, and "missing" makes the criterion
    NaN. With fewer than two rates the criterion is NaN.

    `skip_extremes` also leaves out rates of exactly 0 or 1. That hides real gaps, and serves only
    the comparison with the paper's tables.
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
