"""SMOTE for numeric and nominal columns, following the R package UBL.

imbalanced-learn's SMOTENC uses another distance, picks the parent rows differently and fills the
nominal columns differently. It also searches for neighbours on every call, whereas here they can be
found once and reused for all datasets.
"""

from dataclasses import replace

import numpy as np

from skewcast.data.datasets.dataset import Dataset, Rows


def nearest_neighbors(members: Dataset, k: int, distance: str) -> Rows:
    """Return the indices of each row's k nearest neighbours among the other rows.

    If there are k rows or fewer, all other rows are returned. A single row is its own neighbour, so
    the synthetic rows that are made from it are copies.
    """
    from scipy.spatial import KDTree

    k = min(k, len(members) - 1)
    if k < 1:
        return np.zeros((len(members), 1), dtype=np.intp)
    tree = KDTree(_coordinates(members, distance), leafsize=64, balanced_tree=False)
    # Querying in the tree's own order is faster, since consecutive searches reuse cached leaves.
    nearest = np.empty((len(members), k + 1), dtype=np.intp)
    nearest[tree.indices] = tree.query(tree.data[tree.indices], k + 1)[1]
    # If a row has duplicates, it may not be first in its own list of neighbours, or in it at all.
    is_self = nearest == np.arange(len(members))[:, None]
    return np.take_along_axis(nearest, np.argsort(is_self, axis=1, kind="stable")[:, :k], axis=1)


def synthesize(members: Dataset, neighbors: Rows, count: int, rng: np.random.Generator) -> Dataset:
    """Make `count` synthetic rows, each between a real row and one of its neighbours.

    Every real row is the parent of the same number of new rows, give or take one. Each nominal
    value is taken from the parent or the neighbour at random.
    """
    each, remainder = divmod(count, len(members))
    parents = np.concatenate(
        [np.repeat(np.arange(len(members)), each), rng.permutation(len(members))[:remainder]]
    )
    parent = members.take(parents)
    partner = members.take(neighbors[parents, rng.integers(neighbors.shape[1], size=count)])
    numeric = partner.numeric - parent.numeric
    numeric *= rng.random((count, 1))
    numeric += parent.numeric
    from_partner = rng.integers(2, size=parent.codes.shape, dtype=np.int16)
    codes = parent.codes + from_partner * (partner.codes - parent.codes)
    return replace(members, numeric=numeric, codes=codes)


def _coordinates(members: Dataset, distance: str) -> np.ndarray:
    """Embed the rows as points, so that a k-d tree can search mixed columns.

    The squared distance between two points is that of their numeric columns, plus 1 for each
    nominal column in which they differ. The "heom" distance first divides each numeric column by
    its range.
    """
    numeric = members.numeric
    if distance == "heom":
        spread = np.ptp(numeric, axis=0)
        numeric = numeric / np.where(spread > 0, spread, 1)
    columns = [numeric]
    for codes in members.codes.T:
        indicators = codes[:, None] == np.unique(codes)
        # Two categories need only one coordinate, and fewer dimensions make the search faster.
        few = indicators.shape[1] <= 2
        columns.append(indicators[:, :1] * 1.0 if few else indicators * np.sqrt(0.5))
    return np.hstack(columns)
