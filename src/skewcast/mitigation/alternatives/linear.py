"""Candidates that change the coefficients of a fitted logistic regression.

There are two kinds, penalised and tuned. scikit-learn can fit neither, since the objective of both
depends on the groups.
"""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from skewcast._utils.randomness import stream
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.logistic import logistic_coefficients
from skewcast.mitigation.alternatives.disparity import Disparity
from skewcast.models.classifiers import is_fitted, own_scores, parts_of

MAX_COEFFICIENTS = 500
"""The most coefficients to adjust, since the adjustment works with dense square matrices."""
MAX_ROWS = 30_000
"""The most rows used to adjust the coefficients. More would hardly change the result."""
_PAIRS = 15_000
"""The number of random pairs of a positive and a negative row that estimate the smoothed AUC."""
_STEPS = 15
_AUC_WIDTH = 0.3
_THRESHOLD_WIDTH = 0.18
"""This and `_AUC_WIDTH` are the widths of the sigmoids that smooth the decisions and the AUC. Their
unit is 1.25 times the scores' mean absolute deviation, which for normal scores is the standard
deviation.
"""


def is_adjustable(model: Any, X: Any) -> bool:
    """Tell whether the model's scores come from one logistic regression somewhere inside it."""
    regression = _regression_in(model)
    if regression is None or not 1 < regression.coef_.size <= MAX_COEFFICIENTS:
        return False
    if (features := _features(model, X)) is None:
        return False
    its_own = expit(features @ regression.coef_[0] + regression.intercept_)
    return np.allclose(own_scores(model, X), its_own, atol=1e-5)


class LinearModel:
    """Make copies of a model whose logistic regression has other coefficients.

    The work is done on whitened features, so that one step size suits all directions.
    """

    def __init__(self, model: Any, X: Any, rows: Disparity) -> None:
        self._model = model
        self._rows = rows
        self._weights = rows.weights / rows.weights.sum()
        coefficients = _regression_in(model).coef_[0]
        features = np.asarray(_features(model, X))
        # A coefficient that an L1 penalty has set to 0 stays at 0.
        self._free = (coefficients != 0) & (np.ptp(features, axis=0) > 0)
        features = features[:, self._free]
        self._centre = self._weights @ features
        features = features - self._centre
        covariance = (features.T * self._weights) @ features
        # The ridge is needed because one-hot columns add up to 1, which makes this singular.
        root = np.linalg.cholesky(covariance + 1e-3 * np.diag(np.diag(covariance) + 1e-12))
        self._unwhiten = np.linalg.inv(root).T
        self._features = features @ self._unwhiten
        self._start = root.T @ coefficients[self._free]
        self._probabilities = model.predict_proba(X)[:, 1]
        rng = stream("pairs")
        by_outcome = (self._weights * (rows.outcomes == outcome) for outcome in (1, 0))
        self._pairs = [
            rng.permutation(np.repeat(np.arange(len(w)), rng.multinomial(_PAIRS, w / w.sum())))
            for w in by_outcome
        ]

    def penalised(self, strength: float) -> Any:
        """Return a copy with a penalty on the spread of the groups' mean log-odds.

        The new coefficients are one Newton step away from the fitted ones.
        """
        features, rows = self._features, self._rows
        curvature = self._weights * self._probabilities * (1 - self._probabilities)
        centred = features - curvature @ features / curvature.sum()
        hessian = (centred.T * curvature) @ centred + np.eye(len(self._start)) / len(features)
        _, counted = rows.parts(np.array(0.5))
        sums = rows.by_finest_group(np.vstack([counted, features.T * counted])) @ rows.large.members
        gaps = np.nan_to_num(ratio(sums[1:], sums[0]).T - counted @ features / counted.sum())
        penalty = strength * gaps.T @ gaps / len(gaps)
        return self._with(np.linalg.solve(hessian + penalty, hessian @ self._start))

    def tuned(self, strength: float, share: float) -> Any:
        """Return a copy that maximises the smoothed AUC + strength × the smoothed lowest ratio."""
        start = self._start / np.linalg.norm(self._start)
        options = {"maxiter": _STEPS, "maxfun": 2 * _STEPS, "ftol": 1e-5}
        found = minimize(
            self._loss, start, (strength, share), "L-BFGS-B", jac=True, options=options
        )
        return self._with(found.x)

    def _loss(self, coefficients: Floats, strength: float, share: float) -> tuple[float, Floats]:
        """Return the negative of the tuning's objective, and its gradient."""
        weights = self._weights
        scores = self._features @ coefficients
        by_spread = 1.25 * weights * np.sign(scores)
        spread = by_spread @ scores
        scores /= spread

        positive, negative = self._pairs
        in_order = expit((scores.take(positive) - scores.take(negative)) / _AUC_WIDTH)
        slopes = in_order * (1 - in_order) / (_AUC_WIDTH * _PAIRS)
        up, down = (np.bincount(side, slopes, len(scores)) for side in self._pairs)

        decisions = self._decisions(scores, share)
        lowest, by_decision = self._rows.soft_lowest(decisions)
        slopes = decisions * (1 - decisions) / _THRESHOLD_WIDTH
        # The threshold moves with the scores, so that the share selected stays the same.
        by_decision -= weights * (by_decision @ slopes) / (weights @ slopes)
        gradient = up - down + strength * slopes * by_decision

        gradient = (gradient - (gradient @ scores) * by_spread) / spread
        return -float(in_order.mean() + strength * lowest), -(gradient @ self._features)

    def _decisions(self, scores: Floats, share: float) -> Floats:
        """Return smoothed decisions, at the threshold at which they select `share` of the rows."""
        index = int((1 - share) * (len(scores) - 1))
        threshold = np.partition(scores, index)[index]
        for _ in range(5):
            decisions = expit((scores - threshold) / _THRESHOLD_WIDTH)
            if abs(excess := self._weights @ decisions - share) < 1e-3:
                break
            slope = self._weights @ (decisions * (1 - decisions)) / _THRESHOLD_WIDTH
            threshold += np.clip(excess / slope, -0.5, 0.5)
        return np.asarray(decisions)

    def _with(self, direction: Floats) -> Any:
        """Return a copy with coefficients in this direction, scaled to be calibrated."""
        scores = self._features @ direction
        design = np.column_stack([np.ones(len(scores)), scores])
        weights = self._weights * len(scores)
        found = logistic_coefficients(design, self._rows.outcomes, weights, np.zeros(2), ridge=1e-6)
        if found is None:
            raise ValueError("its scores cannot be calibrated")
        level, slope = found
        model = deepcopy(self._model)
        last = _regression_in(model)
        last.coef_[0] = 0
        last.coef_[0, self._free] = coefficients = slope * self._unwhiten @ direction
        last.intercept_ = np.array([level - coefficients @ self._centre], last.coef_.dtype)
        return model


def _regression_in(model: Any) -> Any:
    """Return the model's fitted logistic regression, or None unless it has exactly one."""
    found = [x for x in parts_of(model) if isinstance(x, LogisticRegression) and is_fitted(x)]
    return found[0] if len(found) == 1 else None


def _features(model: Any, X: Any) -> Floats | None:
    """Return X as the logistic regression receives it, or None unless it is called just once.

    A copy of the model scores X while its regression records its input. This works without knowing
    which steps and wrappers come before the regression.
    """
    model = deepcopy(model)
    regression = _regression_in(model)
    decision_function, seen = regression.decision_function, []

    def keeping(features: Any) -> Any:
        seen.append(features.toarray() if sparse.issparse(features) else features)
        return decision_function(features)

    regression.decision_function = keeping
    own_scores(model, X)
    return np.asarray(seen[0], dtype=np.float64) if len(seen) == 1 else None
