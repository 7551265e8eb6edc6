"""Trying a classifier on a training table, and trying whether more rows of a group would help."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.compose import ColumnTransformer
from sklearn.utils import _safe_indexing

from skewcast._utils.arguments import fraction
from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.measures.counts import Floats, is_rare
from skewcast.models import classifiers
from skewcast.models.crossfit import FOLDS, CrossFit, cross_fit
from skewcast.models.encoding import encoded
from skewcast.tools.forecast.results import MoreRows

TIMES = 4
MIN_ROWS = 20

_GAIN_THAT_MATTERS = 0.01
"""A fall in log loss. The folds share rows, so an interval above 0 alone is too eager."""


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
        self.converged = True
        self._seed = seed
        self._features = _features_for(estimator, data)
        shuffled = stream("folds", seed).permutation(len(data))
        by_outcome = shuffled[np.argsort(data.target[shuffled], kind="stable")]
        self._folds = np.empty(len(data), dtype=np.int8)
        self._folds[by_outcome] = np.arange(len(data)) % FOLDS
        fit = self._cross_fit(np.ones(len(data), dtype=np.intp), np.ones(len(data), dtype=bool))
        self._model = fit.last_model
        self.chances = fit.scores
        """Each row's chance of the positive label, from a model that did not see it."""

    def cells(self) -> np.ndarray:
        """Each row's place in a confusion table."""
        return np.asarray(2 * self.data.target + (self.chances > self.threshold))

    def predictors(self) -> list[str]:
        """The columns that the model uses. Empty if a Pipeline's own steps leave that open."""
        if isinstance(self._features, np.ndarray):
            return self.data.schema.predictors
        first = self._model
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

    def more_rows(self, members: np.ndarray, groups_tried: int) -> MoreRows:
        """The fall in the members' log loss, with a 90% interval that allows for the groups tried.

        For a linear model, counting each member four times acts like new rows. A flexible one would
        only learn the copies by heart, so there the step up from a quarter of the rows stands in.
        """
        is_linear = classifiers.n_coefficients(self._model) is not None
        copies = np.ones(len(members), dtype=np.intp)
        if is_linear:
            copies[members] = TIMES
        else:
            order = stream("thinning", self._seed).permutation(int(members.sum()))
            copies[members] = order % TIMES == 0
        target = self.data.target[members]
        now = log_loss(self.chances[members], target)
        changed = log_loss(self._cross_fit(copies, members).scores[members], target)
        gains = now - changed if is_linear else changed - now
        gain = float(gains.mean())
        margin = float(ndtri(1 - 0.05 / groups_tried) * gains.std(ddof=1) / np.sqrt(len(gains)))
        helps = gain > max(margin, _GAIN_THAT_MATTERS)
        return MoreRows(gain=gain, low=gain - margin, high=gain + margin, helps=helps)

    def _cross_fit(self, copies: Rows, scored: np.ndarray) -> CrossFit:
        """Score the rows in `scored`, with each row trained on `copies` times."""
        splits = (
            (np.repeat(np.arange(len(copies)), copies * (self._folds != fold)), held_out)
            for fold in range(FOLDS)
            if len(held_out := np.flatnonzero(scored & (self._folds == fold)))
        )
        try:
            fit = cross_fit(
                self.estimator, self._features, self.data.target, splits, classifiers.probabilities
            )
        except (ValueError, TypeError, KeyError) as error:
            raise SkewcastError(f"The classifier failed on these predictors: {error}") from error
        self.converged &= fit.converged
        return fit


def log_loss(chances: Floats, target: np.ndarray) -> Floats:
    """Each row's log loss. Chances are kept above 0.001, or one mistake would decide the mean."""
    return np.asarray(-np.log(np.where(target, chances, 1 - chances).clip(1e-3)))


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
    if not (encoders := classifiers.encoders_in(estimator)):
        return encoded(data)
    steps = (step for each in encoders for step in getattr(each, "transformers", []))
    named = {str(name) for *_, names in steps for name in np.atleast_1d(names)}
    frame = data.to_frame().astype(dict.fromkeys(data.schema.nominal, object))
    return frame.drop(columns=[data.schema.target, *(set(data.schema.protected) - named)])
