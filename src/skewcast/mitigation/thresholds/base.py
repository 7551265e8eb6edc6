"""What both threshold classifiers share: their parameters, their checks and their scorer."""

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
    """The training rows that have any weight, with their scores as they would be for new people."""

    X: Any
    """None if it is a kernel, whose columns are no features."""
    scores: Floats
    target: np.ndarray
    groups: Groups
    weights: Floats | None
    aim: ParityConstraint
    memorised: bool
    persons: Rows | None


@dataclass(eq=False, repr=False)
class ThresholdClassifier(Wrapper):
    min_ratio: float = 0.9
    _: KW_ONLY
    threshold: float | None = None
    selection_share: float | None = None
    prefit: bool | Literal["auto"] = "auto"
    favourable: object = None

    def __sklearn_clone__(self) -> Any:
        twin = super().__sklearn_clone__()
        if self.prefit is True:  # Unfitted, the classifier would be of no use to it.
            twin.estimator = deepcopy(self.estimator)
        return twin

    def get_metadata_routing(self) -> MetadataRouter:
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
        classifiers.check_gives_scores(self.estimator)
        if self.prefit not in ("auto", True, False):
            raise SkewcastError(f"prefit must be True, False or 'auto', not {self.prefit!r}.")
        classes, target, groups, weights, persons = training
        # Both decisions count in the ratio of selection rates, so that needs neither to be wanted.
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
        """Fit the classifier. Returns the rows' scores, and whether those are cross-fitted."""
        if self._is_prefit():
            if fit_params:
                raise SkewcastError(
                    f"The classifier is fitted already, so {listing(fit_params)} would be ignored."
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
        # A flexible model knows its training rows too well for their scores to be typical.
        is_flexible = classifiers.n_coefficients(self.estimator_) is None
        if is_flexible and np.bincount(training.target).min() >= FOLDS:
            splits = splits_of(stratified_folds(training.target, 0, training.persons))
            return cross_fit(
                self.estimator, X, labels, splits, classifiers.log_odds, fit_params
            ).scores, True
        return classifiers.log_odds(self.estimator_, X), False

    def _new_scores(self, X: Any) -> Floats:
        with as_bad_input():
            # One that knows its columns checks them itself, and may pick them by name.
            if not hasattr(self.estimator_, "feature_names_in_") and getattr(X, "ndim", 2) > 1:
                validate_data(self, X, skip_check_array=True, reset=False)
            return classifiers.log_odds(self.estimator_, X)


def _own_copy(estimator: Any) -> Any:
    """A copy of a fitted classifier, so that refitting the user's object changes no decision."""
    try:
        return deepcopy(estimator)
    except TypeError:  # Such as one that holds a lock or a session.
        warnings.warn("The classifier cannot be copied, so do not refit it.", stacklevel=4)
        return estimator
