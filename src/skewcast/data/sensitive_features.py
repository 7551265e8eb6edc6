"""The groups that an estimator's rows belong to, from its argument `sensitive_features`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, as_bad_input, listing
from skewcast.data.datasets.dataset import Rows
from skewcast.data.groups import MAX_GROUPS
from skewcast.data.non_answers import is_non_answer
from skewcast.data.reader.labels import as_text, matching
from skewcast.data.reader.numbers import same_numbers

Key = tuple[str | None, ...]
"""A label for each attribute. None is a blank."""


@dataclass(frozen=True)
class Groups:
    keys: list[Key]
    """The groups that occur, in the order in which they first do."""
    codes: Rows
    """Each row's place among them."""
    names: list[str] | None = None
    """The attributes' names, if they came as named columns."""

    @classmethod
    def of(cls, sensitive_features: Any, fitted_names: Sequence[str] | None = None) -> Self:
        """Named columns are taken in the order of `fitted_names`."""
        if sensitive_features is None:
            raise SkewcastError(
                "sensitive_features is needed. In a Pipeline without metadata routing, fit takes "
                "<step>__sensitive_features, and predict takes sensitive_features."
            )
        with as_bad_input():
            table = pd.DataFrame(
                getattr(sensitive_features, "to_pandas", lambda: sensitive_features)()
            )
        if fitted_names and names_of(table):
            table = _in_order(table, fitted_names)
        columns = [as_text(table.iloc[:, i]).cat for i in range(table.shape[1])]
        codes = np.zeros(len(table), dtype=np.intp)
        for column in columns:
            codes = pd.factorize(codes * (len(column.categories) + 1) + column.codes.to_numpy())[0]
        examples = np.empty(codes.max(initial=-1) + 1, dtype=np.intp)
        examples[codes] = np.arange(len(codes))
        labels = (
            np.append(c.categories.to_numpy(), [None])[c.codes.to_numpy()[examples]]
            for c in columns
        )
        return cls(list(zip(*labels, strict=True)), codes, names_of(table))

    @property
    def sizes(self) -> Rows:
        return np.bincount(self.codes, minlength=len(self.keys))

    def take(self, rows: np.ndarray) -> "Groups":
        codes, kept = pd.factorize(self.codes[rows])
        return Groups([self.keys[index] for index in kept], codes, self.names)

    def without_non_answers(self) -> "Groups":
        """With a blank for a label such as "Unknown". Keys may then repeat."""
        keys = [tuple(x if x and not is_non_answer(x) else None for x in key) for key in self.keys]
        return Groups(keys, self.codes, self.names)

    def check_for_fitting(self) -> None:
        if unknown := sum(n for key, n in zip(self.keys, self.sizes, strict=True) if None in key):
            raise SkewcastError(f"sensitive_features is missing for {unknown:,} rows.")
        if not 2 <= len(self.keys) <= MAX_GROUPS:
            raise SkewcastError(
                f"The protected attributes must form 2 to {MAX_GROUPS:,} groups, but form "
                f"{len(self.keys):,}."
            )

    def classes(self) -> list[Rows]:
        """For each attribute, every group's class."""
        return [
            pd.factorize(np.array(labels, dtype=object))[0]
            for labels in zip(*self.keys, strict=True)
        ]

    def ranks(self) -> Rows:
        """Each group's place in an order that does not depend on that of the rows."""
        return np.argsort(sorted(range(len(self.keys)), key=lambda index: str(self.keys[index])))

    def spelled_as(self, known: Collection[Key]) -> "Groups":
        """Another file may have another letter case, or 1.0 for 1. Keys may then repeat."""
        columns = []
        for labels, others in zip(
            zip(*self.keys, strict=True), map(set, zip(*known, strict=True)), strict=True
        ):
            spelling = {label: respelled(label, others) for label in set(labels) - others - {None}}
            columns.append([spelling.get(label, label) for label in labels])
        return Groups(list(zip(*columns, strict=True)), self.codes, self.names)


def name_of(key: Key) -> str:
    return " × ".join(label or "(blank)" for label in key)


def names_of(table: pd.DataFrame) -> list[str] | None:
    """A table's column names, or None unless all are strings, as in scikit-learn."""
    return list(table.columns) if all(isinstance(name, str) for name in table.columns) else None


def refuse_misaligned(**arguments: object) -> None:
    """Rows are paired by position, as everywhere in scikit-learn, so indexes must not disagree."""
    indexes = [
        (name, each.index)
        for name, given in arguments.items()
        for each in (given.values() if type(given) is dict else [given])
        if isinstance(each, pd.Series | pd.DataFrame)
    ]
    for (first, one), (second, other) in combinations(indexes, 2):
        if len(one) == len(other) and not one.equals(other) and one.isin(other).all():
            raise SkewcastError(
                f"{second} has the index of {first} in another order. To pair the rows by index, "
                f"pass {second}.loc[{first}.index]. To pair them by position, pass "
                f"{second}.to_numpy()."
            )


def _in_order(table: pd.DataFrame, fitted_names: Sequence[str]) -> pd.DataFrame:
    """Columns that were all renamed can only go by position."""
    if set(fitted_names).isdisjoint(table.columns) or list(fitted_names) == list(table.columns):
        return table
    if not set(fitted_names) <= set(table.columns):
        raise SkewcastError(
            f"sensitive_features has the columns {listing(table.columns)}, and in fit it had "
            f"{listing(fitted_names)}."
        )
    return table[list(fitted_names)]


def respelled(label: str, known: Collection[str]) -> str:
    """The one known label that differs only in case or in how a number is written, if any."""
    found = matching(label, known) or [each for each in known if same_numbers(each, label)]
    return found[0] if len(found) == 1 else label
