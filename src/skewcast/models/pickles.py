"""A pickled classifier: the user's own, or one that a search has saved."""

import pickle
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.frozen import FrozenEstimator

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.reader.labels import matching
from skewcast.models.classifiers import encoders_in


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


def unused_columns(
    model: Any, table: pd.DataFrame, protected: Sequence[str], target: str
) -> list[str]:
    """Those that a fitted model did not learn from. Refuses one that cannot be retrained."""
    if any(isinstance(part, FrozenEstimator) for part in [model, *model.get_params().values()]):
        raise SkewcastError(
            "This model is frozen, so it cannot be trained anew. Score a file with skewcast "
            "predict, and audit that."
        )
    steps = [step for each in encoders_in(model) for step in getattr(each, "transformers", [])]
    if any(
        np.asarray(picked).dtype.kind in "ib" or isinstance(picked, slice) for *_, picked in steps
    ):
        raise SkewcastError("The model picks columns by their place. Let it pick them by name.")
    if not (names := list(getattr(model, "feature_names_in_", []))):
        return []
    if absent := [name for name in names if name not in table]:
        raise SkewcastError(
            f"The model learnt from {listing(absent)}, which the file lacks. If you made those "
            "columns from others, save a Pipeline that makes them."
        )
    if not steps and (used := [name for name in names if matching(name, protected)]):
        raise SkewcastError(
            f"The model learnt from {listing(used)}, and a protected column is no predictor here. "
            "Save it without, or audit its scores."
        )
    return [name for name in table if not matching(name, [*names, *protected, target])]
