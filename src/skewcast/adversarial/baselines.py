"""The other ways to mitigate, which the ethical adversary is compared with."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from skewcast.adversarial.examples import Array, Examples
from skewcast.adversarial.presets import Method
from skewcast.adversarial.training import new_network, train
from skewcast.randomness import stream

Predictor = Callable[[Examples], NDArray[np.bool_]]


class PlainNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The Target alone, trained for one round, in the form that Fairlearn's methods take."""

    def __init__(self, method: Method, seed: int) -> None:
        self.method, self.seed = method, seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features, target = np.asarray(X, dtype=np.float32), np.asarray(y, dtype=np.float32)
        examples = Examples(features, target, np.zeros((len(target), 0), dtype=np.intp), ())
        weights = None
        if sample_weight is not None:
            weights = np.asarray(sample_weight / np.mean(sample_weight), dtype=np.float32)
        rng = stream("plain network", self.seed)
        self.classes_ = np.array([0, 1])
        self.network_ = new_network(examples, self.method, rng, reader=False)
        train(self.network_, examples, examples[:500], self.method, rng, weights)
        return self

    def predict_proba(self, X: Any) -> Array:
        positive = expit(self.network_.outputs(np.asarray(X, dtype=np.float32))[0].astype(float))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> NDArray[np.intp]:
        return np.asarray(self.predict_proba(X).argmax(axis=1))


def reweighting(examples: Examples) -> Array:
    """Kamiran and Calders' weights, under which group and target are independent."""
    rows = pd.DataFrame({"group": examples.intersection, "target": examples.target})
    group, target, both = (
        rows.groupby(keys).target.transform("size").to_numpy()
        for keys in (["group"], ["target"], ["group", "target"])
    )
    return np.asarray(group / both * target / len(rows))


def network_predictor(model: PlainNetwork) -> Predictor:
    return lambda examples: model.predict(examples.features) == 1


def fairlearn_baselines(
    training: Examples, method: Method, bounds: Sequence[float], seed: int
) -> Iterator[tuple[str, str, Predictor | None]]:
    """Name, setting and predictor of each, for demographic parity over the intersection.

    Each wraps both the network and a logistic regression, so that neither choice holds it back.
    """
    X, y, groups = training.features, training.target.astype(int), training.intersection
    learners = {
        "network": PlainNetwork(method, seed),
        "logistic": LogisticRegression(max_iter=1000),
    }
    for name, learner in learners.items():
        for bound in bounds:
            reduction = ExponentiatedGradient(learner, DemographicParity(difference_bound=bound))
            reduction.fit(X, y, sensitive_features=groups)
            yield "exponentiated_gradient", f"{name}, bound {bound:g}", _randomised(reduction, seed)

        # ThresholdOptimizer has no answer for a group whose training rows lack either outcome.
        outcomes = pd.Series(y).groupby(groups).nunique()
        if (outcomes == 1).any():
            yield "threshold_optimizer", name, None
            continue
        thresholds = ThresholdOptimizer(estimator=learner, predict_method="predict_proba")
        thresholds.fit(X.astype(float), y, sensitive_features=groups)
        yield "threshold_optimizer", name, _randomised(thresholds, seed, needs_groups=True)


def _randomised(model: Any, seed: int, *, needs_groups: bool = False) -> Predictor:
    def predict(examples: Examples) -> NDArray[np.bool_]:
        groups = {"sensitive_features": examples.intersection} if needs_groups else {}
        features = examples.features.astype(float)
        return np.asarray(model.predict(features, random_state=seed, **groups) == 1)

    return predict
