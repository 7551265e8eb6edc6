"""A user's table, the role that each of its columns plays, and what reading them turned up."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from skewcast import __version__
from skewcast._utils.errors import SkewcastError, suggestion
from skewcast.data.groups import bands_of, classes_of
from skewcast.data.outcomes import (
    as_users_have_them,
    is_evident,
    label_of_high_scores,
    two_outcomes,
    with_positive,
)
from skewcast.data.reader.labels import folded, matching
from skewcast.data.reader.layout import Original
from skewcast.data.reader.numbers import as_numbers
from skewcast.data.reader.spec import Spec
from skewcast.data.reader.table import as_table, column, with_labels_of
from skewcast.measures.counts import Floats

_MAY_BE_ONE_COLUMN = {"the target", "the prediction", "the other model"}


class Target(TypedDict):
    column: str
    values: list[str]


class Record(TypedDict):
    file: str | None
    sha256: str | None
    columns: dict[str, str]
    date: str
    version: str


class Reading(TypedDict):
    """How a table was read. Every tool's result has these fields."""

    notes: list[str]
    warnings: list[str]
    record: Record
    person_id: NotRequired[str]
    """The column that says which rows are one person."""
    people: NotRequired[int]


class UserTable:
    """A table with its description applied. `original` has a file's rows as they are stored."""

    def __init__(
        self, table: Any, spec: Spec | None = None, original: Original | None = None
    ) -> None:
        self.spec = spec = spec or Spec()
        self.frame = with_labels_of(spec, as_table(table))
        self.original = original
        attrs = self.frame.attrs
        self.missing = list(dict.fromkeys([*attrs.get("missing", ()), *spec.missing]))
        self.keep = list(dict.fromkeys([*attrs.get("keep", ()), *spec.keep]))
        """Labels of protected columns that are groups, although they read like no answer."""
        if both := set(map(folded, self.missing)) & set(map(folded, self.keep)):
            raise SkewcastError(f"{both.pop()!r} is given as missing, and also to keep.")
        self.decimal: str | None = spec.decimal or attrs.get("decimal")
        self.separator: str | None = attrs.get("separator")
        self.notes: list[str] = list(attrs.get("notes", []))
        self._people: tuple[str, int] | None = None
        self.warnings: list[str] = []
        """Doubts that could change the result, and so stand at the top of a report."""
        self.roles: dict[str, str] = {}
        """The role of each column that has been read."""
        self._name_absent_columns()

    def _name_absent_columns(self) -> None:
        """A saved description may be of another file too, but it may also have a typing mistake."""
        header = self.frame.attrs.get("header") or list(map(str, self.frame.columns))
        for key in sorted(self.spec.saved & {"ignore", "categorical", "allow", "blank", "relabel"}):
            for name in (each for each in getattr(self.spec, key) if not matching(each, header)):
                nearest = suggestion(name, header)
                text = (
                    f"The description has {name!r} under {key}, and this table lacks it.{nearest}"
                )
                (self.warnings if nearest else self.notes).append(text)

    def cells(self, name: str, role: str) -> pd.Series:
        cells = column(self.frame, name)
        earlier = self.roles.setdefault(cells.name, role)
        if earlier != role and not {earlier, role} <= _MAY_BE_ONE_COLUMN:
            raise SkewcastError(f"{name!r} is {role}, and cannot also be {earlier}.")
        return cells

    def numbers(self, cells: pd.Series, decimal: str | None = None) -> Floats:
        return np.asarray(as_numbers(cells, decimal or self.decimal, self.missing, self.separator))

    def target(self, scores: Floats | None = None) -> pd.Series:
        """The two outcomes as categories, of which the second is the positive one.

        Where the labels do not show which that is, it is the favourable one. But high `scores`
        speak for the positive label, and may well be risks, so with those the data decide.
        """
        spec = self.spec
        outcomes = two_outcomes(
            self.cells(str(spec.target), "the target"), self.notes, self.missing
        )
        if spec.positive is not None or spec.favourable is None or is_evident(outcomes):
            return with_positive(outcomes, spec.positive)
        if scores is None:
            positive, reason = spec.favourable, "it is the favourable one"
        else:
            positive, reason = label_of_high_scores(outcomes, scores), "high scores go with it"
        self.notes.append(f"The positive label is taken to be {positive!r}, since {reason}.")
        return with_positive(outcomes, positive)

    def count_people(self, identifier: str, count: int) -> None:
        self._people = identifier, count

    def is_untyped(self, cells: pd.Series) -> bool:
        """Whether a column is text from `read_table`, to which pandas would have given a type."""
        is_text = cells.dtype == "category" and cells.cat.categories.dtype == object
        return bool(is_text and "source" in self.frame.attrs)

    def typed_labels(self, outcomes: pd.Series) -> np.ndarray:
        """A target's two labels as the user's pandas holds them, to compare with its column."""
        labels = list(outcomes.cat.categories)
        cells = column(self.frame, str(outcomes.name))
        if not self.is_untyped(cells):
            own = [cells[(outcomes == label).to_numpy()].mode().iloc[0] for label in labels]
            if all(isinstance(label, str) for label in own):
                return np.array(own, dtype=object)
        return as_users_have_them(labels)

    def classes(self, name: str, edges: Sequence[float] | None, counted: bool = False) -> pd.Series:
        """A protected column's labels as categories, or with `edges` its numbers cut into bands."""
        cells = self.cells(name, "a protected column")
        if edges is not None:
            return self.bands(cells, edges)
        return classes_of(cells, self.notes, self.missing, counted=counted, keep=self.keep)

    def bands(self, cells: pd.Series, edges: Sequence[float]) -> pd.Series:
        return bands_of(pd.Series(self.numbers(cells), cells.index, name=cells.name), edges)

    def reading(self) -> Reading:
        source = self.frame.attrs.get("source", {})
        record = Record(
            file=source.get("file"),
            sha256=source.get("sha256"),
            columns=self.roles,
            date=date.today().isoformat(),
            version=__version__,
        )
        reading = Reading(notes=self.notes, warnings=self.warnings, record=record)
        if self._people:
            reading["person_id"], reading["people"] = self._people
        return reading
