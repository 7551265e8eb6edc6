"""What each feature does in the baseline and in the best candidate, found by probing the models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance

from skewcast.measures.counts import Floats
from skewcast.measures.ranks import plain_auc
from skewcast.models.classifiers import log_odds, own_scores
from skewcast.tools.alternatives.results import Feature, Features

_MAX_ROWS = 3000
"""The most test rows that are used, since the models score them many times."""
_MAX_CATEGORIES = 100
"""If a column has more categories than this, importances are reported instead of coefficients."""
_SHUFFLES = 3
_CLEAR_LOG_ODDS = 10
"""Beyond these log-odds, a probability is too near 0 or 1 for them to be recovered accurately."""


def features_of(
    models: Mapping[str, Any], X: pd.DataFrame, y: np.ndarray, used: Sequence[str], positive: int
) -> Features:
    """Return the coefficients if all models are linear in the `used` columns, or else importances.

    `y` is 1 for the models' second label, and `positive` is the index of the positive label.
    """
    X, y = X[:_MAX_ROWS], y[:_MAX_ROWS]
    if (rows := _coefficients(models, X, used)) is not None:
        for row in rows:
            row["values"] = {key: (2 * positive - 1) * x + 0.0 for key, x in row["values"].items()}
        return Features(kind="coefficients", rows=rows)

    def auc(model: Any, rows: pd.DataFrame, outcomes: np.ndarray) -> float:
        return plain_auc(own_scores(model, rows), outcomes)

    importances = pd.DataFrame(
        {
            key: permutation_importance(
                model, X, y, scoring=auc, n_repeats=_SHUFFLES, random_state=0
            ).importances_mean
            for key, model in models.items()
        },
        X.columns,
    )
    rows = [
        Feature(column=name, category=None, against=None, deviation=np.nan, values=dict(values))
        for name, values in importances.loc[list(used)].iterrows()
    ]
    return Features(kind="importances", rows=sorted(rows, key=lambda x: -x["values"]["baseline"]))


def _coefficients(
    models: Mapping[str, Any], X: pd.DataFrame, used: Sequence[str]
) -> list[Feature] | None:
    """Return the models' coefficients in the file's own units, or None if a model is not linear.

    A coefficient is the change in log-odds when one cell of a typical row changes, so it does not
    matter how the model scales or encodes the columns. A model is linear if those changes add up to
    its log-odds for the rows of X.
    """
    X = X.dropna(subset=list(used))
    if len(X) <= len(used):
        return None
    sizes = np.abs([log_odds(model, X) for model in models.values()]).max(axis=0)
    typical = X.iloc[[sizes.argmin()]]
    rows: list[Feature] = []
    terms: list[Floats] = []
    for name in used:
        cells = X[name]
        is_number = pd.api.types.is_numeric_dtype(cells)
        if is_number:
            # Probe with values that occur in the file, since they suit the column's type.
            values = cells.astype(float).to_numpy()
            tried = np.argsort(values)[[len(values) // 10, -1 - len(values) // 10]]
            tried = tried if np.ptp(values[tried]) else np.array([values.argmin(), values.argmax()])
        elif len(labels := cells.astype(object).value_counts().index) > _MAX_CATEGORIES:
            return None
        else:
            tried = np.array([(cells == label).to_numpy().argmax() for label in labels])
        changed = typical.iloc[np.zeros(len(tried), dtype=int)].copy()
        changed[name] = cells.iloc[tried].array
        odds = {key: log_odds(model, changed) for key, model in models.items()}
        for index in range(1, len(tried)):
            step = (np.ptp(values[tried]) or np.inf) if is_number else 1
            rows.append(
                Feature(
                    column=name,
                    category=None if is_number else str(labels[index]),
                    against=None if is_number else str(labels[0]),
                    deviation=float(values.std()) if is_number else np.nan,
                    values={key: float(x[index] - x[0]) / step for key, x in odds.items()},
                )
            )
            terms.append(values if is_number else (cells == labels[index]).to_numpy(float))
    for key, model in models.items():
        odds_of_rows = log_odds(model, X)
        rest = odds_of_rows - np.dot([row["values"][key] for row in rows], terms)
        is_clear = np.abs(odds_of_rows) < _CLEAR_LOG_ODDS
        if not is_clear.any() or np.ptp(rest[is_clear]) > 0.05:
            return None
    return rows
