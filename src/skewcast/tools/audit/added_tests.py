"""Helpers for the significance tests that scores and periods add to an audit."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from skewcast.measures.contrasts import Bounded, Estimate
from skewcast.tools.audit.results import Test, Tested

Family = Sequence[Test]
"""The tests that answer one question, such as whether an attribute's groups differ in AUC."""


def estimates(numbers: Bounded) -> list[Estimate]:
    """Convert arrays of values and bounds into a list of estimates."""
    rows = np.transpose(numbers).tolist()
    return [Estimate(value=value, low=low, high=high) for value, low, high in rows]


def tested(estimate: Estimate, p_value: float) -> Tested:
    """Attach a p-value to an estimate, leaving the adjusted p-value and flag to `adjust`."""
    return Tested(**estimate, p_value=p_value, p_adjusted=np.nan, flagged=False)


def adjust(families: Sequence[Family], n_other_tests: int, alpha: float) -> int:
    """Apply Bonferroni's correction in place, and return the number of families tested.

    Each family counts as one test beside the audit's `n_other_tests`, and divides its share of
    alpha equally among its members. A family without any defined p-value does not count.
    """
    made = [[test for test in family if not isnan(test["p_value"])] for family in families]
    n_families = sum(map(bool, made))
    for family in made:
        for test in family:
            factor = len(family) * (n_families + n_other_tests)
            test["p_adjusted"] = min(test["p_value"] * factor, 1.0)
            test["flagged"] = test["p_adjusted"] <= alpha
    return n_families
