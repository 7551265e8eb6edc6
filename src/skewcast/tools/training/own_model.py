"""The form in which a table is handed to a user's own model.

The model is treated as a black box. As in `cross_val_predict`, it is cloned, and gets the columns
as pandas would read them and the target's original labels. Anything else that it needs, such as
imputation, is found by trying to fit it.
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
"""A mapping from a column's name to the value that replaces its missing values."""


@dataclass(frozen=True)
class OwnModel:
    """One way to hand a table to a user's own model: the columns, and how they are prepared."""

    X: pd.DataFrame
    """The columns that the model takes, in the rows that have an outcome."""
    notes: Sequence[str]
    """Sentences that tell the user how the columns were prepared."""
    filling: Filling = field(default_factory=dict)
    encoder: Any = None
    """A transformer that precedes a model which cannot take the columns as they are, or None."""
    classes: np.ndarray = field(default_factory=lambda: np.arange(2))
    """The model's labels for the negative and the positive outcome."""
    used: Sequence[str] = ()
    """The columns on which the model's scores depend."""
    hidden: Sequence[str] = ()
    """The columns that the model takes but must not learn from. They are made constant."""

    @classmethod
    def taking(cls, X: pd.DataFrame, filling: Filling) -> Self:
        """Describe a model that takes `X` without an encoder, once `filling` is applied."""
        X = filled(X, filling)
        notes = []
        if blank := [name for name in X if X[name].hasnans]:
            notes.append(f"Left missing values to the model: {listing(blank)}.")
        if filling:
            notes.append(
                f"The model cannot take missing values in {listing(filling)}, so they are filled "
                "with the median, or with the commonest value of a text column."
            )
        return cls(X, notes, filling)

    def features(self) -> Any:
        """Return the classifier's input, with hidden columns made constant and encoding done."""
        same = {name: usual_value(self.X[name]).array.repeat(len(self.X)) for name in self.hidden}
        X = self.X.assign(**same)
        return X if self.encoder is None else clone(self.encoder).fit_transform(X)


def fitted_copies(
    estimator: Any, ways: Iterable[OwnModel], y: np.ndarray
) -> Iterator[tuple[OwnModel, Any]]:
    """Yield each of the `ways` on which the estimator can be trained, with the fitted copy.

    If training fails in every way, the most informative of the errors is raised.
    """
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
        # Every classifier without an encoder fails on text, so that error would explain nothing.
        cause = last if "convert string to float" in first else first
        raise SkewcastError(f"The classifier failed on these predictors: {cause}.") from errors[0]


def trains_on(estimator: Any, X: pd.DataFrame, y: np.ndarray) -> bool:
    """Return whether a copy of the estimator can be fitted on a sample of `X`.

    The sample includes a missing value from every column that has one.
    """
    rows = np.union1d(trial_rows(y), X.isna().to_numpy().argmax(axis=0))
    try:
        _fitted(estimator, X.iloc[rows], y[rows])
    except Exception:  # A user's model can fail in any way.
        return False
    return True


def least_filling(X: pd.DataFrame, works: Callable[[Filling], bool]) -> Filling | None:
    """Return values for only those columns whose missing values must be filled.

    `works` says whether the model accepts a given filling. The result is None if it fails even when
    every column is filled. As few columns as possible are filled, because a model can handle and
    learn from the missing values of one column but not of another.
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
    """Fit a copy of the estimator, and check that it can score rows."""
    # This is only a trial. The fits behind the report give their own warnings.
    with warnings.catch_warnings(action="ignore"):
        copy = clone(estimator).fit(X, y)
        responses(copy, X[:100])
    return copy
