"""How a table is handed to a user's own model.

The model is a black box. As in `cross_val_predict`, it is cloned, gets the columns as the user's
own pandas would hold them, and gets the target's own labels. What else it needs is found by trial.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from skewcast._utils.errors import SkewcastError, cause_of, listing
from skewcast.mitigation.alternatives.features import usual_value
from skewcast.models.classifiers import responses
from skewcast.models.model_input import filled
from skewcast.models.probing import trial_rows

Filling = Mapping[str, object]
"""By column, the value that takes the place of its blanks."""


@dataclass(frozen=True)
class OwnModel:
    X: pd.DataFrame
    """The columns that the model takes, in the rows that have an outcome."""
    notes: Sequence[str]
    filling: Filling = field(default_factory=dict)
    encoder: Any = None
    """A step that stands before a model which cannot take the columns as they are."""
    classes: np.ndarray = field(default_factory=lambda: np.arange(2))
    """The model's labels for the negative and the positive outcome."""
    used: Sequence[str] = ()
    """The columns on which its scores depend."""
    hidden: Sequence[str] = ()
    """The columns that it takes, but in which everyone is to have the same value."""

    @classmethod
    def taking(cls, X: pd.DataFrame, filling: Filling) -> Self:
        """For a model that takes these columns without an encoder."""
        X = filled(X, filling)
        notes = []
        if blank := [name for name in X if X[name].hasnans]:
            notes.append(f"Left missing values to the model: {listing(blank)}.")
        if filling:
            notes.append(
                f"The model has no rule for missing values in {listing(filling)}, so they are "
                "filled with the median, or with the commonest label."
            )
        return cls(X, notes, filling)

    def features(self) -> Any:
        """X as the classifier itself takes it."""
        same = {name: usual_value(self.X[name]).array.repeat(len(self.X)) for name in self.hidden}
        X = self.X.assign(**same)
        return X if self.encoder is None else clone(self.encoder).fit_transform(X)


def fitted_copies(
    estimator: Any, ways: Iterable[OwnModel], y: np.ndarray
) -> Iterator[tuple[OwnModel, Any]]:
    """Each way in which the estimator can be trained, with the copy that results from it."""
    errors = []
    has_succeeded = False
    for way in ways:
        try:
            copy = _fitted(estimator, way.features(), y)
        except Exception as error:  # A user's model can fail in any way.
            errors.append(error)
        else:
            has_succeeded = True
            yield way, copy
    if not has_succeeded:
        first, last = cause_of(errors[0]), cause_of(errors[-1])
        # Any bare classifier fails on text, so that says nothing about what is wrong with this one.
        cause = last if "convert string to float" in first else first
        raise SkewcastError(f"The classifier failed on these predictors: {cause}.") from errors[0]


def trains_on(estimator: Any, X: pd.DataFrame, y: np.ndarray) -> bool:
    """Whether a copy can be fitted on a sample of X that has a blank of each column with any."""
    rows = np.union1d(trial_rows(y), X.isna().to_numpy().argmax(axis=0))
    try:
        _fitted(estimator, X.iloc[rows], y[rows])
    except Exception:  # A user's model can fail in any way.
        return False
    return True


def least_filling(X: pd.DataFrame, works: Callable[[Filling], bool]) -> Filling | None:
    """The fewest columns whose blanks must be filled, or None if filling them all does not help.

    A model can have a rule for the blanks of one column, and learn from them, but not of another.
    """
    if works({}):
        return {}
    blank = (name for name in X if X[name].hasnans and X[name].count())
    filling = {name: usual_value(X[name].dropna()).iloc[0] for name in blank}
    if not (filling and works(filling)):
        return None
    for name in list(filling):
        others = {other: value for other, value in filling.items() if other != name}
        if others and works(others):
            filling = others
    return filling


def _fitted(estimator: Any, X: Any, y: np.ndarray) -> Any:
    with warnings.catch_warnings(action="ignore"):  # The fits that count report their own.
        copy = clone(estimator).fit(X, y)
        responses(copy, X[:100])
    return copy
