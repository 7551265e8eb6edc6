"""Which datasets the study makes: seeds, class distributions and shares."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Mix(NamedTuple):
    """An exemplar distribution, rotated over the classes."""

    distribution: str
    permutation: int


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
    rank = np.arange(n_classes)
    weights = {
        "balance": np.ones(n_classes),
        "quasi_balance": 1 + 0.1 * np.sign(rank - (n_classes - 1) / 2),
        "one_off": np.where(rank == 0, 0.0, 1.0),
        "half_high": np.where(rank < n_classes // 2, 1.0, 9.0),
        "power_2": 2.0**rank,
    }[mix.distribution]
    return np.asarray(np.roll(weights / weights.sum(), mix.permutation))


def class_sizes(shares: NDArray[np.float64], total: int) -> NDArray[np.intp]:
    """Whole sizes that add up to `total`, each less than one row from its share."""
    edges = np.rint(np.cumsum(shares) / shares.sum() * total)
    return np.asarray(np.diff(edges, prepend=0), dtype=np.intp)
