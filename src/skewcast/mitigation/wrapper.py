"""The base class of the estimators that wrap a user's classifier."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import validate_data

from skewcast._utils.docstrings import shared_parameters
from skewcast._utils.errors import as_bad_input
from skewcast.data.training import Training, checked_training
from skewcast.mitigation.thresholds.features import as_rows
from skewcast.storage.migrations import MigratedPickle


@dataclass(eq=False, repr=False)
class Wrapper(MigratedPickle, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A meta-estimator that checks the arguments of `fit`, and leaves the learning to `_learn`."""

    estimator: Any

    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sensitive_features", "sample_weight", "groups"], True
    )

    @shared_parameters()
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
        """Fit the model on the predictors, the true outcomes and the protected groups.

        `sensitive_features` is required. Its categories can be of any type. Doubts about the result
        are issued as warnings, and bad input raises `SkewcastError`.

        Parameters
        ----------
        {X}
        {y}
        sample_weight : array-like of shape (n_samples,), default=None
            Sampling weights. They count in every rate that is measured, and are also passed to the
            underlying estimator. A row with a weight of 3 is still one person, so it is less
            evidence than three rows.
        {sensitive_features}
        groups : array-like of shape (n_samples,), default=None
            The identifier of the person to whom each row belongs, as for `GroupKFold`. One person's
            rows are never split between training and testing, and are not counted as independent
            evidence.
        **fit_params : dict
            Further arguments for the `fit` method of the underlying estimator.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        X = as_rows(X)
        with as_bad_input():
            validate_data(self, X, y, skip_check_array=True)
        training = checked_training(X, y, sensitive_features, sample_weight, groups)
        if groups is not None and get_routing_for_object(self.estimator).consumes(
            "fit", ["groups"]
        ):
            fit_params["groups"] = groups  # For example, a grid search that uses GroupKFold.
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
        """Set the fitted attributes, and return the warnings to show to the user."""
        raise NotImplementedError
