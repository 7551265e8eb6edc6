"""Fitting an SVM with a Gaussian kernel, by the method of libsvm (Fan, Chen and Lin 2005).

The Feeder fits one in every iteration. scikit-learn's `SVC` gives the same model, but takes longer
than training the network; `benchmarks/` sets the two side by side.
"""

import numpy as np

from skewcast._utils.compiling import compiled, exp_of_negative
from skewcast.adversarial.examples import Array

_TOLERANCE = 1e-3
_MAX_STEPS = 10_000_000
"""Both as in libsvm."""


@compiled
def fit_svm(columns: Array, signs: Array, cost: float, gamma: float) -> tuple[Array, float]:
    """Each row's signed weight, and the intercept. `columns` is features by rows, in float32.

    Each step moves weight from one row to another, choosing the pair that promises most.
    """
    n = len(signs)
    weights = np.zeros(n)
    residuals = signs.copy()
    # 0 where a weight can still rise or fall, and otherwise infinite: that spares the loops a test.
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
    """The kernel between one row and all. Computing it anew costs less than storing it."""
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
    return max(2.0 - 2.0 * similarity, 1e-12)


@compiled
def _largest(values: Array) -> int:
    """Numba's own `argmax` also looks for NaN, and is slower."""
    place = 0
    largest = values[0]
    for each in range(len(values)):
        if values[each] > largest:
            place = each
            largest = values[each]
    return place
