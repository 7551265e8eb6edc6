"""Validate the arguments other than the predictors that every estimator's `fit` takes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_consistent_length, column_or_1d

from skewcast._utils.errors import SkewcastError, as_bad_input, listing
from skewcast._utils.splits import Rows, among
from skewcast.data.identifiers import find_copies, persons_of
from skewcast.data.outcomes import which_is_favourable
from skewcast.data.sensitive_features import Groups, refuse_misaligned


class Training(NamedTuple):
    """The validated target, groups, weights and people of the training rows."""

    classes: np.ndarray
    """The two labels of the target, sorted."""
    target: np.ndarray
    """Each row's label, as an index into `classes`."""
    groups: Groups
    weights: np.ndarray | None
    persons: Rows | None = None
    """A person code for each row, or None if nobody has several rows."""

    def take(self, rows: np.ndarray) -> "Training":
        weights = None if self.weights is None else self.weights[rows]
        persons = among(self.persons, rows)
        return Training(self.classes, self.target[rows], self.groups.take(rows), weights, persons)


def require_favourable(favourable: object, classes: np.ndarray) -> None:
    """Ask for the favourable label if it is not given and the labels are text.

    By convention 1 and True are favourable, but the alphabetical order of two words means nothing.
    """
    if favourable is None and isinstance(classes[0], str):
        choices = {str(label): f"a prediction of {str(label)!r}" for label in classes}
        raise which_is_favourable(choices)


def checked_training(
    X: Any, y: Any, sensitive_features: Any, sample_weight: Any, person_ids: Any = None
) -> Training:
    """Validate and encode the arguments of `fit`. `person_ids` is what `fit` calls `groups`."""
    refuse_misaligned(
        X=X,
        y=y,
        sensitive_features=sensitive_features,
        sample_weight=sample_weight,
        groups=person_ids,
    )
    with as_bad_input():
        labels = column_or_1d(_with_numpy_types(y), warn=True)
        check_classification_targets(labels)
        classes, target = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            raise SkewcastError(
                "Only binary classification is supported: y must have two classes, but has "
                f"{len(classes)} {'class' if len(classes) == 1 else 'classes'}: {listing(classes)}."
            )
        groups = Groups.of(sensitive_features)
        check_consistent_length(X, target, groups.codes)
        groups.check_for_fitting()
        persons = find_copies(X) if person_ids is None else persons_of(person_ids)
        check_consistent_length(target, person_ids)
        if sample_weight is None:
            return Training(classes, target, groups, None, persons)
        weights = _check_sample_weight(sample_weight, target, ensure_non_negative=True)
    if not np.bincount(target, weights).all():
        raise SkewcastError("One class of y has a sample_weight of zero in all its rows.")
    return Training(classes, target, groups, np.asarray(weights, dtype=np.float64), persons)


def _with_numpy_types(y: Any) -> Any:
    """Convert pandas types to NumPy types.

    scikit-learn would turn nullable or categorical True and False into 1.0 and 0.0.
    """
    is_pandas = isinstance(y, pd.Series | pd.DataFrame | pd.api.extensions.ExtensionArray)
    if is_pandas and not np.any(pd.isna(y)):
        return np.asarray(pd.DataFrame(y).astype(object).infer_objects()).reshape(y.shape)
    return y
