"""Train the candidate models of the rival methods.

Each candidate is a function that scores rows without knowing their groups.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from fairlearn.reductions import DemographicParity, ErrorRate, ExponentiatedGradient, GridSearch
from sklearn.base import clone

from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.mitigation.reweighing import independence_weights
from skewcast.models.classifiers import own_scores

Scorer = Callable[[Floats], Floats]

_GRID_LIMITS = (0.03, 0.1, 0.3)
"""The values of `grid_limit` to try. At Fairlearn's default of 2, models lose far too much AUC."""
_GRID_SIZE = 25
_BOUNDS = (0.6, 0.3)
"""The bounds on demographic parity that ExponentiatedGradient tries.

Each is a fraction of the baseline's widest gap between a group's selection rate and the overall
rate. Bounding the ratio instead of the difference gains no more.
"""


class Task(NamedTuple):
    """The estimator and the training rows that every rival gets."""

    estimator: Any
    X: Floats
    y: np.ndarray
    groups: Rows
    decisions: np.ndarray
    """The baseline model's decisions for these rows."""
    threshold: float


def reweighing(task: Task) -> Iterator[Scorer]:
    weights = independence_weights(task.groups, task.y)
    yield _scorer(clone(task.estimator).fit(task.X, task.y, sample_weight=weights))


def grid_search(task: Task) -> Iterator[Scorer]:
    for limit in _GRID_LIMITS:
        search = GridSearch(
            task.estimator, DemographicParity(), grid_size=_GRID_SIZE, grid_limit=limit
        )
        search.fit(task.X, task.y, sensitive_features=task.groups)
        yield from map(_scorer, search.predictors_)


def exponentiated_gradient(task: Task) -> Iterator[Scorer]:
    """Yield ExponentiatedGradient's candidates at each bound.

    Fairlearn predicts with a random mixture of models. The candidates are the weighted mean of
    those models' scores, and each of the models on its own.
    """
    rates = np.bincount(task.groups, task.decisions) / np.bincount(task.groups)
    gap = np.abs(rates - task.decisions.mean()).max()
    # These costs make it decide at the baseline's threshold, so that it selects about the same
    # share.
    costs = {"fp": task.threshold, "fn": 1 - task.threshold}
    for part in _BOUNDS:
        constraints = DemographicParity(difference_bound=part * gap)
        search = ExponentiatedGradient(
            task.estimator, constraints, objective=ErrorRate(costs=costs)
        )
        search.fit(task.X, task.y, sensitive_features=task.groups)
        scorers = list(map(_scorer, search.predictors_))
        yield partial(_mean_score, scorers, search.weights_.sort_index().to_numpy())
        yield from scorers


RIVALS = {
    "reweighing": reweighing,
    "grid_search": grid_search,
    "exponentiated_gradient": exponentiated_gradient,
}


def _scorer(model: Any) -> Scorer:
    # Fairlearn fits a constant model when its costs leave only one label.
    if len(model.classes_) == 1:
        return lambda X: np.full(len(X), float(model.classes_[0]))
    return partial(own_scores, model)


def _mean_score(scorers: list[Scorer], weights: Floats, X: Floats) -> Floats:
    parts = (weight * scorer(X) for scorer, weight in zip(scorers, weights, strict=True) if weight)
    return np.asarray(sum(parts))
