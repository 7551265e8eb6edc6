"""X's columns: the value that hides each, and how well each reveals a group."""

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
_ENOUGH_ROWS = 20_000


def hiding_values(X: Any, rows: Rows) -> dict[int, pd.Series]:
    """By place, each column's median or commonest value in some rows. Text and images have none."""
    if sparse.issparse(X):
        return {place: pd.Series([0], name=place) for place in range(X.shape[1])}
    if (table := as_frame(X)) is None:
        return {}
    table = table.iloc[rows[:: 1 + len(rows) // 1000]]
    return {place: usual_value(table.iloc[:, place]) for place in range(table.shape[1])}


def places_of(names: Collection[Any], columns: dict[int, pd.Series]) -> list[int]:
    """A column of X, by its name or its place."""
    by_name = {each.name: place for place, each in columns.items()}
    known = {place: place for place in columns} | by_name
    for name in names:
        if name not in known:
            hint = suggestion(str(name), map(str, by_name))
            raise SkewcastError(f"The fixed column {name!r} is not among the features.{hint}")
    return [known[name] for name in names]


class Revealing:
    """How well one column alone tells a large group from everyone else, as an AUC.

    Half the rows show the group's share in each of the column's bins, and the others test that.
    """

    def __init__(self, X: Any, people: Disparity, rows: Rows) -> None:
        rows = rows[:: 1 + len(rows) // _ENOUGH_ROWS]
        self._bins = _binning(X, rows)
        self._people = people.take(rows)
        fewest = len(people.large.groups[0].columns)
        is_plain = [len(group.columns) == fewest for group in people.large.groups]
        self._members = people.large.members[:, is_plain]

    def by(self, place: int) -> tuple[float, Group]:
        """The AUC for the group that it reveals best, and that group."""
        bins = self._bins(place)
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


def gaps_carried(X: Any, people: Disparity, scores: Floats, places: list[int]) -> Floats:
    """For each column, how far the large groups' mean scores would lie apart if it alone set them.

    That takes no fit, so it can pick the features that are worth one.
    """
    rows = np.arange(len(scores))[:: 1 + len(scores) // _ENOUGH_ROWS]
    people, binning = people.take(rows), _binning(X, rows)
    weights, members = people.weights, people.large.members
    gaps = []
    for bins in map(binning, places):
        means = ratio(np.bincount(bins, weights * scores[rows]), np.bincount(bins, weights))
        sums = people.by_finest_group(np.array([weights * np.nan_to_num(means)[bins], weights]))
        by_group = ratio(*(sums @ members))
        gaps.append(np.fmax.reduce(by_group) - np.fmin.reduce(by_group))
    return np.array(gaps)


def _binning(X: Any, rows: Rows) -> Callable[[int], Rows]:
    """From a column's place to some rows' bins."""
    if (table := None if sparse.issparse(X) else as_frame(X)) is None:
        matrix = sparse.csr_array(X)[rows].tocsc()
        return lambda place: binned(pd.Series(matrix[:, [place]].toarray().ravel()))
    chosen = table.iloc[rows]
    return lambda place: binned(chosen.iloc[:, place])


def usual_value(cells: pd.Series) -> pd.Series:
    """The median or the commonest value, as one of the cells so that its type is kept."""
    if cells.dtype.kind in "iufmM" and cells.count():
        row = np.argsort(cells.to_numpy())[cells.count() // 2]
    else:
        codes = binned(cells)
        row = np.argmax(codes == np.bincount(codes).argmax())
    return cells.iloc[[row]].reset_index(drop=True)


def binned(cells: pd.Series) -> Rows:
    """Numbers by their quantiles, and anything else by its value. Blanks have a bin too."""
    if cells.dtype.kind not in "iuf":
        return np.asarray(pd.factorize(cells.map(str), use_na_sentinel=False)[0])
    values = cells.to_numpy(float, na_value=np.nan)
    edges = np.unique(np.sort(values)[:: max(len(values) // _BINS, 1)])
    # Both sides, so that a value which many people share has a bin to itself.
    return np.asarray(np.searchsorted(edges, values) + np.searchsorted(edges, values, "right"))
