"""The methods that the mitigation study compares. Each trains one model per setting on a case.

The dataset serves as the population, and training rows are drawn from it with replacement. A
model's differential fairness ratio (DFR) on the whole dataset is therefore its true DFR. Its
accuracy is measured on the rows that were not drawn.
"""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ErrorRate, ExponentiatedGradient
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression

from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast._utils.splits import apart
from skewcast.adversarial.examples import Array, Examples, encode
from skewcast.adversarial.feeder import feed
from skewcast.adversarial.loop import stacked_rounds
from skewcast.adversarial.presets import PRESETS, Method, suited_to
from skewcast.adversarial.selection import stop_on_validation
from skewcast.adversarial.training import new_network, train
from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.measures.counts import is_rare
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.mitigation.estimators import BlindThresholdClassifier, GroupThresholdClassifier
from skewcast.mitigation.reweighing import independence_weights

Predictor = Callable[[Examples], NDArray[Any]]
"""A function that returns each row's decision, or its probability if decisions are random."""


def draw_rows(
    n_rows: int, settings: Mapping[str, Any], repeat: int, persons: Rows | None = None
) -> list[Rows]:
    """Draw training and validation rows with replacement, and return them with the test rows.

    Whole people are drawn, each with all their rows. The test rows are those of everyone else.
    """
    n_training = min(round(0.7 * n_rows), settings["training_rows"])
    owners = np.arange(n_rows) if persons is None else np.unique(persons, return_inverse=True)[1]
    rows_of = np.split(np.argsort(owners, kind="stable"), np.bincount(owners).cumsum()[:-1])
    n_training = round(n_training * len(rows_of) / n_rows)
    rng = stream("mitigation", settings["seed"], repeat)
    drawn = rng.integers(len(rows_of), size=n_training * 8 // 7)
    parts = [np.concatenate([rows_of[i] for i in part]) for part in np.split(drawn, [n_training])]
    return [*apart(parts, persons), np.flatnonzero(~np.isin(owners, drawn))]


class Case:
    """One draw of a dataset, encoded for the methods to train on.

    With `unaware`, the case's protected attributes are not among the predictors. With `quick`, the
    methods use only the logistic regression, and train no network.
    """

    def __init__(
        self, data: Dataset, settings: Mapping[str, Any], repeat: int, *, unaware: bool, quick: bool
    ) -> None:
        self.settings = settings
        self.seed = (settings["seed"], repeat)
        self.quick = quick
        self.network = replace(PRESETS["corrected"], **settings["schedule"])
        self.base_rate = float(data.target.mean())
        self.threshold = self.base_rate if is_rare(self.base_rate) else 0.5
        """The threshold that all methods aim at. At 0.5, none would predict a rare outcome."""
        self.favourable = int(settings.get("favourable") != "negative")
        self.random_state = int(stream("baselines", *self.seed).integers(2**31))
        parts = draw_rows(len(data), settings, repeat, data.persons)
        attributes = settings["attributes"]
        examples: Examples = encode(data, parts[0], without=attributes if unaware else ())
        self.population = examples.by([data.schema.protected.index(name) for name in attributes])
        self.training, self.validation = (self.population[rows] for rows in parts[:2])
        self.rows = {"validation": parts[1], "test": parts[2], "population": np.arange(len(data))}


class Trained(NamedTuple):
    """The model that a method trained at one setting."""

    scorer: str
    """The kind of underlying model. A method is compared with its peer on the same kind."""
    setting: str
    predict: Predictor | None
    """The model's predictions as a function, or None if the method gave no model."""
    adversary_weight: float = np.nan
    iteration: float = np.nan
    stated_chance: float = np.nan
    """The probability of a true DFR of 0.8 or more, as the method itself estimates it."""
    cpu_seconds: float | None = None
    """This setting's share of the training time, if several settings were trained together."""


class MitigationMethod(NamedTuple):
    train: Callable[[Case], Iterator[Trained]]
    needs_group: bool = False
    """Whether a decision needs the person's group.

    If it does not, the case's protected attributes are not used as predictors either.
    """
    is_quick: bool = False
    """Whether the method is tried only with the logistic regression, and not with the network."""


def plain(case: Case, weights: Array | None = None) -> Iterator[Trained]:
    """Train each classifier without a fairness constraint, optionally with sample weights."""
    for name, learner in _learners(case).items():
        learner.fit(case.training.features, case.training.target.astype(int), weights)
        yield Trained(name, name, partial(_above, case.threshold, learner))


def reweighing(case: Case) -> Iterator[Trained]:
    """Train each classifier with the weights of Kamiran and Calders."""
    return plain(case, independence_weights(case.training.intersection, case.training.target))


def exponentiated_gradient(case: Case) -> Iterator[Trained]:
    rows = case.training
    for (name, learner), bound in product(_learners(case).items(), case.settings["parity_bounds"]):
        parity = DemographicParity(difference_bound=bound)
        costs = {"fp": 2 * case.threshold, "fn": 2 * (1 - case.threshold)}
        model = ExponentiatedGradient(learner, parity, objective=ErrorRate(costs=costs))
        model.fit(rows.features, rows.target.astype(int), sensitive_features=rows.intersection)
        yield Trained(name, f"{name}, bound {bound:g}", partial(_selection_probabilities, model))


def threshold_optimizer(case: Case, *, opportunity: bool = False) -> Iterator[Trained]:
    """Fit Fairlearn's ThresholdOptimizer for demographic parity, or for equal opportunity."""
    rows = case.training
    # ThresholdOptimizer equalises the true-positive rates of the label 1, so flip the labels if 0
    # is the favourable one.
    flipped = opportunity and not case.favourable
    target = (rows.target != flipped).astype(int)
    constraint = "true_positive_rate_parity" if opportunity else "demographic_parity"
    # ThresholdOptimizer refuses a group with only one outcome, and silently predicts 0 for everyone
    # in a group that it has not seen. Both count as failures.
    outcomes = pd.Series(target).groupby(rows.intersection).nunique()
    fails = (outcomes.reindex(np.unique(case.population.intersection)) != 2).any()
    for name, learner in _learners(case).items():
        if fails:
            yield Trained(name, name, None)
            continue
        # Balanced accuracy is what a threshold at the base rate maximises.
        aim = "accuracy_score" if case.threshold == 0.5 else "balanced_accuracy_score"
        model = ThresholdOptimizer(
            estimator=learner, constraints=constraint, objective=aim, predict_method="predict_proba"
        )
        model.fit(rows.features.astype(float), target, sensitive_features=rows.intersection)
        yield Trained(
            name,
            name,
            partial(_selection_probabilities, model, by_group=True, label=int(not flipped)),
        )


def group_thresholds(case: Case, rate: str = "selection_rate") -> Iterator[Trained]:
    kind = partial(GroupThresholdClassifier, rate=rate, favourable=case.favourable)
    for scorer, setting, model in _thresholded(kind, case):
        if model is None:
            yield Trained(scorer, setting, None)
            continue
        stated = model.chance_of_holding(FOUR_FIFTHS)
        yield Trained(
            scorer, setting, partial(_predict, model, by_group=True), stated_chance=stated
        )


def blind_thresholds(case: Case) -> Iterator[Trained]:
    for scorer, setting, model in _thresholded(BlindThresholdClassifier, case):
        yield Trained(scorer, setting, None if model is None else partial(_predict, model))


def ethical_adversary(case: Case) -> Iterator[Trained]:
    """Train a network for each adversary weight, and keep its best iteration on validation rows."""
    if case.quick:
        return
    settings = case.settings
    started = time.process_time()
    network = suited_to(case.network, case.base_rate)
    grown = islice(
        feed(case.training, network, stream("feeder", *case.seed)), settings["iterations"]
    )
    method = replace(network, learning_rate=settings["learning_rate"])
    weights = settings["adversary_weights"]
    suited = [each * network.adversary_weight / case.network.adversary_weight for each in weights]
    everything = [range(len(case.training.levels))] * len(weights)
    runs = list(
        zip(
            *stacked_rounds(grown, case.validation, method, case.seed, everything, suited),
            strict=True,
        )
    )
    seconds = (time.process_time() - started) / len(weights)
    for weight, checkpoints in zip(weights, runs, strict=True):
        kept = stop_on_validation(checkpoints, case.validation)
        predict = None if kept is None else partial(_predict, checkpoints[kept])
        yield Trained(
            "network",
            f"λ = {weight:g}",
            predict,
            weight,
            np.nan if kept is None else kept,
            cpu_seconds=seconds,
        )


METHODS = {
    "unmitigated": MitigationMethod(plain, needs_group=True),
    "threshold_optimizer": MitigationMethod(threshold_optimizer, needs_group=True),
    "group_thresholds": MitigationMethod(group_thresholds, needs_group=True),
    "threshold_optimizer_opportunity": MitigationMethod(
        partial(threshold_optimizer, opportunity=True), needs_group=True, is_quick=True
    ),
    "group_thresholds_opportunity": MitigationMethod(
        partial(group_thresholds, rate="true_positive_rate"), needs_group=True, is_quick=True
    ),
    "unaware": MitigationMethod(plain),
    "reweighting": MitigationMethod(reweighing),
    "exponentiated_gradient": MitigationMethod(exponentiated_gradient),
    "blind_thresholds": MitigationMethod(blind_thresholds),
    "ethical_adversary": MitigationMethod(ethical_adversary),
}
"""The methods by their stored keys.

`comparison.py` has their display names and peers. The two methods for equal opportunity are
compared in `opportunity.py`.
"""


def _learners(case: Case) -> dict[str, Any]:
    """Return a logistic regression and, unless the case is quick, a network.

    Every method that wraps a classifier gets both, so that none is held back by the choice.
    """
    network = {} if case.quick else {"network": PlainNetwork(case.network, case.random_state)}
    return {"logistic": LogisticRegression(max_iter=1000), **network}


def _thresholded(kind: Any, case: Case) -> Iterator[tuple[str, str, Any]]:
    """Yield the classifier's name, the setting, and the fitted thresholds or None if they failed.

    As in Fairlearn, the thresholds are fitted on the classifier's own training rows.
    """
    features = case.training.features
    target = case.training.target.astype(int)
    for (name, learner), least in product(_learners(case).items(), case.settings["min_ratios"]):
        model = kind(clone(learner).fit(features, target), least, threshold=case.threshold)
        try:
            # The thresholds warn about small groups, which the study has on purpose.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                model.fit(features, target, sensitive_features=case.training.groups)
        except SkewcastError:  # This happens if a network gives everyone the same score.
            model = None
        yield name, f"{name}, ratio {least:g}", model


def _above(threshold: float, model: Any, examples: Examples) -> NDArray[np.bool_]:
    return np.asarray(model.predict_proba(examples.features)[:, 1] > threshold)


def _predict(model: Any, examples: Examples, by_group: bool = False) -> NDArray[np.bool_]:
    groups = {"sensitive_features": examples.groups} if by_group else {}
    return np.asarray(model.predict(examples.features, **groups) == 1)


def _selection_probabilities(
    model: Any, examples: Examples, by_group: bool = False, label: int = 1
) -> Array:
    """Return the probability with which a randomised Fairlearn model selects each row.

    Sampling its decisions once would add noise, which would count against it as unfairness.
    Fairlearn has no public method that returns these probabilities.
    """
    groups = {"sensitive_features": examples.intersection} if by_group else {}
    probabilities = model._pmf_predict(examples.features.astype(float), **groups)
    return np.asarray(probabilities)[:, label].clip(0, 1)


@dataclass(eq=False, repr=False)
class PlainNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The ethical adversary's network without its adversaries, for the other methods to wrap."""

    method: Method
    seed: int

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features, target = np.asarray(X, dtype=np.float32), np.asarray(y, dtype=np.float32)
        weights = None
        if sample_weight is not None:
            weights = np.asarray(sample_weight / np.mean(sample_weight), dtype=np.float32)
        examples = Examples(
            features, target, np.zeros((len(target), 0), dtype=np.intp), (), weights
        )
        rng = stream("plain network", self.seed)
        self.classes_ = np.array([0, 1])
        self.network_ = new_network(examples, self.method, rng)
        train(self.network_, examples, examples[:500], self.method, rng)
        return self

    def predict_proba(self, X: Any) -> Array:
        positive = expit(self.network_.outputs(np.asarray(X, dtype=np.float32))[0].astype(float))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> NDArray[np.intp]:
        return np.asarray(self.predict_proba(X).argmax(axis=1))
