"""A pickled classifier: the user's own, or one that a search has saved."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import joblib
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import InconsistentVersionWarning

from skewcast._utils.errors import SkewcastError


def pickled(model: Any) -> bytes:
    try:
        return pickle.dumps(model)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise SkewcastError(f"The classifier cannot be saved: {error}") from error


def load_model(path: Path) -> Any:
    """From pickle or joblib. Another version of scikit-learn could silently score otherwise."""
    try:
        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            model = joblib.load(path)
    except InconsistentVersionWarning as found:
        theirs = found.original_sklearn_version
        raise SkewcastError(
            f"{path} was saved with scikit-learn {theirs}, and this is "
            f"{found.current_sklearn_version}. Train and save it again here, or run: pip install "
            f"scikit-learn=={theirs}"
        ) from None
    except Exception as error:  # A pickle can fail in any way.
        raise SkewcastError(f"Could not load {path} as a pickled model: {error!r}.") from error
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise SkewcastError(f"{path} holds a {type(model).__name__}, and no classifier.")
    return model
