"""Finding the columns for a user's unfitted model, which has no record of what it takes."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError
from skewcast.data.datasets.predictors import MAX_FEATURES, PredictorOptions, read_predictors
from skewcast.data.user_table import UserTable
from skewcast.models.classifiers import has_own_steps
from skewcast.models.encoding import encoder_for
from skewcast.models.model_input import Columns, filled
from skewcast.models.probing import used_columns
from skewcast.tools.training.own_model import (
    Filling,
    OwnModel,
    fitted_copies,
    least_filling,
    trains_on,
)


def unfitted_model(
    estimator: Any, table: UserTable, outcomes: pd.Series, options: PredictorOptions
) -> OwnModel:
    """Return the first way of handing over the table on which the model can be trained."""
    classes = table.typed_labels(outcomes)
    y = classes[outcomes.cat.codes]
    own, fitted = next(fitted_copies(estimator, ways_to_train(estimator, table, y, options), y))
    used = list(own.X) if own.encoder else used_columns(fitted, own.X)
    return replace(own, classes=classes, used=used)


def ways_to_train(
    estimator: Any, table: UserTable, y: np.ndarray, options: PredictorOptions
) -> Iterator[OwnModel]:
    """Yield the forms of the predictors to try, in order of preference.

    The predictors normally come first as they are, and then encoded for a model that fails on
    those.
    """
    has_steps = has_own_steps(estimator)
    if has_steps:
        options = options._replace(most_levels=MAX_FEATURES)
    predictors, notes = _predictors(table, options._replace(missing="keep"))
    columns = Columns(table, list(predictors))
    categories = predictors.select_dtypes("category")
    codes = [name for name in categories if columns.tidy[name].dtype.kind in "iuf"]
    encoded = (
        _encoded(table, options._replace(missing=missing), standardise=not has_steps)
        for missing in ("keep", "impute")
    )
    # A classifier without its own preprocessing would silently treat numeric codes as amounts.
    if codes and not has_steps:
        yield from encoded
    tidy = columns.tidy.astype(dict.fromkeys(codes, object))
    for X in (tidy, columns.plain):
        if own := _with_required_columns(estimator, table, X, y):
            asked = [repr(name) for name in own.X if name not in X]
            true_notes = [note for note in notes if not any(name in note for name in asked)]
            yield replace(own, notes=[*true_notes, *own.notes])
    # The trials above used a sample, which may have been too small, so try all the rows too.
    own = OwnModel.taking(tidy, {})
    yield replace(own, notes=[*notes, *own.notes])
    yield from encoded


def _with_required_columns(
    estimator: Any, table: UserTable, predictors: pd.DataFrame, y: np.ndarray
) -> OwnModel | None:
    """Return the predictors together with any other columns that the model cannot do without.

    The other columns are protected or left-out ones that the model selects by name. The result is
    None if the model cannot be trained even with all of them.
    """
    header = list(dict.fromkeys(map(str, table.frame.columns)))

    def attempt(extra: dict[str, pd.Series]) -> OwnModel | None:
        X = predictors.assign(**extra)
        X = X[[name for name in header if name in X]]
        filling = least_filling(X, partial(_trains_once_filled, estimator, X, y))
        return None if filling is None else OwnModel.taking(X, filling)

    if own := attempt({}):
        return own
    others = {}
    for name in header:
        if name not in predictors and table.roles.get(name) != "the target":
            with suppress(SkewcastError):  # An unreadable column may not be needed.
                others[name] = Columns(table, [name]).tidy[name]
    for name, cells in others.items():
        if own := attempt({name: cells}):
            return own
    if own := attempt(others):
        for name in list(others):
            fewer = {other: cells for other, cells in others.items() if other != name}
            if smaller := attempt(fewer):
                own, others = smaller, fewer
    return own


def _trains_once_filled(estimator: Any, X: pd.DataFrame, y: np.ndarray, filling: Filling) -> bool:
    return trains_on(estimator, filled(X, filling), y)


def _encoded(table: UserTable, options: PredictorOptions, standardise: bool) -> OwnModel:
    """Return the predictors with an encoder, for a model that cannot take them as they are."""
    predictors, notes = _predictors(table, options)
    notes.append(
        "The classifier does not take the columns as they are, so categories are one-hot encoded"
        + (", and numbers are standardised." if standardise else ".")
    )
    return OwnModel(predictors, notes, encoder=encoder_for(predictors, standardise))


def _predictors(table: UserTable, options: PredictorOptions) -> tuple[pd.DataFrame, list[str]]:
    """Return the predictors and the notes about them, leaving the table's own notes unchanged.

    The notes apply only if this form of the predictors is the one that is finally used.
    """
    table = copy(table)
    table.notes = []
    return read_predictors(table, options), table.notes
