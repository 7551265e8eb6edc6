"""Measures of balance and fairness, computed from counts.

The functions take group sizes or confusion counts, and are vectorised over any leading axes. A
value that is undefined is NaN, never 0.
"""

from skewcast.measures.balance import MEASURES, gini, imbalance_ratio, shannon, simpson
from skewcast.measures.criteria import CRITERIA, group_rates, unfairness
from skewcast.measures.parity import pairwise_ratios, scorecard

__all__ = [
    "CRITERIA",
    "MEASURES",
    "gini",
    "group_rates",
    "imbalance_ratio",
    "pairwise_ratios",
    "scorecard",
    "shannon",
    "simpson",
    "unfairness",
]
