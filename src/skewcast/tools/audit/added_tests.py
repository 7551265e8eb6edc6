"""What the tests of scores and of periods share."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from skewcast.measures.contrasts import Bounded, Estimate
from skewcast.tools.audit.results import Test, Tested

Family = Sequence[Test]
"""The tests of one question, such as whether any group of an attribute has another AUC."""


def estimates(numbers: Bounded) -> list[Estimate]:
    rows = np.transpose(numbers).tolist()
    return [Estimate(value=value, low=low, high=high) for value, low, high in rows]


def tested(estimate: Estimate, p_value: float) -> Tested:
    return Tested(**estimate, p_value=p_value, p_adjusted=np.nan, flagged=False)


def adjust(families: Sequence[Family], n_other_tests: int, alpha: float) -> int:
    """Bonferroni's correction: each family is one of the audit's tests, and shares out its part.

    Returns the number of families that had anything to test.
    """
    made = [[test for test in family if not isnan(test["p_value"])] for family in families]
    n_families = sum(map(bool, made))
    for family in made:
        for test in family:
            factor = len(family) * (n_families + n_other_tests)
            test["p_adjusted"] = min(test["p_value"] * factor, 1.0)
            test["flagged"] = test["p_adjusted"] <= alpha
    return n_families
