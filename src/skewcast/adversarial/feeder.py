"""The Feeder, which makes new training points by an evasion attack on a surrogate SVM.

The attack uses neither the Target network nor the protected attributes, so one series of points
serves every run on the same split.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skewcast.adversarial.examples import Array, Examples
from skewcast.adversarial.presets import Method
from skewcast.adversarial.svm import fit_svm

RADIUS = 0.1
"""The farthest that the attack may move a point, as a Euclidean distance in the scaled features."""

_SEARCH = {"C": [1e-4, 1e-3, 0.01, 0.1, 1], "gamma": [0.01, 0.1, 1, 10, 100, 1000]}
"""The grid on which the paper's authors tune the SVM."""
_SMALLEST_GAIN = 0.01
"""A point stops once a step changes the SVM's score by less than this."""
_SMALLEST_STEP = RADIUS / 64
"""A point also stops once its step has been halved to less than this."""
_MAX_STEPS = 1000


class Surrogate(NamedTuple):
    """A fitted SVM with a Gaussian kernel, which the Feeder attacks in place of the network."""

    support: Array
    weights: Array
    intercept: float
    gamma: float


def feed(training: Examples, method: Method, rng: np.random.Generator) -> Iterator[Examples]:
    """Yield the training set endlessly, with the points of one more attack added each time."""
    while True:
        yield training
        if method.attack_points:
            training += _new_points(training, method, rng)


def attack(surrogate: Surrogate, points: Array, positive: np.ndarray) -> Array:
    """Move each point towards the other label, staying within `RADIUS` and the unit box.

    All points take projected gradient steps at once. A step that gains nothing is halved, and a
    point stops once a step gains little.
    """
    sign = np.where(positive, 1.0, -1.0)
    current = points.copy()
    steps = np.full(len(points), RADIUS)
    scores, gradients = score_and_gradient(surrogate, current)
    for _ in range(_MAX_STEPS):
        if not (moving := steps >= _SMALLEST_STEP).any():
            break
        shift = current - points - (sign * steps)[:, None] * _unit(gradients)
        shift *= RADIUS / np.maximum(np.linalg.norm(shift, axis=1, keepdims=True), RADIUS)
        trial = np.clip(points + shift, 0, 1)
        trial_scores, trial_gradients = score_and_gradient(surrogate, trial)
        gain = sign * (scores - trial_scores)
        better = moving & (gain > 0)
        current[better], scores[better] = trial[better], trial_scores[better]
        gradients[better] = trial_gradients[better]
        steps = np.where(better, steps * (gain >= _SMALLEST_GAIN), steps / 2)
    return current


def score_and_gradient(surrogate: Surrogate, points: Array) -> tuple[Array, Array]:
    """Return the SVM's decision function at each point, and the gradient of that function."""
    support, weights, intercept, gamma = surrogate
    pull = _kernel(points, support, gamma) * weights
    total = pull.sum(axis=1)
    return total + intercept, 2 * gamma * (pull @ support - total[:, None] * points)


def fit_surrogate(points: Array, positive: np.ndarray, *, tune: bool = False) -> Surrogate:
    """Fit the SVM with C = 1 and gamma = 10 or, if `tune` is set, with the best of a grid."""
    chosen = {"C": 1.0, "gamma": 10.0}
    if tune:
        from sklearn.model_selection import GridSearchCV  # Imported late, as it is slow.
        from sklearn.svm import SVC

        chosen = GridSearchCV(SVC(), _SEARCH, cv=3, refit=False).fit(points, positive).best_params_
    gamma = float(chosen["gamma"])
    columns = np.ascontiguousarray(points.T, np.float32)
    weights, intercept = fit_svm(columns, np.where(positive, 1.0, -1.0), float(chosen["C"]), gamma)
    used = weights != 0
    return Surrogate(points[used].astype(np.float64), weights[used], intercept, gamma)


def _kernel(a: Array, b: Array, gamma: float) -> Array:
    """Return exp(-gamma |a - b|²), with a floor that avoids slow subnormal numbers."""
    squares = np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T
    return np.asarray(np.exp((-gamma * squares).clip(-60, 0)))


def _new_points(training: Examples, method: Method, rng: np.random.Generator) -> Examples:
    """Fit a surrogate on 66% of the rows, and return attacked copies of some of the other rows."""
    positive = training.target > (0.5 if method.high_above is None else method.high_above)
    known, unseen = np.split(rng.permutation(len(training)), [int(0.66 * len(training))])
    known = known[: method.surrogate_rows]
    chosen = rng.choice(unseen, method.attack_points)
    sources = training[chosen]
    if positive[known].all() or not positive[known].any():
        return training[:0]  # With only one label there is no boundary to attack.

    surrogate = fit_surrogate(training.features[known], positive[known], tune=method.tune_surrogate)
    points = attack(surrogate, sources.features.astype(np.float64), positive[chosen]).round(3)

    # The authors' code stores the surrogate's 0 or 1 as a risk score from 1 to 10, so with
    # `surrogate_labels` every new point counts as low risk.
    target = (
        score_and_gradient(surrogate, points)[0] > 0 if method.surrogate_labels else sources.target
    )
    groups = sources.groups
    if method.coin_flip_groups:
        groups = rng.integers(training.levels, size=groups.shape)
    return replace(
        sources, features=points.astype(np.float32), target=target.astype(np.float32), groups=groups
    )


def _unit(vectors: Array) -> Array:
    """Scale each row to a length of 1, leaving rows of zeros as they are."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
