"""A faster form of the default classifier, for callers that refit it often on similar rows."""

from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from skewcast.measures.counts import Floats
from skewcast.measures.logistic import logistic_coefficients
from skewcast.models.classifiers import fit_converges


class NewtonLogistic(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The model of `LogisticRegression()`, fitted by Newton's method from a warm start.

    It takes only a numeric array and a target of 0 and 1. `start` holds the intercept and the
    coefficients of a similar fit, from which two or three steps are enough (see
    `benchmarks/representation_speed.py`). If the steps do not converge, scikit-learn fits the
    model.
    """

    def __init__(self, start: Floats | None = None) -> None:
        self.start = start

    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        design = np.column_stack([np.ones(len(X)), X])
        start = np.zeros(design.shape[1]) if self.start is None else self.start
        found = logistic_coefficients(design, y, sample_weight, start, ridge=1)
        if found is None:
            usual = LogisticRegression(max_iter=1000)
            fit_converges(usual, X, y, sample_weight=sample_weight)
            found = np.append(usual.intercept_, usual.coef_)
        self.coefficients_, self.classes_ = found, np.arange(2)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        positive = expit(X @ self.coefficients_[1:] + self.coefficients_[0])
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Floats) -> np.ndarray:
        return np.asarray(self.predict_proba(X).argmax(axis=1))
