"""The rows and columns that a dataset's `source` selects and derives, by pandas' expressions."""

import re

import pandas as pd

from skewcast._utils.errors import SkewcastError, rows
from skewcast.data.datasets.definition import SourceConfig
from skewcast.data.reader.numbers import as_numbers, holds_numbers
from skewcast.data.reader.table import column


def derived(table: pd.DataFrame, source: SourceConfig) -> pd.DataFrame:
    """A condition becomes 0 or 1, and a span of time its days. A blank stays blank."""
    if source.rows:
        kept = _evaluated(source.rows, table, source) == 1
        table = table[kept]
        table.attrs["notes"].append(f"Left out {rows((~kept).sum())} that fail {source.rows}.")
    for name, expression in source.derive.items():
        table = table.assign(**{name: _evaluated(expression, table, source)})
    if source.columns:
        return pd.concat([column(table, name) for name in source.columns], axis=1)
    return table


def _evaluated(expression: str, table: pd.DataFrame, source: SourceConfig) -> pd.Series:
    def typed(cells: pd.Series) -> pd.Series:
        if cells.name in source.dates:
            return pd.to_datetime(cells.astype(object))
        if holds_numbers(cells):
            return as_numbers(cells, table.attrs["decimal"]).astype("Float64")
        return cells.astype("string")

    used = [name for name in table if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", expression)]
    try:
        values = pd.DataFrame({name: typed(column(table, name)) for name in used})
        result = values.eval(expression, engine="python")
        if result.dtype.kind == "m":
            result /= pd.Timedelta(days=1)
        return result.astype("Float64").astype(float)
    except Exception as error:  # An expression can fail in any way.
        raise SkewcastError(f"Could not work out {expression!r}: {error}.") from error
