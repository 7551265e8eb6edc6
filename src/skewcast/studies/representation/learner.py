"""Fitting the study's classifier. Features are a matrix by rows, whose first column is 1."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from skewcast.measures.counts import Floats
from skewcast.measures.logistic import logistic_coefficients
from skewcast.models import classifiers

Model = Callable[[Floats], Floats]
"""From features to chances."""


class Learner:
    def __init__(self, chosen: Mapping[str, Any], seed: int) -> None:
        self.is_quick = chosen["name"] == "logistic" and not chosen["parameters"]
        self._estimator = classifiers.build_classifier(chosen["name"], seed, chosen["parameters"])
        classifiers.check_gives_scores(self._estimator)
        self._weight_name = classifiers.weight_parameter(self._estimator)
        self.takes_weights = self._weight_name is not None
        self._last: dict[int, Floats] = {}
        """By the number of features: the coefficients from which the next fit starts."""

    def fit(self, features: Floats, target: np.ndarray, weights: Floats | None = None) -> Model:
        if target.min() == target.max():
            return lambda rows: np.full(len(rows), float(target[0]))
        if self.is_quick:
            size = features.shape[1]
            # Samples overlap, so the last fit is two steps from this one.
            start = self._last.pop(size, np.zeros(size))
            found = logistic_coefficients(features, target, weights, start, ridge=1)
            if found is not None:
                self._last[size] = found
                return lambda rows: expit(rows @ found)
        model = classifiers.build_classifier(self._estimator, 0)
        given = {} if weights is None else {str(self._weight_name): weights}
        classifiers.fit_converges(model, features[:, 1:], target, **given)
        return lambda rows: classifiers.probabilities(model, rows[:, 1:])
