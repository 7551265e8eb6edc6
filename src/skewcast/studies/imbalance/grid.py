"""The grid of datasets that the study makes: its seeds, distributions and shares."""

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
"""The paper's five distributions. Each maps the categories' indices to their relative sizes."""


OwnDistribution = Mapping[str, Any]
"""A custom distribution from the config, with the keys `name`, `shares` and `rotate`."""
Distributions = Iterable[str | OwnDistribution]


class Mix(NamedTuple):
    """A distribution whose shares are rotated by `permutation` categories."""

    distribution: str
    permutation: int

    def __str__(self) -> str:
        """Return the name that is used in a dataset's path, such as "half_high_1"."""
        return f"{self.distribution}_{self.permutation}"


class Identity(NamedTuple):
    """The position of a dataset in the grid, which seeds all of its random draws."""

    seed: int
    distribution: str
    permutation: int
    p: float
    """The share of the rows that the share attribute's rarest category should get."""


def seeds(count: int) -> list[int]:
    """Return the first `count` seeds of a fixed permutation of the numbers 1 to 1000."""
    # The legacy generator is used because NumPy keeps its output the same in every version.
    return [int(seed) + 1 for seed in np.random.RandomState(2023).permutation(1000)[:count]]


def name_of(distribution: str | OwnDistribution) -> str:
    return distribution if isinstance(distribution, str) else str(distribution["name"])


def mixes(distributions: Distributions, n_classes: int) -> list[Mix]:
    """Return each distribution in all of its rotations.

    A distribution is skipped if it would leave fewer than two categories with rows, because there
    would be no gap to measure.
    """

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
    """Return each category's share of the rows under a rotated distribution.

    `listed` is the config's list of distributions, in which custom ones are looked up.
    """
    own = {each["name"]: each["shares"] for each in listed if not isinstance(each, str)}
    name = mix.distribution
    weights = np.array(own[name]) if name in own else DISTRIBUTIONS[name](np.arange(n_classes))
    if len(weights) != n_classes:
        raise SkewcastError(
            f"The distribution {name!r} needs a share for each of the {n_classes} categories."
        )
    return np.asarray(np.roll(weights / weights.sum(), mix.permutation))


def class_sizes(shares: NDArray[np.floating], total: int) -> NDArray[np.intp]:
    """Round shares to whole numbers of rows that add up to `total`.

    Each size is within one row of its exact value.
    """
    edges = np.rint(np.cumsum(shares) / shares.sum() * total)
    return np.asarray(np.diff(edges, prepend=0), dtype=np.intp)
