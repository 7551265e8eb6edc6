"""Convert cells to labels, and decide which spellings are the same label."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from numbers import Real

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, listing

LOOKS_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-", "--", ".", "–"}
"""Texts that mean a missing value among numbers. Among labels, they can be real values."""

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\u2060\u00ad"))


def text_of(value: object) -> str:
    """Return a cell as a person would write it: 1.0 becomes "1", and white space is collapsed."""
    if isinstance(value, str):
        pass
    elif isinstance(value, float | np.floating):
        number = float(value)
        value = int(number) if number.is_integer() and abs(number) < 1e15 else value
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    elif isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    text = str(value)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    return " ".join(text.split())


def folded(label: object) -> str:
    """Return a key for comparing labels that ignores case, spacing and character width."""
    return unicodedata.normalize("NFKC", text_of(label)).replace(" ", "").casefold()


def relabel(cells: pd.Series, rename: Callable[[object], str | None]) -> pd.Series:
    """Return a categorical column, calling `rename` only once for each distinct value.

    A value that is renamed to None or "" becomes missing.
    """
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = cells.cat.codes.to_numpy()
        values = cells.cat.categories
        present = np.zeros(len(values) + 1, dtype=bool)
        present[codes] = True
        labels = (rename(v) if here else None for v, here in zip(values, present, strict=False))
        return pd.Series(recoded(codes, labels), cells.index, name=cells.name)
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # Lists or other values without a hash.
        codes, values = pd.factorize(cells.map(str, na_action="ignore"))
    return pd.Series(recoded(codes, map(rename, values)), cells.index, name=cells.name)


def recoded(codes: np.ndarray, labels: Iterable[str | None]) -> pd.Categorical:
    """Build a categorical from codes and their labels, merging duplicates and dropping blanks."""
    new_codes, distinct = pd.factorize(np.array([label or None for label in labels], dtype=object))
    dtype = pd.CategoricalDtype(pd.Index(distinct, dtype=object))
    return pd.Categorical.from_codes(
        np.append(new_codes, -1).astype(np.min_scalar_type(-len(distinct) - 2)).take(codes),
        dtype=dtype,
        validate=False,
    )


def as_text(cells: pd.Series) -> pd.Series:
    """Return a column as a categorical of cleaned text, in which a blank cell is missing."""
    return relabel(cells, text_of)


def as_labels(cells: pd.Series, notes: list[str], missing: Collection[str] = ()) -> pd.Series:
    """Return a column as a categorical in which the `missing` labels are missing values.

    Labels that differ only in case or spacing take their most common spelling, and a note says so.
    An ordered categorical keeps its order. Other labels are sorted, with "9" before "10".
    """
    text = as_text(cells)
    absent = set(map(_missing_key, missing))
    counts = text.value_counts(sort=False)
    spellings: dict[str, list[str]] = {}
    for label, _ in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        spellings.setdefault(folded(label), []).append(label)
    if merged := [names for names in spellings.values() if len(names) > 1]:
        examples = "; ".join(f"{listing(names[1:])} as {names[0]!r}" for names in merged[:5])
        notes.append(
            f"In {str(cells.name)!r}, labels that differ only in case or spacing were merged: "
            f"{examples}{' and more' if len(merged) > 5 else ''}."
        )
    chosen = {key: names[0] for key, names in spellings.items() if _missing_key(key) not in absent}
    labels = relabel(text, lambda label: chosen.get(folded(label)))
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        levels = {folded(level): text_of(level) for level in cells.cat.categories} | chosen
        kept = [text for key, text in levels.items() if text and _missing_key(key) not in absent]
        return labels.cat.set_categories(kept)
    return labels.cat.reorder_categories(sorted(labels.cat.categories, key=_natural_sort_key))


def labels_in(given: object, argument: str) -> list[str]:
    """Convert an argument that is one label, several labels or None to a list of strings."""
    if given is None or isinstance(given, str | Real):
        return [] if given is None else [str(given)]
    if not isinstance(given, Iterable) or isinstance(given, bytes):
        raise SkewcastError(f"{argument} must be a name or a list of names, not {given!r}.")
    return [str(each) for each in given]


def matching(name: object, candidates: Iterable[str]) -> list[str]:
    """Return the candidates that equal `name`, or else those that differ in case or spacing."""
    near = [candidate for candidate in candidates if folded(candidate) == folded(name)]
    return [candidate for candidate in near if text_of(candidate) == text_of(name)] or near


def _missing_key(label: object) -> str:
    """Return a key for comparing missing-value codes, under which -999 equals -999.0."""
    return re.sub(r"(?<=\d)[.,]0+$", "", folded(label))


def _natural_sort_key(label: str) -> list[str | int]:
    """Return a sort key that puts "9" before "10"."""
    parts = re.split(r"(\d{1,18})", label.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
