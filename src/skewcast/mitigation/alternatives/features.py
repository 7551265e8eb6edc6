"""The columns of X: the constant that replaces a dropped column, and what each column reveals."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skewcast._utils.errors import SkewcastError, suggestion
from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats, ratio
from skewcast.mitigation.alternatives.disparity import Disparity, Group
from skewcast.mitigation.thresholds.features import as_frame

_BINS = 20
_TARGET_SAMPLE_ROWS = 20_000
"""Larger data is thinned to at most this many rows, which is enough to compare columns."""


def hiding_values(X: Any, rows: Rows) -> dict[int, pd.Series]:
    """Return the constant that replaces each column when it is dropped, by column index.

    The constant is the median or the most common value in `rows`, or 0 for a sparse matrix. Input
    without columns, such as text or images, gives an empty dict.
    """
    if sparse.issparse(X):
        return {index: pd.Series([0], name=index) for index in range(X.shape[1])}
    if (table := as_frame(X)) is None:
        return {}
    table = table.iloc[rows[:: 1 + len(rows) // 1000]]
    return {index: usual_value(table.iloc[:, index]) for index in range(table.shape[1])}


def indices_of(names: Collection[Any], columns: dict[int, pd.Series]) -> list[int]:
    """Return the indices of columns that are given by name or by index."""
    by_name = {each.name: index for index, each in columns.items()}
    known = {index: index for index in columns} | by_name
    for name in names:
        if name not in known:
            hint = suggestion(str(name), map(str, by_name))
            raise SkewcastError(f"The fixed column {name!r} is not among the features.{hint}")
    return [known[name] for name in names]


class ProxyStrength:
    """Measure how well one column alone tells a large group from everyone else, as an AUC.

    Half of the rows estimate the group's share in each bin of the column. The AUC is measured on
    the other half, with those shares as the scores.
    """

    def __init__(self, X: Any, people: Disparity, rows: Rows) -> None:
        rows = rows[:: 1 + len(rows) // _TARGET_SAMPLE_ROWS]
        self._bins = _binning(X, rows)
        self._people = people.take(rows)
        fewest = len(people.large.groups[0].columns)
        is_plain = [len(group.columns) == fewest for group in people.large.groups]
        self._members = people.large.members[:, is_plain]

    def by(self, index: int) -> tuple[float, Group]:
        """Return the column's AUC for the group that it reveals best, and that group."""
        bins = self._bins(index)
        shape = 2, bins.max() + 1, len(self._members)
        cells = np.ravel_multi_index((np.arange(len(bins)) % 2, bins, self._people.codes), shape)
        counts = np.bincount(cells, self._people.weights, np.prod(shape)).reshape(shape)
        inside = counts @ self._members
        totals = counts.sum(axis=2, keepdims=True)
        shares = np.nan_to_num(ratio(inside[0], totals[0]))
        order = np.argsort(shares, axis=0)
        members, others = (
            np.take_along_axis(each[1], order, 0) for each in (inside, totals - inside)
        )
        in_order = (members * (np.cumsum(others, axis=0) - others / 2)).sum(axis=0)
        aucs = ratio(in_order, members.sum(axis=0) * others.sum(axis=0))
        best = int(np.nan_to_num(aucs).argmax())
        return float(aucs[best]), self._people.large.groups[best]


def gaps_carried(X: Any, people: Disparity, scores: Floats, indices: list[int]) -> Floats:
    """Return how much of the gap between the groups' mean scores each column accounts for.

    Each score is replaced by the mean score in its bin of the column, and the result is the range
    of the large groups' means. This needs no fit, so it can pick the features that are worth one.
    """
    rows = np.arange(len(scores))[:: 1 + len(scores) // _TARGET_SAMPLE_ROWS]
    people, binning = people.take(rows), _binning(X, rows)
    weights, members = people.weights, people.large.members
    gaps = []
    for bins in map(binning, indices):
        means = ratio(np.bincount(bins, weights * scores[rows]), np.bincount(bins, weights))
        sums = people.by_finest_group(np.array([weights * np.nan_to_num(means)[bins], weights]))
        by_group = ratio(*(sums @ members))
        gaps.append(np.fmax.reduce(by_group) - np.fmin.reduce(by_group))
    return np.array(gaps)


def _binning(X: Any, rows: Rows) -> Callable[[int], Rows]:
    """Return a function that takes a column's index and gives the bin of each of the `rows`."""
    if (table := None if sparse.issparse(X) else as_frame(X)) is None:
        matrix = sparse.csr_array(X)[rows].tocsc()
        return lambda index: binned(pd.Series(matrix[:, [index]].toarray().ravel()))
    chosen = table.iloc[rows]
    return lambda index: binned(chosen.iloc[:, index])


def usual_value(cells: pd.Series) -> pd.Series:
    """Return a column's median or most common value, as a Series of one cell of the same type."""
    if cells.dtype.kind in "iufmM" and cells.count():
        row = np.argsort(cells.to_numpy())[cells.count() // 2]
    else:
        codes = binned(cells)
        row = np.argmax(codes == np.bincount(codes).argmax())
    return cells.iloc[[row]].reset_index(drop=True)


def binned(cells: pd.Series) -> Rows:
    """Return each cell's bin: by quantile for numbers, and by value otherwise.

    Blank cells get a bin too.
    """
    if cells.dtype.kind not in "iuf":
        return np.asarray(pd.factorize(cells.map(str), use_na_sentinel=False)[0])
    values = cells.to_numpy(float, na_value=np.nan)
    edges = np.unique(np.sort(values)[:: max(len(values) // _BINS, 1)])
    # Searching from both sides gives a value that many people share a bin of its own.
    return np.asarray(np.searchsorted(edges, values) + np.searchsorted(edges, values, "right"))
