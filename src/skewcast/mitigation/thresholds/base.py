"""The parameters, checks and scoring that the two threshold classifiers share."""

import warnings
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import validate_data

from skewcast._utils.errors import SkewcastError, as_bad_input, listing
from skewcast._utils.splits import Rows, among, splits_of
from skewcast.data.outcomes import favourable_code
from skewcast.data.sensitive_features import Groups
from skewcast.data.training import Training, require_favourable
from skewcast.measures.counts import Floats
from skewcast.measures.criteria import SELECTION_RATE, THRESHOLD_RATES, checked_rate
from skewcast.mitigation.thresholds.aim import ParityConstraint
from skewcast.mitigation.thresholds.soundness import look_memorised
from skewcast.mitigation.wrapper import Wrapper
from skewcast.models import classifiers
from skewcast.models.crossfit import FOLDS, cross_fit, stratified_folds
from skewcast.models.subsets import rows_of


class Scored(NamedTuple):
    """The training rows with a weight above zero, and the scores on which to set thresholds."""

    X: Any
    """The predictors, or None for a precomputed kernel, whose columns are not predictors."""
    scores: Floats
    target: np.ndarray
    groups: Groups
    weights: Floats | None
    aim: ParityConstraint
    memorised: bool
    """Whether the scores seem to come from a model that was overfitted to these very rows."""
    persons: Rows | None


@dataclass(eq=False, repr=False)
class ThresholdClassifier(Wrapper):
    """The base class of the estimators that put thresholds on another classifier's scores."""

    min_ratio: float = 0.9
    _: KW_ONLY
    threshold: float | None = None
    selection_share: float | None = None
    prefit: bool | Literal["auto"] = "auto"
    favourable: object = None

    def __sklearn_clone__(self) -> Any:
        twin = super().__sklearn_clone__()
        if self.prefit is True:  # A plain clone would unfit the classifier that must stay fitted.
            twin.estimator = deepcopy(self.estimator)
        return twin

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the metadata routing of this estimator.

        Metadata for `fit` is routed to the underlying estimator, unless that is already fitted.

        Returns
        -------
        routing : MetadataRouter
            The routing information that scikit-learn's meta-estimators read.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if self._is_prefit():
            return router
        mapping = MethodMapping().add(caller="fit", callee="fit")
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def _is_prefit(self) -> bool:
        return classifiers.is_fitted(self.estimator) if self.prefit == "auto" else bool(self.prefit)

    def _fit_scorer(
        self, X: Any, training: Training, fit_params: dict[str, Any], rate: str = SELECTION_RATE
    ) -> Scored:
        """Check the parameters, set `estimator_`, and return the scored training rows."""
        classifiers.check_gives_scores(self.estimator)
        if self.prefit not in ("auto", True, False):
            raise SkewcastError(f"prefit must be True, False or 'auto', not {self.prefit!r}.")
        classes, target, groups, weights, persons = training
        # The ratio of selection rates treats both decisions alike. Only an error rate or a share
        # depends on which decision is favourable.
        if (
            checked_rate(rate, THRESHOLD_RATES) != SELECTION_RATE
            or self.selection_share is not None
        ):
            require_favourable(self.favourable, classes)
        favourable = favourable_code(self.favourable, list(map(str, classes)))
        base_rate = float(np.average(target, weights=weights))
        aim = ParityConstraint.checked(
            self.min_ratio, self.threshold, self.selection_share, base_rate, favourable, rate
        )
        with as_bad_input():
            scores, cross_fitted = self._training_scores(X, training, fit_params)
        X = None if get_tags(self).input_tags.pairwise else X
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            X = None if X is None else rows_of(X, kept)
            scores = scores[kept]
            target = target[kept]
            groups = groups.take(kept)
            weights = weights[kept]
            persons = among(persons, kept)
        in_doubt = not cross_fitted and classifiers.can_memorise(self.estimator_, len(scores))
        memorised = in_doubt and look_memorised(scores, target)
        return Scored(X, scores, target, groups, weights, aim, memorised, persons)

    def _training_scores(
        self, X: Any, training: Training, fit_params: dict[str, Any]
    ) -> tuple[Floats, bool]:
        """Set `estimator_`, and return the training scores and whether they are out-of-fold."""
        if self._is_prefit():
            if ignored := [name for name in fit_params if name != "groups"]:
                raise SkewcastError(
                    f"The classifier is already fitted, so {listing(ignored)} would be ignored."
                )
            self.estimator_ = _own_copy(self.estimator)
            if list(getattr(self.estimator_, "classes_", self.classes_)) != list(self.classes_):
                raise SkewcastError(
                    f"The classifier's classes are not those of y: {listing(self.classes_)}."
                )
            return classifiers.log_odds(self.estimator_, X), False
        labels = self.classes_[training.target]
        weights = training.weights
        if get_config()["enable_metadata_routing"]:
            given = fit_params if weights is None else {**fit_params, "sample_weight": weights}
            fit_params = dict(process_routing(self, "fit", **given).estimator.fit)
        elif weights is not None and (name := classifiers.weight_parameter(self.estimator)):
            fit_params = {name: weights} | fit_params
        elif weights is not None:
            kind = type(classifiers.last_step(self.estimator)).__name__
            warnings.warn(
                f"{kind} takes no sample_weight, so only the thresholds use it.", stacklevel=5
            )
        self.estimator_ = clone(self.estimator).fit(X, labels, **fit_params)
        # A flexible model overfits its training rows, so it needs out-of-fold scores.
        is_flexible = classifiers.n_coefficients(self.estimator_) is None
        if is_flexible and np.bincount(training.target).min() >= FOLDS:
            splits = splits_of(stratified_folds(training.target, 0, training.persons))
            return cross_fit(
                self.estimator, X, labels, splits, classifiers.log_odds, fit_params
            ).scores, True
        return classifiers.log_odds(self.estimator_, X), False

    def _new_scores(self, X: Any) -> Floats:
        """Return the scores of new rows, after checking that their columns are as in `fit`."""
        with as_bad_input():
            # A classifier that knows its column names checks them itself, and may pick by name.
            if not hasattr(self.estimator_, "feature_names_in_") and getattr(X, "ndim", 2) > 1:
                validate_data(self, X, skip_check_array=True, reset=False)
            return classifiers.log_odds(self.estimator_, X)


def _own_copy(estimator: Any) -> Any:
    """Copy a fitted classifier, so that refitting the user's object changes no decision."""
    try:
        return deepcopy(estimator)
    except TypeError:  # It may hold something like a lock or a connection.
        warnings.warn("The classifier cannot be copied, so do not refit it.", stacklevel=4)
        return estimator
