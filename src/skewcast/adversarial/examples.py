"""Rows in the form that the network and the Feeder take."""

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
    features: Array
    """Rows by features, scaled to [0, 1]."""
    target: Array
    groups: Rows
    """Rows by protected attributes: each row's class."""
    levels: tuple[int, ...]
    """The number of classes of each attribute."""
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
        """The same rows, with only some of the protected attributes."""
        levels = tuple(self.levels[index] for index in attributes)
        return replace(self, groups=self.groups[:, list(attributes)], levels=levels)

    @property
    def intersection(self) -> Rows:
        """Each row's group among all combinations of classes."""
        return np.asarray(np.ravel_multi_index(tuple(self.groups.T), self.levels))


def split_rows(n_rows: int, seed: int, repeat: int, persons: Rows | None = None) -> list[Rows]:
    """Training, validation and test rows, in the paper's proportions of 3,689 to 527 to 1,062."""
    order = shuffled(np.arange(n_rows), persons, stream("adversarial split", seed, repeat))
    ends = np.rint(np.array([3689, 4216]) / 5278 * n_rows).astype(int)
    return apart(np.split(order, ends), persons)


def unit_range(features: Array) -> tuple[Array, Array]:
    """The offset and divisor that bring each column into [0, 1]."""
    spread = np.ptp(features, axis=0)
    return features.min(axis=0), np.where(spread > 0, spread, 1)


def encode(
    data: Dataset,
    scale_by: Rows | slice,
    *,
    score_column: str | None = None,
    without: Sequence[str] = (),
) -> Examples:
    """One-hot nominal columns, the protected ones too, and numbers scaled by the rows `scale_by`.

    With `score_column`, that column is the target, and not a feature.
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
