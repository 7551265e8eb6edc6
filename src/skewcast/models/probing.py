"""Experiments that reveal how a classifier behaves, since its structure cannot be relied on."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.base import clone

from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.models.classifiers import fit_converges, responses, weight_parameter
from skewcast.models.subsets import parameters_for, rows_of

_FEW_ROWS = 200
"""The rows that are scored in the quick first test of whether a model uses a column."""
_MANY_ROWS = 5000
"""The rows that are scored to confirm that a model does not use a column."""
_ROWS_OF_EACH_OUTCOME = 1000
"""The most rows of each label in a trial fit, which keeps the fit quick."""


def try_responses(model: Any, X: Any) -> Floats | None:
    """Return the fitted model's scores for `X`, or None if it fails on `X`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return responses(model, X)
    except Exception:  # A user's model can fail in any way.
        return None


def are_equal(first: Floats | None, second: Floats | None) -> bool:
    """Return whether both sets of scores exist and differ only by rounding."""
    return first is not None and second is not None and np.allclose(first, second, 1e-9, 1e-12)


def trial_rows(target: np.ndarray) -> Rows:
    """Return the indices of a sample that is quick to fit but keeps enough of a rare label."""
    shuffled = stream("trial rows").permutation(len(target))
    by_outcome = (shuffled[target[shuffled] == outcome] for outcome in np.unique(target))
    return np.sort(np.concatenate([rows[:_ROWS_OF_EACH_OUTCOME] for rows in by_outcome]))


def used_columns(model: Any, X: pd.DataFrame) -> list[str]:
    """Return the columns of `X` on which the fitted model's scores depend.

    A column counts as used if replacing its values at random changes the scores.
    """
    rng = stream("used columns")
    many = X.iloc[rng.permutation(len(X))[:_MANY_ROWS]].reset_index(drop=True)
    few = many[:_FEW_ROWS]
    altered = pd.DataFrame({name: _redrawn(cells, rng) for name, cells in many.items()})

    def matter(names: list[str], rows: pd.DataFrame, scores: Floats | None) -> bool:
        changed = rows.copy()
        changed[names] = altered.loc[rows.index, names]
        return not are_equal(try_responses(model, changed), scores)

    scores = try_responses(model, few)
    unused = [name for name in X if not matter([name], few, scores)]
    # A tree can use a column for only a few people, whom a small sample would miss.
    if unused and matter(unused, many, scores := try_responses(model, many)):
        unused = [name for name in unused if not matter([name], many, scores)]
    return [name for name in X if name not in unused]


def weights_reach(estimator: Any, X: Any, y: np.ndarray, fit_params: Mapping[str, Any]) -> bool:
    """Return whether `sample_weight` changes what the classifier learns, as repeated rows would.

    A wrapper can accept weights and use them only to calibrate, which leaves the order of the
    scores unchanged. So the weighted fit must rank the rows more like a fit on repeated rows than
    like the unweighted fit.
    """
    if (name := weight_parameter(estimator)) is None:
        return False
    everyone = np.arange(len(y))
    weights = np.where(stream("trial weights").random(len(y)) < 0.05, 20, 1)

    def ranks(rows: Rows, **weighting: Floats) -> Floats:
        model = clone(estimator)
        params = parameters_for(X, fit_params, rows) | weighting
        with config_context(enable_metadata_routing=False):
            fit_converges(model, rows_of(X, rows), y[rows], **params)
        return np.asarray(rankdata(responses(model, X)))

    try:
        weighted = ranks(everyone, **{name: weights * 1.0})
        plain, copied = ranks(everyone), ranks(np.repeat(everyone, weights))
    except Exception:  # A user's model can fail in any way.
        return False
    return bool(np.abs(weighted - copied).sum() < np.abs(weighted - plain).sum())


def resampled(weights: Floats, strata: np.ndarray) -> Rows:
    """Return row indices in which each row is repeated about as often as its weight.

    This stands in for weights when a classifier cannot use them. The weights are rounded along
    their running sum within each stratum. Unlike a bootstrap, that keeps each stratum's total to
    within one row, and drops no row whose weight is 1 or more.
    """
    order = np.argsort(strata, kind="stable")
    copies = np.empty(len(weights), dtype=np.intp)
    copies[order] = np.diff(np.cumsum(weights[order]).round(), prepend=0)
    return np.repeat(np.arange(len(weights)), copies)


def _redrawn(cells: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Draw new values for a column, with equal probability so that rare values are tried too."""
    distinct = np.flatnonzero(~cells.astype(str).duplicated())
    return cells.iloc[rng.choice(distinct, len(cells))].set_axis(cells.index)
