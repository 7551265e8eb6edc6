"""The rivals' candidates. Each is a function that scores rows, and needs no group to do so."""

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
"""Fairlearn's default, 2, gives only models that lose far too much AUC."""
_GRID_SIZE = 25
_BOUNDS = (0.6, 0.3)
"""As parts of the baseline's widest gap between a group's selection rate and everyone's.

Bounds on the ratio gain no more.
"""


class Task(NamedTuple):
    estimator: Any
    X: Floats
    y: np.ndarray
    groups: Rows
    decisions: np.ndarray
    """The baseline's, on these rows."""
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
    """Its lottery over models becomes their mean score. Each of those models is offered too."""
    rates = np.bincount(task.groups, task.decisions) / np.bincount(task.groups)
    gap = np.abs(rates - task.decisions.mean()).max()
    # With these costs it decides at the baseline's threshold, and so near the share.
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
    if len(model.classes_) == 1:  # Fairlearn's stand-in, where its costs leave one outcome.
        return lambda X: np.full(len(X), float(model.classes_[0]))
    return partial(own_scores, model)


def _mean_score(scorers: list[Scorer], weights: Floats, X: Floats) -> Floats:
    parts = (weight * scorer(X) for scorer, weight in zip(scorers, weights, strict=True) if weight)
    return np.asarray(sum(parts))
