"""SMOTE as the R package UBL does it, for numeric and nominal columns.

imbalanced-learn's SMOTENC differs in its distance, its choice of parents and its nominal columns,
and it searches for neighbours on every call. Here they are found once for all datasets.
"""

from dataclasses import replace

import numpy as np

from skewcast.data.datasets.dataset import Dataset, Rows


def nearest_neighbors(members: Dataset, k: int, distance: str) -> Rows:
    """For each row of one class, its k nearest other rows.

    A class of at most k rows has fewer to offer. A single row is its own neighbour, so that its
    children are copies.
    """
    from scipy.spatial import KDTree

    k = min(k, len(members) - 1)
    if k < 1:
        return np.zeros((len(members), 1), dtype=np.intp)
    tree = KDTree(_coordinates(members, distance), leafsize=64, balanced_tree=False)
    # Asking in the tree's own order keeps consecutive searches in the same cached leaves.
    nearest = np.empty((len(members), k + 1), dtype=np.intp)
    nearest[tree.indices] = tree.query(tree.data[tree.indices], k + 1)[1]
    # Among duplicates a row need not find itself first, or at all.
    is_self = nearest == np.arange(len(members))[:, None]
    return np.take_along_axis(nearest, np.argsort(is_self, axis=1, kind="stable")[:, :k], axis=1)


def synthesize(members: Dataset, neighbors: Rows, count: int, rng: np.random.Generator) -> Dataset:
    """Make `count` new rows, each between a row of the class and one of its neighbours."""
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
    """Points whose squared Euclidean distance is that of the numbers, plus one a mismatch."""
    numeric = members.numeric
    if distance == "heom":
        spread = np.ptp(numeric, axis=0)
        numeric = numeric / np.where(spread > 0, spread, 1)
    columns = [numeric]
    for codes in members.codes.T:
        indicators = codes[:, None] == np.unique(codes)
        few = indicators.shape[1] <= 2  # One coordinate then does the work of two.
        columns.append(indicators[:, :1] * 1.0 if few else indicators * np.sqrt(0.5))
    return np.hstack(columns)
