"""Which datasets the study makes: seeds, class distributions and shares."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast._utils.errors import SkewcastError

DISTRIBUTIONS: dict[str, Callable[[NDArray[np.intp]], NDArray[np.floating]]] = {
    "balance": lambda rank: np.ones(len(rank)),
    "quasi_balance": lambda rank: 1 + 0.1 * np.sign(rank - (len(rank) - 1) / 2),
    "one_off": lambda rank: np.where(rank == 0, 0.0, 1.0),
    "half_high": lambda rank: np.where(rank < len(rank) // 2, 1.0, 9.0),
    "power_2": lambda rank: 2.0**rank,
}
"""The paper's exemplar distributions: from the classes' numbers to their relative sizes."""


OwnDistribution = Mapping[str, Any]
"""One from the config, with `name`, `shares` and `rotate`."""
Distributions = Iterable[str | OwnDistribution]


class Mix(NamedTuple):
    """An exemplar distribution, rotated over the classes."""

    distribution: str
    permutation: int

    def __str__(self) -> str:
        """The name that it has in a dataset's path."""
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


def name_of(distribution: str | OwnDistribution) -> str:
    return distribution if isinstance(distribution, str) else str(distribution["name"])


def mixes(distributions: Distributions, n_classes: int) -> list[Mix]:
    """Without a distribution that would leave one class, since then there is no gap to measure."""

    def rotations(each: str | OwnDistribution) -> int:
        if isinstance(each, str):
            shares, rotates = DISTRIBUTIONS[each](np.arange(n_classes)), each != "balance"
        else:
            shares, rotates = np.array(each["shares"]), each["rotate"]
        return 0 if np.count_nonzero(shares) < 2 else n_classes if rotates else 1

    return [
        Mix(name_of(each), permutation)
        for each in distributions
        for permutation in range(rotations(each))
    ]


def class_shares(mix: Mix, n_classes: int, listed: Distributions = ()) -> NDArray[np.float64]:
    """`listed` may hold distributions of the user's own."""
    own = {each["name"]: each["shares"] for each in listed if not isinstance(each, str)}
    name = mix.distribution
    weights = np.array(own[name]) if name in own else DISTRIBUTIONS[name](np.arange(n_classes))
    if len(weights) != n_classes:
        raise SkewcastError(
            f"The distribution {name!r} needs a share for each of {n_classes} classes."
        )
    return np.asarray(np.roll(weights / weights.sum(), mix.permutation))


def class_sizes(shares: NDArray[np.floating], total: int) -> NDArray[np.intp]:
    """Whole sizes that add up to `total`, each less than one row from its share."""
    edges = np.rint(np.cumsum(shares) / shares.sum() * total)
    return np.asarray(np.diff(edges, prepend=0), dtype=np.intp)
