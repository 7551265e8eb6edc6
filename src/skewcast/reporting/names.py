"""How the keys of stored tables read to a person."""

_NAMES = {
    "gini": "Gini",
    "shannon": "Shannon",
    "simpson": "Simpson",
    "imbalance_ratio": "Imbalance ratio",
    "independence": "Independence",
    "separation_tp": "Separation TP",
    "separation_fp": "Separation FP",
    "sufficiency_pp": "Sufficiency PP",
    "sufficiency_pn": "Sufficiency PN",
    "observed": "Observed",
    "fair_null": "Fair null",
    "fixed_population": "Fixed population",
    "adjusted_r2": "Adjusted R²",
    "p_value": "p-value",
    "sum_of_squares": "Sum of squares",
    "mean_square": "Mean square",
    "measure": "Measure",
    "criterion": "Criterion",
    "attribute": "Attribute",
    "datasets": "Datasets",
    "dataset": "Dataset",
    "term": "Term",
}


def readable(key: str) -> str:
    """Text that is not one of skewcast's keys comes back unchanged."""
    return _NAMES.get(key, key)
