"""`--model`: a user's pickled model as the classifier, to be trained anew as they trained it."""

import re
import shlex
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.outcomes import as_users_have_them, favourable_code
from skewcast.data.reader.labels import matching
from skewcast.data.user_table import UserTable
from skewcast.models.classifiers import last_step, picked_columns, probabilities
from skewcast.models.own_columns import OwnColumns, columns_for
from skewcast.models.pickles import load_model

_WITH_THRESHOLD = (FixedThresholdClassifier, TunedThresholdClassifierCV)
_ONE_SIDED = re.compile("class_weight|pos_weight|prior|monoton")
"""Settings that treat the two classes differently."""


def own_model_keywords(options: Namespace, frame: pd.DataFrame) -> dict[str, Any]:
    """For the forecast or the search. One that names no columns is taken like a --classifier."""
    if not options.model:
        return {}
    model = load_model(options.model)
    names = list(getattr(model, "feature_names_in_", []))
    _check_retrainable(model, names, frame, options.protected)
    table = UserTable(frame, options.missing)
    outcomes = table.target(options.target, options.positive)
    labels = list(outcomes.cat.categories)
    flag = "threshold" if options.command == "forecast" else "share"
    keeps_cut = isinstance(last_step(model), _WITH_THRESHOLD) and getattr(options, flag) is None
    if not names:
        if keeps_cut:
            raise SkewcastError(f"This model has a threshold of its own. State it with --{flag}.")
        return {"classifier": model}
    if set(model.classes_) != set(as_users_have_them(labels)):
        _refuse_one_sided(model, outcomes.name, labels)
    X = columns_for(model, table)
    keywords = {flag: _own_cut(model, X, labels, options)} if keeps_cut else {}
    plain = model.estimator_ if isinstance(model, _WITH_THRESHOLD) else model
    kept = [*names, *options.protected, options.target]
    return keywords | {
        "classifier": Pipeline([("own", OwnColumns.of(model, X)), ("classify", plain)]),
        "ignore": [*options.ignore, *(name for name in frame if not matching(name, kept))],
    }


def _check_retrainable(
    model: Any, names: list[str], frame: pd.DataFrame, protected: list[str]
) -> None:
    if any(isinstance(part, FrozenEstimator) for part in [model, *model.get_params().values()]):
        raise SkewcastError(
            "This model is frozen, so it cannot be trained anew. Score a file with skewcast "
            "predict, and audit that."
        )
    picks = picked_columns(model)
    if any(np.asarray(picked).dtype.kind in "ib" or isinstance(picked, slice) for picked in picks):
        raise SkewcastError("The model picks columns by their place. Let it pick them by name.")
    if absent := [name for name in names if name not in frame]:
        raise SkewcastError(
            f"The model learnt from {listing(absent)}, which the file lacks. If you made those "
            "columns from others, save a Pipeline that makes them."
        )
    if not picks and (used := [name for name in names if matching(name, protected)]):
        raise SkewcastError(
            f"The model learnt from {listing(used)}, and a protected column is no predictor here. "
            "Save it without, or audit its scores."
        )


def _refuse_one_sided(model: Any, target: str, labels: list[str]) -> None:
    """If the wrong labels were paired, such a setting would be turned round."""
    if isinstance(last_step(model), _WITH_THRESHOLD) or any(
        _ONE_SIDED.search(name) and not isinstance(value, str | bool | None)
        for name, value in model.get_params().items()
    ):
        pairs = (f"{label}={own}" for label, own in zip(labels, model.classes_, strict=False))
        raise SkewcastError(
            f"The model's settings tell its classes {listing(model.classes_)} apart, and the file "
            f"has other labels. Pair them, as in {shlex.join(['--relabel', target, *pairs])}, and "
            "name the model's in --positive and --favourable."
        )


def _own_cut(model: Any, X: pd.DataFrame, labels: list[str], options: Namespace) -> float:
    """The search's share or the forecast's threshold, as the model's decisions show it."""
    classes, decisions = as_users_have_them(labels), model.predict(X)
    if options.command == "alternatives":
        return float(np.mean(decisions == classes[favourable_code(options.favourable, labels)]))
    chances, selected = probabilities(model, X), decisions == classes[1]
    if classes[1] != model.classes_[1]:
        chances = 1 - chances
    low, high = chances[~selected].max(initial=0), chances[selected].min(initial=1)
    # Its own number can be for either class, or on the scale of its decision_function.
    last = last_step(model)
    own = getattr(last, "best_threshold_", None) or getattr(last, "threshold", None)
    stated = [own, 1 - own] if isinstance(own, float) else []
    return float(next((cut for cut in stated if low <= cut < high), (low + high) / 2))
