"""A classifier from its name, and its scores."""

import warnings
from collections.abc import Mapping
from inspect import signature
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.utils import all_estimators
from sklearn.utils.validation import check_is_fitted

from skewcast._utils.errors import SkewcastError, listing, suggestion
from skewcast._utils.own_code import imported
from skewcast.measures.counts import Floats

_ROWS_PER_COEFFICIENT = 10
_METHODS = ("fit", "predict_proba")
"""An estimator has one of these. The parts of a calibrated classifier have only the second."""


def build_classifier(given: Any, seed: int, parameters: Mapping[str, Any] | None = None) -> Any:
    """An unfitted classifier with a fixed seed.

    `given` is "logistic", a name in scikit-learn, an import path, or an estimator to copy.
    """
    try:
        if given is None or given == "logistic":
            estimator = LogisticRegression(max_iter=1000).set_params(**parameters or {})
        elif isinstance(given, str):
            estimator = _class_named(given)(**parameters or {})
        else:
            estimator = clone(given)
        if not (hasattr(estimator, "get_params") and is_classifier(estimator)):
            raise TypeError("it is not a classifier")
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except Exception as error:  # A user's module can fail in any way.
        raise SkewcastError(f"Cannot use the classifier {given!r}: {error}") from error
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))
    return estimator


def fit_converges(estimator: Any, X: Any, y: Any, **fit_params: Any) -> bool:
    """Fit it in place, and say whether it converged instead of warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(X, y, **fit_params)
    return not any(issubclass(each.category, ConvergenceWarning) for each in caught)


def gives_probabilities(estimator: Any) -> bool:
    """An unfitted stack with its default last step has no methods yet, not even `predict`."""
    if hasattr(estimator, "__sklearn_tags__") and not hasattr(estimator, "predict"):
        return bool(is_classifier(estimator))
    return hasattr(estimator, "predict_proba")


def gives_scores(estimator: Any) -> bool:
    return gives_probabilities(estimator) or hasattr(estimator, "decision_function")


def check_gives_scores(estimator: Any) -> None:
    if not gives_scores(estimator):
        raise SkewcastError(f"{estimator!r} is no classifier that gives scores.")


def check_two_classes(model: Any) -> None:
    if len(model.classes_) != 2:
        raise SkewcastError(f"The model must have two classes, not {listing(model.classes_)}.")


def probabilities(model: Any, X: Any) -> Floats:
    """Each row's chance of having the positive label."""
    scores = own_scores(model, X)
    return scores if hasattr(model, "predict_proba") else np.asarray(expit(scores))


def own_scores(model: Any, X: Any) -> Floats:
    """Each row's chance of the second class, or else its `decision_function`."""
    has_chances = hasattr(model, "predict_proba")
    return _finite(model.predict_proba(X)[:, 1] if has_chances else model.decision_function(X))


def gives_second_class(model: Any, X: Any) -> np.ndarray:
    """Whether the model's own `predict` gives each row the second of its two classes."""
    return np.asarray(np.ravel(model.predict(X)) == model.classes_[1])


def responses(model: Any, X: Any) -> Floats:
    """The model's scores, or its decisions as 0 and 1 if it gives no scores."""
    return own_scores(model, X) if gives_scores(model) else gives_second_class(model, X) * 1.0


def log_odds(model: Any, X: Any) -> Floats:
    """Each row's log-odds, or its `decision_function`: chances near 0 and 1 lose their order."""
    if hasattr(model, "decision_function"):
        scores = model.decision_function(X)
    else:
        chances = np.asarray(model.predict_proba(X), dtype=float)
        scores = logit(1e-6 + (1 - 2e-6) * (chances if chances.ndim == 1 else chances[:, -1]))
    return _finite(scores)


def n_coefficients(model: Any) -> int | None:
    """The number of a linear model's coefficients, or None for any other model."""
    last = last_step(model)
    return int(np.prod(np.shape(last.coef_))) if hasattr(last, "coef_") else None


def can_memorise(estimator: Any, n_rows: int) -> bool:
    count = n_coefficients(estimator)
    return count is None or _ROWS_PER_COEFFICIENT * count > n_rows


def is_fitted(estimator: Any) -> bool:
    """An object from outside scikit-learn can only be taken as it is."""
    if not hasattr(estimator, "__sklearn_tags__"):
        return True
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def parts_of(model: Any) -> list[Any]:
    """The model and every estimator that it holds, however they are nested.

    It assumes nothing about their roles. A caller that relies on a part checks it by trial.
    """
    parts: dict[int, Any] = {}
    waiting = [model]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list | tuple):
            waiting += part
        elif id(part) not in parts and any(hasattr(type(part), name) for name in _METHODS):
            parts[id(part)] = part
            waiting += getattr(part, "__dict__", {}).values()
    return list(parts.values())


def has_own_steps(estimator: Any) -> bool:
    """Whether the estimator prepares its input itself, as a Pipeline does."""
    return any(hasattr(part, "transform") for part in parts_of(estimator)[1:])


def last_step(model: Any) -> Any:
    return last_step(model[-1]) if hasattr(model, "steps") else model


def weight_parameter(estimator: Any) -> str | None:
    """The name under which `fit` takes `sample_weight` without metadata routing, if it does."""
    if hasattr(estimator, "steps"):
        step, last = estimator.steps[-1]
        return (name := weight_parameter(last)) and f"{step}__{name}"
    parameters = signature(estimator.fit).parameters.values()
    takes = any(
        each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in parameters
    )
    return "sample_weight" if takes else None


def _class_named(name: str) -> Any:
    if "." in name:
        return imported(name)
    known = dict(all_estimators("classifier"))
    if name not in known:
        raise ValueError(f"scikit-learn has none of that name.{suggestion(name, known)}")
    return known[name]


def _finite(given: Any) -> Floats:
    scores = np.array(given, dtype=np.float64)
    if not np.isfinite(scores).all():
        raise SkewcastError("The classifier gave a score that is not a number.")
    return scores
