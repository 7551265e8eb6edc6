"""Parse cells as numbers.

A number can have either decimal mark, a currency, a percent sign, or parentheses for a minus.
"""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal, InvalidOperation

import numpy as np
import pandas as pd

from skewcast._utils.errors import Question, SkewcastError, option
from skewcast.data.reader.labels import LOOKS_MISSING, as_text, folded


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return re.compile(
        rf"[+\-−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR|[SND][EOK]K|PLN|kr|zł"
_UNIT = re.compile(rf"(?<![\w.,]) ?({_CURRENCY}) ?(?![^\d]*$)| ?(%|{_CURRENCY})(?!.*\d)")
_NEGATIVE = re.compile(r"\( ?(.+?) ?\)|(.+?) ?[\-−]")
_DECLARE_IT = "If that stands for no value, declare it with --missing (in a config: missing_values)"


def undressed(text: str) -> tuple[str, str]:
    """Split a number into its signed digits and its unit: "($1,200)" gives "-1,200" and "$"."""
    if text.lstrip("-").replace(".", "").isdigit():  # A fast path for plain numbers.
        return text, ""
    unit = ""
    if found := _UNIT.search(text):
        text, unit = text[: found.start()] + text[found.end() :], found[1] or found[2]
    negative = _NEGATIVE.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text, unit


def is_number(text: str) -> bool:
    digits, _ = undressed(text)
    return bool(_NUMBER["."].fullmatch(digits) or _NUMBER[","].fullmatch(digits))


def same_numbers(first: str, second: str) -> bool:
    """Return whether two labels are the same number, as 1, 1.0 and 1,0 are."""
    try:
        return Decimal(first.replace(",", ".")) == Decimal(second.replace(",", "."))
    except InvalidOperation:
        return False


def is_ambiguous(text: str) -> bool:
    """Return whether a number's mark could be for decimals or for thousands, as in 1.234."""
    return len(_fitting_marks(text)) == 2


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that the texts show, or None if they show neither or both.

    "1,234" fits either mark, but "0,234" and "1,5" fit only a decimal comma.
    """
    proved = {marks[0] for marks in map(_fitting_marks, texts) if len(marks) == 1}
    return proved.pop() if len(proved) == 1 else None


def holds_numbers(cells: pd.Series, missing: Collection[str] = ()) -> bool:
    """Return whether a column is numeric, so that any words in it are likely to be mistakes.

    That is so if at least 90% of its cells are numbers, or if it has at most three distinct words
    among more than ten distinct numbers. Missing values do not count.
    """
    if cells.dtype.kind in "iuf":
        return True
    counts = as_text(cells).value_counts(sort=False)
    absent = LOOKS_MISSING | set(map(folded, missing))
    numeric = np.array(list(map(is_number, counts.index)), dtype=bool)
    words = counts[~numeric]
    words = words[np.array([folded(label) not in absent for label in words.index], dtype=bool)]
    few_words = len(words) <= 3 and numeric.sum() > 10
    return bool(few_words or counts[numeric].sum() >= max(9 * words.sum(), 1))


def is_in_percent(cells: pd.Series) -> bool:
    """Return whether any of a column's first values has a percent sign."""
    return cells.dtype.kind not in "iuf" and "%" in "".join(map(str, cells.dropna()[:100]))


def as_numbers(
    cells: pd.Series,
    decimal: str | None = None,
    missing: Collection[str] = (),
    separator: str | None = None,
) -> pd.Series:
    """Convert a column to floats, with NaN for missing values. As in a spreadsheet, 37% is 0.37.

    `decimal` and `separator` describe the whole file. They are used only if the column's own values
    do not show its decimal mark.
    """
    if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:
        # Convert through the printed digits. If it were simply widened, a single-precision 0.7
        # would fall just below a threshold of 0.7.
        digits = cells.to_numpy(f"f{cells.dtype.itemsize}", na_value=np.nan).astype(str)
        numbers = pd.Series(digits.astype(np.float64), cells.index, name=cells.name)
    elif cells.dtype.kind in "iuf":
        numbers = cells.astype(np.float64)
    else:
        numbers = _parsed(as_text(cells), decimal, missing, separator)
    if missing:
        numbers = numbers.mask(numbers.isin(pd.to_numeric(list(missing), errors="coerce")))
    if (infinite := np.isinf(numbers)).any():
        raise SkewcastError(
            f"{str(cells.name)!r} is infinite in row {infinite.idxmax()}. {_DECLARE_IT}."
        )
    return numbers


def _fitting_marks(text: str) -> list[str]:
    """Return the decimal marks with which a text that has a point or comma is a valid number."""
    if "." not in text and "," not in text:
        return []
    digits, _ = undressed(text)
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(digits)]


def _parsed(
    text: pd.Series, decimal: str | None, missing: Collection[str], separator: str | None
) -> pd.Series:
    """Parse a categorical column of text. Refuse words, mixed units and unclear decimal marks."""

    def refuse(label: str, problem: str, **answer: object) -> SkewcastError:
        row = (text == label).idxmax()
        message = f"{str(text.name)!r} holds {label!r} in row {row}, which {problem}."
        return Question(message, answer) if answer else SkewcastError(message)

    labels = list(text.cat.categories)
    absent = LOOKS_MISSING | set(map(folded, missing))
    mark = decimal_mark(labels) or decimal
    if mark is None and (unclear := _ambiguous_number(labels, separator)):
        problem = "may have a decimal mark or a mark for thousands. Name the decimal mark with "
        marks = f"{option('decimal', '.')} or {option('decimal', ',')}"
        raise refuse(unclear, f"{problem}{marks}", decimal=".")
    mark = mark or "."
    plain = str.maketrans({**dict.fromkeys(",. '’"), mark: ".", "−": "-"})
    values = []
    examples: dict[str, str] = {}
    for label in labels:
        digits, unit = undressed(label)
        is_valid = _NUMBER[mark].fullmatch(digits)
        if (missing or not is_valid) and folded(label) in absent:
            values.append(np.nan)
        elif is_valid:
            digits = digits.translate(plain)
            values.append(float(Decimal(digits).scaleb(-2) if unit == "%" else digits))
            if values[-1]:
                examples.setdefault(unit, label)
        elif is_number(label):
            raise refuse(label, f"does not have the decimal mark {mark!r} of the other numbers")
        else:
            raise refuse(label, f"is not a number. {_DECLARE_IT}", missing=[label])
    # An amount can omit its currency, but a bare 37 among percentages is ambiguous.
    if "%" not in examples:
        examples.pop("", None)
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise refuse(second, f"has another unit than {first!r}. Write the column in one unit")
    return pd.Series(np.array([*values, np.nan])[text.cat.codes], text.index, name=text.name)


def _ambiguous_number(labels: list[str], separator: str | None) -> str | None:
    """Return an ambiguous number such as 1.100, or None if the decimal mark must be a point."""
    if not (unclear := list(filter(is_ambiguous, labels))):
        return None
    units = [undressed(label)[1] for label in unclear]
    if all(
        unit and "," in label and label.lstrip("(+-−").startswith(unit)
        for label, unit in zip(unclear, units, strict=True)
    ):
        return None  # As in $41,200.
    # A program that writes three decimals between commas writes them for every number.
    is_fixed_format = all("." in label for label in filter(is_number, labels))
    is_money = set(units) - {"", "%"}
    return None if is_fixed_format and separator in (",", None) and not is_money else unclear[0]
