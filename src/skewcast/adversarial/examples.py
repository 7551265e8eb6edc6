"""Encoding and splitting rows for the network and the Feeder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from skewcast._utils.randomness import stream
from skewcast._utils.splits import apart, shuffled
from skewcast.data.datasets.dataset import Dataset, Rows

Array = NDArray[np.floating]


@dataclass(frozen=True)
class Examples:
    """Encoded rows, which can be indexed like an array and concatenated with `+`."""

    features: Array
    """The features, of shape (n_rows, n_features), scaled to [0, 1]."""
    target: Array
    groups: Rows
    """The code of each row's category of each attribute, of shape (n_rows, n_attributes)."""
    levels: tuple[int, ...]
    """The number of categories of each attribute."""
    weights: Array | None = None
    """The rows' weights, with a mean near 1."""

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: Rows | slice) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return Examples(
            self.features[rows], self.target[rows], self.groups[rows], self.levels, weights
        )

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(
            np.concatenate([self.features, other.features]),
            np.concatenate([self.target, other.target]),
            np.concatenate([self.groups, other.groups]),
            self.levels,
            None if self.weights is None else np.append(self.weights, np.asarray(other.weights)),
        )

    def by(self, attributes: Sequence[int]) -> "Examples":
        """Return the same rows with only the protected attributes at the given indices."""
        levels = tuple(self.levels[index] for index in attributes)
        return replace(self, groups=self.groups[:, list(attributes)], levels=levels)

    @property
    def intersection(self) -> Rows:
        """The index of each row's group among all combinations of categories."""
        return np.asarray(np.ravel_multi_index(tuple(self.groups.T), self.levels))


def split_rows(n_rows: int, seed: int, repeat: int, persons: Rows | None = None) -> list[Rows]:
    """Split rows into training, validation and test rows, as the paper does: 3,689, 527 and 1,062.

    Any other number of rows is split in the same proportions.
    """
    order = shuffled(np.arange(n_rows), persons, stream("adversarial split", seed, repeat))
    ends = np.rint(np.array([3689, 4216]) / 5278 * n_rows).astype(int)
    return apart(np.split(order, ends), persons)


def unit_range(features: Array) -> tuple[Array, Array]:
    """Return the offset and the divisor that scale each column to [0, 1]."""
    spread = np.ptp(features, axis=0)
    return features.min(axis=0), np.where(spread > 0, spread, 1)


def encode(
    data: Dataset,
    scale_by: Rows | slice,
    *,
    score_column: str | None = None,
    without: Sequence[str] = (),
) -> Examples:
    """Encode a dataset for the network.

    Nominal columns become indicators, including the protected ones, unless they are in `without`.
    Numeric columns are scaled to their range among the rows `scale_by`. If `score_column` is given,
    that column is the target instead of a feature.
    """
    schema = data.schema
    numeric = data.numeric[:, [name != score_column for name in schema.numeric]]
    offset, spread = unit_range(numeric[scale_by])
    one_hot = [
        np.eye(len(labels))[data.column(name)]
        for name, labels in schema.nominal.items()
        if name not in (schema.target, *without)
    ]
    target = data.numeric[:, schema.numeric.index(score_column)] if score_column else data.target
    return Examples(
        np.hstack([(numeric - offset) / spread, *one_hot], dtype=np.float32),
        target.astype(np.float32),
        np.column_stack([data.column(name) for name in schema.protected]).astype(np.intp),
        tuple(schema.levels(schema.protected)),
    )
