"""Encode an estimator's argument `sensitive_features` as the group of each row."""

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
"""A group's category of each attribute. None stands for a blank."""


@dataclass(frozen=True)
class Groups:
    """The groups that occur in some rows, and the group of each row."""

    keys: list[Key]
    """The groups, in order of first appearance."""
    codes: Rows
    """Each row's group, as an index into `keys`."""
    names: list[str] | None = None
    """The attributes' names, if they came as named columns."""

    @classmethod
    def of(cls, sensitive_features: Any, fitted_names: Sequence[str] | None = None) -> Self:
        """Encode `sensitive_features`, taking any named columns in the order of `fitted_names`."""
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
        """Replace non-answers such as "Unknown" by None. Several keys may then be equal."""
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
        """Return one array for each attribute, with the code of every group's category."""
        return [
            pd.factorize(np.array(labels, dtype=object))[0]
            for labels in zip(*self.keys, strict=True)
        ]

    def ranks(self) -> Rows:
        """Return each group's rank in an order that does not depend on the order of the rows."""
        return np.argsort(sorted(range(len(self.keys)), key=lambda index: str(self.keys[index])))

    def spelled_as(self, known: Collection[Key]) -> "Groups":
        """Respell the categories as in the `known` groups. Several keys may then be equal.

        Another file may use another letter case, or have 1.0 for 1.
        """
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
    """Return a table's column names, or None unless all are strings, as scikit-learn does."""
    return list(table.columns) if all(isinstance(name, str) for name in table.columns) else None


def refuse_misaligned(**arguments: object) -> None:
    """Refuse pandas arguments that have the same index in different orders.

    Rows are paired by position, as everywhere in scikit-learn, so such rows would be mismatched.
    """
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
    """Select the columns in their fitted order, or keep their positions if no name matches."""
    if set(fitted_names).isdisjoint(table.columns) or list(fitted_names) == list(table.columns):
        return table
    if not set(fitted_names) <= set(table.columns):
        raise SkewcastError(
            f"sensitive_features has the columns {listing(table.columns)}, and in fit it had "
            f"{listing(fitted_names)}."
        )
    return table[list(fitted_names)]


def respelled(label: str, known: Collection[str]) -> str:
    """Return the known label that differs only in case, spacing or how a number is written.

    If there is not exactly one such label, return `label` unchanged.
    """
    found = matching(label, known) or [each for each in known if same_numbers(each, label)]
    return found[0] if len(found) == 1 else label
