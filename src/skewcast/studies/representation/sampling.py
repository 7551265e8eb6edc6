"""Find the groups to study, and draw samples of real rows in which only their share varies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from skewcast._utils.errors import SkewcastError, listing, rows
from skewcast._utils.splits import apart, shuffled
from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.data.groups import group_name

_TEST_ROWS = 500
"""The rows of each group, and of the other people, that are reserved for testing.

A group with under 1,500 rows reserves a third of them instead, so that it has rows to train on.
"""
_FEWEST_ROWS = 150
"""The rows that a group, and the people outside it, each need for both training and testing."""


Categories = Mapping[str, str]
"""The definition of a group, which maps protected attributes to its category of each."""
Listed = Sequence[Categories | Sequence[Categories]] | None
"""A dataset's cases in the config. Each is one group, or several that are small at once."""


class Case(NamedTuple):
    """One or more groups whose share of the training rows is varied together."""

    names: list[str]
    sides: Rows
    """For each row, the index of its group in `names`, or `len(names)` for all other people."""


class Draw(NamedTuple):
    """One random division of a case's rows into pools of training rows, and test rows.

    Each list has an array of row indices for every small group, and a last one for all other
    people. `size` is the number of rows in every training sample.
    """

    pools: list[Rows]
    tests: list[Rows]
    size: int

    def training(self, share: float) -> list[Rows]:
        """Return a training sample in which each small group has this share of the rows.

        A group's rows at one share include its rows at every smaller share. That makes the
        differences between shares less noisy.
        """
        *small, others = self.pools
        each = max(round(share * self.size), 1)
        return [*(pool[:each] for pool in small), others[: self.size - each * len(small)]]


def shares_of(case: Case, settings: Mapping[str, Any]) -> list[float]:
    """Return the shares at which a case's small groups are tried. The last is the equal share."""
    if len(case.names) == 1:
        return list(settings["shares"])
    return [settings["small_share"], 1 / (len(case.names) + 1)]


def draw_rows(
    case: Case, settings: Mapping[str, Any], rng: np.random.Generator, persons: Rows | None = None
) -> Draw:
    """Draw the training pools and test rows of a case, with no person in both."""
    n_small, shares = len(case.names), shares_of(case, settings)
    sides = [shuffled(np.flatnonzero(case.sides == i), persons, rng) for i in range(n_small + 1)]
    most = np.array([*[shares[-1]] * n_small, 1 - n_small * shares[0]])
    spare = [len(side) - min(_TEST_ROWS, len(side) // 3) for side in sides]
    size = int(min(settings["training_rows"], *(spare / most)))
    pool_sizes = np.ceil(size * most).astype(int)
    pools = [side[:end] for side, end in zip(sides, pool_sizes, strict=True)]
    tests = [
        apart([np.concatenate(pools), side[end:]], persons)[1][: settings["test_rows"]]
        for side, end in zip(sides, pool_sizes, strict=True)
    ]
    return Draw(pools, tests, size)


def cases_in(data: Dataset, listed: Listed) -> list[Case]:
    """Return the listed cases, or by default one for each smaller category with enough rows."""
    if listed:
        return [_case(data, [each] if isinstance(each, Mapping) else each) for each in listed]
    cases = [
        _case(data, [categories])
        for categories in _smaller_categories(data)
        if _is_large_enough(_members(data, categories))
    ]
    if not cases:
        raise SkewcastError(
            "Apart from the largest category of each attribute, no category has the "
            f"{_FEWEST_ROWS} rows that the study needs. Merge categories, or leave this dataset "
            "out of representation.datasets."
        )
    return cases


def left_out(data: Dataset, listed: Listed) -> str | None:
    """Return a note that names the groups that are too small to study, if there are any."""
    small = [
        f"{_title(categories)} ({rows(int(members.sum()))})"
        for categories in ([] if listed else _smaller_categories(data))
        if not _is_large_enough(members := _members(data, categories))
    ]
    if not small:
        return None
    return (
        f"These groups are left out, since a group needs {_FEWEST_ROWS} rows to be both trained on "
        f"and tested: {'; '.join(small)}. To study them, merge classes in the dataset's entry."
    )


def _is_large_enough(members: np.ndarray) -> bool:
    return bool(min(members.sum(), (~members).sum()) >= _FEWEST_ROWS)


def _case(data: Dataset, groups: Sequence[Categories]) -> Case:
    titles = list(map(_title, groups))
    members = np.array([_members(data, categories) for categories in groups])
    if members.sum(axis=0).max() > 1:
        raise SkewcastError(
            f"representation.groups: {listing(titles)} are listed as one case, so they must not "
            "have any row in common."
        )
    sides = np.vstack([members, ~members.any(axis=0)])
    for title, side in zip([*titles, f"outside {' and '.join(titles)}"], sides, strict=True):
        if side.sum() < _FEWEST_ROWS:
            raise SkewcastError(
                f"representation.groups: {title!r} has {side.sum():,} of {len(data):,} rows. A "
                f"group and the people outside it need {_FEWEST_ROWS} each, so take the group off "
                "the list."
            )
    if len(titles) > 1:
        titles = [f"{own} (with {'; '.join(t for t in titles if t != own)})" for own in titles]
    return Case(titles, sides.argmax(axis=0))


def _smaller_categories(data: Dataset) -> Iterator[Categories]:
    """Yield every protected category except the largest of each attribute."""
    for name in data.schema.protected:
        largest = np.bincount(data.column(name)).argmax()
        labels = data.schema.nominal[name]
        yield from ({name: label} for code, label in enumerate(labels) if code != largest)


def _members(data: Dataset, categories: Categories) -> np.ndarray:
    members = np.ones(len(data), dtype=bool)
    for name, label in categories.items():
        if label not in (labels := data.schema.nominal[name]):
            raise SkewcastError(
                f"representation.groups: {name} has no category {label!r}. Allowed: "
                f"{listing(labels)}"
            )
        members &= data.column(name) == labels.index(label)
    return members


def _title(categories: Categories) -> str:
    return group_name([f"{name}: {label}" for name, label in categories.items()])
