"""Trying a classifier on a training table."""

from typing import Any

import numpy as np

from skewcast._utils.arguments import fraction
from skewcast._utils.errors import SkewcastError, cause_of
from skewcast._utils.splits import splits_of
from skewcast.data.datasets.dataset import Dataset
from skewcast.measures.counts import Floats, is_rare
from skewcast.measures.ranks import Ranking
from skewcast.models import classifiers
from skewcast.models.crossfit import FOLDS, cross_fit, stratified_folds
from skewcast.models.encoding import encoded
from skewcast.tools.forecast.harm import Residuals
from skewcast.tools.training.own_model import OwnModel

MODELS_OWN = "the model's own"
_REBALANCED_ODDS = 2
"""A classifier whose mean odds differ from the file's by this factor has rebalanced the classes."""


class Trial:
    """A classifier, cross-fitted on a table.

    `own` is for a user's own model. `share` is that of the positive decision. Without it or a
    `threshold`, such a model decides by its own `predict`.
    """

    def __init__(
        self,
        estimator: Any,
        data: Dataset,
        seed: int,
        threshold: object = None,
        share: float | None = None,
        own: OwnModel | None = None,
    ) -> None:
        if own is None or share is not None:
            classifiers.check_gives_scores(estimator)
        given = _given_threshold(threshold, estimator, data.target)
        if (rarer := np.bincount(data.target, minlength=2).min()) < FOLDS:
            raise SkewcastError(
                f"A forecast needs {FOLDS} rows of each outcome, and one has {rarer}."
            )
        self.estimator = estimator
        self.data = data
        self._encoded = encoded(data) if own is None else None
        X, classes = (own.features(), own.classes) if own else (self._encoded, np.arange(2))
        splits = splits_of(stratified_folds(data.target, seed, data.persons))
        try:
            fit = cross_fit(estimator, X, classes[data.target], splits, _score_and_decision)
        except (ValueError, TypeError, KeyError) as error:
            raise SkewcastError(
                f"The classifier failed on rows that it had not seen: {cause_of(error)}."
            ) from error
        self.converged = fit.converged
        # scikit-learn sorts the classes, so the positive one may come first.
        chances, decisions = (fit.scores if classes[0] < classes[1] else 1 - fit.scores).T
        self.chances: Floats = chances
        """Each row's probability of the positive label, from a model that did not see it."""

        ranking = Ranking(chances, np.ones(len(chances)))
        if share is not None:
            self.threshold, self.threshold_from = ranking.threshold(share), "for the given share"
            decisions = chances >= self.threshold
        elif cut := given or (None if own else self._default_threshold()):
            self.threshold, self.threshold_from = cut
            decisions = chances > self.threshold
        else:
            self.threshold = ranking.threshold_behind(decisions, 0.5)
            self.threshold_from = MODELS_OWN
        self.decisions: np.ndarray = decisions == 1

    def cells(self) -> np.ndarray:
        """Each row's place in a confusion table."""
        return np.asarray(2 * self.data.target + self.decisions)

    def residuals(self) -> Residuals:
        features = encoded(self.data) if self._encoded is None else self._encoded
        return Residuals(features, self.chances, self.data.target, self.data.persons)

    def _default_threshold(self) -> tuple[float, str]:
        """For a classifier that is only named."""
        if not classifiers.gives_probabilities(self.estimator):
            return 0.5, "the classifier's own"
        rate, mean = float(self.data.target.mean()), self.chances.mean()
        odds = sorted([mean * (1 - rate), rate * (1 - mean)])
        if is_rare(rate) and odds[1] < _REBALANCED_ODDS * odds[0]:
            return rate, "the share of positives"
        return 0.5, "the default"


def _score_and_decision(model: Any, X: Any) -> Floats:
    decisions = classifiers.gives_second_class(model, X)
    scores = classifiers.probabilities(model, X) if classifiers.gives_scores(model) else decisions
    return np.column_stack([scores, decisions]).astype(float)


def _given_threshold(given: object, estimator: Any, target: np.ndarray) -> tuple[float, str] | None:
    """The user's threshold, and where it comes from."""
    if given is None:
        return None
    if not classifiers.gives_probabilities(estimator):
        raise SkewcastError(
            "This classifier gives no probabilities, so it takes no threshold. Give --share."
        )
    if isinstance(given, str) and given == "base_rate":
        return float(target.mean()), "the share of positives"
    return fraction(given, "threshold"), "as given"
