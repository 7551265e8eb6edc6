"""The methods that the mitigation study compares. Each trains on a case, once for each setting.

Fairlearn is imported late, since the tables need only the methods' labels.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from skewcast.adversarial.method.examples import Array, Examples
from skewcast.adversarial.method.feeder import feed
from skewcast.adversarial.method.loop import rounds
from skewcast.adversarial.method.selection import stop_on_validation
from skewcast.mitigation.case import Case
from skewcast.mitigation.plain_network import PlainNetwork
from skewcast.randomness import stream

Predictor = Callable[[Examples], NDArray[np.bool_]]


class Trained(NamedTuple):
    setting: str
    predict: Predictor | None
    """None if the method gave no model."""
    adversary_weight: float = np.nan
    iteration: float = np.nan


class MitigationMethod(NamedTuple):
    label: str
    train: Callable[[Case], Iterator[Trained]]
    from_fairlearn: bool = False
    unaware: bool = False
    """Whether the protected columns are taken out of its features."""


def plain(case: Case, weights: Array | None = None) -> Iterator[Trained]:
    model = PlainNetwork(case.network, case.random_state)
    model.fit(case.training.features, case.training.target, weights)
    yield Trained("network", partial(_predict, model))


def exponentiated_gradient(case: Case) -> Iterator[Trained]:
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    rows = case.training
    for name, learner in _learners(case).items():
        for bound in case.settings["parity_bounds"]:
            model = ExponentiatedGradient(learner, DemographicParity(difference_bound=bound))
            model.fit(rows.features, rows.target.astype(int), sensitive_features=rows.intersection)
            yield Trained(f"{name}, bound {bound:g}", _randomised(model, case.random_state))


def threshold_optimizer(case: Case) -> Iterator[Trained]:
    from fairlearn.postprocessing import ThresholdOptimizer

    rows, target = case.training, case.training.target.astype(int)
    # It has no answer for a group whose training rows lack either outcome.
    refuses = (pd.Series(target).groupby(rows.intersection).nunique() == 1).any()
    for name, learner in _learners(case).items():
        if refuses:
            yield Trained(name, None)
            continue
        model = ThresholdOptimizer(estimator=learner, predict_method="predict_proba")
        model.fit(rows.features.astype(float), target, sensitive_features=rows.intersection)
        yield Trained(name, _randomised(model, case.random_state, needs_groups=True))


def ethical_adversary(case: Case) -> Iterator[Trained]:
    settings = case.settings
    feeding = feed(case.training, case.network, stream("feeder", *case.seed))
    grown = list(islice(feeding, settings["iterations"]))
    for weight in settings["adversary_weights"]:
        rate = settings["learning_rate"]
        method = replace(case.network, adversary_weight=weight, learning_rate=rate)
        checkpoints = list(rounds(grown, case.validation, method, case.seed))
        kept = stop_on_validation(checkpoints, case.validation)
        predict = None if kept is None else partial(_predict, checkpoints[kept])
        yield Trained(f"λ = {weight:g}", predict, weight, np.nan if kept is None else kept)


METHODS = {
    "unmitigated": MitigationMethod("No mitigation", plain),
    "unaware": MitigationMethod("Protected columns dropped", plain, unaware=True),
    "reweighting": MitigationMethod(
        "Reweighting", lambda case: plain(case, reweighting(case.training))
    ),
    "exponentiated_gradient": MitigationMethod(
        "ExponentiatedGradient", exponentiated_gradient, from_fairlearn=True
    ),
    "threshold_optimizer": MitigationMethod(
        "ThresholdOptimizer", threshold_optimizer, from_fairlearn=True
    ),
    "ethical_adversary": MitigationMethod("Ethical adversary", ethical_adversary),
}
"""The one list of mitigation methods."""


def reweighting(examples: Examples) -> Array:
    """Kamiran and Calders' weights, under which group and target are independent."""
    rows = pd.DataFrame({"group": examples.intersection, "target": examples.target})
    group, target, both = (
        rows.groupby(keys).target.transform("size").to_numpy()
        for keys in (["group"], ["target"], ["group", "target"])
    )
    return np.asarray(group / both * target / len(rows))


def _learners(case: Case) -> dict[str, Any]:
    """Fairlearn wraps both, so that neither choice holds it back."""
    return {
        "network": PlainNetwork(case.network, case.random_state),
        "logistic": LogisticRegression(max_iter=1000),
    }


def _predict(model: Any, examples: Examples) -> NDArray[np.bool_]:
    return np.asarray(model.predict(examples.features) == 1)


def _randomised(model: Any, seed: int, *, needs_groups: bool = False) -> Predictor:
    def predict(examples: Examples) -> NDArray[np.bool_]:
        groups = {"sensitive_features": examples.intersection} if needs_groups else {}
        features = examples.features.astype(float)
        return np.asarray(model.predict(features, random_state=seed, **groups) == 1)

    return predict
