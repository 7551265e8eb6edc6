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


Classes = Mapping[str, str]
"""A group, by its class of each of some protected attributes."""
Listed = Sequence[Classes | Sequence[Classes]] | None
"""The cases of a dataset. Each is one small group, or several that are small at once."""


class Case(NamedTuple):
    names: list[str]
    sides: Rows
    """Each row's index among the small groups. The index after the last stands for the others."""


class Draw(NamedTuple):
    """Each list has the rows of every small group, and last those of the others."""

    pools: list[Rows]
    tests: list[Rows]
    size: int

    def training(self, share: float) -> list[Rows]:
        """With each small group at this share. Samples are nested, so that the shares pair."""
        *small, others = self.pools
        each = max(round(share * self.size), 1)
        return [*(pool[:each] for pool in small), others[: self.size - each * len(small)]]


def shares_of(case: Case, settings: Mapping[str, Any]) -> list[float]:
    """The shares at which each of its small groups is tried. The last is the equal share."""
    if len(case.names) == 1:
        return list(settings["shares"])
    return [settings["small_share"], 1 / (len(case.names) + 1)]


def draw_rows(
    case: Case, settings: Mapping[str, Any], rng: np.random.Generator, persons: Rows | None = None
) -> Draw:
    n_small, shares = len(case.names), shares_of(case, settings)
    sides = [shuffled(np.flatnonzero(case.sides == i), persons, rng) for i in range(n_small + 1)]
    most = np.array([*[shares[-1]] * n_small, 1 - n_small * shares[0]])
    spare = [len(side) - min(_TEST_ROWS, len(side) // 3) for side in sides]
    size = int(min(settings["training_rows"], *(spare / most)))
    cuts = np.ceil(size * most).astype(int)
    pools = [side[:cut] for side, cut in zip(sides, cuts, strict=True)]
    tests = [
        apart([np.concatenate(pools), side[cut:]], persons)[1][: settings["test_rows"]]
        for side, cut in zip(sides, cuts, strict=True)
    ]
    return Draw(pools, tests, size)


def cases_in(data: Dataset, listed: Listed) -> list[Case]:
    """Unless they are listed, there is a case for each group that is large enough."""
    if listed:
        return [_case(data, [each] if isinstance(each, Mapping) else each) for each in listed]
    cases = [
        _case(data, [classes])
        for classes in _smaller_classes(data)
        if _is_large_enough(_members(data, classes))
    ]
    if not cases:
        raise SkewcastError(
            f"No class but an attribute's largest has {_FEWEST_ROWS} rows. Merge classes, or leave "
            "this dataset out of representation.datasets."
        )
    return cases


def left_out(data: Dataset, listed: Listed) -> str | None:
    """A sentence about the groups that are too small to be studied, if there are any."""
    small = [
        f"{_title(classes)} ({rows(int(members.sum()))})"
        for classes in ([] if listed else _smaller_classes(data))
        if not _is_large_enough(members := _members(data, classes))
    ]
    if not small:
        return None
    return (
        f"These groups are left out, since a group needs {_FEWEST_ROWS} rows to be both trained on "
        f"and tested: {'; '.join(small)}. To study them, merge classes in the dataset's entry."
    )


def _is_large_enough(members: np.ndarray) -> bool:
    return bool(min(members.sum(), (~members).sum()) >= _FEWEST_ROWS)


def _case(data: Dataset, groups: Sequence[Classes]) -> Case:
    titles = list(map(_title, groups))
    members = np.array([_members(data, classes) for classes in groups])
    if members.sum(axis=0).max() > 1:
        raise SkewcastError(
            f"representation.groups: {listing(titles)} are listed as one case, so they must not "
            "have any row in common."
        )
    sides = np.vstack([members, ~members.any(axis=0)])
    for title, side in zip([*titles, f"outside {' and '.join(titles)}"], sides, strict=True):
        if side.sum() < _FEWEST_ROWS:
            raise SkewcastError(
                f"representation.groups: {title!r} has {side.sum():,} of {len(data):,} rows. "
                f"A group and the others need {_FEWEST_ROWS} each, so take it off the list."
            )
    if len(titles) > 1:
        titles = [f"{own} (with {'; '.join(t for t in titles if t != own)})" for own in titles]
    return Case(titles, sides.argmax(axis=0))


def _smaller_classes(data: Dataset) -> Iterator[Classes]:
    """Every class but the largest of its attribute."""
    for name in data.schema.protected:
        largest = np.bincount(data.column(name)).argmax()
        labels = data.schema.nominal[name]
        yield from ({name: label} for code, label in enumerate(labels) if code != largest)


def _members(data: Dataset, classes: Classes) -> np.ndarray:
    members = np.ones(len(data), dtype=bool)
    for name, label in classes.items():
        if label not in (labels := data.schema.nominal[name]):
            raise SkewcastError(
                f"representation.groups: {name} has no class {label!r}. Allowed: {listing(labels)}"
            )
        members &= data.column(name) == labels.index(label)
    return members


def _title(classes: Classes) -> str:
    return group_name([f"{name}: {label}" for name, label in classes.items()])
