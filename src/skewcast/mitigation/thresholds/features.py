"""X in any container: as a table, back again, and without its protected columns."""

from collections.abc import Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import indexable

from skewcast._utils.errors import SkewcastError, as_bad_input
from skewcast.data.sensitive_features import Groups, names_of

_ROWS_TO_TELL = 10
"""With fewer rows in a group, a column can be constant within the groups by chance."""


def as_rows(X: Any) -> Any:
    """X in a form whose rows can be picked, and whose columns can be told apart."""
    with as_bad_input():
        if isinstance(X, Mapping) and not sparse.issparse(X):
            return pd.DataFrame(dict(X))
        if isinstance(X, list | tuple) and len(X) and isinstance(X[0], list | tuple | np.ndarray):
            cells = np.array(X, dtype=object)
            return cells if cells.ndim != 2 or np.asarray(X).dtype.kind == "U" else np.asarray(X)
        return indexable(X)[0]


def as_frame(X: Any) -> pd.DataFrame | None:
    """X as a DataFrame, or None if it is text, images or a sparse matrix."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype == object:
        X = list(X)
    is_records = isinstance(X, list) and len(X) > 0 and isinstance(X[0], Mapping)
    is_matrix = isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2 and X.shape[1] > 0
    return pd.DataFrame(X, copy=False) if is_records or is_matrix else None


def in_container_of(X: Any, table: pd.DataFrame) -> Any:
    """The inverse of `as_frame`, since a user's classifier may take only its own kind."""
    if isinstance(X, pd.DataFrame):
        return table
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return table.to_numpy(X.dtype)
    if isinstance(X, list | np.ndarray):
        rows = zip(table.to_dict("records"), table.notna().to_numpy(), strict=True)
        return [dict(compress(row.items(), is_filled)) for row, is_filled in rows]
    return getattr(type(X), "from_pandas", type(X))(table.reset_index(drop=True))


def set_to(table: pd.DataFrame, position: int, value: pd.Series) -> None:
    """Give all rows the one `value`, with its type."""
    table.isetitem(position, value.array.repeat(len(table)))


def columns_fixed_by(table: pd.DataFrame, codes: np.ndarray) -> list[int]:
    """The columns that vary, but never within a class of `codes`: its copies and indicators."""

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
    """The columns of X that `sensitive_features` holds, by name or by value."""

    values: dict[int, pd.Series]
    """By position: the one value that is to stand in the column, under the column's name."""

    @classmethod
    def found_in(cls, X: Any, groups: Groups) -> "ProtectedColumns":
        """Find those columns. Each will be set to its commonest value in the largest group."""
        codes = [each[groups.codes] for each in groups.classes()]
        if len(codes) > 1 and _ROWS_TO_TELL * len(groups.keys) <= len(groups.codes):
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
        """X with the same values in those columns for everyone. A named one may be absent."""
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
            if position < table.shape[1]:  # Too few columns are reported by the usual check.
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
    def spread(rows: sparse.csr_array) -> np.ndarray:
        return np.asarray((rows.max(axis=0) != rows.min(axis=0)).toarray()).ravel()

    varies_within = np.any([spread(X[codes == code]) for code in np.unique(codes)], axis=0)
    return np.flatnonzero(spread(X) & ~varies_within)
