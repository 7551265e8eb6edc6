"""A table's columns as a user's own model takes them. Pickles name this module.

Each column has two readings. The *plain* one is what the user's own pandas would hold. The *tidy*
one parses numbers such as $41,200, and spells labels as the model learnt them. Where the two
differ, the model is tried on the plain value, and gets the tidy one only if it does not know that.
"""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, cause_of, listing, rows
from skewcast.data.reader.labels import as_labels, as_text, folded, matching, text_of
from skewcast.data.reader.numbers import holds_numbers, is_in_percent
from skewcast.data.reader.spec import Spec
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.user_table import UserTable
from skewcast.models.classifiers import parts_of, responses
from skewcast.models.own_columns import Stateless, as_pandas_reads
from skewcast.models.probing import are_equal, try_responses

_NONSENSE = "\N{REPLACEMENT CHARACTER} no model has seen this label"
_ROWS_FOR_A_LABEL = 20
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ][\d:.]+)?"


@dataclass(eq=False, repr=False)
class ModelInput(Stateless):
    """The first step of a saved alternative to a user's own model, which is `model`.

    `filling` has the value for the blanks of each column in which the model cannot take any.
    """

    model: Any
    names: list[str]
    missing: Collection[str]
    filling: Mapping[str, object]

    def transform(self, X: Any) -> pd.DataFrame:
        columns = Columns(UserTable(X, Spec(missing=tuple(self.missing))), self.names)
        taken, doubts = columns.for_model(self.model, self.filling)
        for line in doubts:
            warnings.warn(line, stacklevel=2)
        return taken


class Columns:
    """Those of the named columns that a table has, in both readings."""

    def __init__(self, table: UserTable, names: Sequence[str]) -> None:
        header = [str(each) for each in table.frame.columns]
        self._absent = [name for name in names if name not in header and not matching(name, header)]
        given = {name: column(table.frame, name) for name in names if name not in self._absent}
        self._table = table
        self._given = {name: cells.reset_index(drop=True) for name, cells in given.items()}
        self._unreadable: list[SkewcastError] = []
        decimal = table.decimal or decimal_mark_of(table.frame[:200])
        self.plain = pd.DataFrame({name: self._plain(x) for name, x in self._given.items()})
        self.tidy = pd.DataFrame(
            {name: self._tidy(cells, self.plain[name], decimal) for name, cells in given.items()}
        )

    def for_model(
        self, model: Any, filling: Mapping[str, object] = {}
    ) -> tuple[pd.DataFrame, list[str]]:
        """The columns as this fitted model takes them, and warnings about what it has not seen."""
        known = self.learnt_labels(model)
        tidy = pd.DataFrame({name: self._respelled(name, known.get(name)) for name in self.tidy})
        plain, tidy = (filled(each, filling) for each in (self.plain, tidy))
        X = self._accepted(model, plain, tidy)
        for name in X:
            if (differs := _differ(plain[name], tidy[name])).any():
                # A blank, or a number with its marks misread, can pass for a value that it knows.
                is_final = plain[name].isna() | (_is_numeric(plain[name]) & _is_numeric(tidy[name]))
                stays = _is_known(model, X, plain[name], differs & ~is_final)
                X[name] = _merged(plain[name], tidy[name], differs & ~stays)
        doubts = [line for name in X for line in self._unseen(model, X, name, known.get(name))]
        if self._absent:
            doubts.append(f"The table lacks {listing(self._absent)}, and the model does without.")
        return X, doubts

    def learnt_labels(self, model: Any) -> dict[str, list[Any]]:
        """By column, the categories that an encoder somewhere in the model has learnt.

        An encoder behind another step may not know its column's name. Its categories then go to the
        column that shares the most labels with them.
        """
        named: dict[str, list[Any]] = defaultdict(list)
        unnamed = []
        for name, categories in _categories_in(model):
            if name in self._given:
                named[name] += categories
            else:
                unnamed.append([each for each in categories if isinstance(each, str)])
        for name in self._given.keys() - named if any(unnamed) else ():
            keys = set(map(_key, as_text(self._given[name]).cat.categories))
            shared = [len(keys.intersection(map(_key, each))) for each in unnamed]
            for categories, count in zip(unnamed, shared, strict=True):
                if count == max(shared) > 0:
                    named[name] += categories
        return dict(named)

    def _plain(self, cells: pd.Series) -> pd.Series:
        if self._table.is_untyped(cells):
            return as_pandas_reads(cells, self._table.missing)
        return cells

    def _tidy(self, cells: pd.Series, plain: pd.Series, decimal: str | None) -> pd.Series:
        table = self._table
        is_text = all(isinstance(each, str) for each in plain.dropna()[:100])
        if not (is_text or _is_numeric(plain)) or plain.isna().all():
            return plain
        if not holds_numbers(cells, table.missing):
            tidy = as_labels(cells, [], table.missing).astype(object).set_axis(plain.index)
            if tidy.dropna()[:100].str.fullmatch(_ISO_DATE).all():
                with suppress(ValueError):
                    return pd.to_datetime(tidy, format="ISO8601")
            return _merged(plain, tidy, plain.notna() & _differ(plain, tidy))
        try:
            if is_in_percent(cells):
                raise SkewcastError(
                    f"{str(cells.name)!r} has a % sign, and the model may have learnt 37% as 37 or "
                    "as 0.37. Write plain numbers, on the scale of its training rows."
                )
            numbers = pd.Series(table.numbers(cells, decimal))
        except SkewcastError as error:
            if not is_text:
                raise
            self._unreadable.append(error)  # The model may parse such text itself.
            return plain
        return numbers if _differ(plain, numbers).any() else plain

    def _respelled(self, name: str, known: list[Any] | None) -> pd.Series:
        """The tidy column, with the known category that each label spells, if there is one."""
        if not known:
            return self.tidy[name]
        # Text comes last and so wins: a later step may have learnt numeric codes under this name.
        values = sorted((x for x in known if pd.notna(x)), key=lambda x: isinstance(x, str))
        exact = {text_of(value): value for value in values}
        alike = defaultdict(list)
        for text, value in exact.items():
            alike[_key(text)].append(value)
        labels = as_text(self._given[name]).astype(object)
        labels = labels.where(as_labels(labels, [], self._table.missing).notna())
        spelling = {
            label: exact[label] if label in exact else alike[_key(label)][0]
            for label in labels.dropna().unique()
            if label in exact or len(alike[_key(label)]) == 1
        }
        learnt = labels.map(pd.Series(spelling, dtype=object)).astype(object)
        plain = self.plain[name]
        tidy = _merged(self.tidy[name], learnt, learnt.notna())
        return tidy if _differ(plain, tidy).any() else plain

    def _accepted(self, model: Any, plain: pd.DataFrame, tidy: pd.DataFrame) -> pd.DataFrame:
        """The tidiest reading on which the model does not fail."""
        differing = [name for name in tidy if not tidy[name].equals(plain[name])]
        but_one = (tidy.assign(**{name: plain[name]}) for name in differing)
        for X in (tidy, *but_one, plain) if differing else (tidy,):
            if try_responses(model, X) is not None:
                return X.copy()
        if self._absent:
            try:
                column(self._table.frame, self._absent[0])
            except SkewcastError as error:
                raise SkewcastError(
                    f"The model learnt from {listing(self._absent)}, which the file lacks. If you "
                    f"made those columns from others, save a Pipeline that makes them. {error}"
                ) from None
        if self._unreadable:
            raise self._unreadable[0]
        try:
            with warnings.catch_warnings(action="ignore"):
                responses(model, tidy)
        except Exception as error:  # A user's model can fail in any way.
            raise SkewcastError(f"The model failed on these rows: {cause_of(error)}.") from error
        return tidy

    def _unseen(
        self, model: Any, X: pd.DataFrame, name: str, known: list[Any] | None
    ) -> Iterator[str]:
        """A warning about a column's new labels. If all are new, the column is refused."""
        cells = X[name]
        if not known and not _is_numeric(cells) and cells.count():
            known = _categories_that_matter(model, X, name)
        if not known:
            return
        is_new = cells.notna() & ~cells.astype(object).isin(set(known))
        is_new &= ~_is_known(model, X, cells, is_new)
        if is_new.any():
            labels = listing(as_text(self._given[name])[is_new].dropna().unique(), 3)
            found = f"{name!r} has {labels}, which the model has not seen"
            if is_new.sum() == cells.count():
                known_labels = listing(dict.fromkeys(x for x in known if pd.notna(x)))
                raise SkewcastError(f"{found}. Write the labels as it knows them: {known_labels}.")
            yield f"{found}, in {rows(is_new.sum())}. Its own rule for new labels applies."


def input_names(model: Any, table: UserTable) -> list[str]:
    """The columns that a fitted model takes, or none if it takes them by position.

    A Pipeline whose first step is the user's own class does not record them. Then the names that
    its other steps recorded are tried, and last those of the whole table.
    """
    if hasattr(model, "feature_names_in_"):
        return list(model.feature_names_in_)
    header = list(dict.fromkeys(map(str, table.frame.columns)))
    recorded = [vars(part).get("feature_names_in_", []) for part in parts_of(model)]
    lists = [[name for name in each if matching(name, header)] for each in recorded]
    for names in [*sorted(filter(None, lists), key=len, reverse=True), header]:
        with suppress(SkewcastError):
            X = Columns(table, names).for_model(model)[0].dropna(axis=0, how="all")[:200]
            reordered = try_responses(model, X.iloc[:, ::-1])
            if names is not header or (names[1:] and are_equal(reordered, try_responses(model, X))):
                return names
    return []


def filled(X: pd.DataFrame, filling: Mapping[str, object]) -> pd.DataFrame:
    """X with the blanks of some columns filled in."""
    blank = {name: value for name, value in filling.items() if name in X and X[name].hasnans}
    return X.assign(
        **{
            name: _merged(X[name], pd.Series(value, X.index, object), X[name].isna())
            for name, value in blank.items()
        }
    )


def _categories_in(model: Any) -> Iterator[tuple[str | None, list[Any]]]:
    """What scikit-learn's encoders record: each column's categories, and its name if it had one."""
    for recorded in (getattr(part, "__dict__", {}) for part in parts_of(model)):
        categories = recorded.get("categories_", [])
        names = recorded.get("feature_names_in_", [])
        if isinstance(categories, list) and all(isinstance(x, np.ndarray) for x in categories):
            for place, each in enumerate(categories):
                yield names[place] if len(names) == len(categories) else None, each.tolist()


def _categories_that_matter(model: Any, X: pd.DataFrame, name: str) -> list[Any] | None:
    """For a column that shares no label with any encoder: categories that the model knows there."""
    some = X[:200]
    if (unknown := try_responses(model, some.assign(**{name: _NONSENSE}))) is None:
        return None
    for owner, categories in _categories_in(model):
        if owner not in X and any(isinstance(each, str) for each in categories):
            labels = np.resize(np.array(categories, dtype=object), len(some))
            scores = try_responses(model, some.assign(**{name: labels}))
            if scores is not None and not are_equal(scores, unknown):
                return categories
    return None


def _is_known(model: Any, X: pd.DataFrame, cells: pd.Series, tried: pd.Series) -> pd.Series:
    """Which of the `tried` cells have a value that the model tells from one it has never seen."""
    nowhere = pd.Series(False, cells.index)
    if not tried.any():
        return nowhere
    labels = cells.astype(str)
    some = labels[tried].groupby(labels[tried]).head(_ROWS_FOR_A_LABEL).index
    name = str(cells.name)
    if (scores := try_responses(model, X.loc[some].assign(**{name: cells[some]}))) is None:
        return nowhere
    if (unknown := try_responses(model, X.loc[some].assign(**{name: _NONSENSE}))) is None:
        return tried  # It refuses what it does not know, and it took these.
    return tried & labels.isin(labels[some][~np.isclose(scores, unknown, 1e-9, 1e-12)])


def _differ(first: pd.Series, second: pd.Series) -> pd.Series:
    if _is_numeric(first) and _is_numeric(second):
        left, right = (each.to_numpy(float, na_value=np.nan) for each in (first, second))
        return pd.Series(~np.isclose(left, right, rtol=1e-6, atol=0, equal_nan=True), first.index)
    one, other = (each.astype(object).where(each.notna(), _NONSENSE) for each in (first, second))
    return one != other


def _merged(cells: pd.Series, others: pd.Series, replaced: pd.Series) -> pd.Series:
    """`cells` with some values from `others`, in the type that suits the result."""
    if not replaced.any():
        return cells
    merged = cells.astype(object).mask(replaced, others.astype(object)).infer_objects()
    return merged.astype("category") if cells.dtype == "category" else merged


def _is_numeric(cells: pd.Series) -> bool:
    return bool(cells.dtype.kind in "iuf")


def _key(label: str) -> object:
    """What the spellings of one label share: 1.0 and 1, or Gold and gold."""
    with suppress(InvalidOperation):
        if (number := Decimal(label.replace(",", "."))).is_finite():
            return number
    return folded(label)
