"""The names that readers see for the keys of results, and helpers for building sentences."""

from collections.abc import Iterable, Mapping
from typing import Any

from skewcast.measures.criteria import PARITIES

_NAMES = {
    "separation_tp": "Separation TP",
    "separation_fp": "Separation FP",
    "sufficiency_pp": "Sufficiency PP",
    "sufficiency_pn": "Sufficiency PN",
    "true_positive_rate": "True-positive rate",
    "false_positive_rate": "False-positive rate",
    "false_omission_rate": "False-omission rate",
    "fair_null": "Fair classifier",
    "adjusted_r2": "Adjusted R²",
    "p_value": "p-value",
    "skill_distributions": "Skill: distributions",
    "coverage_distributions": "Coverage: distributions",
    "skill_seeds": "Skill: seeds",
    "coverage_seeds": "Coverage: seeds",
    "skill_fixed_population": "Skill: fixed population",
    "mean_absolute_error": "Distance to the paper",
    "holds_at_least_partly": "At least partly",
    "holds_in_crossed_choices": "Holds: open choices",
    "holds_in_other_variants": "Holds: other variants",
    "table_4_error": "Table 4: largest miss",
    "cells": "Correlations",
    "correlation": "r with the paper",
    "cross_validation": "Cross-validation",
    "curve_coverage": "The curve's coverage",
    "skill_within": "Skill within datasets",
    "gain_se": "± gain",
    "auc_loss": "Loss of AUC",
    "baseline_ratio": "Baseline's ratio",
    "base_rate_gap": "Gap in base rates",
    "refit_gain": "Gain from a refit",
    "squared_residual": "Squared mean residual",
    "weighted_rate": "Favourable rate, with weights",
    "weighted_brier": "Brier score, with weights",
    "relative_brier": "Relative change",
    "rank_low": "From",
    "rank_high": "To",
    "cost_coverage": "Coverage of the cost",
    "brier": "Brier score",
    "brier_of_others": "Others' Brier score",
    "auc": "AUC",
    "calibration": "Calibration gap",
    "selection_gap": "Gap in selection",
    "min_ratio": "Ratio asked for",
    "chance_of_four_fifths": "Probability of 0.8",
    "stated_chance": "Stated probability",
    "true_ratio": "True ratio",
    "true_ratio_lead": "Lead in true ratio",
    "true_ratio_se": "± true ratio",
    "test_ratio_lead": "Lead in test ratio",
    "test_ratio_se": "± test ratio",
    "accuracy_lead": "Lead in accuracy",
    "true_dfr": "True DFR",
    "true_dfr_se": "± DFR",
    "accuracy_se": "± accuracy",
    "cpu_seconds": "CPU s",
    "peer_cpu_seconds": "Peer's CPU s",
    "own_true_dfr": "Own true DFR",
    "peer_true_dfr": "Peer's true DFR",
    "peer_accuracy": "Peer's accuracy",
    "needs_group": "Needs the group",
    "winner_with_group": "Winner with the group",
    "observed_lowest": "Lowest",
    "observed_highest": "Highest",
    "unconverged": "Not converged",
    "adversary_weight": "λ",
    "majority_share": "Majority's share",
    "validation_dfr": "Validation DFR",
    "validation_majority_share": "Validation majority's share",
    "true_dfr_sd": "True DFR SD",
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
}
_CAPITALISED = """
    accuracy aim_met attribute balance_curve balance_of called_harmed case change changed chosen
    claim classifier column constant cost_to_others coverage criterion dataset datasets denominator
    difference distribution diverged experiment f f1 failed favourable_rate feeder fitted
    fixed_population forecast forecasts formula gain gini group groups harm held high higher holds
    imbalance_ratio independence index intersection low lower made_worse mean_residual mean_square
    measure measured method nearest numerator observed optimized ours out_of over_all_shares
    own_accuracy peer peer_failed plain positive_rate precision property published randomised
    rank_correlation ratio reading relative_harm remedy repeats row sampler samples selection_rate
    setting shannon share shared_draws signs_equal simpson skill statement
    sum_of_squares table term trained unfairness_of validation_accuracy validation_positive_rate
    value variant variants verdict width winner with_target without_target won_back
    false_harms favourable gain_decisions harmed harms_denied harms_found impact_ratio
    lose_decisions on_front outvoted part ratio_after ratio_before too_few_rows
"""
_NAMES |= {word: word.replace("_", " ").capitalize() for word in _CAPITALISED.split()}

_RATE_MEANINGS = {
    "favourable_rate": "how often they get the favourable decision",
    "selection_rate": "how often they are predicted positive",
    "true_positive_rate": "how often their positive cases are found",
    "false_positive_rate": "how often their negative cases are predicted positive",
    "precision": "how often a positive prediction is right",
    "false_omission_rate": "how often a negative prediction is wrong",
}


def readable(key: str) -> str:
    """Return the name that readers see for a key. Any other text is returned unchanged."""
    return _NAMES.get(key, key)


def capitalised(text: str) -> str:
    """Capitalise the first letter only. `str.capitalize` would put users' labels in lower case."""
    return text[:1].upper() + text[1:]


def in_words(items: Iterable[object]) -> str:
    """Join items as a sentence does, as in "a, b and c"."""
    *most, last = [*map(str, items)] or [""]
    return f"{', '.join(most)} and {last}" if most else last


def meaning_of(rate: str) -> str:
    """Return what a rate measures, in words that complete "the groups differ in"."""
    return _RATE_MEANINGS.get(rate, readable(rate))


def parity_name(rate: str) -> str:
    """Return the usual name for equality in a rate, followed by its meaning."""
    return f"{PARITIES[rate]}, which means the same {readable(rate).lower()} in every group"


def unit(result: Mapping[str, Any]) -> str:
    """Return the noun for a result's rows: "people", or "applications" if anyone has several."""
    return "applications" if result.get("people", result["rows"]) < result["rows"] else "people"


def population(result: Mapping[str, Any]) -> str:
    """Describe a result's rows, as in "5,200 people" or "7,295 applications from 5,200 people"."""
    text = f"{result['rows']:,} {unit(result)}"
    return text if unit(result) == "people" else f"{text} from {result['people']:,} people"
