"""The families of candidate models, and how each candidate is trained."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.mitigation.alternatives.disparity import Disparity
from skewcast.mitigation.alternatives.linear import MAX_ROWS, LinearModel
from skewcast.mitigation.alternatives.steps import HideColumns
from skewcast.models.classifiers import fit_converges, weight_parameter
from skewcast.models.probing import resampled
from skewcast.models.subsets import input_for, parameters_for, rows_of

Family = Literal[
    "baseline",
    "dropping",
    "reweighing_outcomes",
    "reweighing_decisions",
    "penalty",
    "tuning",
    "combination",
    "settings",
]
STRENGTHS: dict[Family, tuple[float, ...]] = {
    "reweighing_outcomes": (0.5, 1, 1.5, 2, 3, 4),
    "reweighing_decisions": (0.25, 0.5, 1, 2),
    "penalty": (0.03, 0.1, 0.3, 1, 10),
    "tuning": (0.03, 0.06, 0.12, 0.3),
}
"""The strengths that are tried first, for each family that has a strength."""
_LARGEST_FACTOR = 100
"""The most by which reweighing may multiply or divide a weight, so that no few rows dominate."""


class Recipe(NamedTuple):
    """The instructions for training one candidate."""

    family: Family
    strength: float = np.nan
    dropped: tuple[int, ...] = ()
    """The indices of the columns to drop."""
    settings: Mapping[str, Any] = {}
    factors: Floats | None = None
    """The factor on a row's weight at a strength of 1, indexed by finest group and outcome."""


class Problem(NamedTuple):
    """The classifier and the data from which all candidates are made."""

    estimator: Any
    X: Any
    labels: np.ndarray
    rows: Disparity
    is_weighted: bool
    weighting: Literal["weights", "resampling"] | None
    """How a row is given more influence in training, or None if that is impossible."""
    fit_params: Mapping[str, Any]
    protected: dict[int, pd.Series]
    """The columns that no model may use. Each index maps to the constant that replaces the column,
    as a Series of one value that has the column's name.
    """
    features: dict[int, pd.Series]
    """The columns that a candidate may drop, in the same form as `protected`."""


class Trainer:
    """Train candidates on one set of rows, and keep the held-out rows that they will score."""

    def __init__(self, problem: Problem, training: Rows, held_out: Rows) -> None:
        estimator = problem.estimator
        self.X, self._labels = input_for(estimator, problem.X, training), problem.labels[training]
        self.held_out = input_for(estimator, problem.X, held_out, training)
        self._fit_params = parameters_for(problem.X, problem.fit_params, training)
        self._problem = problem._replace(X=None)  # Spares sending all of X to every worker.
        self.rows = problem.rows.take(training)
        self.converged = True
        self.baseline = self._fitted(Recipe("baseline"))

    def train(self, recipe: Recipe, share: float) -> Any:
        """Return the fitted model for a recipe.

        `share` is the share of rows that are to get the second label. Only tuning uses it.
        """
        if recipe.family == "baseline":
            return self.baseline
        if recipe.family == "penalty":
            return self.linear.penalised(recipe.strength)
        if recipe.family == "tuning":
            return self.linear.tuned(recipe.strength, share)
        return self._fitted(recipe)

    @cached_property
    def linear(self) -> LinearModel:
        some = np.arange(0, len(self._labels), 1 + len(self._labels) // MAX_ROWS)
        return LinearModel(self.baseline, rows_of(self.X, some), self.rows.take(some))

    def _fitted(self, recipe: Recipe) -> Any:
        """Fit a clone of the classifier with the recipe's settings, columns and weights."""
        problem, rows = self._problem, self.rows
        model = clone(problem.estimator).set_params(**clone(dict(recipe.settings), safe=False))
        hidden = problem.protected | {index: problem.features[index] for index in recipe.dropped}
        hiding = HideColumns(dict(sorted(hidden.items())))
        X = hiding.transform(self.X) if hidden else self.X
        labels, fit_params = self._labels, dict(self._fit_params)
        name = weight_parameter(model)
        if problem.is_weighted and name:
            fit_params[name] = rows.weights
        if recipe.factors is not None:
            factors = (recipe.factors**recipe.strength).clip(1 / _LARGEST_FACTOR, _LARGEST_FACTOR)
            factors = factors[rows.codes, rows.outcomes]
            # Keep the total weight, since it sets the effective strength of regularisation.
            factors *= rows.weights.sum() / (rows.weights @ factors)
            if problem.weighting == "weights":
                fit_params[str(name)] = rows.weights * factors
            else:
                copies = resampled(factors, 2 * rows.codes + rows.outcomes)
                fit_params = parameters_for(X, fit_params, copies)
                X, labels = rows_of(X, copies), labels[copies]
        # With metadata routing on, the user's classifier would have to request the weights.
        with config_context(enable_metadata_routing=False):
            self.converged &= fit_converges(model, X, labels, **fit_params)
        return Pipeline([("hide", hiding), ("model", model)]) if hidden else model
