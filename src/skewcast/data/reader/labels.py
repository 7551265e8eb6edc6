"""Cells as labels: their text, and which spellings mean the same."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from numbers import Real

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, listing

LOOKS_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-", "--", ".", "–"}
"""Among numbers these mean a missing value. Among labels they may be real, and are kept."""

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\u2060\u00ad"))


def text_of(value: object) -> str:
    """A cell as a person reads it: 1.0 is "1", and runs of white space are one space."""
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
    """What is left of a label without its letter case, spacing and character width."""
    return unicodedata.normalize("NFKC", text_of(label)).replace(" ", "").casefold()


def relabel(cells: pd.Series, rename: Callable[[object], str | None]) -> pd.Series:
    """Rename each distinct value, at a cost that follows their number. None or "" is missing."""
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
    """Categories from codes into labels that may repeat, or be blank."""
    new_codes, distinct = pd.factorize(np.array([label or None for label in labels], dtype=object))
    dtype = pd.CategoricalDtype(pd.Index(distinct, dtype=object))
    return pd.Categorical.from_codes(
        np.append(new_codes, -1).astype(np.min_scalar_type(-len(distinct) - 2)).take(codes),
        dtype=dtype,
        validate=False,
    )


def as_text(cells: pd.Series) -> pd.Series:
    return relabel(cells, text_of)


def as_labels(cells: pd.Series, notes: list[str], missing: Collection[str] = ()) -> pd.Series:
    """Categories in natural order, or in their own if they have one.

    Variants in case or spacing take the commonest spelling.
    """
    text = as_text(cells)
    absent = set(map(_as_missing, missing))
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
    chosen = {key: names[0] for key, names in spellings.items() if _as_missing(key) not in absent}
    labels = relabel(text, lambda label: chosen.get(folded(label)))
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        levels = {folded(level): text_of(level) for level in cells.cat.categories} | chosen
        kept = [text for key, text in levels.items() if text and _as_missing(key) not in absent]
        return labels.cat.set_categories(kept)
    return labels.cat.reorder_categories(sorted(labels.cat.categories, key=_natural))


def labels_in(given: object, argument: str) -> list[str]:
    """One label or several, as the API takes them."""
    if given is None or isinstance(given, str | Real):
        return [] if given is None else [str(given)]
    if not isinstance(given, Iterable) or isinstance(given, bytes):
        raise SkewcastError(f"{argument} must be a name or a list of names, not {given!r}.")
    return [str(each) for each in given]


def matching(name: object, candidates: Iterable[str]) -> list[str]:
    """The candidate spelled as `name`, or else those that differ only in case or spacing."""
    near = [candidate for candidate in candidates if folded(candidate) == folded(name)]
    return [candidate for candidate in near if text_of(candidate) == text_of(name)] or near


def _as_missing(label: object) -> str:
    """A code for no value is the same as -999 and as -999.0."""
    return re.sub(r"(?<=\d)[.,]0+$", "", folded(label))


def _natural(label: str) -> list[str | int]:
    """Sorts "9" before "10"."""
    parts = re.split(r"(\d{1,18})", label.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
