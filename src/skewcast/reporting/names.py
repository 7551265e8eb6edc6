"""How the keys of stored tables read to a person."""

from skewcast.measures.balance import BALANCE_MEASURES
from skewcast.measures.criteria import CRITERIA_BY_KEY

_NAMES = {
    **{key: measure.label for key, measure in BALANCE_MEASURES.items()},
    **{key: criterion.label for key, criterion in CRITERIA_BY_KEY.items()},
    **{criterion.rate: criterion.rate_label for criterion in CRITERIA_BY_KEY.values()},
    "observed": "Observed",
    "fair_null": "Fair null",
    "fixed_population": "Fixed population",
    "adjusted_r2": "Adjusted R²",
    "p_value": "p-value",
    "sum_of_squares": "Sum of squares",
    "mean_square": "Mean square",
    "favourable_rate": "Favourable rate",
    "skill_distributions": "Skill: distributions",
    "coverage_distributions": "Coverage: distributions",
    "skill_seeds": "Skill: seeds",
    "coverage_seeds": "Coverage: seeds",
    "skill_fixed_population": "Skill: fixed population",
    "mean_absolute_error": "Distance to the paper",
    "holds_at_least_partly": "At least partly",
    "holds_in_crossed_choices": "Holds: open choices",
    "holds_in_other_variants": "Holds: other variants",
    "signs_equal": "Signs equal",
    "table_4_error": "Table 4: largest miss",
    "cells": "Correlations",
    "correlation": "r with the paper",
    "cross_validation": "Cross-validation",
    "balance_curve": "Balance curve",
    "curve_coverage": "The curve's coverage",
    "skill_within": "Skill within datasets",
    "estimated_gain": "Estimated gain",
    "true_gain": "True gain",
    "share_over_a_hundredth": "Share with a gain over 0.01",
    "f1": "F1",
    "positive_rate": "Positive rate",
    "dfr": "DFR",
    "dpr": "Parity ratio",
    "eo": "Opportunity gap",
    "sd": "SD",
    "accuracy_sd": "Accuracy SD",
    "dfr_sd": "DFR SD",
    "dfr_by_chance": "DFR by chance",
    "adversary_dfr": "Adversary's DFR",
    "adversary_accuracy": "Adversary's accuracy",
    "fairlearn_dfr": "Fairlearn's DFR",
    "fairlearn_accuracy": "Fairlearn's accuracy",
    "aim_met": "Aim met",
}
_WORDS = {
    *("case", "chosen", "claim", "column", "constant", "coverage", "denominator", "difference"),
    *("diverged", "experiment", "failed", "feeder", "holds", "measured", "method", "nearest"),
    *("numerator", "optimized", "ours", "published", "ratio", "row", "setting", "skill"),
    *("statement", "table", "variant", "variants", "winner", "measure", "criterion", "attribute"),
    *(
        "datasets",
        "dataset",
        "distribution",
        "reading",
        "classifier",
        "forecast",
        "forecasts",
        "trained",
        "advised",
        "samples",
        "plain",
        "fitted",
        "term",
        "accuracy",
    ),
}


def readable(key: str) -> str:
    """Text that is not one of skewcast's keys comes back unchanged."""
    return key.capitalize() if key in _WORDS else _NAMES.get(key, key)
