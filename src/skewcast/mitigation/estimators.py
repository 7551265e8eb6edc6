"""Fair thresholds around any scikit-learn classifier."""

import warnings
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from skewcast.data.arguments import fraction
from skewcast.errors import SkewcastError, as_bad_input, listing
from skewcast.measures.counts import Floats
from skewcast.mitigation.thresholds.aim import Aim
from skewcast.mitigation.thresholds.blind import BlindFit
from skewcast.mitigation.thresholds.by_group import GroupFit
from skewcast.mitigation.thresholds.groups import Groups, name_of

_FOLDS = 5
_NEEDS_GROUPS = {"sensitive_features": True}


class _ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    __metadata_request__fit: ClassVar = _NEEDS_GROUPS

    def __init__(
        self,
        estimator: Any,
        min_ratio: float = 0.9,
        *,
        threshold: float | None = None,
        selection_share: float | None = None,
        prefit: bool | Literal["auto"] = "auto",
    ) -> None:
        self.estimator = estimator
        self.min_ratio = min_ratio
        self.threshold = threshold
        self.selection_share = selection_share
        self.prefit = prefit

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _fit_scorer(
        self, X: Any, y: ArrayLike, sensitive_features: Any
    ) -> tuple[Floats, np.ndarray, Groups, Aim]:
        """Returns the rows' scores, as they would be for new people."""
        if not any(hasattr(self.estimator, m) for m in ("decision_function", "predict_proba")):
            raise SkewcastError(f"{self.estimator!r} is no classifier that gives scores.")
        with as_bad_input():
            check_classification_targets(labels := column_or_1d(y, warn=True))
            self.classes_, target = np.unique(labels, return_inverse=True)
            if len(self.classes_) != 2:
                raise SkewcastError(
                    "Only binary classification is supported: y must have two classes, "
                    f"but has {len(self.classes_)}: {listing(self.classes_)}."
                )
            groups = Groups.of(sensitive_features)
            aim = Aim.checked(self.min_ratio, self.threshold, self.selection_share, target.mean())
            check_consistent_length(X, target, groups.codes)
            fitted = _is_fitted(self.estimator) if self.prefit == "auto" else self.prefit
            self.estimator_ = self.estimator if fitted else clone(self.estimator).fit(X, labels)
            if list(getattr(self.estimator_, "classes_", self.classes_)) != list(self.classes_):
                raise SkewcastError(
                    f"The classifier's classes are not those of y: {listing(self.classes_)}."
                )
            scores = _scores(self.estimator_, X)
            last = self.estimator_[-1] if hasattr(self.estimator_, "steps") else self.estimator_
            # A flexible model knows its training rows too well for their scores to be typical.
            if not (fitted or hasattr(last, "coef_")) and np.bincount(target).min() >= _FOLDS:
                for known, unseen in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(
                    target, target
                ):
                    model = clone(self.estimator).fit(_safe_indexing(X, known), labels[known])
                    scores[unseen] = _scores(model, _safe_indexing(X, unseen))
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return scores, target, groups, aim

    def _new_scores(self, X: Any) -> Floats:
        check_is_fitted(self, "_fit")
        with as_bad_input():
            return _scores(self.estimator_, X)


class GroupThresholdClassifier(_ThresholdClassifier):
    """A threshold for each intersectional group, so that all are selected about equally often.

    Of all thresholds whose differential fairness ratio (DFR) is at least `min_ratio`, it takes
    the most accurate. Predicting needs each person's group, which is unlawful in some settings.

    Parameters
    ----------
    estimator : any classifier of two classes that gives scores.
    min_ratio : the lowest ratio between two groups' chances of either decision.
    threshold : the chance of being positive from which selecting someone pays. By default 0.5, or
        the share of positives if one outcome is rare.
    selection_share : in place of `threshold`, the share of all people to select.
    confidence : if set, it keeps far enough inside the ratio for it to hold with this chance.
    prefit : whether `estimator` is used as it is. By default, if it is fitted. Then fit on rows
        that it was not trained on.

    Attributes
    ----------
    estimator_, classes_ : the fitted scorer, and its two labels.
    thresholds_ : a DataFrame of each group's rows, selection rate and threshold, in log-odds or in
        the units of `decision_function`.
    frontier_ : a DataFrame of accuracy against DFR on the fitted rows, for ratios from 0 to 1.
    chance_ : that `min_ratio` holds on new people. `chance_of_holding` takes any ratio.
    """

    __metadata_request__predict: ClassVar = _NEEDS_GROUPS
    __metadata_request__score: ClassVar = _NEEDS_GROUPS

    def __init__(
        self,
        estimator: Any,
        min_ratio: float = 0.9,
        *,
        threshold: float | None = None,
        selection_share: float | None = None,
        confidence: float | None = None,
        prefit: bool | Literal["auto"] = "auto",
    ) -> None:
        super().__init__(
            estimator,
            min_ratio,
            threshold=threshold,
            selection_share=selection_share,
            prefit=prefit,
        )
        self.confidence = confidence

    def fit(self, X: Any, y: ArrayLike, *, sensitive_features: Any = None) -> Self:
        """`sensitive_features` has a column for each protected attribute, with any labels."""
        confidence = None if self.confidence is None else fraction(self.confidence, "confidence")
        scores, target, groups, aim = self._fit_scorer(X := _rows(X), y, sensitive_features)
        self._fit = fit = GroupFit(
            scores, target * 1.0, groups, aim, confidence, X, partial(_scores, self.estimator_)
        )
        self.frontier_, self.chance_ = fit.frontier, fit.chance(aim.min_ratio)
        columns = {
            "rows": fit.sizes,
            "selection_rate": fit.rates,
            "threshold": fit.thresholds.cuts.values(),
        }
        self.thresholds_ = pd.DataFrame(columns, list(map(name_of, groups.keys)))
        _warn(fit.warnings)
        return self

    def chance_of_holding(self, ratio: float) -> float:
        """That the DFR among very many new people is at least `ratio`."""
        check_is_fitted(self, "_fit")
        return self._fit.chance(ratio)

    def predict(self, X: Any, *, sensitive_features: Any = None) -> NDArray[Any]:
        scores, groups = self._new_scores(X), Groups.of(sensitive_features)
        thresholds = self._fit.thresholds
        if len(groups.codes) != len(scores) or len(groups.keys[0]) != len(
            next(iter(thresholds.cuts))
        ):
            raise SkewcastError(
                "sensitive_features needs a row for each of X, and the columns of fit."
            )
        _warn(thresholds.unseen_warnings(groups))
        return np.asarray(self.classes_[(scores > thresholds.for_rows(groups)).astype(int)])

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: Any = None,
    ) -> float:
        """The accuracy."""
        predicted = self.predict(X, sensitive_features=sensitive_features)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))


class BlindThresholdClassifier(_ThresholdClassifier):
    """Like `GroupThresholdClassifier`, but predicting needs no groups.

    It guesses each person's group from their features, and shifts the threshold by that. So it uses
    proxies on purpose, which is no safer in law. It has the same parameters but `confidence`, and
    the attributes `estimator_`, `classes_` and `frontier_`.
    """

    def fit(self, X: Any, y: ArrayLike, *, sensitive_features: Any = None) -> Self:
        """`sensitive_features` has a column for each protected attribute, with any labels."""
        self._fit = fit = BlindFit(*self._fit_scorer(X := _rows(X), y, sensitive_features), X)
        self._frontier: list[pd.DataFrame] = []
        dfr, share = fit.reached["dfr"], fit.reached["positive_rate"]
        if share in (0, 1):
            _warn(["Everyone gets the same decision. Lower min_ratio, or set selection_share."])
        elif dfr < fit.aim.min_ratio - 0.1:
            _warn(
                [
                    f"The ratio on the fitted rows is only {dfr:.2f}: groups are too small, or the "
                    "features say too little."
                ]
            )
        return self

    @property
    def frontier_(self) -> pd.DataFrame:
        """Traced when it is first asked for, since each point is a linear program."""
        if not self._frontier:
            self._frontier.append(self._fit.frontier())
        return self._frontier[0]

    def decision_function(self, X: Any) -> Floats:
        """Positive for those who get `classes_[1]`."""
        scores = self._new_scores(X := _rows(X))
        return self._fit.margins(X, scores)

    def predict(self, X: Any) -> NDArray[Any]:
        selected = self.decision_function(X) > 0
        return np.asarray(self.classes_[selected.astype(int)])


def _rows(X: Any) -> Any:
    """In a form whose rows can be picked, and whose columns can be told apart."""
    with as_bad_input():
        return np.asarray(X) if isinstance(X, list | tuple) and np.ndim(X) == 2 else indexable(X)[0]


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _scores(estimator: Any, X: Any) -> Floats:
    if hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
    else:
        scores = logit(
            1e-6 + (1 - 2e-6) * np.asarray(estimator.predict_proba(X), dtype=float)[:, 1]
        )
    if not np.isfinite(scores := np.array(scores, dtype=np.float64)).all():
        raise SkewcastError("The classifier gave a score that is not a number.")
    return scores


def _warn(lines: list[str]) -> None:
    for line in lines:
        warnings.warn(line, stacklevel=3)
