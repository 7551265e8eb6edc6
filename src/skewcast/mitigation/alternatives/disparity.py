"""The quantity that the search raises: the lowest ratio between two large groups' rates.

Only groups of the same attribute are compared. The *finest* groups are the combinations of the
categories of all protected columns, and every other group is a union of finest groups.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from skewcast._utils.errors import SkewcastError
from skewcast._utils.splits import among
from skewcast.data.datasets.dataset import Rows
from skewcast.data.groups import NamedGroup
from skewcast.data.sensitive_features import Groups
from skewcast.measures.counts import Floats, intersections, ratio
from skewcast.measures.criteria import favourable_cells
from skewcast.measures.parity import SMALL_SHARE

MIN_GROUP_ROWS = 30
"""The fewest rows that a group's rate may rest on. Only about a third of them are test rows."""
_SOFTNESS = 0.05
"""The temperature of the soft minimum that stands in for the lowest log ratio during tuning."""


class Group(NamedTuple):
    """A group, given by protected columns and one category of each."""

    columns: tuple[str, ...]
    values: tuple[str, ...]

    def named(self) -> NamedGroup:
        return NamedGroup(columns=list(self.columns), values=list(self.values))


class Rate(NamedTuple):
    """A rate, defined by the rows in its numerator (`hits`) and its denominator (`trials`).

    Each is a 2 by 2 array of zeros and ones, indexed by outcome and decision.
    """

    hits: Floats
    trials: Floats

    @classmethod
    def named(cls, name: str, favourable: int) -> Self:
        """Return the named rate, taking the favourable label as the positive one."""
        parts = favourable_cells(name, favourable)
        return cls(*(np.isin(range(4), each).reshape(2, 2).astype(float) for each in parts))

    @property
    def is_among_decided(self) -> bool:
        """Whether the denominator depends on the decisions, as that of precision does.

        Selecting more of a group then tends to lower its rate instead of raising it.
        """
        return bool(np.diff(self.trials).any())


@dataclass(frozen=True)
class LargeGroups:
    """The groups of every attribute that have at least 2% of the people, and enough rows."""

    groups: list[Group]
    members: Floats
    """A matrix that is 1 where a finest group (row) is part of a large group (column)."""
    too_small: list[Group]
    """The groups that have 2% of the people, but too few rows for their rate."""
    reference: Mapping[str, str]
    """The control group's category, for each column that has one."""

    @classmethod
    def of(
        cls, finest: Groups, weights: Floats, counted: np.ndarray, reference: Mapping[str, str] = {}
    ) -> Self:
        """Find the large groups. `counted` marks the rows that can be in the denominator."""
        shares = np.bincount(finest.codes, weights) / weights.sum()
        names = finest.names or [f"column {index}" for index in range(len(finest.keys[0]))]
        evidence = np.bincount(finest.codes, counted & (weights > 0))
        members: dict[Group, list[int]] = {}
        too_small = []
        for columns in intersections(len(names)):
            parts: dict[tuple[str, ...], list[int]] = {}
            for index, key in enumerate(finest.keys):
                values = tuple(label for i in columns if (label := key[i]) is not None)
                if len(values) == len(columns):
                    parts.setdefault(values, []).append(index)
            large = {
                Group(tuple(names[i] for i in columns), values): part
                for values, part in sorted(parts.items())
                if shares[part].sum() >= SMALL_SHARE - 1e-12
            }
            small = [each for each, part in large.items() if evidence[part].sum() < MIN_GROUP_ROWS]
            too_small += small
            if len(large) - len(small) > 1:
                members |= {each: part for each, part in large.items() if each not in small}
        matrix = np.zeros((len(finest.keys), len(members)))
        for index, part in enumerate(members.values()):
            matrix[part, index] = 1
        for name, label in reference.items():
            if Group((name,), (label,)) not in members:
                raise SkewcastError(
                    f"The reference {label!r} and at least one other category of {name!r} must "
                    f"each have 2% of the people and {MIN_GROUP_ROWS} rows. Name a larger group."
                )
        return cls(list(members), matrix, too_small, reference)

    @cached_property
    def pairs(self) -> tuple[Rows, Rows]:
        """The indices of the groups in the numerator and in the denominator of every ratio."""
        columns = [group.columns for group in self.groups]
        is_control = [
            all(
                self.reference.get(name, label) == label for name, label in zip(*group, strict=True)
            )
            for group in self.groups
        ]
        pairs = [
            (a, b)
            for a, b in permutations(range(len(columns)), 2)
            if columns[a] == columns[b] and is_control[b]
        ]
        top, bottom = np.array(pairs).T
        return top, bottom

    def ratios(self, rates: Floats) -> Floats:
        """Return each pair's ratio of rates.

        A ratio whose denominator is 0 cannot be the lowest, so it is returned as infinite.
        """
        top, bottom = self.pairs
        return np.where(rates[bottom] == 0, np.inf, ratio(rates[top], rates[bottom]))

    def lowest(self, rates: Floats) -> float:
        """Return the lowest ratio, capped at 1, or NaN if any rate is undefined.

        If undefined rates were skipped, a model could gain by selecting nobody from a group.
        """
        lowest = float(self.ratios(rates).min())
        return min(lowest, 1) if np.isfinite(lowest) else np.nan


@dataclass(frozen=True)
class Disparity:
    """A set of rows on which to measure a rate in each large group.

    A decision is 1 for the second label and 0 for the first. A smoothed one lies in between.
    """

    rate: Rate
    large: LargeGroups
    codes: Rows
    """The index of each row's finest group."""
    outcomes: np.ndarray
    weights: Floats
    persons: Rows | None = None

    def take(self, rows: Rows) -> Self:
        return replace(
            self,
            codes=self.codes[rows],
            outcomes=self.outcomes[rows],
            weights=self.weights[rows],
            persons=among(self.persons, rows),
        )

    def parts(self, decisions: np.ndarray) -> Floats:
        """Return what each row adds to its groups' numerators, and to their denominators."""
        at_zero, slopes = self._lines
        return np.asarray(at_zero + slopes * decisions)

    def by_finest_group(self, values: Floats) -> Floats:
        """Sum each row of `values` within the finest groups."""
        return np.array([np.bincount(self.codes, each, len(self.large.members)) for each in values])

    def counts(self, decisions: np.ndarray) -> Floats:
        """Return the numerators and the denominators of the large groups' rates."""
        return np.asarray(self.by_finest_group(self.parts(decisions)) @ self.large.members)

    def rates(self, decisions: np.ndarray) -> Floats:
        return ratio(*self.counts(decisions))

    def soft_lowest(self, decisions: Floats) -> tuple[float, Floats]:
        """Return a soft minimum of the ratios, and its gradient with respect to the decisions."""
        hits, trials = self.counts(decisions) + 1e-9 * self.weights.mean()
        top, bottom = self.large.pairs
        logs = np.log(hits / trials)
        exponents = (logs[bottom] - logs[top]) / _SOFTNESS
        total = np.logaddexp.reduce(exponents)
        value = float(np.exp(-_SOFTNESS * total))
        blend = value * np.exp(exponents - total)
        by_log = np.bincount(top, blend, len(logs)) - np.bincount(bottom, blend, len(logs))
        by_hit, by_trial = (self.large.members @ (by_log / each) for each in (hits, trials))
        slopes = self._lines[1]
        return value, slopes[0] * by_hit[self.codes] - slopes[1] * by_trial[self.codes]

    @cached_property
    def _lines(self) -> tuple[Floats, Floats]:
        """The intercepts and slopes of `parts`, which is linear in the decisions."""
        at_zero, at_one = (np.array(self.rate)[..., d].take(self.outcomes, axis=1) for d in (0, 1))
        return at_zero * self.weights, (at_one - at_zero) * self.weights
