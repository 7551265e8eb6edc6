"""Handling X in any container: converting it to a table and back, and hiding protected columns."""

from collections.abc import Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import indexable

from skewcast._utils.errors import SkewcastError, as_bad_input
from skewcast.data.sensitive_features import Groups, names_of

_MIN_ROWS_PER_GROUP = 10
"""With fewer rows per group on average, a column can be constant within the groups by chance."""


def as_rows(X: Any) -> Any:
    """Return X in a container whose rows can be indexed and whose columns keep their own types."""
    with as_bad_input():
        if isinstance(X, Mapping) and not sparse.issparse(X):
            return pd.DataFrame(dict(X))
        if isinstance(X, list | tuple) and len(X) and isinstance(X[0], list | tuple | np.ndarray):
            cells = np.array(X, dtype=object)
            return cells if cells.ndim != 2 or np.asarray(X).dtype.kind == "U" else np.asarray(X)
        return indexable(X)[0]


def as_frame(X: Any) -> pd.DataFrame | None:
    """Return X as a DataFrame, or None if it is no table, such as text or a sparse matrix."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype == object:
        X = list(X)
    is_records = isinstance(X, list) and len(X) > 0 and isinstance(X[0], Mapping)
    is_matrix = isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2 and X.shape[1] > 0
    return pd.DataFrame(X, copy=False) if is_records or is_matrix else None


def in_container_of(X: Any, table: pd.DataFrame) -> Any:
    """Convert a table back to the container type of X, which may be all that a classifier takes."""
    if isinstance(X, pd.DataFrame):
        return table
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return table.to_numpy(X.dtype)
    if isinstance(X, list | np.ndarray):
        rows = zip(table.to_dict("records"), table.notna().to_numpy(), strict=True)
        return [dict(compress(row.items(), is_filled)) for row, is_filled in rows]
    return getattr(type(X), "from_pandas", type(X))(table.reset_index(drop=True))


def set_to(table: pd.DataFrame, position: int, value: pd.Series) -> None:
    """Fill a column in place with the single element of `value`, keeping that element's dtype."""
    table.isetitem(position, value.array.repeat(len(table)))


def columns_fixed_by(table: pd.DataFrame, codes: np.ndarray) -> list[int]:
    """Return the positions of the columns that vary overall, but not among rows with one code.

    If the codes are a protected attribute, these are its copies and its indicator columns.
    """

    def is_fixed(cells: pd.Series, dropna: bool) -> bool:
        if not 1 < cells.nunique(dropna=dropna) <= codes.max() + 1:
            return False
        return bool(cells.groupby(codes).nunique(dropna=dropna).max() == 1)

    found = []
    for position in range(table.shape[1]):
        cells = table.iloc[:, position]
        cells = cells.map(str, na_action="ignore") if cells.dtype == object else cells
        if is_fixed(cells, dropna=True) or (cells.hasnans and is_fixed(cells, dropna=False)):
            found.append(position)
    return found


class ProtectedColumns(NamedTuple):
    """The columns of X that hold the protected attributes, recognised by name or by value."""

    values: dict[int, pd.Series]
    """For each column's position, a Series with the column's name and the value to fill it with."""

    @classmethod
    def found_in(cls, X: Any, groups: Groups) -> "ProtectedColumns":
        """Find the protected columns, and take a typical value of each from the largest group."""
        codes = [each[groups.codes] for each in groups.classes()]
        if len(codes) > 1 and _MIN_ROWS_PER_GROUP * len(groups.keys) <= len(groups.codes):
            codes = [groups.codes]
        largest = np.flatnonzero(groups.codes == np.lexsort((groups.ranks(), groups.sizes))[-1])
        if sparse.issparse(X):
            X = sparse.csr_array(X)
            found = {int(i) for each in codes for i in _sparse_columns_fixed_by(X, each)}
            return cls({i: pd.Series([X[largest[0], i]], name=i) for i in sorted(found)})
        if (table := as_frame(X)) is None:
            return cls({})
        named = {name.casefold() for name in groups.names or ()}
        found = {i for i, name in enumerate(table.columns) if str(name).casefold() in named}
        found |= {i for each in codes for i in columns_fixed_by(table, each)}
        return cls({i: table.iloc[largest, i].mode(dropna=False)[:1] for i in sorted(found)})

    @property
    def names(self) -> list[Any]:
        return [value.name for value in self.values.values()]

    def hidden(self, X: Any) -> Any:
        """Return X with the same value for everyone in each protected column.

        A protected column that has a name is added if X lacks it.
        """
        if not self.values:
            return X
        if sparse.issparse(X):
            return self._hidden_in_sparse(X)
        if (table := as_frame(X)) is None:
            raise SkewcastError("X must be a table, as it was in fit.")
        table = table.copy(deep=False)
        for position, value in self.values.items():
            if isinstance(value.name, str) and names_of(table):
                if value.name not in table:
                    table.insert(min(position, table.shape[1]), value.name, 0)
                position = list(table.columns).index(value.name)
            if position < table.shape[1]:  # A later check reports that X has too few columns.
                set_to(table, position, value)
        return in_container_of(X, table)

    def _hidden_in_sparse(self, X: Any) -> Any:
        kept = np.ones(X.shape[1])
        row = np.zeros((1, X.shape[1]))
        for position, value in self.values.items():
            if position < X.shape[1]:
                kept[position] = 0
                row[0, position] = value.iloc[0]
        same_for_all = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(row)
        return type(X)(sparse.csr_array(X) @ sparse.diags_array(kept) + same_for_all)


def _sparse_columns_fixed_by(X: sparse.csr_array, codes: np.ndarray) -> np.ndarray:
    """Do for a sparse matrix what `columns_fixed_by` does for a table."""

    def varies(rows: sparse.csr_array) -> np.ndarray:
        return np.asarray((rows.max(axis=0) != rows.min(axis=0)).toarray()).ravel()

    varies_within = np.any([varies(X[codes == code]) for code in np.unique(codes)], axis=0)
    return np.flatnonzero(varies(X) & ~varies_within)
