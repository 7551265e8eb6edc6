"""Counting a table's rows by protected group. After this step, nothing depends on their number."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from skewcast.data.groups import Bands, band_edges, bands_of, classes_of
from skewcast.data.reader.labels import labels_in
from skewcast.data.reader.table import column
from skewcast.errors import SkewcastError, listing
from skewcast.measures.counts import intersections

MAX_COLUMNS = 6
MAX_GROUPS = 5000


@dataclass(frozen=True)
class Attribute:
    """A protected column, or an intersection of several."""

    columns: list[str]
    groups: list[tuple[str, ...]]
    counts: np.ndarray
    """By group and outcome."""
    rows_unknown: int


def protected_classes(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    bands: Bands | None,
    missing: Collection[str],
    notes: list[str],
) -> list[pd.Series]:
    names = labels_in(protected, "protected")
    if not 1 <= len(names) <= MAX_COLUMNS:
        raise SkewcastError(f"Name 1 to {MAX_COLUMNS} protected columns, not {len(names)}.")
    columns = [column(table, name) for name in names]
    found = [cells.name for cells in columns]
    if len(set(found)) < len(found):
        raise SkewcastError(f"A protected column is named more than once: {listing(found)}.")
    edges = band_edges(bands, found)
    classes = [
        bands_of(cells, edges[cells.name], table.attrs.get("decimal"), missing, notes)
        if cells.name in edges
        else classes_of(cells, notes, missing)
        for cells in columns
    ]
    sizes = [len(each.cat.categories) for each in classes]
    if prod(sizes) > MAX_GROUPS:
        raise SkewcastError(
            f"The protected columns form {' × '.join(map(str, sizes))} = {prod(sizes):,} groups, "
            f"and the limit is {MAX_GROUPS:,}. Cut numbers into bands, or name fewer columns."
        )
    return classes


def tally(classes: list[pd.Series], outcomes: np.ndarray, n_outcomes: int) -> Iterator[Attribute]:
    """Count each column and intersection, from one pass over the rows.

    `outcomes` are codes below `n_outcomes`, and a row with a negative one is not counted.
    """
    # Place 0 of each axis takes the rows whose code is missing.
    shape = [*(len(each.cat.categories) + 1 for each in classes), n_outcomes + 1]
    cells = np.zeros(len(outcomes), dtype=np.intp)
    for codes, size in zip(
        [*(each.cat.codes.to_numpy() for each in classes), outcomes], shape, strict=True
    ):
        cells *= size
        cells += codes
        cells += 1
    counts = np.bincount(cells, minlength=prod(shape)).reshape(shape)[..., 1:]
    for subset in intersections(len(classes)):
        others = tuple(axis for axis in range(len(classes)) if axis not in subset)
        known = counts.sum(axis=others)[(slice(1, None),) * len(subset)]
        yield Attribute(
            columns=[str(classes[axis].name) for axis in subset],
            groups=list(product(*(classes[axis].cat.categories for axis in subset))),
            counts=known.reshape(-1, n_outcomes),
            rows_unknown=int(counts.sum() - known.sum()),
        )
