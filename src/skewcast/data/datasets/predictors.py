"""Decide which columns a model can learn from, and whether each is numeric or categorical."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils.errors import Question, SkewcastError, listing, rows
from skewcast.data.dates import are_dates
from skewcast.data.groups import MAX_CLASSES
from skewcast.data.reader.labels import as_labels, as_text, matching
from skewcast.data.reader.numbers import holds_numbers, is_number
from skewcast.data.reader.spec import Spec
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.user_table import UserTable

MISSING_LABEL = "(missing)"
MAX_FEATURES = 500
"""The most features after encoding. A numeric column is one, and so is each category."""

_LARGEST = 1e30
"""The largest magnitude of a predictor.

Some classifiers work in single precision, and standardising squares the values.
"""
_MANY_VALUES = 20
"""A text column with more distinct values than this is checked for amounts such as 41k."""
_AMOUNT = r"[<>≤≥~]? ?[+\-−]?(?:0|[1-9][\d,.]*|0[.,]\d+) ?(?:\+|[^\W\d_]{1,10}\.?(?:/\w+)?)?"
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|no|nr|number)($|[\W_]))|[a-z]I[Dd]$|^\(column ")


class PredictorOptions(NamedTuple):
    """The user's choices of which columns are predictors, and of how to read them."""

    categorical: Sequence[str]
    ignore: Sequence[str]
    only: Sequence[str] | None = None
    missing: str = "impute"
    """"impute", "drop" or "refuse" as in a config, or "keep" to leave missing numbers as NaN."""
    most_levels: int = MAX_CLASSES
    """A text column with more distinct values is left out, unless it is listed as categorical."""


def read_predictors(table: UserTable, options: PredictorOptions) -> pd.DataFrame:
    """Return the usable columns that have no other role, with the rows indexed by position."""
    frame = table.frame
    categorical = {column(frame, name).name for name in options.categorical}
    names = _chosen_columns(frame, set(table.roles), options)
    numbers = frame.loc[:, frame.columns.astype(str).isin(set(names) - categorical)]
    decimal = table.decimal or decimal_mark_of(numbers[:200])
    if len(names) > MAX_FEATURES:  # Check a few rows first, to refuse a very wide table quickly.
        _usable(
            UserTable(frame[:100], Spec(missing=tuple(table.missing))),
            names,
            categorical,
            decimal,
            MAX_CLASSES,
        )
    usable = _usable(table, names, categorical, decimal, options.most_levels)
    if not usable:
        problem = "No column is left to predict the target from."
        raise SkewcastError(" ".join([problem, *table.notes]))
    predictors = pd.DataFrame(usable).reset_index(drop=True)
    return _without_missing(predictors, options.missing, table.notes)


def summarised(X: pd.DataFrame) -> pd.DataFrame:
    """Convert any columns to numbers and categories without blanks, within the limit of features.

    A user's own model can take columns that a `Dataset` cannot hold, such as dates or free text.
    The result is used to describe that model's input, and never to train the model.
    """
    amounts = X.select_dtypes(["number", "datetime", "datetimetz"])
    n_levels = max((MAX_FEATURES - amounts.shape[1]) // max(X.shape[1] - amounts.shape[1], 1), 2)
    columns = {}
    for name, cells in X.items():
        if name in amounts:
            numbers = pd.to_numeric(cells).astype(float).where(cells.notna())
            columns[name] = numbers.where(np.isfinite(numbers))
        else:
            labels = as_labels(cells, []).cat.remove_unused_categories()
            columns[name] = labels.cat.remove_categories(labels.value_counts().index[n_levels:])
    return _without_missing(pd.DataFrame(columns, X.index), "impute", [])


def predictor_numbers(table: UserTable, cells: pd.Series, decimal: str | None) -> pd.Series:
    """Parse a predictor as numbers, and refuse a value that is too large for a model."""
    numbers = pd.Series(table.numbers(cells, decimal), cells.index, name=cells.name)
    if (huge := numbers.abs() > _LARGEST).any():
        raise SkewcastError(
            f"{str(cells.name)!r} is {numbers[huge].iloc[0]:g} in row {huge.idxmax()}, which is "
            "too large for a model. Correct it, or declare it with --missing."
        )
    return numbers


def _usable(
    table: UserTable, names: list[str], categorical: set[str], decimal: str | None, most_levels: int
) -> dict[str, pd.Series]:
    """Read the named columns that can be predictors, and refuse too many features."""
    usable = {}
    features: Counter[str] = Counter()
    for name in names:
        values = _predictor(
            table, column(table.frame, name), name in categorical, decimal, most_levels
        )
        if values is not None:
            usable[name] = values
            features[name] = len(values.cat.categories) if values.dtype == "category" else 1
        if features.total() > MAX_FEATURES:
            raise SkewcastError(
                f"The predictors make over {MAX_FEATURES} features, which is the limit. A numeric "
                "column is one feature, and a categorical column is one for each of its levels. "
                "Merge rare levels, or leave columns out with --ignore (in a config: ignore), "
                "such as "
                f"{listing(dict(features.most_common(5)))}."
            )
    return usable


def _chosen_columns(frame: pd.DataFrame, taken: set[str], options: PredictorOptions) -> list[str]:
    """Return the columns that are neither `taken` by another role nor excluded by the options."""
    names = list(dict.fromkeys(map(str, frame.columns)))
    ignored = {
        found
        for name in options.ignore
        for found in matching(name, names) or [column(frame, name).name]  # Raises, with a hint.
    }
    if options.only:
        chosen = {column(frame, name).name for name in options.only}
        if barred := sorted(chosen & (taken | ignored)):
            raise SkewcastError(f"The predictor {barred[0]!r} is the target, protected or ignored.")
        ignored = set(names) - chosen
    return [name for name in names if name not in taken | ignored]


def _predictor(
    table: UserTable, cells: pd.Series, categorical: bool, decimal: str | None, most_levels: int
) -> pd.Series | None:
    """Return a column as numbers or categories, or add a note and return None if it is unusable."""
    missing = table.missing
    remarks: list[str] = []
    if not categorical and holds_numbers(cells, missing) and not _has_padded_codes(cells):
        try:
            values = predictor_numbers(table, cells, decimal)
        except SkewcastError as error:
            error.args = (f"{error} If the column holds codes, list it as categorical.",)
            raise
        reason = "looks like an ID" if _is_numbering(values) else None
    else:
        values = as_labels(cells, remarks, missing).cat.remove_unused_categories()
        reason = None if categorical else _why_no_category(values, most_levels)
    if not values.count():
        reason = "is blank"
    table.notes += [f"Left out the column {str(cells.name)!r}: it {reason}."] if reason else remarks
    return None if reason else values


def _why_no_category(labels: pd.Series, most_levels: int) -> str | None:
    """Return the reason to leave out a text column, or None if it can be a predictor."""
    count = len(labels.cat.categories)
    if are_dates(list(labels.cat.categories)):
        return (
            "holds dates, and new rows will have other dates. To learn from it, derive a number "
            "such as an age in days"
        )
    if count > _MANY_VALUES:
        _refuse_numbers_as_text(labels)
    if count > max(labels.count() / 2, 10):
        return f"has {count:,} different values, like an ID or free text"
    if count > most_levels:
        return f"has {count:,} different values. To learn from it, list it as categorical"
    return None


def _refuse_numbers_as_text(labels: pd.Series) -> None:
    """Ask about a text column that consists mostly of amounts, such as 41k.

    The column would otherwise be left out as an identifier, or become categories without an order.
    The message quotes no value, since a value might identify a person.
    """
    distinct = labels.cat.categories
    numbers = np.array(list(map(is_number, distinct)))
    amounts = numbers | distinct.str.fullmatch(_AMOUNT)
    if amounts.mean() > 0.5 and not numbers.all():
        row = (~labels.isin(distinct[numbers]) & labels.notna()).idxmax()
        raise Question(
            f"{str(labels.name)!r} mixes numbers with text, first in row {row}. Write plain "
            "numbers, or give the column to --ignore or --categorical (in a config: ignore or "
            "categorical).",
            {"ignore": [str(labels.name)]},
        )


def _without_missing(frame: pd.DataFrame, policy: str, notes: list[str]) -> pd.DataFrame:
    """Handle missing predictors by one of the policies of `PredictorOptions.missing`."""
    missing = frame.isna().sum().loc[lambda counts: counts > 0]
    if missing.empty:
        return frame
    counts = ", ".join(f"{name} ({count:,})" for name, count in missing.items())
    if policy == "refuse":
        raise SkewcastError(
            f"Predictors have missing values: {counts}. To go on, set the key `missing` to impute "
            "or drop."
        )
    if policy == "drop":
        complete = frame.dropna()
        notes.append(f"Left out {rows(len(frame) - len(complete))} with missing values: {counts}.")
        return complete
    if policy != "keep":
        notes.append(
            f"Filled missing values with the median, or a category of their own: {counts}."
        )
    filled = frame.copy()
    for name in missing.index:
        if isinstance(frame[name].dtype, pd.CategoricalDtype):
            labels = frame[name].cat.categories.union([MISSING_LABEL], sort=False)
            filled[name] = frame[name].cat.set_categories(labels).fillna(MISSING_LABEL)
        elif policy != "keep":
            filled[name] = frame[name].fillna(frame[name].median()).fillna(0)
    return filled


def _has_padded_codes(cells: pd.Series) -> bool:
    """Return whether a column has numbers with leading zeros, such as the postcode 01234."""
    if cells.dtype.kind in "iuf":
        return False
    return any(label[0] == "0" and label[1:].isdigit() for label in as_text(cells).cat.categories)


def _is_numbering(numbers: pd.Series) -> bool:
    """Return whether a column has unique whole numbers, with few gaps or a name like an ID."""
    known = numbers.dropna()
    if len(known) < 2 or not known.is_unique or (known % 1).any():
        return False
    return bool(known.max() - known.min() < 2 * len(known) or _ID_NAME.search(str(numbers.name)))
