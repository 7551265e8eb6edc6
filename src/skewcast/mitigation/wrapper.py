"""What the estimators that wrap a user's classifier share."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import validate_data

from skewcast._utils.errors import as_bad_input
from skewcast.data.training import Training, checked_training
from skewcast.mitigation.thresholds.features import as_rows
from skewcast.storage.migrations import MigratedPickle


@dataclass(eq=False, repr=False)
class Wrapper(MigratedPickle, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    estimator: Any

    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sensitive_features", "sample_weight", "groups"], True
    )

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: Any = None,
        groups: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """`sensitive_features` has a column for each protected attribute, with any labels.

        `sample_weight` counts in all measures, and goes to the classifier, as do `fit_params`.
        `groups` says which rows are one person, as for `GroupKFold`. No split divides those, and
        they count as one piece of evidence.
        """
        X = as_rows(X)
        with as_bad_input():
            validate_data(self, X, y, skip_check_array=True)
        training = checked_training(X, y, sensitive_features, sample_weight, groups)
        if groups is not None and get_routing_for_object(self.estimator).consumes(
            "fit", ["groups"]
        ):
            fit_params["groups"] = groups  # Such as a search over settings with a GroupKFold.
        self.classes_ = training.classes
        for line in self._learn(X, training, fit_params):
            warnings.warn(line, stacklevel=2)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _learn(self, X: Any, training: Training, fit_params: dict[str, Any]) -> list[str]:
        """Returns warnings for the user."""
        raise NotImplementedError
