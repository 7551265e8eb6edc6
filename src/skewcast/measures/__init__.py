"""Balance and fairness as pure, vectorised functions of counts. Undefined is NaN, never 0."""

from skewcast.measures.balance import MEASURES, gini, imbalance_ratio, shannon, simpson
from skewcast.measures.parity import pairwise_ratios, scorecard
from skewcast.measures.unfairness import CRITERIA, group_rates, unfairness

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
