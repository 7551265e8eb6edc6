"""Cells as numbers, with either decimal mark."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from skewcast.data.reader.labels import LOOKS_MISSING, as_text, folded
from skewcast.errors import SkewcastError


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return re.compile(
        rf"[+\-−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The one mark that the texts prove. "1,234" proves nothing, but "0,234" and "1,5" do."""
    proved: set[str] = set()
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
            proved.update(fitting if len(fitting) == 1 else ())
    return proved.pop() if len(proved) == 1 else None


def number_share(cells: pd.Series) -> float:
    """The share of numbers among the cells that hold anything."""
    if cells.dtype.kind in "iuf":
        return 1.0
    counts = as_text(cells).value_counts(sort=False)
    counts = counts[[label.casefold() not in LOOKS_MISSING for label in counts.index]]
    return float(counts[list(map(is_number, counts.index))].sum() / max(counts.sum(), 1))


def as_numbers(
    cells: pd.Series, decimal: str | None = None, missing: Collection[str] = ()
) -> pd.Series:
    """`decimal` is the file's mark, for a column whose own values leave it open."""
    text = as_text(cells) if missing or cells.dtype.kind not in "iuf" else None
    numbers = cells.astype(np.float64) if text is None else _parsed(text, decimal, missing)
    if (infinite := np.isinf(numbers)).any():
        raise SkewcastError(f"{str(cells.name)!r} is infinite in row {infinite.idxmax()}.")
    return numbers


def _parsed(text: pd.Series, decimal: str | None, missing: Collection[str]) -> pd.Series:
    def refuse(label: str, problem: str) -> SkewcastError:
        row = (text == label).idxmax()
        return SkewcastError(f"{str(text.name)!r} holds {label!r} in row {row}, which {problem}.")

    labels, absent = list(text.cat.categories), LOOKS_MISSING | set(map(folded, missing))
    mark = decimal_mark(labels) or decimal
    if mark is None and (unclear := [x for x in labels if "," in x and _NUMBER["."].fullmatch(x)]):
        raise refuse(
            unclear[0], "may have a decimal comma or a thousands comma. Name the decimal mark"
        )
    mark = mark or "."
    plain = str.maketrans({**dict.fromkeys(",. '’"), mark: ".", "−": "-"})
    values = []
    for label in labels:
        is_valid = _NUMBER[mark].fullmatch(label)
        if (missing or not is_valid) and folded(label) in absent:
            values.append(np.nan)
        elif is_valid:
            values.append(float(label.translate(plain)))
        elif is_number(label):
            raise refuse(label, f"does not have the decimal mark {mark!r} of the other numbers")
        else:
            raise refuse(label, "is not a number")
    return pd.Series(np.array([*values, np.nan])[text.cat.codes], text.index, name=text.name)
