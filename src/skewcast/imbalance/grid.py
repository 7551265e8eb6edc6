"""Which datasets the study makes: seeds, class distributions and shares."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

DISTRIBUTIONS: dict[str, Callable[[NDArray[np.intp]], NDArray[np.floating]]] = {
    "balance": lambda rank: np.ones(len(rank)),
    "quasi_balance": lambda rank: 1 + 0.1 * np.sign(rank - (len(rank) - 1) / 2),
    "one_off": lambda rank: np.where(rank == 0, 0.0, 1.0),
    "half_high": lambda rank: np.where(rank < len(rank) // 2, 1.0, 9.0),
    "power_2": lambda rank: 2.0**rank,
}
"""The paper's exemplar distributions: from the classes' numbers to their relative sizes."""


class Mix(NamedTuple):
    """An exemplar distribution, rotated over the classes."""

    distribution: str
    permutation: int

    def __str__(self) -> str:
        """As in a dataset's path."""
        return f"{self.distribution}_{self.permutation}"


class Identity(NamedTuple):
    """All that a mutated dataset's random draws depend on."""

    seed: int
    distribution: str
    permutation: int
    p: float


def seeds(count: int) -> list[int]:
    """The first `count` of one fixed draw from 1 to 1000."""
    # NumPy guarantees the legacy generator's stream in all its versions.
    return [int(seed) + 1 for seed in np.random.RandomState(2023).permutation(1000)[:count]]


def mixes(distributions: Iterable[str], n_classes: int) -> list[Mix]:
    return [
        Mix(name, permutation)
        for name in distributions
        for permutation in range(1 if name == "balance" else n_classes)
    ]


def class_shares(mix: Mix, n_classes: int) -> NDArray[np.float64]:
    weights = DISTRIBUTIONS[mix.distribution](np.arange(n_classes))
    return np.asarray(np.roll(weights / weights.sum(), mix.permutation))


def class_sizes(shares: NDArray[np.float64], total: int) -> NDArray[np.intp]:
    """Whole sizes that add up to `total`, each less than one row from its share."""
    edges = np.rint(np.cumsum(shares) / shares.sum() * total)
    return np.asarray(np.diff(edges, prepend=0), dtype=np.intp)
