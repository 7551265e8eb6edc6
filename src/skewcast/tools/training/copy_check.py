"""A check that a user's fitted model and its retrained copy are the same kind of model.

The two need not agree on every row, because the user may have trained on other rows. But the user
may also have trained with weights, on resampled rows or in other units. A pickle records none of
those, and a report on the copy would then not describe the user's model.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast._utils.splits import splits_of
from skewcast.data.user_table import UserTable
from skewcast.measures.parity import misses_an_outcome
from skewcast.models.classifiers import gives_second_class, responses
from skewcast.models.crossfit import cross_fit, stratified_folds
from skewcast.models.subsets import rows_of

_NEGLIGIBLE = 0.01
"""The share of differing decisions that goes unmentioned, relative to the share of rows that get
the rarer decision."""
_MEMORISED = 0.02
"""A model that is wrong on less than this share of the rows is taken to have memorised them."""
_MIXED_ROWS = 5000
"""The most synthetic rows on which two such models are compared, which limits the time taken."""
_FEWEST_ROWS = 30
"""The fewest rows that a category needs for its rates of decisions to be compared."""
_NOTABLE = 0.02
"""A difference in a rate of decisions that is larger than this gets a warning instead of a note."""

Decide = Callable[[Any, Any], np.ndarray]


def check_copy(
    model: Any,
    model_input: Any,
    copy: Any,
    X: Any,
    y: np.ndarray,
    groups: Sequence[pd.Series],
    table: UserTable,
) -> None:
    """Refuse a copy that differs from the model by more than other training rows would explain.

    A smaller difference is added to the table's notes or warnings. `model_input` and `X` hold the
    same rows, in the forms that the model and its fitted copy take. `groups` holds the protected
    columns.
    """
    is_second = y == model.classes_[1]
    decide = _decision_rule(model, model_input, is_second)
    original, seen = decide(model, model_input), decide(copy, X)
    rarer = min(original.mean(), 1 - original.mean())
    if np.mean(original != is_second) < _MEMORISED and np.mean(seen != is_second) < _MEMORISED:
        _check_on_new_rows(model, model_input, copy, X, y, decide)
    if np.mean(original != seen) <= _NEGLIGIBLE * rarer:
        return
    # A flexible model treats its training rows differently, and it is unknown which rows the user's
    # model saw. So it is compared with both the copy's in-sample and its out-of-fold decisions.
    unseen = cross_fit(copy, X, y, splits_of(stratified_folds(is_second, 0)), decide).scores == 1
    noise = float(np.mean(seen != unseen))
    differing = min(np.mean(original != seen), np.mean(original != unseen))

    members = {"all the rows": np.ones(len(y), dtype=bool)} | {
        f"the rows whose {cells.name} is {label}": inside
        for cells in groups
        for label in cells.cat.categories
        if (inside := (cells == label).to_numpy()).sum() >= _FEWEST_ROWS
    }

    def nearest_rate(rows: np.ndarray) -> float:
        """Return the rate nearest to the model's, between the copy's on seen and unseen rows."""
        return float(
            np.clip(original[rows].mean(), *sorted([seen[rows].mean(), unseen[rows].mean()]))
        )

    def shift(rows: np.ndarray) -> float:
        """Return the difference between the two rates, minus twice its standard error."""
        error = np.sqrt(np.mean(original[rows] != unseen[rows]) / rows.sum())
        return float(abs(original[rows].mean() - nearest_rate(rows)) - 2 * error)

    whose, rows = max(members.items(), key=lambda item: shift(item[1]))
    figures = (
        f"Your model and a copy that was retrained on this file agree on {1 - differing:.0%} of "
        f"the rows. Yours gives {str(model.classes_[1])!r} to {original[rows].mean():.1%} of "
        f"{whose}, and the copy to {nearest_rate(rows):.1%}."
    )
    if differing > 3 * noise + 0.1 * rarer or shift(rows) > _NOTABLE + 2 * min(noise, _NOTABLE):
        raise _another_model(figures)
    (table.warnings if shift(rows) > _NOTABLE else table.notes).append(figures)


def _check_on_new_rows(
    model: Any, model_input: Any, copy: Any, X: Any, y: np.ndarray, decide: Decide
) -> None:
    """Compare two models that have memorised the table on synthetic rows.

    Two such models, like two random forests, agree on the table however they were trained. Each
    synthetic row mixes the cells of two real rows, so neither model has seen it.
    """
    rng = stream("mixed rows")
    first, second = rng.integers(len(y), size=(2, min(len(y), _MIXED_ROWS), 1))
    sources = np.where(rng.random((len(first), X.shape[1])) < 0.5, first, second)

    def mixed(rows: Any) -> Any:
        if not isinstance(rows, pd.DataFrame):
            return np.take_along_axis(rows, sources, axis=0)
        columns = zip(rows.items(), sources.T, strict=True)
        return pd.DataFrame({name: cells.array[indices] for (name, cells), indices in columns})

    new = mixed(X)
    original, copied = decide(model, mixed(model_input)).mean(), decide(copy, new).mean()
    if abs(original - copied) <= _NOTABLE:
        return
    refits = (
        clone(copy).fit(rows_of(X, training), y[training])
        for training, _ in splits_of(stratified_folds(y == model.classes_[1], 0))
    )
    if abs(original - copied) > _NOTABLE + 3 * np.std(
        [decide(each, new).mean() for each in refits]
    ):
        raise _another_model(
            "Your model and a copy that was retrained on this file both know its rows by heart, so "
            "they were compared on new rows that mix the cells of real ones. Yours gives "
            f"{str(model.classes_[1])!r} to {original:.1%} of those, and the copy to {copied:.1%}."
        )


def _another_model(figures: str) -> SkewcastError:
    """Return the error that refuses the copy, and says what the user can do instead."""
    return SkewcastError(
        f"{figures} So a report on the copy would not be about your model. If you trained it with "
        "weights, on resampled rows or on converted columns, put those steps into its Pipeline. If "
        "you left rows out, give only the rows that it was trained on. To judge it as it is, score "
        "a file with skewcast predict, and audit that. To judge a model with its settings on this "
        "file, give sklearn.base.clone(model)."
    )


def _decision_rule(model: Any, X: Any, is_second: np.ndarray) -> Decide:
    """Return the function that gives the decisions on which the two models are compared.

    It is normally the model's `predict`. But two models that give nearly everyone the same decision
    agree trivially, so they are compared at the threshold that selects the base rate.
    """
    if not misses_an_outcome(gives_second_class(model, X), is_second):
        return gives_second_class
    threshold = np.quantile(responses(model, X), 1 - is_second.mean())
    return lambda fitted, rows: responses(fitted, rows) > threshold
