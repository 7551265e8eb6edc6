"""A small logistic regression by Newton's method.

Its callers fit thousands, each in a few steps. scikit-learn takes longer to check its input.
"""

import numpy as np
from scipy.special import expit

from skewcast.measures.counts import Floats

_MAX_STEPS = 25
_TOLERANCE = 0.01
"""Of the squared step in standard errors. After such a step, the next would be far smaller."""


def logistic_coefficients(
    features: Floats, target: np.ndarray, weights: Floats | None, start: Floats, ridge: float
) -> Floats | None:
    """The coefficients, or None if the steps run away. The first column of `features` is all 1.

    `weights` count rows. With a `ridge` of 1, the result is that of `LogisticRegression()`.
    """
    penalty = ridge * np.eye(len(start))
    penalty[0, 0] = 0
    counts = 1.0 if weights is None else weights
    coefficients = start
    for _ in range(_MAX_STEPS):
        chances = expit(features @ coefficients)
        gradient = (counts * (target - chances)) @ features - penalty @ coefficients
        scaled = features * np.sqrt(counts * chances * (1 - chances) + 1e-12)[:, None]
        step = np.linalg.solve(scaled.T @ scaled + penalty, gradient)
        coefficients = coefficients + step
        if gradient @ step < _TOLERANCE:
            return coefficients
    return None
