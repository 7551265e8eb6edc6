"""Which columns a study can learn from, and as what."""

import re

import pandas as pd

from skewcast.data.definition import DatasetConfig
from skewcast.data.groups import MAX_CLASSES
from skewcast.data.reader.labels import as_labels, as_text
from skewcast.data.reader.numbers import as_numbers, holds_numbers
from skewcast.errors import SkewcastError, rows

MISSING_LABEL = "(missing)"

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|no|nr|number)($|[\W_]))|[a-z]I[Dd]$|^\(column ")


def predictor(
    cells: pd.Series,
    definition: DatasetConfig,
    categorical: bool,
    decimal: str | None,
    notes: list[str],
) -> pd.Series | None:
    """Numbers or categories. None, with a note, for a column that cannot be learnt from."""
    name, missing = repr(str(cells.name)), definition.missing_values
    remarks: list[str] = []
    if not categorical and holds_numbers(cells, missing) and not _has_padded_codes(cells):
        try:
            values = as_numbers(cells, decimal, missing, remarks)
        except SkewcastError as error:
            advice = "If the column holds codes, list it as categorical."
            raise SkewcastError(f"{error} {advice}") from error
        reason = "looks like an ID" if _is_numbering(values) else None
    else:
        values = as_labels(cells, remarks, missing).cat.remove_unused_categories()
        count = len(values.cat.categories)
        too_many = count > MAX_CLASSES or (not categorical and count > max(values.count() / 2, 10))
        reason = f"has {count:,} different values, like an ID or free text" if too_many else None
    if not values.count():
        reason = "is blank"
    notes += [f"Left out the column {name}: it {reason}."] if reason else remarks
    return None if reason else values


def without_missing(frame: pd.DataFrame, policy: str, notes: list[str]) -> pd.DataFrame:
    missing = frame.isna().sum().loc[lambda counts: counts > 0]
    if missing.empty:
        return frame
    counts = ", ".join(f"{name} ({count:,})" for name, count in missing.items())
    if policy == "refuse":
        raise SkewcastError(f"Predictors have missing values: {counts}. See the key `missing`.")
    if policy == "drop":
        complete = frame.dropna()
        notes.append(f"Left out {rows(len(frame) - len(complete))} with missing values: {counts}.")
        return complete
    notes.append(f"Filled missing values with the median, or a category of their own: {counts}.")
    filled = frame.copy()
    for name in missing.index:
        if isinstance(frame[name].dtype, pd.CategoricalDtype):
            labels = frame[name].cat.categories.union([MISSING_LABEL], sort=False)
            filled[name] = frame[name].cat.set_categories(labels).fillna(MISSING_LABEL)
        else:
            filled[name] = frame[name].fillna(frame[name].median()).fillna(0)
    return filled


def _has_padded_codes(cells: pd.Series) -> bool:
    """Such as the postcode 01234."""
    if cells.dtype.kind in "iuf":
        return False
    return any(label[0] == "0" and label[1:].isdigit() for label in as_text(cells).cat.categories)


def _is_numbering(numbers: pd.Series) -> bool:
    """Whole numbers that never repeat, and either leave few gaps or are named like an ID."""
    known = numbers.dropna()
    if len(known) < 2 or not known.is_unique or (known % 1).any():
        return False
    return bool(known.max() - known.min() < 2 * len(known) or _ID_NAME.search(str(numbers.name)))
