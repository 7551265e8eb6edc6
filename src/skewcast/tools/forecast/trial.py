"""Cross-validation of a classifier on a training table, with and without weights."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from skewcast._utils.arguments import fraction
from skewcast._utils.errors import SkewcastError, cause_of
from skewcast._utils.randomness import stream
from skewcast._utils.splits import Rows, folds, splits_of
from skewcast.data.datasets.dataset import Dataset
from skewcast.measures.counts import Floats, is_rare
from skewcast.measures.ranks import Ranking
from skewcast.models import classifiers
from skewcast.models.crossfit import FOLDS, cross_fit, stratified_folds
from skewcast.models.encoding import encoded
from skewcast.models.newton import NewtonLogistic
from skewcast.models.probing import resampled, trial_rows, weights_reach
from skewcast.models.subsets import rows_of
from skewcast.tools.training.own_model import OwnModel

MODELS_OWN = "the model's own"
"""The value of `threshold_from` for a model that decides by its own `predict`."""
_REBALANCED_ODDS = 2
"""A classifier is taken to have rebalanced the labels if the odds of its mean probability differ
from the table's odds by this factor. Its threshold then stays at 0.5 even for a rare label."""


class Predictions(NamedTuple):
    """The out-of-fold predictions for every row, and the threshold behind the decisions."""

    probabilities: Floats
    """The predicted probability of the positive label."""
    decisions: np.ndarray
    threshold: float


class Trial:
    """A classifier with its out-of-fold predictions on a table.

    `own` says how to hand the table to a user's own model, and is None for a named classifier.
    `share` is the share of rows that are to get the positive decision. Without a `share` or a
    `threshold`, a user's own model decides by its `predict`. `features` are the encoded predictors,
    which a caller can pass to avoid encoding them again.
    """

    def __init__(
        self,
        estimator: Any,
        data: Dataset,
        seed: int,
        threshold: object = None,
        share: float | None = None,
        own: OwnModel | None = None,
        features: Floats | None = None,
    ) -> None:
        if own is None or share is not None:
            classifiers.check_gives_scores(estimator)
        chosen = _given_threshold(threshold, estimator, data.target)
        if (rarer := np.bincount(data.target, minlength=2).min()) < FOLDS:
            raise SkewcastError(
                f"A forecast needs {FOLDS} rows of each outcome, but one outcome has only {rarer}."
            )
        self.estimator, self.data, self.seed, self.share = estimator, data, seed, share
        self.is_quick = own is None and is_default_classifier(estimator)
        """Whether a refit takes only a few steps of Newton's method."""
        if own:
            self._X, self._classes = own.features(), own.classes
        else:
            self._X, self._classes = encoded(data) if features is None else features, np.arange(2)
        self._splits = list(splits_of(stratified_folds(data.target, seed, data.persons)))
        self.converged = True
        probabilities, decisions = self._cross_fit(estimator, self._splits)

        if share is None and own is None:
            chosen = chosen or self._default_threshold(probabilities)
        self._fixed_threshold = chosen[0] if chosen else None
        self.threshold_from = (
            chosen[1] if chosen else "for the given share" if share else MODELS_OWN
        )
        self.plain = self._decided(probabilities, decisions)
        """The predictions without any remedy."""

    def cells(self) -> np.ndarray:
        """Return each row's cell of the confusion matrix, from 0 to 3 for TN, FP, FN and TP."""
        return np.asarray(2 * self.data.target + self.plain.decisions)

    def weighted(self, weights: Floats, strata: np.ndarray) -> Predictions:
        """Return the out-of-fold predictions after training with `weights`.

        The folds and the rule for deciding stay the same. If the classifier cannot be trained with
        weights, rows are repeated or left out within `strata` instead.
        """
        if self.weight_parameter:
            # With metadata routing on, the classifier would get weights only if it requested them.
            with config_context(enable_metadata_routing=False):
                given = {self.weight_parameter: weights}
                return self._decided(*self._cross_fit(self._refitter, self._splits, **given))
        rows = resampled(weights, strata)
        splits = [(rows[np.isin(rows, training)], held_out) for training, held_out in self._splits]
        return self._decided(*self._cross_fit(self._refitter, splits))

    @cached_property
    def weight_parameter(self) -> str | None:
        """The argument of `fit` that takes weights, or None if it has none or ignores them."""
        rows = trial_rows(self.data.target)
        labels = self._classes[self.data.target[rows]]
        if self.is_quick or weights_reach(self.estimator, rows_of(self._X, rows), labels, {}):
            return classifiers.weight_parameter(self.estimator)
        return None

    @cached_property
    def variances(self) -> Floats:
        """The variance of each row's probability between training sets of this size.

        A model is fitted on each third of the rows, so every row is scored by two independent
        models that have not seen it. Half their squared difference estimates the variance at a
        third of the size, which is then divided by 3. It is NaN if the classifier fails on so few
        rows.
        """
        thirds = folds(self.data.target, 3, self.data.persons, stream("thirds", self.seed))
        try:
            unseen = [
                self._cross_fit(self._refitter, [(inside, outside)])[0]
                for outside, inside in splits_of(thirds)
            ]
        except SkewcastError:
            return np.full(len(thirds), np.nan)
        return np.asarray(np.nanvar(unseen, axis=0, ddof=1) / 3)

    @cached_property
    def _refitter(self) -> Any:
        """The estimator for further fits. The default one is replaced by a faster equivalent."""
        if not self.is_quick:
            return self.estimator
        start = getattr(self.estimator, "start", None)
        return NewtonLogistic(NewtonLogistic(start).fit(self._X, self.data.target).coefficients_)

    def _cross_fit(
        self, estimator: Any, splits: Iterable[tuple[Rows, Rows]], **fit_params: Floats
    ) -> Floats:
        """Return the out-of-fold probabilities of the positive label, and the model's decisions."""
        labels = self._classes[self.data.target]
        try:
            fit = cross_fit(estimator, self._X, labels, splits, _score_and_decision, fit_params)
        except (ValueError, TypeError, KeyError) as error:
            raise SkewcastError(
                f"The classifier failed on rows that it had not seen: {cause_of(error)}."
            ) from error
        self.converged &= fit.converged
        # scikit-learn sorts the labels, so the positive one may come first.
        return (fit.scores if self._classes[0] < self._classes[1] else 1 - fit.scores).T

    def _decided(self, probabilities: Floats, own_decisions: Floats) -> Predictions:
        """Turn probabilities into decisions by the threshold, the share or the model's own rule."""
        if (threshold := self._fixed_threshold) is not None:
            return Predictions(probabilities, probabilities > threshold, threshold)
        ranking = Ranking(probabilities, np.ones(len(probabilities)))
        if self.share is not None:
            threshold = ranking.threshold(self.share)
            return Predictions(probabilities, probabilities >= threshold, threshold)
        threshold = ranking.threshold_behind(own_decisions, 0.5)
        return Predictions(probabilities, own_decisions == 1, threshold)

    def _default_threshold(self, probabilities: Floats) -> tuple[float, str]:
        """Return the threshold for a named classifier, and where it comes from."""
        if not classifiers.gives_probabilities(self.estimator):
            return 0.5, "the classifier's own"
        rate, mean = float(self.data.target.mean()), probabilities.mean()
        odds = sorted([mean * (1 - rate), rate * (1 - mean)])
        if is_rare(rate) and odds[1] < _REBALANCED_ODDS * odds[0]:
            return rate, "the share of positives"
        return 0.5, "the default"


def is_default_classifier(estimator: Any) -> bool:
    """Return whether the estimator is the logistic regression that `NewtonLogistic` can replace."""
    if type(estimator) is not LogisticRegression:
        return isinstance(estimator, NewtonLogistic)
    default = LogisticRegression(max_iter=1000, random_state=estimator.random_state)
    return bool(estimator.get_params() == default.get_params())


def _score_and_decision(model: Any, X: Any) -> Floats:
    decisions = classifiers.gives_second_class(model, X)
    scores = classifiers.probabilities(model, X) if classifiers.gives_scores(model) else decisions
    return np.column_stack([scores, decisions]).astype(float)


def _given_threshold(given: object, estimator: Any, target: np.ndarray) -> tuple[float, str] | None:
    """Return the threshold that the user gave and where it comes from, or None without one."""
    if given is None:
        return None
    if not classifiers.gives_probabilities(estimator):
        raise SkewcastError(
            "This classifier gives no probabilities, so it takes no threshold. Give --share."
        )
    if isinstance(given, str) and given == "base_rate":
        return float(target.mean()), "the share of positives"
    return fraction(given, "threshold"), "as given"
