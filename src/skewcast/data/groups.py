"""Turn a protected column into categories, and name the groups that they form."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from math import prod
from typing import TypedDict

import numpy as np
import pandas as pd

from skewcast._utils.arguments import edges_by_column
from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.non_answers import non_answers_in
from skewcast.data.outcomes import outcome_key
from skewcast.data.reader.labels import as_labels, folded, matching, text_of
from skewcast.data.reader.numbers import is_number

Bands = Mapping[str, Sequence[float]]

MAX_CLASSES = 200
MAX_GROUPS = 5000
_FEW_ROWS = 20
"""Up to this many rows, a different value in every row does not suggest an identifier."""


class NamedGroup(TypedDict):
    """A group of people, defined by one category of each of some protected columns."""

    columns: list[str]
    """The protected columns that define the group.

    In a change between periods, the list is empty if the entry is about all people.
    """
    values: list[str]
    """The group's category in each of `columns`, in the same order."""


def classes_of(
    cells: pd.Series,
    notes: list[str],
    missing: Collection[str] = (),
    *,
    counted: bool = False,
    keep: Collection[str] = (),
) -> pd.Series:
    """Return a protected column as a categorical, in which blanks and non-answers are missing.

    `counted` says that a row stands for many people, so that every row may have a different
    category. The labels in `keep` are categories even if they look like non-answers.
    """
    name = repr(str(cells.name))
    cells = _as_categories(cells)
    # Cleaning each label is slow, so skip it for a column that has far too many values anyway.
    if (count := len(cells.cat.categories)) <= 10 * MAX_CLASSES:
        classes = as_labels(cells, notes, missing)
        count = len(classes.cat.categories)
    if count > MAX_CLASSES or (count == cells.count() > _FEW_ROWS and not counted):
        raise SkewcastError(
            f"{name} has {count:,} different values in {len(cells):,} rows, so it looks like an ID "
            f"or a measurement. A protected column may have at most {MAX_CLASSES} categories, and "
            "not one for each row. Cut numbers into bands."
        )
    if unknown := non_answers_in(str(cells.name), classes.cat.categories, keep):
        notes.append(
            f"In {name}, people with {listing(unknown)} count as of unknown group, and are "
            "left out of the comparisons between its groups."
        )
        classes = classes.cat.remove_categories(unknown)
    if not classes.count():
        raise SkewcastError(f"The protected column {name} is blank or unknown in every row.")
    labels = list(classes.cat.categories)
    # Labels such as 1 and 01, or "Asian" and "Asian.", may or may not be the same category.
    cores = [outcome_key(x).lstrip("0") if is_number(x) else folded(x).rstrip(".") for x in labels]
    repeats = Counter(cores)
    if alike := [label for label, core in zip(labels, cores, strict=True) if repeats[core] > 1]:
        notes.append(f"In {name}, {listing(alike)} look alike, and stay separate categories.")
    return classes


def _as_categories(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells if cells.cat.ordered else cells.cat.remove_unused_categories()
    try:
        codes, values = pd.factorize(cells)
        return pd.Series(pd.Categorical.from_codes(codes, values), cells.index, name=cells.name)
    except TypeError as error:
        raise SkewcastError(f"{str(cells.name)!r} holds lists or records, not labels.") from error


def band_edges(bands: Bands | None, protected: Collection[str]) -> dict[str, list[float]]:
    """Return the edges of the bands by column, with each name spelled as in `protected`."""
    edges = {}
    for name, cuts in edges_by_column(bands).items():
        if not (found := matching(name, protected)):
            raise SkewcastError(f"{name!r} has bands, but is not a protected column.")
        if found[0] in edges:
            raise SkewcastError(f"{name!r} has bands twice. Give all its edges at once.")
        edges[found[0]] = cuts
    return edges


def reference_classes(given: object, classes: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Return the reference category by column, with both spelled as in the table."""
    if not isinstance(given, Mapping | None):
        raise SkewcastError(f"reference must map columns to categories, not {given!r}.")
    named = {}
    for name, value in (given or {}).items():
        if not (column := matching(name, classes)):
            raise SkewcastError(
                f"The reference's column {name!r} is not one of {listing(classes)}."
            )
        if not (label := matching(value, classes[column[0]])):
            known = listing(classes[column[0]])
            raise SkewcastError(f"The reference {value!r} is not a category of {name!r}: {known}.")
        named[column[0]] = label[0]
    return named


def bands_of(numbers: pd.Series, edges: Sequence[float]) -> pd.Series:
    """Divide numbers into labelled bands at `edges`. A band includes its lower edge."""
    if not (len(edges) and np.isfinite(edges).all() and (np.diff(edges) > 0).all()):
        raise SkewcastError(f"The bands of {str(numbers.name)!r} must be increasing numbers.")
    names = [text_of(edge) for edge in edges]
    inner = (f"{low} to < {high}" for low, high in pairwise(names))
    labels = [f"< {names[0]}", *inner, f"≥ {names[-1]}"]
    return pd.cut(numbers, [-np.inf, *edges, np.inf], right=False, labels=labels, ordered=False)


def check_group_count(levels: Mapping[str, int], limit: int = MAX_GROUPS) -> None:
    """Refuse more than `limit` groups, given each column's number of categories in `levels`."""
    if (count := prod(levels.values())) > limit:
        raise SkewcastError(
            f"The columns {listing(levels)} form {' × '.join(map(str, levels.values()))} = "
            f"{count:,} groups, and the limit is {limit:,}. Cut numbers into bands, merge "
            "categories, or name fewer columns."
        )


def group_name(labels: Sequence[str]) -> str:
    """Join a group's categories into one name.

    A category that contains "×" or a quote is quoted, so that different groups get different names.
    """
    if len(labels) == 1:
        return labels[0]
    return " × ".join(
        json.dumps(label, ensure_ascii=False) if "×" in label or '"' in label else label
        for label in labels
    )
