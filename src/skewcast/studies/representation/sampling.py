"""A study's groups, and draws of real rows in which only the group's share varies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from skewcast._utils.errors import SkewcastError, listing, rows
from skewcast._utils.splits import apart, shuffled
from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.data.groups import group_name

_TEST_ROWS = 500
"""Set aside from each side before any row trains, or else a third of a small side."""
_FEWEST_ROWS = 150
"""On each side."""


class Draw(NamedTuple):
    """Each pair is the group's rows and the others'."""

    pools: tuple[Rows, Rows]
    tests: tuple[Rows, Rows]
    size: int

    def training(self, share: float) -> tuple[Rows, np.ndarray]:
        """The rows, and which are the group's. Samples are nested, so that the shares pair."""
        own = max(round(share * self.size), 1)
        rows = np.concatenate([self.pools[0][:own], self.pools[1][: self.size - own]])
        return rows, np.arange(self.size) < own


def draw_rows(
    members: np.ndarray,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    persons: Rows | None = None,
) -> Draw:
    sides = [shuffled(np.flatnonzero(side), persons, rng) for side in (members, ~members)]
    most = np.array([settings["shares"][-1], 1 - settings["shares"][0]])
    spare = [len(side) - min(_TEST_ROWS, len(side) // 3) for side in sides]
    size = int(min(settings["training_rows"], *(spare / most)))
    (own, own_test), (other, other_test) = map(
        np.split, sides, np.ceil(size * most).astype(int)[:, None]
    )
    _, own_test = apart([np.append(own, other), own_test], persons)
    _, other_test = apart([np.append(own, other), other_test], persons)
    limit = settings["test_rows"]
    return Draw((own, other), (own_test[:limit], other_test[:limit]), size)


def groups_in(data: Dataset, listed: Sequence[Mapping[str, str]] | None) -> dict[str, np.ndarray]:
    """Each group's members, by its name. Unless they are listed, all that are large enough."""
    groups = {}
    for title, members in _members(data, listed):
        if _is_large_enough(members):
            groups[title] = members
        elif listed:
            raise SkewcastError(
                f"representation.groups: {title!r} has {members.sum():,} of {len(data):,} rows. "
                f"A group and the others need {_FEWEST_ROWS} each, so take it off the list."
            )
    if not groups:
        raise SkewcastError(
            f"No class but an attribute's largest has {_FEWEST_ROWS} rows. Merge classes, or leave "
            "this dataset out of representation.datasets."
        )
    return groups


def left_out(data: Dataset, listed: Sequence[Mapping[str, str]] | None) -> str | None:
    """A sentence about the groups that are too small to be studied, if there are any."""
    small = [
        f"{title} ({rows(int(members.sum()))})"
        for title, members in _members(data, listed)
        if not _is_large_enough(members)
    ]
    if not small:
        return None
    return (
        f"These groups are left out, since a group needs {_FEWEST_ROWS} rows to be both trained on "
        f"and tested: {'; '.join(small)}. To study them, merge classes in the dataset's entry."
    )


def _is_large_enough(members: np.ndarray) -> bool:
    return bool(min(members.sum(), (~members).sum()) >= _FEWEST_ROWS)


def _members(
    data: Dataset, listed: Sequence[Mapping[str, str]] | None
) -> Iterator[tuple[str, np.ndarray]]:
    """The listed groups, or else every class but the largest of its attribute."""
    labels = data.schema.nominal
    smaller = (
        {name: label}
        for name in data.schema.protected
        for code, label in enumerate(labels[name])
        if code != np.bincount(data.column(name)).argmax()
    )
    for classes in listed or smaller:
        members = np.ones(len(data), dtype=bool)
        for name, label in classes.items():
            if label not in labels[name]:
                raise SkewcastError(
                    f"representation.groups: {name} has no class {label!r}. "
                    f"Allowed: {listing(labels[name])}"
                )
            members &= data.column(name) == labels[name].index(label)
        yield group_name([f"{name}: {label}" for name, label in classes.items()]), members
