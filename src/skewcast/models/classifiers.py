"""Building a classifier from its name, inspecting it, and getting its scores."""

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
"""A linear model with at least this many rows per coefficient is assumed not to memorise them."""
_METHODS = ("fit", "predict_proba")
"""The methods by which `parts_of` recognises an estimator. One is enough, because the parts of a
calibrated classifier have only `predict_proba`."""


def build_classifier(given: Any, seed: int, parameters: Mapping[str, Any] | None = None) -> Any:
    """Return an unfitted classifier, with `seed` in every `random_state` that was not set.

    `given` is "logistic", the name of a scikit-learn classifier, an import path, or an estimator to
    clone. `parameters` apply only to a classifier that is named.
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
    """Fit the estimator in place and return whether it converged, suppressing its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(X, y, **fit_params)
    return not any(issubclass(each.category, ConvergenceWarning) for each in caught)


def gives_probabilities(estimator: Any) -> bool:
    """Return whether the estimator has `predict_proba`, or will have it once it is fitted.

    An unfitted `StackingClassifier` with the default final estimator has no such method yet, nor
    even `predict`.
    """
    if hasattr(estimator, "__sklearn_tags__") and not hasattr(estimator, "predict"):
        return bool(is_classifier(estimator))
    return hasattr(estimator, "predict_proba")


def gives_scores(estimator: Any) -> bool:
    """Return whether the estimator has `predict_proba` or `decision_function`."""
    return gives_probabilities(estimator) or hasattr(estimator, "decision_function")


def check_gives_scores(estimator: Any) -> None:
    if not gives_scores(estimator):
        raise SkewcastError(f"{estimator!r} is not a classifier that gives scores.")


def check_two_classes(model: Any) -> None:
    if len(model.classes_) != 2:
        raise SkewcastError(f"The model must have two classes, not {listing(model.classes_)}.")


def probabilities(model: Any, X: Any) -> Floats:
    """Return each row's probability of the model's second class.

    For a model without `predict_proba`, it is the logistic function of `decision_function`.
    """
    scores = own_scores(model, X)
    return scores if hasattr(model, "predict_proba") else np.asarray(expit(scores))


def own_scores(model: Any, X: Any) -> Floats:
    """Return each row's probability of the second class, or failing that its decision function."""
    has_probabilities = hasattr(model, "predict_proba")
    return _finite(
        model.predict_proba(X)[:, 1] if has_probabilities else model.decision_function(X)
    )


def gives_second_class(model: Any, X: Any) -> np.ndarray:
    """Return, for each row, whether the model's `predict` gives the second of its two classes."""
    return np.asarray(np.ravel(model.predict(X)) == model.classes_[1])


def responses(model: Any, X: Any) -> Floats:
    """Return the model's scores, or its decisions as 0 and 1 if it gives no scores."""
    return own_scores(model, X) if gives_scores(model) else gives_second_class(model, X) * 1.0


def log_odds(model: Any, X: Any) -> Floats:
    """Return each row's `decision_function`, or failing that the log-odds of its probability.

    The decision function is preferred because rounding makes ties of probabilities near 0 and 1.
    """
    if hasattr(model, "decision_function"):
        scores = model.decision_function(X)
    else:
        given = np.asarray(model.predict_proba(X), dtype=float)
        scores = logit(1e-6 + (1 - 2e-6) * (given if given.ndim == 1 else given[:, -1]))
    return _finite(scores)


def n_coefficients(model: Any) -> int | None:
    """Return the number of a linear model's coefficients, or None for any other model."""
    last = last_step(model)
    return int(np.prod(np.shape(last.coef_))) if hasattr(last, "coef_") else None


def can_memorise(estimator: Any, n_rows: int) -> bool:
    """Return whether a fitted model may be flexible enough to overfit `n_rows` training rows."""
    count = n_coefficients(estimator)
    return count is None or _ROWS_PER_COEFFICIENT * count > n_rows


def is_fitted(estimator: Any) -> bool:
    """Return whether the estimator is fitted.

    An object that does not follow scikit-learn's API cannot be checked, and counts as fitted.
    """
    if not hasattr(estimator, "__sklearn_tags__"):
        return True
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def parts_of(model: Any) -> list[Any]:
    """Return the model followed by every estimator inside it, however deeply they are nested.

    Nothing is assumed about the role of a part, so a caller that relies on one must test it.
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
    """Return whether the estimator preprocesses its own input, as a `Pipeline` does."""
    return any(hasattr(part, "transform") for part in parts_of(estimator)[1:])


def last_step(model: Any) -> Any:
    """Return the final estimator of a possibly nested `Pipeline`, or any other model itself."""
    return last_step(model[-1]) if hasattr(model, "steps") else model


def weight_parameter(estimator: Any) -> str | None:
    """Return the name under which `fit` takes weights without metadata routing, or None."""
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
        raise ValueError(f"scikit-learn has no classifier of that name.{suggestion(name, known)}")
    return known[name]


def _finite(given: Any) -> Floats:
    scores = np.array(given, dtype=np.float64)
    if not np.isfinite(scores).all():
        raise SkewcastError("The classifier gave a score that is not a number.")
    return scores
