"""Conversion of a table's columns to the form that a user's own model takes.

Each column can be read in two ways. The *plain* reading is what pandas would give the user. The
*tidy* reading also parses numbers such as $41,200, and spells categories as the model learnt them.
Where the two differ, the model keeps the plain value if it recognises it, and otherwise gets the
tidy one.

Saved models refer to this module by name, so it must not be moved or renamed.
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
"""A value that no model has learnt, which shows how a model treats unknown categories."""
_ROWS_FOR_A_LABEL = 20
"""The most rows that are scored to test whether the model recognises one value."""
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ][\d:.]+)?"


@dataclass(eq=False, repr=False)
class ModelInput(Stateless):
    """The first step of a saved alternative, which prepares new rows as the user's model needs.

    `model` is the user's own model, and `names` are the columns that it takes. `missing` lists the
    texts that stand for a missing value. `filling` holds the replacement for missing values in each
    column where the model cannot take them.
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
    """The named columns of a table, in the `plain` and the `tidy` reading.

    A column that the table lacks is left out, and is an error only if the model fails without it.
    """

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
        """Return the columns as this fitted model takes them, and warnings about its input.

        The warnings name categories that the model has not seen, and columns that are absent.
        """
        known = self.learnt_labels(model)
        tidy = pd.DataFrame({name: self._respelled(name, known.get(name)) for name in self.tidy})
        plain, tidy = (filled(each, filling) for each in (self.plain, tidy))
        X = self._accepted(model, plain, tidy)
        for name in X:
            if (differs := _differ(plain[name], tidy[name])).any():
                # The model would accept a missing value, or a number whose separators were misread,
                # without complaint. So in those cells the tidy reading always wins.
                is_final = plain[name].isna() | (_is_numeric(plain[name]) & _is_numeric(tidy[name]))
                stays = _is_known(model, X, plain[name], differs & ~is_final)
                X[name] = _merged(plain[name], tidy[name], differs & ~stays)
        doubts = [line for name in X for line in self._unseen(model, X, name, known.get(name))]
        if self._absent:
            doubts.append(
                f"The table lacks {listing(self._absent)}, but the model works without that."
            )
        return X, doubts

    def learnt_labels(self, model: Any) -> dict[str, list[Any]]:
        """Return, for each column, the categories that any encoder in the model has learnt.

        An encoder that follows another step may not know its column's name. So a column that no
        encoder names gets the list of categories that shares the most values with it.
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
        """Return the column with its numbers or dates parsed, or with its text cleaned."""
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
        """Return the tidy column, with each value spelt as the `known` category that it matches."""
        if not known:
            return self.tidy[name]
        # Text is sorted last so that it takes precedence over numbers, because a later step may
        # have learnt numeric codes under the same column name.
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
        """Return the tidiest reading that the model can score, or raise the reason for failure."""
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
        """Yield a warning if a column has values that the model has not seen.

        If all of the column's values are new, an error is raised instead.
        """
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
            yield f"{found}, in {rows(is_new.sum())}. It treats them like any unknown value."


def input_names(model: Any, table: UserTable) -> list[str]:
    """Return the names of the columns that a fitted model takes, or [] if it uses positions.

    A `Pipeline` whose first step is the user's own class does not record the names. In that case,
    the names that its other steps recorded are tried, and finally all the table's columns.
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
    """Return `X` with the missing values replaced in the columns that `filling` names."""
    blank = {name: value for name, value in filling.items() if name in X and X[name].hasnans}
    return X.assign(
        **{
            name: _merged(X[name], pd.Series(value, X.index, object), X[name].isna())
            for name, value in blank.items()
        }
    )


def _categories_in(model: Any) -> Iterator[tuple[str | None, list[Any]]]:
    """Yield the name and the categories of each column that an encoder in the model has learnt.

    The name is None if the encoder did not record it.
    """
    for recorded in (getattr(part, "__dict__", {}) for part in parts_of(model)):
        categories = recorded.get("categories_", [])
        names = recorded.get("feature_names_in_", [])
        if isinstance(categories, list) and all(isinstance(x, np.ndarray) for x in categories):
            for index, each in enumerate(categories):
                yield names[index] if len(names) == len(categories) else None, each.tolist()


def _categories_that_matter(model: Any, X: pd.DataFrame, name: str) -> list[Any] | None:
    """Find the model's categories for a column that shares no value with any encoder.

    Each encoder's categories are put into the column in turn. The first that change the scores,
    compared with an unknown value, are returned. If there are none, the result is None.
    """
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
    """Return a mask of the `tried` cells whose value the model recognises.

    A value is recognised if it gives other scores than a value that the model has never seen.
    """
    nowhere = pd.Series(False, cells.index)
    if not tried.any():
        return nowhere
    labels = cells.astype(str)
    some = labels[tried].groupby(labels[tried]).head(_ROWS_FOR_A_LABEL).index
    name = str(cells.name)
    if (scores := try_responses(model, X.loc[some].assign(**{name: cells[some]}))) is None:
        return nowhere
    if (unknown := try_responses(model, X.loc[some].assign(**{name: _NONSENSE}))) is None:
        return tried  # The model fails on unknown values, and it did not fail on these.
    return tried & labels.isin(labels[some][~np.isclose(scores, unknown, 1e-9, 1e-12)])


def _differ(first: pd.Series, second: pd.Series) -> pd.Series:
    """Return a mask of the cells that differ by more than rounding. Missing values are equal."""
    if _is_numeric(first) and _is_numeric(second):
        left, right = (each.to_numpy(float, na_value=np.nan) for each in (first, second))
        return pd.Series(~np.isclose(left, right, rtol=1e-6, atol=0, equal_nan=True), first.index)
    one, other = (each.astype(object).where(each.notna(), _NONSENSE) for each in (first, second))
    return one != other


def _merged(cells: pd.Series, others: pd.Series, replaced: pd.Series) -> pd.Series:
    """Return `cells` with the `replaced` ones taken from `others`, in a dtype that suits both."""
    if not replaced.any():
        return cells
    merged = cells.astype(object).mask(replaced, others.astype(object)).infer_objects()
    return merged.astype("category") if cells.dtype == "category" else merged


def _is_numeric(cells: pd.Series) -> bool:
    return bool(cells.dtype.kind in "iuf")


def _key(label: str) -> object:
    """Return a key that is the same for all spellings of a value, such as 1.0 and 1, or A and a."""
    with suppress(InvalidOperation):
        if (number := Decimal(label.replace(",", "."))).is_finite():
            return number
    return folded(label)
