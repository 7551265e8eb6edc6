"""Differences and ratios between rates, with confidence intervals that suit tiny groups too.

Each rate gets exact Clopper-Pearson bounds. The bounds of two rates are combined by Zou and
Donner's method of variance estimates recovery (MOVER).
"""

from typing import Literal, NamedTuple, TypedDict

import numpy as np
from scipy.special import betaincinv

from skewcast.measures.counts import Floats, ratio
from skewcast.measures.parity import FOUR_FIFTHS, passes_four_fifths

Verdict = Literal["fails", "passes", "undecided"]

_MAX_SAMPLE_FACTOR = 1000
"""The largest multiple of the sample that `times_the_rows` tries. More would be no use as advice.
"""


class Estimate(TypedDict):
    """A measured quantity with its 95% confidence interval."""

    value: float
    """The measured value. It is null if it is undefined, as a rate is for a group with no rows."""
    low: float
    """The lower end of the 95% confidence interval. It is null if the interval is undefined."""
    high: float
    """The upper end of the 95% confidence interval. It is null if undefined or infinite."""


class Bounded(NamedTuple):
    """An array of estimates, with the lower and upper ends of their confidence intervals."""

    value: Floats
    low: Floats
    high: Floats


def bounded(rates: Floats, sizes: Floats, tail: float) -> Bounded:
    """Return the rates with their Clopper-Pearson bounds.

    The probability that a true rate lies below its lower bound is at most `tail`, and likewise for
    the upper bound. So a `tail` of 0.025 gives a 95% confidence interval.
    """
    k = rates * sizes
    others = (1 - rates) * sizes
    low = np.where(k > 0, betaincinv(k, others + 1, tail), rates)
    return Bounded(rates, low, np.where(others > 0, 1 - betaincinv(others, k + 1, tail), rates))


def difference(a: Bounded, b: Bounded, factor: float = 1) -> Bounded:
    """Return `a - factor * b` with its confidence interval, for independent estimates."""
    value = a.value - factor * b.value
    down = np.hypot(a.value - a.low, factor * (b.high - b.value))
    return Bounded(
        value, value - down, value + np.hypot(a.high - a.value, factor * (b.value - b.low))
    )


def quotient(a: Bounded, b: Bounded) -> Bounded:
    """Return the ratio `a / b` with its confidence interval, for independent estimates.

    The interval consists of every factor for which the interval of `difference(a, b, factor)`
    contains 0, so the two functions always agree.
    """
    return Bounded(ratio(a.value, b.value), _lowest_factor(a, b), ratio(1, _lowest_factor(b, a)))


def clearest_pair(rates: Bounded) -> tuple[int, int, float]:
    """Find the two rates whose difference has the strongest evidence.

    Return the index of the lower rate, the index of the higher rate, and the evidence. The evidence
    is the difference divided by its margin of error, so that a wide gap for a tiny group does not
    outweigh a narrower gap between large groups.
    """

    def evidence_below(top: int) -> Floats:
        gaps = difference(_picked(rates, np.array(top)), rates)
        evidence = ratio(gaps.value, np.maximum(gaps.value - gaps.low, 1e-12))
        evidence[top] = np.nan
        return np.nan_to_num(evidence, nan=-np.inf)

    highest = max(range(len(rates.value)), key=lambda top: evidence_below(top).max())
    evidence = evidence_below(highest)
    return int(evidence.argmax()), highest, float(evidence.max())


def four_fifths(rates: Floats, sizes: Floats, alpha: float, pairs: int) -> Verdict:
    """Test whether the groups' true rates meet the four-fifths rule.

    The verdict is "undecided" if the sample is too small to tell. `pairs` is the number of pairs of
    groups in the audit. Any one of them could fail by chance, so the test for "fails" is corrected
    for their number. A verdict of "passes" requires every pair to pass, and needs no correction.
    """
    if not passes_four_fifths(ratio(rates.min(), rates.max())):
        each = bounded(rates, sizes, alpha / pairs)
        tops = _picked(each, np.array([[each.low.argmax()], [rates.argmax()]]))
        return "fails" if (difference(each, tops, FOUR_FIFTHS).high < 0).any() else "undecided"
    each = bounded(rates, sizes, alpha)
    for top in np.argsort(-each.high):
        if (np.delete(difference(each, _picked(each, top), FOUR_FIFTHS).low, top) < 0).any():
            return "undecided"
    return "passes"


def times_the_rows(rates: Floats, sizes: Floats, alpha: float, pairs: int) -> float:
    """Return how many times larger the sample must be for `four_fifths` to reach a verdict.

    The rates are assumed to stay as they are. The result is NaN if even a sample 1,000 times as
    large would leave the verdict undecided.
    """
    low = 1.0
    high = float(_MAX_SAMPLE_FACTOR)
    if four_fifths(rates, high * sizes, alpha, pairs) == "undecided":
        return np.nan
    while high > 1.05 * low:
        middle = (low * high) ** 0.5
        undecided = four_fifths(rates, middle * sizes, alpha, pairs) == "undecided"
        low, high = (middle, high) if undecided else (low, middle)
    return high


def _picked(rates: Bounded, index: np.ndarray) -> Bounded:
    return Bounded(*(values[index] for values in rates))


def _lowest_factor(a: Bounded, b: Bounded) -> Floats:
    """Return the lower confidence bound of `a / b`, by solving MOVER's quadratic equation."""
    product = a.value * b.value
    below = a.low * (2 * a.value - a.low)
    root = np.sqrt(np.maximum(product**2 - below * b.high * (2 * b.value - b.high), 0))
    return np.where(below == 0, 0, ratio(below, product + root))
