"""Two meta-estimators that put fair thresholds on the scores of any scikit-learn classifier."""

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
from skewcast._utils.docstrings import shared_parameters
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

_documented = shared_parameters(
    estimator="""
        estimator : estimator object
            A binary classifier or `Pipeline` that has `decision_function` or `predict_proba`.
            Unless it is linear or already fitted, the thresholds are set on its out-of-fold scores.
        """,
    min_ratio="""
        min_ratio : float, default=0.9
            The lowest ratio to allow between two groups' rates of either decision, from 0 to 1.
            A value of 1 asks for equal rates.
        """,
    threshold="""
        threshold : float, default=None
            The probability of `classes_[1]` from which that label is worth predicting, before any
            adjustment for fairness. By default it is 0.5, or the share of `classes_[1]` if that is
            under 20% or over 80%. It corresponds to `--cost` of `skewcast mitigate`.
        """,
    selection_share="""
        selection_share : float, default=None
            The share of all people who should get the favourable decision. It cannot be combined
            with `threshold`. It corresponds to `--share` of `skewcast mitigate`.
        """,
    prefit="""
        prefit : bool or "auto", default="auto"
            Whether to use `estimator` as it is, instead of fitting a clone. With "auto", it is
            used as it is if it is already fitted. In that case, call `fit` with rows that it was
            not trained on. `sklearn.base.clone` unfits the estimator unless `prefit=True`.
        """,
    fitted="""
        estimator_ : estimator object
            The fitted classifier that gives the scores.
        classes_ : ndarray of shape (2,)
            The two labels.
        n_features_in_ : int
            The number of columns of `X` in `fit`. It is defined only if `X` has columns.
        feature_names_in_ : ndarray of shape (n_features_in_,)
            The names of those columns. It is defined only if they are all strings.
        """,
    new_groups="""
        sensitive_features : array-like of shape (n_samples,) or (n_samples, n_attributes)
            Each row's category of each protected attribute. Columns are matched to those in `fit`
            by name, and rows are matched to `X` by position. It can be left out if `X` has the
            protected columns, and had them in `fit`. A group that `fit` did not see gets a
            threshold from the groups that share its categories, with a warning.
        """,
)


@_documented
@dataclass(eq=False, repr=False)
class GroupThresholdClassifier(ThresholdClassifier):
    """Classifier with a threshold for each group, so that all are selected about equally often.

    A group is a combination of categories of the protected attributes. Fairness is measured by the
    differential fairness ratio (DFR), which is the lowest ratio between two groups' probabilities
    of either decision. Among the thresholds whose DFR is at least `min_ratio`, the classifier looks
    for the most accurate. It warns if that ratio is in doubt.

    Predicting needs each person's group, and deciding by group is unlawful in some settings. Read
    "Making decisions fairer" in the manual first, for the method and the law.

    Parameters
    ----------
    {estimator}
    {min_ratio}
    {threshold}
    {selection_share}
    {prefit}
    favourable : label, default=None
        The label that a person would want. By default it is `classes_[1]`. If the labels are text,
        it is required with `selection_share` and with an error rate as `rate`.
    confidence : float, default=None
        The probability with which `min_ratio` should hold on new data. If it is given, the groups'
        rates are kept far enough inside the ratio to allow for sampling noise, and `fit` warns if
        that probability cannot be reached.
    rate : str, default="selection_rate"
        The rate of the favourable decision to equalise. Use "selection_rate" for demographic
        parity, "true_positive_rate" for equal opportunity, or "false_positive_rate" for predictive
        equality. For the two error rates, `min_ratio` is a lower bound on the lowest group's rate
        divided by the highest group's.

    Attributes
    ----------
    {fitted}
    thresholds_ : DataFrame
        A row for each group, with its number of `rows`, its `selection_rate`, the error rate if
        `rate` names one, and its `threshold`. A threshold is in the units of the estimator's
        `decision_function`, or in log-odds if the estimator has no such method.
    frontier_ : DataFrame
        The trade-off between accuracy and fairness on the training rows. For values of `min_ratio`
        from 0 to 1, it gives the `dfr`, `accuracy` and `positive_rate`. It also gives the
        probability of a ratio of at least 0.8 on new data, among all groups
        (`chance_of_four_fifths`) and among those with at least 2% of the rows
        (`chance_among_large_groups`).
    chance_ : float
        The probability that the decisions meet `min_ratio` on new data. It is NaN if the scores
        look memorised. `chance_of_holding` gives the probability for any other ratio.

    See Also
    --------
    BlindThresholdClassifier : Fair thresholds that need no groups when predicting.

    Notes
    -----
    The classifier works in a `Pipeline`, with or without metadata routing. A pickle of it holds no
    training rows, unless the underlying estimator stores them.

    A scorer such as `scoring="f1"` calls `predict(X)` without the groups. To use one, keep the
    protected columns in `X` under the names that they have in `sensitive_features`, and let the
    underlying estimator drop them. `predict` then takes the groups from `X`.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skewcast import GroupThresholdClassifier
    >>> rng = np.random.default_rng(0)
    >>> sex = np.repeat(["female", "male"], 1000)
    >>> X = rng.normal(size=(2000, 2)) + (sex == "male")[:, None]
    >>> y = (X[:, 0] + rng.normal(size=2000) > 0.5).astype(int)
    >>> fair = GroupThresholdClassifier(LogisticRegression(), min_ratio=0.9)
    >>> decisions = fair.fit(X, y, sensitive_features=sex).predict(X, sensitive_features=sex)
    >>> rates = [decisions[sex == each].mean() for each in ("female", "male")]
    >>> print(round(min(rates) / max(rates), 1))
    0.9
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
        """Return the probability that the decisions meet a given ratio on new data.

        The probability allows for the sampling noise in the training rows. It is about the whole
        population, so the ratio in a small new sample will vary more.

        Parameters
        ----------
        ratio : float
            The ratio to reach, from 0 to 1. It has the same meaning as `min_ratio`.

        Returns
        -------
        probability : float
            The probability that the ratio is at least `ratio`, or NaN if the scores look memorised.
        """
        check_is_fitted(self, "_fit")
        return self._fit.chance(ratio)

    @_documented
    def decision_function(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        """Return each row's score minus the threshold of its group.

        Parameters
        ----------
        {X}
        {new_groups}

        Returns
        -------
        margins : ndarray of shape (n_samples,)
            A positive value means that the prediction is `classes_[1]`.
        """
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
                "sensitive_features needs one row for each row of X, and the columns that it had "
                "in fit."
            )
        thresholds.refuse_renamed(groups)
        for line in thresholds.unseen_warnings(groups):
            warnings.warn(line, stacklevel=2)
        return np.asarray(scores - thresholds.for_rows(groups))

    @_documented
    def predict(self, X: Any, *, sensitive_features: Any = None) -> NDArray[Any]:
        """Predict each row's label, using the threshold of its group.

        Parameters
        ----------
        {X}
        {new_groups}

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The predicted labels.
        """
        margins = GroupThresholdClassifier.decision_function(
            self, X, sensitive_features=sensitive_features
        )
        return np.asarray(self.classes_[(margins > 0).astype(int)])

    @_documented
    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: Any = None,
    ) -> float:
        """Return the accuracy of the predictions on the given rows.

        This method can get the groups through metadata routing. If the classifier is a step of a
        `Pipeline`, that needs scikit-learn 1.8 or later.

        Parameters
        ----------
        {X}
        y : array-like of shape (n_samples,)
            The true outcomes.
        {sample_weight}
        {new_groups}

        Returns
        -------
        accuracy : float
            The share of rows that are predicted correctly, weighted by `sample_weight`.
        """
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X, sensitive_features=sensitive_features)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def _groups_in(self, X: Any) -> pd.DataFrame:
        """Return the protected columns of X, for a call that gave no `sensitive_features`."""
        table = as_frame(X)
        if (
            self._attributes_are_in_X
            and table is not None
            and set(self._attributes or ()) <= set(table)
        ):
            return table[self._attributes]
        raise SkewcastError(
            "sensitive_features is needed, and a scorer such as scoring='f1' cannot pass it on. To "
            "use such a scorer, keep its named columns in X, both in fit and in predict, and let "
            "the underlying classifier drop them. The groups are then taken from X."
        )


@_documented
class BlindThresholdClassifier(ThresholdClassifier):
    """Classifier that selects all groups about equally often, and needs no groups to predict.

    It estimates from the predictors how likely each person is to be in each group, and shifts the
    threshold accordingly. The aim is a differential fairness ratio (DFR) of at least `min_ratio`.
    The DFR is the lowest ratio between two groups' probabilities of either decision. The classifier
    warns if that ratio is in doubt.

    The method uses proxies of the groups on purpose, so it is no safer in law than
    `GroupThresholdClassifier`. Read "Making decisions fairer" in the manual first.

    Parameters
    ----------
    {estimator}
    {min_ratio}
    {threshold}
    {selection_share}
    {prefit}
    favourable : label, default=None
        The label that a person would want. By default it is `classes_[1]`. If the labels are text,
        it is required with `selection_share`.

    Attributes
    ----------
    {fitted}
    frontier_ : DataFrame
        The trade-off between accuracy and fairness on the training rows. For values of `min_ratio`
        from 0 to 1, it gives the `dfr`, `accuracy` and `positive_rate`.
    protected_columns_ : list
        The names or positions of the columns of `X` that hold the protected attributes. They are
        recognised by their names or by their values. Each is set to the same value for everyone, so
        neither the underlying estimator nor the estimate of the groups can use it. Those that have
        names can be left out of `X` when predicting.

    See Also
    --------
    GroupThresholdClassifier : A threshold for each group, which needs the groups to predict.

    Notes
    -----
    Groups can be estimated only from a table or a sparse matrix. For other input, such as raw text,
    the classifier has only the score to go by, and warns. Put the steps that extract features
    before this classifier.

    The classifier works in a `Pipeline`, with or without metadata routing. A pickle of it holds no
    training rows, unless the underlying estimator stores them.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skewcast import BlindThresholdClassifier
    >>> rng = np.random.default_rng(0)
    >>> sex = np.repeat(["female", "male"], 1000)
    >>> X = rng.normal(size=(2000, 2)) + np.outer(sex == "male", [1, 3])
    >>> y = (X[:, 0] + rng.normal(size=2000) > 0.5).astype(int)
    >>> blind = BlindThresholdClassifier(LogisticRegression(), min_ratio=0.9)
    >>> decisions = blind.fit(X, y, sensitive_features=sex).predict(X)
    >>> rates = [decisions[sex == each].mean() for each in ("female", "male")]
    >>> print(round(min(rates) / max(rates), 1))
    0.9
    """

    def _learn(self, X: Any, training: Training, fit_params: dict[str, Any]) -> list[str]:
        is_kernel = get_tags(self).input_tags.pairwise
        self._protected = ProtectedColumns.found_in(None if is_kernel else X, training.groups)
        self.protected_columns_ = self._protected.names
        hidden = self._protected.hidden(X)
        scored = self._fit_scorer(hidden, training, fit_params)
        has_features = issparse(scored.X) or as_frame(scored.X) is not None
        self._fit = fit = BlindFit(
            scored.scores,
            scored.target,
            scored.groups,
            scored.aim,
            scored.X if has_features else None,
            scored.weights,
        )
        lines = [MEMORISED] if scored.memorised else []
        if not has_features:
            lines.append(
                "X is not a table of features, so groups are guessed from the score alone, which "
                "achieves little. Put the steps that make features before this classifier."
            )
        if (
            self._is_prefit()
            and hidden is not X
            and not np.allclose(self._new_scores(X), self._new_scores(hidden))
        ):
            lines.append(
                f"The fitted classifier uses the protected columns {listing(self._protected.names)}"
                ". They are set to the same value for everyone, but it is better to train the "
                "classifier without them."
            )
        if fit.keeps_one_threshold:
            lines.append(
                "On the training rows, one threshold for everyone is fairer than the shifted "
                "thresholds that were found, so the single threshold is used."
            )
        dfr, share = fit.reached["dfr"], fit.reached["positive_rate"]
        if share in (0, 1):
            lines.append(
                "Everyone gets the same decision. Lower min_ratio, or set selection_share."
            )
        elif dfr < fit.aim.min_ratio - 0.1:
            lines.append(
                f"The ratio on the training rows is only {dfr:.2f}. Either the groups are too "
                "small, or the features say too little about them."
            )
        return lines

    @property
    def frontier_(self) -> pd.DataFrame:
        """The accuracy and the DFR on the training rows, for values of `min_ratio` from 0 to 1."""
        return self._fit.frontier

    @_documented
    def decision_function(self, X: Any) -> Floats:
        """Return each row's calibrated probability of `classes_[1]` minus its shifted threshold.

        Parameters
        ----------
        {X}

        Returns
        -------
        margins : ndarray of shape (n_samples,)
            A positive value means that the prediction is `classes_[1]`.
        """
        check_is_fitted(self, "_fit")
        X = self._protected.hidden(as_rows(X))
        scores = self._new_scores(X)
        with as_bad_input():
            return self._fit.margins(X, scores)

    @_documented
    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row's label from its predictors alone.

        Parameters
        ----------
        {X}

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The predicted labels.
        """
        selected = self.decision_function(X) > 0
        return np.asarray(self.classes_[selected.astype(int)])


def _holds_groups(X: Any, groups: Groups) -> bool:
    """Return whether X has the columns of `sensitive_features`, with the same values."""
    table = as_frame(X) if groups.names else None
    if table is None or not set(groups.names or ()) <= set(names_of(table) or ()):
        return False
    own = Groups.of(table[groups.names])
    return own.keys == groups.keys and np.array_equal(own.codes, groups.codes)
