"""Finding the form of the table on which a copy of a user's fitted model reproduces that model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, listing, option
from skewcast.data.datasets.predictors import MAX_FEATURES, PredictorOptions
from skewcast.data.outcomes import outcome_key
from skewcast.data.reader.labels import matching
from skewcast.data.user_table import UserTable
from skewcast.measures.ranks import plain_auc
from skewcast.models.classifiers import check_two_classes, responses
from skewcast.models.model_input import Columns, input_names
from skewcast.models.probing import are_equal, try_responses, used_columns
from skewcast.tools.training.copy_check import check_copy
from skewcast.tools.training.own_model import Filling, OwnModel, fitted_copies, least_filling
from skewcast.tools.training.unfitted_model import ways_to_train

_CLEAR_AUC = 0.1
"""How far from 0.5 the AUC must be to show which label of the file a model's class stands for."""


class _Match(NamedTuple):
    """One way to hand the table to the model, with the copy that was trained in that way."""

    own: OwnModel
    copy: Any
    model_input: Any
    """The rows in the form that the user's fitted model takes."""


def fitted_model(
    model: Any,
    estimator: Any,
    table: UserTable,
    outcomes: pd.Series,
    groups: Sequence[pd.Series],
    options: PredictorOptions,
) -> OwnModel:
    """Return the way to hand the table to copies of a fitted model.

    `estimator` is the unfitted clone of `model`. An error is raised if the retrained copy decides
    too differently from the model.
    """
    check_two_classes(model)
    if names := input_names(model, table):
        own, copy, X = _by_name(model, estimator, table, outcomes, names, options)
    else:
        own, copy, X = _by_position(model, estimator, table, outcomes, options)
    pairs = list(zip(outcomes.cat.categories, map(str, own.classes), strict=True))
    if any(outcome_key(label) != outcome_key(learnt) for label, learnt in pairs):
        table.notes.append(
            "The model's labels differ from the file's. Its scores show that its label "
            f"{pairs[1][1]!r} stands for the file's {pairs[1][0]!r}."
        )
    check_copy(model, X, copy, own.features(), own.classes[outcomes.cat.codes], groups, table)
    return own


def _by_name(
    model: Any,
    estimator: Any,
    table: UserTable,
    outcomes: pd.Series,
    names: list[str],
    options: PredictorOptions,
) -> _Match:
    """Find the best match for a model that was fitted on a DataFrame with the columns `names`."""
    if len(names) > MAX_FEATURES:
        raise SkewcastError(f"The model takes over {MAX_FEATURES} columns, which is the limit.")
    columns = Columns(table, names)

    def takes(filling: Filling) -> bool:
        with suppress(SkewcastError):
            return bool(columns.for_model(model, filling))
        return False

    filling = least_filling(columns.tidy, takes) or {}
    X, doubts = columns.for_model(model, filling)
    table.warnings += doubts
    classes = _paired_classes(model, X, outcomes)
    scores, used = responses(model, X), set(used_columns(model, X))

    # A file does not record which columns had the object or category dtype when the user trained.
    # A model may select its columns by dtype during `fit`, so each likely choice is tried.
    text = [name for name in X if X[name].dtype.kind == "O" or matching(name, options.categorical)]
    typings = product((object, "category"), (text, [*text, *columns.learnt_labels(model)]))
    distinct: dict[str, pd.DataFrame] = {}
    for typed in [X, *(X.astype(dict.fromkeys(some, kind)) for kind, some in typings)]:
        distinct.setdefault(str(list(typed.dtypes)), typed)
    ways = (OwnModel.taking(typed, filling) for typed in distinct.values())
    matches = []
    for own, copy in fitted_copies(estimator, ways, classes[outcomes.cat.codes]):
        copy_scores, copy_used = responses(copy, own.X), set(used_columns(copy, own.X))
        distance = len(used - copy_used), np.abs(copy_scores - scores).mean().round(9)
        own = replace(own, classes=classes, used=[name for name in X if name in used | copy_used])
        matches.append((distance, _Match(own, copy, X)))
        if are_equal(copy_scores, scores):
            break
    return min(matches, key=lambda pair: pair[0])[1]


def _by_position(
    model: Any, estimator: Any, table: UserTable, outcomes: pd.Series, options: PredictorOptions
) -> _Match:
    """Find the best match for a model that was fitted on an array.

    The array may have held raw or encoded predictors, so both are tried.
    """
    target = outcomes.cat.codes.to_numpy()
    matches = []
    for way in ways_to_train(estimator, table, model.classes_[target], options):
        X = np.asarray(way.features())
        if (scores := try_responses(model, X)) is not None:
            way = replace(way, classes=_paired_classes(model, X, outcomes), used=list(way.X))
            with suppress(SkewcastError):
                own, copy = next(fitted_copies(estimator, [way], way.classes[target]))
                distance = np.abs(responses(copy, own.features()) - scores).mean().round(9)
                matches.append((distance, _Match(own, copy, X)))
    if not matches:
        raise SkewcastError(
            "The model was fitted without column names, and cannot score this file's predictors. "
            "Fit it on a DataFrame, or leave the other columns out with --ignore. To judge a model "
            "with its settings on this file, give sklearn.base.clone(model)."
        )
    return min(matches, key=lambda pair: pair[0])[1]


def _paired_classes(model: Any, X: Any, outcomes: pd.Series) -> np.ndarray:
    """Return the model's labels for the file's negative and positive outcome, in that order.

    If the model and the file name their labels differently, the model's scores decide the pairing,
    because its 1 can stand for the file's "no".
    """
    classes, labels = np.asarray(model.classes_), list(outcomes.cat.categories)
    model_keys, file_keys = (list(map(outcome_key, each)) for each in (classes, labels))
    if set(model_keys) == set(file_keys):
        return classes if model_keys == file_keys else classes[::-1]
    auc = plain_auc(responses(model, X), outcomes.cat.codes.to_numpy())
    if abs(auc - 0.5) < _CLEAR_AUC:
        pairs = dict(zip(labels, map(str, classes), strict=True))
        relabelling = option("relabel", {str(outcomes.name): pairs})
        raise SkewcastError(
            f"The model's classes are {listing(classes)}, but the file has other labels. Match "
            f"them up, as in {relabelling}, and use the model's labels in --positive and "
            "--favourable."
        )
    return classes if auc > 0.5 else classes[::-1]
