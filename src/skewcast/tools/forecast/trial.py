"""Trying a classifier on a training table."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.utils import _safe_indexing

from skewcast._utils.arguments import fraction
from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Dataset
from skewcast.data.outcomes import as_users_have_them
from skewcast.measures.counts import is_rare
from skewcast.models import classifiers
from skewcast.models.crossfit import FOLDS, cross_fit
from skewcast.models.encoding import encoded
from skewcast.models.own_columns import is_users_own
from skewcast.tools.forecast.harm import Residuals


class Trial:
    """A classifier, cross-fitted on a table."""

    def __init__(self, estimator: Any, data: Dataset, seed: int, threshold: object = None) -> None:
        classifiers.check_gives_scores(estimator)
        self.threshold, self.threshold_from = _decision_threshold(threshold, estimator, data.target)
        if (rarer := np.bincount(data.target, minlength=2).min()) < FOLDS:
            raise SkewcastError(
                f"A forecast needs {FOLDS} rows of each outcome, and one has {rarer}."
            )
        self.estimator = estimator
        self.data = data
        self._features = _features_for(estimator, data)
        folds = stratified_folds(data.target, seed)
        splits = ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(FOLDS))
        classes = np.arange(2)
        if is_users_own(estimator):  # Its settings can name the labels, or follow their order.
            classes = as_users_have_them(data.schema.nominal[data.schema.target])
        try:
            fit = cross_fit(
                estimator, self._features, classes[data.target], splits, classifiers.probabilities
            )
        except (ValueError, TypeError, KeyError) as error:
            raise SkewcastError(f"The classifier failed on these predictors: {error}") from error
        self.converged = fit.converged
        self._model = fit.last_model
        self.chances = fit.scores if classes[0] < classes[1] else 1 - fit.scores
        """Each row's chance of the positive label, from a model that did not see it."""

    def cells(self) -> np.ndarray:
        """Each row's place in a confusion table."""
        return np.asarray(2 * self.data.target + (self.chances > self.threshold))

    def predictors(self) -> list[str]:
        """The columns that the model uses. Empty if a Pipeline's own steps leave that open."""
        if isinstance(self._features, np.ndarray):
            return self.data.schema.predictors
        first = self._model
        if is_users_own(first):
            first = first[1]
            if not classifiers.encoders_in(first):
                return list(self._features)
        while hasattr(first, "steps"):
            first = first[0]
        if not isinstance(first, ColumnTransformer):
            return list(self._features) if isinstance(first, classifiers.ENCODERS) else []
        header = self._features[:0]
        taken: set[str] = set()
        for _, step, picked in first.transformers_:
            if step != "drop" and np.size(picked):
                taken.update(pd.DataFrame(_safe_indexing(header, picked, axis=1)))
        return [name for name in header if name in taken]

    def residuals(self) -> Residuals:
        is_encoded = isinstance(self._features, np.ndarray)
        features = self._features if is_encoded else np.nan_to_num(encoded(self.data))
        return Residuals(features, self.chances, self.data.target)


def stratified_folds(target: np.ndarray, seed: int) -> np.ndarray:
    shuffled = stream("folds", seed).permutation(len(target))
    folds = np.empty(len(target), dtype=np.int8)
    folds[shuffled[np.argsort(target[shuffled], kind="stable")]] = np.arange(len(target)) % FOLDS
    return folds


def _decision_threshold(given: object, estimator: Any, target: np.ndarray) -> tuple[float, str]:
    """The threshold, and where it comes from."""
    if not hasattr(estimator, "predict_proba"):
        if given is not None:
            raise SkewcastError("This classifier gives no probabilities, so it takes no threshold.")
        return 0.5, "the classifier's own"
    if given is None and not is_rare(target.mean()):
        return 0.5, "the default"
    if given is None or (isinstance(given, str) and given == "base_rate"):
        return float(target.mean()), "the share of positives"
    return fraction(given, "threshold"), "as given"


def _features_for(estimator: Any, data: Dataset) -> Any:
    """Encoded and standardised, or named columns for a Pipeline that does its own encoding.

    Protected attributes are among them only if such a Pipeline asks for them by name.
    """
    if not classifiers.encoders_in(estimator):
        return encoded(data)
    picks = classifiers.picked_columns(estimator)
    named = {str(name) for names in picks for name in np.atleast_1d(names)}
    frame = data.to_frame().astype(dict.fromkeys(data.schema.nominal, object))
    return frame.drop(columns=[data.schema.target, *(set(data.schema.protected) - named)])
