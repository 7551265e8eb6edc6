"""Unfairness criteria. The first five are those of Mecati et al. 2023, section III-D.

All take confusion counts shaped (..., group, target, prediction), where index 1 is the positive
class: `confusion[g, 1, 0]` is the number of false negatives in group g.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skewcast._utils.errors import SkewcastError, listing
from skewcast.measures.counts import Floats, as_counts, ratio

TN, FP, FN, TP = range(4)


class Criterion(NamedTuple):
    """A rate that should be the same in every group: some cells of its counts, over some others."""

    rate: str
    """The rate's key in an audit. `reporting/names.py` says how both keys read to a person."""
    numerator: list[int]
    denominator: list[int]


CRITERIA_BY_KEY = {
    "independence": Criterion("selection_rate", [TP, FP], [TN, FP, FN, TP]),
    "separation_tp": Criterion("true_positive_rate", [TP], [TP, FN]),
    "separation_fp": Criterion("false_positive_rate", [FP], [FP, TN]),
    "sufficiency_pp": Criterion("precision", [TP], [TP, FP]),
    "sufficiency_pn": Criterion("false_omission_rate", [FN], [FN, TN]),
}
"""The one list of criteria."""

CRITERIA = tuple(CRITERIA_BY_KEY)

CRITERIA_BY_RATE = {criterion.rate: criterion for criterion in CRITERIA_BY_KEY.values()}
SELECTION_RATE = "selection_rate"
PARITIES = {
    SELECTION_RATE: "demographic parity",
    "true_positive_rate": "equal opportunity",
    "false_positive_rate": "predictive equality",
    "precision": "predictive parity",
    "false_omission_rate": "false-omission rate parity",
}
"""The field's name for equality in each rate, where the favourable outcome is the positive one."""
THRESHOLD_RATES = (SELECTION_RATE, "true_positive_rate", "false_positive_rate")
"""Those that rise as a threshold falls, so that thresholds can even them out."""

UndefinedRates = Literal["skip", "zero", "missing"]


def checked_rate(rate: object, allowed: Collection[str] = PARITIES) -> str:
    if not isinstance(rate, str) or rate not in allowed:
        raise SkewcastError(f"rate must be one of {listing(allowed)}, not {rate!r}.")
    return rate


def favourable_cells(rate: str, favourable: int) -> tuple[list[int], list[int]]:
    """The cells of a rate's numerator and denominator, with the favourable label as positive."""
    _, *parts = CRITERIA_BY_RATE[checked_rate(rate)]
    numerator, denominator = ([x if favourable else TP - x for x in part] for part in parts)
    return numerator, denominator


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
