"""A small logistic regression, fitted by Newton's method.

The callers fit thousands of models, each of which converges in a few steps. scikit-learn would take
longer than that just to validate its input.
"""

import numpy as np
from scipy.special import expit

from skewcast.measures.counts import Floats

_MAX_STEPS = 25
_TOLERANCE = 0.01
"""The fit stops once the squared step, in units of standard errors, is below this value.

Newton's method converges so fast that the next step would be far smaller still.
"""


def logistic_coefficients(
    features: Floats, target: np.ndarray, weights: Floats | None, start: Floats, ridge: float
) -> Floats | None:
    """Fit a logistic regression and return its coefficients, or None if it does not converge.

    The first column of `features` must be all ones, for the intercept. `weights` are frequency
    weights, and `start` has the initial coefficients. With a `ridge` of 1, the result matches
    scikit-learn's `LogisticRegression()`.
    """
    penalty = ridge * np.eye(len(start))
    penalty[0, 0] = 0
    counts = 1.0 if weights is None else weights
    coefficients = start
    for _ in range(_MAX_STEPS):
        probabilities = expit(features @ coefficients)
        gradient = (counts * (target - probabilities)) @ features - penalty @ coefficients
        scaled = features * np.sqrt(counts * probabilities * (1 - probabilities) + 1e-12)[:, None]
        step = np.linalg.solve(scaled.T @ scaled + penalty, gradient)
        coefficients = coefficients + step
        if gradient @ step < _TOLERANCE:
            return coefficients
    return None
