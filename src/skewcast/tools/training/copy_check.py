"""Whether a user's fitted model and its copy, trained anew on their file, are the same model.

They need not agree on every row, since the user may have trained on other rows. But the model may
also have had weights, resampled rows or other units, which its pickle does not record.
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
"""Differing decisions are not mentioned up to this share of the rows with the rarer decision."""
_MEMORISED = 0.02
"""A model that is wrong about fewer of the file's rows has learnt them by heart."""
_MIXED_ROWS = 5000
_FEWEST_ROWS = 30
_NOTABLE = 0.02
"""A group's rate of decisions that differs by more than this is a warning, and not a note."""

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
    """Refuse a copy that differs by more than other training rows explain, and note the rest.

    `model_input` and `X` are the same rows, as the model and as its fitted copy take them.
    """
    is_second = y == model.classes_[1]
    decide = _way_to_decide(model, model_input, is_second)
    theirs, seen = decide(model, model_input), decide(copy, X)
    rarer = min(theirs.mean(), 1 - theirs.mean())
    if np.mean(theirs != is_second) < _MEMORISED and np.mean(seen != is_second) < _MEMORISED:
        _check_on_new_rows(model, model_input, copy, X, y, decide)
    if np.mean(theirs != seen) <= _NEGLIGIBLE * rarer:
        return
    # The user's model may or may not have seen a row, which matters much to a flexible one.
    unseen = cross_fit(copy, X, y, splits_of(stratified_folds(is_second, 0)), decide).scores == 1
    noise = float(np.mean(seen != unseen))
    differing = min(np.mean(theirs != seen), np.mean(theirs != unseen))

    members = {"all the rows": np.ones(len(y), dtype=bool)} | {
        f"the rows whose {cells.name} is {label}": inside
        for cells in groups
        for label in cells.cat.categories
        if (inside := (cells == label).to_numpy()).sum() >= _FEWEST_ROWS
    }

    def nearest_rate(rows: np.ndarray) -> float:
        return float(
            np.clip(theirs[rows].mean(), *sorted([seen[rows].mean(), unseen[rows].mean()]))
        )

    def shift(rows: np.ndarray) -> float:
        """How far a group's rates lie apart, less twice the standard error of that."""
        error = np.sqrt(np.mean(theirs[rows] != unseen[rows]) / rows.sum())
        return float(abs(theirs[rows].mean() - nearest_rate(rows)) - 2 * error)

    whose, rows = max(members.items(), key=lambda item: shift(item[1]))
    figures = (
        f"Your model and its copy, trained anew on this file, decide alike for {1 - differing:.0%} "
        f"of the rows. Yours gives {str(model.classes_[1])!r} to {theirs[rows].mean():.1%} of "
        f"{whose}, and the copy to {nearest_rate(rows):.1%}."
    )
    if differing > 3 * noise + 0.1 * rarer or shift(rows) > _NOTABLE + 2 * min(noise, _NOTABLE):
        raise _another_model(figures)
    (table.warnings if shift(rows) > _NOTABLE else table.notes).append(figures)


def _check_on_new_rows(
    model: Any, model_input: Any, copy: Any, X: Any, y: np.ndarray, decide: Decide
) -> None:
    """Two forests that know the file by heart agree on it, however they were trained.

    So they are compared on made-up rows, each of which mixes the cells of two real ones.
    """
    rng = stream("mixed rows")
    first, second = rng.integers(len(y), size=(2, min(len(y), _MIXED_ROWS), 1))
    sources = np.where(rng.random((len(first), X.shape[1])) < 0.5, first, second)

    def mixed(rows: Any) -> Any:
        if not isinstance(rows, pd.DataFrame):
            return np.take_along_axis(rows, sources, axis=0)
        columns = zip(rows.items(), sources.T, strict=True)
        return pd.DataFrame({name: cells.array[places] for (name, cells), places in columns})

    new = mixed(X)
    theirs, ours = decide(model, mixed(model_input)).mean(), decide(copy, new).mean()
    if abs(theirs - ours) <= _NOTABLE:
        return
    refits = (
        clone(copy).fit(rows_of(X, training), y[training])
        for training, _ in splits_of(stratified_folds(y == model.classes_[1], 0))
    )
    if abs(theirs - ours) > _NOTABLE + 3 * np.std([decide(each, new).mean() for each in refits]):
        raise _another_model(
            "Your model and its copy, trained anew on this file, both know its rows by heart. "
            f"Yours gives {str(model.classes_[1])!r} to {theirs:.1%} of new rows that mix their "
            f"cells, and the copy to {ours:.1%}."
        )


def _another_model(figures: str) -> SkewcastError:
    return SkewcastError(
        f"{figures} So a report on the copy would not be about your model. If you trained it with "
        "weights, on resampled rows or on converted columns, put those steps into its Pipeline. If "
        "you left rows out, give only the rows that it was trained on. To judge it as it is, score "
        "a file with skewcast predict, and audit that. To judge a model with its settings on this "
        "file, give sklearn.base.clone(model)."
    )


def _way_to_decide(model: Any, X: Any, is_second: np.ndarray) -> Decide:
    """Two models that select nearly nobody agree trivially, so those get a lower threshold."""
    if not misses_an_outcome(gives_second_class(model, X), is_second):
        return gives_second_class
    threshold = np.quantile(responses(model, X), 1 - is_second.mean())
    return lambda fitted, rows: responses(fitted, rows) > threshold
