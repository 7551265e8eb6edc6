"""A user's table, with the role of each column and the notes that arise from reading it."""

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
"""The roles that a single column may have at the same time."""


class Target(TypedDict):
    """The column of true outcomes, and its labels."""

    column: str
    """The name of the column."""
    values: list[str]
    """The labels in the column. If the result has a positive label, it is the second of the two."""


class Record(TypedDict):
    """What was analysed, when, and by which version of skewcast."""

    file: str | None
    """The name of the file without its folder, or "standard input".

    It is null if skewcast did not read the table from a file.
    """
    sha256: str | None
    """The SHA-256 hash of the file. It is null if skewcast did not read the table from a file."""
    columns: dict[str, str]
    """The role of each column that was given one, such as "the target", by the column's name."""
    date: str
    """The date of the analysis, as YYYY-MM-DD."""
    version: str
    """The version of skewcast that made the result."""


class Reading(TypedDict):
    """How the table was read. The result of every tool has these fields."""

    notes: list[str]
    """Sentences that say what was skipped, merged, filled in or assumed.

    Later releases may reword them.
    """
    warnings: list[str]
    """Sentences about problems that could change the result. Later releases may reword them."""
    record: Record
    """The file and columns that were analysed, with the date and the version of skewcast."""
    person_id: NotRequired[str]
    """The column that says which rows belong to one person.

    It is absent if no such column was named or found.
    """
    people: NotRequired[int]
    """The number of different people, whereas `rows` and each `n` count rows.

    It is absent if `person_id` is absent.
    """


class UserTable:
    """A table with its description applied, which collects notes as its columns are read.

    If the table comes from a file, `original` holds the rows as the file stores them.
    """

    def __init__(
        self, table: Any, spec: Spec | None = None, original: Original | None = None
    ) -> None:
        self.spec = spec = spec or Spec()
        self.frame = with_labels_of(spec, as_table(table))
        self.original = original
        attrs = self.frame.attrs
        self.missing = list(dict.fromkeys([*attrs.get("missing", ()), *spec.missing]))
        self.keep = list(dict.fromkeys([*attrs.get("keep", ()), *spec.keep]))
        """Labels that are real categories, although they look like a non-answer or a total."""
        if both := set(map(folded, self.missing)) & set(map(folded, self.keep)):
            raise SkewcastError(f"{both.pop()!r} is listed under both missing and keep.")
        self.decimal: str | None = spec.decimal or attrs.get("decimal")
        self.separator: str | None = attrs.get("separator")
        self.notes: list[str] = list(attrs.get("notes", []))
        self._people: tuple[str, int] | None = None
        self.warnings: list[str] = []
        """Problems that could change the result, which a report shows at its top."""
        self.roles: dict[str, str] = {}
        """The role of each column that has been read."""
        self._name_absent_columns()

    def _name_absent_columns(self) -> None:
        """Report the columns that a saved description names and the table does not have.

        The description may serve other files too, so this is usually only a note. It is a warning
        if the table has a similar name, which suggests a typing mistake.
        """
        header = self.frame.attrs.get("header") or list(map(str, self.frame.columns))
        for key in sorted(self.spec.saved & {"ignore", "categorical", "allow", "blank", "relabel"}):
            for name in (each for each in getattr(self.spec, key) if not matching(each, header)):
                nearest = suggestion(name, header)
                text = (
                    f"The description has {name!r} under {key}, and this table lacks it.{nearest}"
                )
                (self.warnings if nearest else self.notes).append(text)

    def cells(self, name: str, role: str) -> pd.Series:
        """Return a column and record its role. Refuse a column that has a conflicting role."""
        cells = column(self.frame, name)
        earlier = self.roles.setdefault(cells.name, role)
        if earlier != role and not {earlier, role} <= _MAY_BE_ONE_COLUMN:
            raise SkewcastError(f"{name!r} is {role}, and cannot also be {earlier}.")
        return cells

    def numbers(self, cells: pd.Series, decimal: str | None = None) -> Floats:
        """Parse a column as numbers, with this table's decimal mark and missing labels."""
        return np.asarray(as_numbers(cells, decimal or self.decimal, self.missing, self.separator))

    def target(self, scores: Floats | None = None) -> pd.Series:
        """Return the target as a categorical with two labels, the second being the positive one.

        If the positive label is neither given nor evident, the favourable label is used. But high
        `scores` may stand for a risk, so with scores the positive label is the one that goes with
        high scores.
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
        """Record the column that identifies people, and the number of different people."""
        self._people = identifier, count

    def is_untyped(self, cells: pd.Series) -> bool:
        """Return whether a column is text only because `read_table` does not infer types."""
        is_text = cells.dtype == "category" and cells.cat.categories.dtype == object
        return bool(is_text and "source" in self.frame.attrs)

    def typed_labels(self, outcomes: pd.Series) -> np.ndarray:
        """Return the target's two labels with the types that they have in the user's pandas.

        Predictions that are made of these labels compare equal to the user's own column.
        """
        labels = list(outcomes.cat.categories)
        cells = column(self.frame, str(outcomes.name))
        if not self.is_untyped(cells):
            own = [cells[(outcomes == label).to_numpy()].mode().iloc[0] for label in labels]
            if all(isinstance(label, str) for label in own):
                return np.array(own, dtype=object)
        return as_users_have_them(labels)

    def classes(self, name: str, edges: Sequence[float] | None, counted: bool = False) -> pd.Series:
        """Return a protected column as categories, or as bands of numbers if `edges` is given."""
        cells = self.cells(name, "a protected column")
        if edges is not None:
            return self.bands(cells, edges)
        return classes_of(cells, self.notes, self.missing, counted=counted, keep=self.keep)

    def bands(self, cells: pd.Series, edges: Sequence[float]) -> pd.Series:
        return bands_of(pd.Series(self.numbers(cells), cells.index, name=cells.name), edges)

    def reading(self) -> Reading:
        """Return the fields that say how the table was read, for a tool's result."""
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
