"""Fair thresholds around any scikit-learn classifier."""

import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.metrics import accuracy_score
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from skewcast._utils.arguments import fraction
from skewcast._utils.errors import SkewcastError, as_bad_input, listing
from skewcast.data.sensitive_features import Groups, name_of, names_of, refuse_misaligned
from skewcast.data.training import Training
from skewcast.measures.counts import Floats
from skewcast.mitigation.thresholds.base import ThresholdClassifier
from skewcast.mitigation.thresholds.blind import BlindFit
from skewcast.mitigation.thresholds.by_group import GroupFit
from skewcast.mitigation.thresholds.features import ProtectedColumns, as_frame, as_rows
from skewcast.mitigation.thresholds.soundness import MEMORISED
from skewcast.models.classifiers import log_odds


@dataclass(eq=False, repr=False)
class GroupThresholdClassifier(ThresholdClassifier):
    """A threshold for each intersectional group, so that all are selected about equally often.

    If X holds the columns of `sensitive_features` too, predicting can take them from there.

    Of all thresholds whose differential fairness ratio (DFR) is at least `min_ratio`, it takes
    the most accurate. Predicting needs each person's group, which is unlawful in some settings.

    Parameters
    ----------
    estimator : any classifier of two classes that gives scores.
    min_ratio : the lowest ratio between two groups' chances of either decision.
    threshold : the chance of `classes_[1]` from which predicting it pays. By default 0.5, or its
        share if one outcome is rare.
    selection_share : in place of `threshold`, the share of people who get the favourable decision.
    favourable : the label that a person would want. By default `classes_[1]`, but with text labels
        `selection_share` and an error rate need it.
    rate : the rate of the favourable decision to even out. It is "selection_rate" for demographic
        parity, "true_positive_rate" for equal opportunity, or "false_positive_rate" for predictive
        equality. For the last two, `min_ratio` bounds the lowest rate over the highest.
    confidence : if set, it keeps far enough inside the ratio for it to hold with this chance.
    prefit : whether `estimator` is used as it is. By default, if it is fitted. Then fit on rows
        that it was not trained on.

    Attributes
    ----------
    estimator_, classes_ : the fitted scorer, and its two labels.
    thresholds_ : a DataFrame of each group's rows, selection rate, `rate` and threshold, in
        log-odds or in the units of `decision_function`.
    frontier_ : a DataFrame of accuracy against DFR on the fitted rows, for ratios from 0 to 1.
    chance_ : that `min_ratio` holds on new people. `chance_of_holding` takes any ratio. NaN if the
        scores look memorised.
    """

    __metadata_request__predict: ClassVar = {"sensitive_features": True}
    __metadata_request__decision_function: ClassVar = {"sensitive_features": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True}

    _: KW_ONLY
    confidence: float | None = None
    rate: str = "selection_rate"

    def _learn(self, X: Any, training: Training, fit_params: dict[str, Any]) -> list[str]:
        confidence = None if self.confidence is None else fraction(self.confidence, "confidence")
        self._attributes = training.groups.names
        self._attributes_are_in_X = _holds_groups(X, training.groups)
        X, scores, target, groups, weights, aim, memorised, persons = self._fit_scorer(
            X, training, fit_params, self.rate
        )
        self._fit = fit = GroupFit(
            scores,
            target * 1.0,
            groups,
            aim,
            confidence,
            X,
            partial(log_odds, self.estimator_),
            weights=weights,
            memorised=memorised,
            persons=persons,
        )
        self.frontier_ = fit.frontier
        self.chance_ = fit.chance(aim.min_ratio)
        columns = {
            "rows": fit.sizes,
            "selection_rate": aim.favoured(fit.selected),
            aim.rate: aim.favoured(fit.rates),
            "threshold": fit.thresholds.cuts.values(),
        }
        self.thresholds_ = pd.DataFrame(columns, list(map(name_of, groups.keys)))
        return fit.warnings

    def chance_of_holding(self, ratio: float) -> float:
        """The chance that the ratio among very many new people is at least `ratio`."""
        check_is_fitted(self, "_fit")
        return self._fit.chance(ratio)

    def decision_function(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        """The score less the group's threshold: positive for those who get `classes_[1]`."""
        check_is_fitted(self, "_fit")
        refuse_misaligned(X=X, sensitive_features=sensitive_features)
        X = as_rows(X)
        scores = self._new_scores(X)
        groups = Groups.of(
            self._groups_in(X) if sensitive_features is None else sensitive_features,
            self._attributes,
        )
        thresholds = self._fit.thresholds
        n_attributes = len(next(iter(thresholds.cuts)))
        if len(groups.codes) != len(scores) or {len(key) for key in groups.keys} != {n_attributes}:
            raise SkewcastError(
                "sensitive_features needs a row for each of X, and the columns of fit."
            )
        thresholds.refuse_renamed(groups)
        for line in thresholds.unseen_warnings(groups):
            warnings.warn(line, stacklevel=2)
        return np.asarray(scores - thresholds.for_rows(groups))

    def predict(self, X: Any, *, sensitive_features: Any = None) -> NDArray[Any]:
        margins = GroupThresholdClassifier.decision_function(
            self, X, sensitive_features=sensitive_features
        )
        return np.asarray(self.classes_[(margins > 0).astype(int)])

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: Any = None,
    ) -> float:
        """The accuracy."""
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X, sensitive_features=sensitive_features)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def _groups_in(self, X: Any) -> pd.DataFrame:
        table = as_frame(X)
        if (
            self._attributes_are_in_X
            and table is not None
            and set(self._attributes or ()) <= set(table)
        ):
            return table[self._attributes]
        raise SkewcastError(
            "sensitive_features is needed. A scorer such as scoring='f1' cannot pass it on. For "
            "that, keep its named columns in X, in fit too, and let the classifier inside drop "
            "them: they are then taken from X."
        )


class BlindThresholdClassifier(ThresholdClassifier):
    """Like `GroupThresholdClassifier`, but predicting needs no groups.

    It guesses each person's group from their features, and shifts the threshold by that. So it uses
    proxies on purpose, which is no safer in law. It has the same parameters but `confidence` and
    `rate`, and the attributes `estimator_`, `classes_` and `frontier_`.

    The columns of X that `sensitive_features` holds, by name or by value, are listed in
    `protected_columns_`. Neither the classifier nor the guess sees them: they get one value for
    everyone, and predicting works without the named ones.
    """

    def _learn(self, X: Any, training: Training, fit_params: dict[str, Any]) -> list[str]:
        is_kernel = get_tags(self).input_tags.pairwise
        self._protected = ProtectedColumns.found_in(None if is_kernel else X, training.groups)
        self.protected_columns_ = self._protected.names
        hidden = self._protected.hidden(X)
        scored = self._fit_scorer(hidden, training, fit_params)
        serves = issparse(scored.X) or as_frame(scored.X) is not None
        self._fit = fit = BlindFit(
            scored.scores,
            scored.target,
            scored.groups,
            scored.aim,
            scored.X if serves else None,
            scored.weights,
        )
        lines = [MEMORISED] if scored.memorised else []
        if not serves:
            lines.append(
                "X is no table of features, so groups are guessed from the score alone, which "
                "achieves little. Put the steps that make features before this classifier."
            )
        if (
            self._is_prefit()
            and hidden is not X
            and not np.allclose(self._new_scores(X), self._new_scores(hidden))
        ):
            lines.append(
                f"The fitted classifier uses the protected columns {listing(self._protected.names)}"
                ". They get one value for everyone, but it is better to train it without them."
            )
        if fit.keeps_one_threshold:
            lines.append(
                "One threshold for all is fairer on the fitted rows than those that were found, "
                "so it is kept."
            )
        dfr, share = fit.reached["dfr"], fit.reached["positive_rate"]
        if share in (0, 1):
            lines.append(
                "Everyone gets the same decision. Lower min_ratio, or set selection_share."
            )
        elif dfr < fit.aim.min_ratio - 0.1:
            lines.append(
                f"The ratio on the fitted rows is only {dfr:.2f}: groups are too small, or the "
                "features say too little."
            )
        return lines

    @property
    def frontier_(self) -> pd.DataFrame:
        return self._fit.frontier

    def decision_function(self, X: Any) -> Floats:
        """Positive for those who get `classes_[1]`."""
        check_is_fitted(self, "_fit")
        X = self._protected.hidden(as_rows(X))
        scores = self._new_scores(X)
        with as_bad_input():
            return self._fit.margins(X, scores)

    def predict(self, X: Any) -> NDArray[Any]:
        selected = self.decision_function(X) > 0
        return np.asarray(self.classes_[selected.astype(int)])


def _holds_groups(X: Any, groups: Groups) -> bool:
    """Whether X has the columns of `sensitive_features`, with the same values."""
    table = as_frame(X) if groups.names else None
    if table is None or not set(groups.names or ()) <= set(names_of(table) or ()):
        return False
    own = Groups.of(table[groups.names])
    return own.keys == groups.keys and np.array_equal(own.codes, groups.codes)
