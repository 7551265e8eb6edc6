"""Fitting an SVM with a Gaussian kernel, by the method of libsvm (Fan, Chen and Lin 2005).

The Feeder fits an SVM in every iteration. scikit-learn's `SVC` gives the same model, but takes
longer than training the network does. `benchmarks/` compares the two.
"""

import numpy as np

from skewcast._utils.compiling import compiled, exp_of_negative
from skewcast.adversarial.examples import Array

_TOLERANCE = 1e-3
"""The fit ends when no pair of rows violates optimality by this much. The value is libsvm's."""
_MAX_STEPS = 10_000_000
"""The limit on steps for a fit that does not converge. The value is libsvm's."""


@compiled
def fit_svm(columns: Array, signs: Array, cost: float, gamma: float) -> tuple[Array, float]:
    """Return each row's signed dual coefficient, or weight, and the intercept.

    `columns` is the transposed feature matrix in float32, `signs` has the labels as 1 and -1, and
    `cost` is the parameter C. Each step moves weight from one row to another, and chooses the pair
    that promises the largest gain.
    """
    n = len(signs)
    weights = np.zeros(n)
    residuals = signs.copy()
    # These are infinite where a weight has reached its upper or lower bound, and otherwise 0.
    # Subtracting them rules those rows out without a branch in the loops.
    at_top = np.zeros(n)
    at_bottom = np.zeros(n)
    for row in range(n):
        (at_bottom if signs[row] > 0 else at_top)[row] = np.inf
    to_rising = np.empty(n, np.float32)
    to_falling = np.empty(n, np.float32)
    scores = np.empty(n)

    for _ in range(_MAX_STEPS):
        for row in range(n):
            scores[row] = residuals[row] - at_top[row]
        rising = _largest(scores)
        highest = residuals[rising]
        _similarities(columns, rising, gamma, to_rising)
        violations = 0
        for row in range(n):
            gap = max(highest - residuals[row] - at_bottom[row], 0.0)
            scores[row] = gap * gap / _curvature(to_rising[row])
            violations += gap >= _TOLERANCE
        if not violations:
            break
        falling = _largest(scores)
        _similarities(columns, falling, gamma, to_falling)

        room_above = max(cost * signs[rising], 0.0) - weights[rising]
        room_below = weights[falling] - min(cost * signs[falling], 0.0)
        best = (highest - residuals[falling]) / _curvature(to_rising[falling])
        step = min(best, room_above, room_below)
        weights[rising] += step
        weights[falling] -= step
        at_top[rising] = np.inf if step == room_above else 0.0
        at_bottom[falling] = np.inf if step == room_below else 0.0
        at_bottom[rising] = at_top[falling] = 0.0
        for row in range(n):
            residuals[row] -= step * (to_rising[row] - to_falling[row])

    lowest = np.inf
    for row in range(n):
        lowest = min(lowest, residuals[row] + at_bottom[row])
    return weights, (highest + lowest) / 2


@compiled
def _similarities(columns: Array, one: int, gamma: float, out: Array) -> None:
    """Fill `out` with the kernel between one row and all rows. This is cheaper than caching it."""
    out.fill(0)
    for feature in range(len(columns)):
        column = columns[feature]
        own = column[one]
        for row in range(len(out)):
            difference = column[row] - own
            out[row] += difference * difference
    for row in range(len(out)):
        out[row] = exp_of_negative(np.float32(-gamma) * out[row])


@compiled
def _curvature(similarity: float) -> float:
    """Return the second derivative of the objective when weight moves between two rows."""
    return max(2.0 - 2.0 * similarity, 1e-12)


@compiled
def _largest(values: Array) -> int:
    """Return the index of the largest value. Numba's `argmax` is slower, as it checks for NaN."""
    index = 0
    largest = values[0]
    for each in range(len(values)):
        if values[each] > largest:
            index = each
            largest = values[each]
    return index
