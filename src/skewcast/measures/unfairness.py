"""The five unfairness criteria of Mecati et al. 2023, section III-D.

All take confusion counts shaped (..., group, target, prediction), where index 1 is the positive
class: `confusion[g, 1, 0]` is the number of false negatives in group g.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skewcast.errors import SkewcastError, listing
from skewcast.measures.counts import Floats, as_counts, ratio

CRITERIA = ("independence", "separation_tp", "separation_fp", "sufficiency_pp", "sufficiency_pn")
RATES = {
    "independence": "selection_rate",
    "separation_tp": "true_positive_rate",
    "separation_fp": "false_positive_rate",
    "sufficiency_pp": "precision",
    "sufficiency_pn": "false_omission_rate",
}
"""The rate that each criterion compares between groups."""

UndefinedRates = Literal["skip", "zero", "missing"]


def rate_counts(confusion: ArrayLike) -> dict[str, tuple[Floats, Floats]]:
    """For each criterion, the numerator and denominator of the rate that it compares."""
    counts = as_counts(confusion)
    if counts.ndim < 3 or counts.shape[-2:] != (2, 2):
        raise SkewcastError(
            f"Confusion counts must be shaped (..., groups, 2, 2), not {counts.shape}."
        )
    tn, fp, fn, tp = counts[..., 0, 0], counts[..., 0, 1], counts[..., 1, 0], counts[..., 1, 1]
    return {
        "independence": (tp + fp, tn + fp + fn + tp),  # P(R=1)
        "separation_tp": (tp, tp + fn),  # P(R=1 | Y=1)
        "separation_fp": (fp, fp + tn),  # P(R=1 | Y=0)
        "sufficiency_pp": (tp, tp + fp),  # P(Y=1 | R=1)
        "sufficiency_pn": (fn, fn + tn),  # P(Y=1 | R=0)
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


def unfairness(confusion: ArrayLike, *, undefined: UndefinedRates = "skip") -> dict[str, Floats]:
    """For each criterion, the mean gap between two groups' rates: 0 is fair, 1 is the worst.

    Groups without rows never take part. For a group that has rows but no defined rate, `undefined`
    chooses: "skip" leaves it out, "zero" takes its rate as 0, and "missing" makes the criterion
    NaN. With fewer than two rates the criterion is NaN.
    """
    if undefined not in (allowed := ("skip", "zero", "missing")):
        raise SkewcastError(f"undefined must be one of {listing(allowed)}, not {undefined!r}.")
    rates = group_rates(confusion)
    has_rows = ~np.isnan(rates["independence"])
    gaps = {}
    for name, rate in rates.items():
        lacking = has_rows & np.isnan(rate)
        gap = mean_pairwise_gap(np.where(lacking, 0, rate) if undefined == "zero" else rate)
        gaps[name] = np.where(lacking.any(axis=-1), np.nan, gap) if undefined == "missing" else gap
    return gaps
