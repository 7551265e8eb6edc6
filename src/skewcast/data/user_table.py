"""A user's table, the role that each of its columns plays, and what reading them turned up."""

from collections.abc import Sequence
from datetime import date
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from skewcast import __version__
from skewcast._utils.errors import SkewcastError
from skewcast.data.groups import bands_of, classes_of
from skewcast.data.outcomes import as_users_have_them, two_outcomes, with_positive
from skewcast.data.reader.labels import folded, labels_in
from skewcast.data.reader.numbers import as_numbers
from skewcast.data.reader.table import as_table, column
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


class UserTable:
    def __init__(self, table: Any, missing: object, keep: object = ()) -> None:
        self.frame = as_table(table)
        self.missing = labels_in(missing, "missing")
        self.keep = labels_in(keep, "keep")
        """Labels of protected columns that are groups, although they read like no answer."""
        if both := set(map(folded, self.missing)) & set(map(folded, self.keep)):
            raise SkewcastError(f"{both.pop()!r} is given as missing, and also to keep.")
        self.decimal: str | None = self.frame.attrs.get("decimal")
        self.notes: list[str] = list(self.frame.attrs.get("notes", []))
        self.warnings: list[str] = []
        """Doubts that could change the result, and so stand at the top of a report."""
        self.roles: dict[str, str] = {}
        """The role of each column that has been read."""

    def cells(self, name: str, role: str) -> pd.Series:
        cells = column(self.frame, name)
        earlier = self.roles.setdefault(cells.name, role)
        if earlier != role and not {earlier, role} <= _MAY_BE_ONE_COLUMN:
            raise SkewcastError(f"{name!r} is {role}, and cannot also be {earlier}.")
        return cells

    def numbers(self, cells: pd.Series, decimal: str | None = None) -> Floats:
        separator = self.frame.attrs.get("separator")
        return np.asarray(as_numbers(cells, decimal or self.decimal, self.missing, separator))

    def target(self, name: str, positive: object) -> pd.Series:
        """The two outcomes as categories, of which the second is the positive one."""
        outcomes = two_outcomes(self.cells(name, "the target"), self.notes, self.missing)
        return with_positive(outcomes, positive)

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
        return Reading(notes=self.notes, warnings=self.warnings, record=record)
