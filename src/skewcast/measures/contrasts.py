"""One rate against another, with intervals that hold for tiny groups too.

Each rate gets Clopper and Pearson's exact bounds. Zou and Donner's method (MOVER) combines them.
"""

from typing import Literal, NamedTuple, TypedDict

import numpy as np
from scipy.special import betaincinv

from skewcast.measures.counts import Floats, ratio
from skewcast.measures.parity import FOUR_FIFTHS, passes_four_fifths

Verdict = Literal["fails", "passes", "undecided"]

_MOST_TIMES_THE_ROWS = 1000


class Estimate(TypedDict):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Bounded(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def bounded(rates: Floats, sizes: Floats, tail: float) -> Bounded:
    """Each bound is passed with a chance of at most `tail`."""
    k = rates * sizes
    others = (1 - rates) * sizes
    low = np.where(k > 0, betaincinv(k, others + 1, tail), rates)
    return Bounded(rates, low, np.where(others > 0, 1 - betaincinv(others, k + 1, tail), rates))


def difference(a: Bounded, b: Bounded, factor: float = 1) -> Bounded:
    """a - factor × b."""
    value = a.value - factor * b.value
    down = np.hypot(a.value - a.low, factor * (b.high - b.value))
    return Bounded(
        value, value - down, value + np.hypot(a.high - a.value, factor * (b.value - b.low))
    )


def quotient(a: Bounded, b: Bounded) -> Bounded:
    """a / b. The interval holds the factors for which that of `difference` holds 0."""
    return Bounded(ratio(a.value, b.value), _lowest_factor(a, b), ratio(1, _lowest_factor(b, a)))


def clearest_pair(rates: Bounded) -> tuple[int, int, float]:
    """The lower and the higher of the two rates whose difference has the strongest evidence.

    The evidence comes third. It is the difference divided by its margin of error, so that the wide
    gap of a tiny group does not outweigh a narrower one between large groups.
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
    """Whether the true rates surely meet the 80% rule, or surely do not.

    Any of an audit's `pairs` of groups could fail by chance, so a failure allows for their number.
    A pass needs every pair to pass, and so needs no such allowance.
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
    """How many times the rows would decide, if the rates stayed. NaN if no thousandfold would."""
    low = 1.0
    high = float(_MOST_TIMES_THE_ROWS)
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
    product = a.value * b.value
    below = a.low * (2 * a.value - a.low)
    root = np.sqrt(np.maximum(product**2 - below * b.high * (2 * b.value - b.high), 0))
    return np.where(below == 0, 0, ratio(below, product + root))
