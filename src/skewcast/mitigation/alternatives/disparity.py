"""What the search raises: the lowest ratio of a rate between two large groups of one attribute."""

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
"""About ten of these will confirm the winner."""
_SOFTNESS = 0.05


class Group(NamedTuple):
    columns: tuple[str, ...]
    values: tuple[str, ...]

    def named(self) -> NamedGroup:
        return NamedGroup(columns=list(self.columns), values=list(self.values))


class Rate(NamedTuple):
    """Which people count in its numerator and denominator, by outcome and decision."""

    hits: Floats
    trials: Floats

    @classmethod
    def named(cls, name: str, favourable: int) -> Self:
        """Every rate is that of the favourable outcome."""
        parts = favourable_cells(name, favourable)
        return cls(*(np.isin(range(4), each).reshape(2, 2).astype(float) for each in parts))

    @property
    def is_among_decided(self) -> bool:
        """As precision is. Selecting more of a group then moves it the other way."""
        return bool(np.diff(self.trials).any())


@dataclass(frozen=True)
class LargeGroups:
    """The groups and intersections with at least 2% of the people, and enough rows."""

    groups: list[Group]
    members: Floats
    """1 where one of the finest groups is part of a large one."""
    too_thin: list[Group]
    reference: Mapping[str, str]
    """By column: the class of the control group."""

    @classmethod
    def of(
        cls, finest: Groups, weights: Floats, counted: np.ndarray, reference: Mapping[str, str] = {}
    ) -> Self:
        """`counted` are the rows that can be in the rate's denominator."""
        shares = np.bincount(finest.codes, weights) / weights.sum()
        names = finest.names or [f"column {place}" for place in range(len(finest.keys[0]))]
        evidence = np.bincount(finest.codes, counted & (weights > 0))
        members: dict[Group, list[int]] = {}
        too_thin = []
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
            thin = [each for each, part in large.items() if evidence[part].sum() < MIN_GROUP_ROWS]
            too_thin += thin
            if len(large) - len(thin) > 1:
                members |= {each: part for each, part in large.items() if each not in thin}
        matrix = np.zeros((len(finest.keys), len(members)))
        for place, part in enumerate(members.values()):
            matrix[part, place] = 1
        for name, label in reference.items():
            if Group((name,), (label,)) not in members:
                raise SkewcastError(
                    f"The reference {label!r} and one more class of {name!r} each need 2% of the "
                    f"people, and {MIN_GROUP_ROWS} rows. Name a larger group."
                )
        return cls(list(members), matrix, too_thin, reference)

    @cached_property
    def pairs(self) -> tuple[Rows, Rows]:
        """The top and the bottom of every ratio between two groups of one attribute."""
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
        """For each pair. One whose bottom rate is 0 cannot be the lowest, and is infinite."""
        top, bottom = self.pairs
        return np.where(rates[bottom] == 0, np.inf, ratio(rates[top], rates[bottom]))

    def lowest(self, rates: Floats) -> float:
        """Undefined if any rate is, or a model could gain by selecting nobody from a group."""
        lowest = float(self.ratios(rates).min())
        return min(lowest, 1) if np.isfinite(lowest) else np.nan


@dataclass(frozen=True)
class Disparity:
    """A rate, on some rows. Decisions are 1 for the second class, 0 for the first, or between."""

    rate: Rate
    large: LargeGroups
    codes: Rows
    """Each row's finest group."""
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
        """What each row adds to its groups' numerators, and to their denominators."""
        at_zero, slopes = self._lines
        return np.asarray(at_zero + slopes * decisions)

    def by_finest_group(self, values: Floats) -> Floats:
        return np.array([np.bincount(self.codes, each, len(self.large.members)) for each in values])

    def counts(self, decisions: np.ndarray) -> Floats:
        """The large groups' numerators and denominators."""
        return np.asarray(self.by_finest_group(self.parts(decisions)) @ self.large.members)

    def rates(self, decisions: np.ndarray) -> Floats:
        return ratio(*self.counts(decisions))

    def soft_lowest(self, decisions: Floats) -> tuple[float, Floats]:
        """The lowest ratio, with those near it blended in, and its gradient in the decisions."""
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
        """`parts` is linear in the decisions: its value at 0, and its slope."""
        at_zero, at_one = (np.array(self.rate)[..., d].take(self.outcomes, axis=1) for d in (0, 1))
        return at_zero * self.weights, (at_one - at_zero) * self.weights
