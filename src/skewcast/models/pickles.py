"""Saving and loading a pickled classifier, whether the user's own or one found by a search."""

import pickle
import re
import warnings
from pathlib import Path
from typing import Any

import joblib
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import InconsistentVersionWarning

from skewcast._utils.errors import SkewcastError, cause_of
from skewcast._utils.own_code import search_working_folder


def pickled(model: Any) -> bytes:
    try:
        return pickle.dumps(model)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise SkewcastError(f"The classifier cannot be saved: {error}") from error


def load_model(path: Path) -> Any:
    """Load a classifier that was saved by pickle or joblib.

    A model from another version of scikit-learn is refused, because its scores could silently
    differ.
    """
    search_working_folder()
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
        raise SkewcastError(f"Could not load {path} as a pickled model. {_why(error)}") from error
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise SkewcastError(f"{path} holds a {type(model).__name__}, not a classifier.")
    return model


def _why(error: Exception) -> str:
    """Explain why a pickle failed to load, and how to fix it.

    The usual cause is that a pickle holds only the name of a function or class, and not its code.
    """
    if isinstance(error, AttributeError) and "__main__" in str(error):
        name = next((x for x in re.findall(r"'([\w.]+)'", str(error)) if "__main__" not in x), "it")
        return (
            f"It needs {name!r}, which was defined in the script or notebook that saved it. Move "
            f"that to a module in this folder, such as features.py, write `from features import "
            f"{name}` in its place, and then fit and save the model again."
        )
    if isinstance(error, ModuleNotFoundError):
        return (
            f"It needs the module {error.name!r}. Install that module, or run skewcast in the "
            "folder that holds it."
        )
    return f"{type(error).__name__}: {cause_of(error)}."
