"""Formatting of a table's cells for pages, terminals and LaTeX."""

import pandas as pd

from skewcast.reporting.names import readable

UNDEFINED = "–"


_KEY_COLUMNS = ["measure", "criterion", "index", "row", "column"]
"""The columns whose cells are skewcast's own keys, and so are shown by their readable names."""


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a table with every cell and heading as the text that a reader sees."""
    text = table.astype(object).map(_cell)
    # Other columns may hold users' labels, which stay as they are even if they equal a key.
    for name in text.columns.intersection(_KEY_COLUMNS):
        text[name] = text[name].map(readable)
    return text.rename(columns=lambda name: readable(str(name)))


def numeric_columns(table: pd.DataFrame) -> list[bool]:
    """Return, for each column, whether it holds numbers."""
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def p_value_text(p: float | None) -> str:
    if p is None or pd.isna(p):
        return UNDEFINED
    return "< 1e-16" if p < 1e-16 else f"{p:.2g}"


def _cell(value: object) -> str:
    if pd.isna(value):
        return UNDEFINED
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}".replace("-", "−")
    if isinstance(value, float):
        return f"{value:z,.{0 if abs(value) >= 1000 else 3}f}".replace("-", "−")
    return str(value)


def p_value_columns(table: pd.DataFrame, name: str) -> list[str]:
    """Return the columns that hold p-values in the table called `name`."""
    numbers = table.select_dtypes("float").columns
    return list(numbers if name.startswith("p_values") else numbers.intersection(["p_value"]))


def with_p_value_text(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Format a table's p-values with two significant digits, since three decimals may show 0."""
    columns = p_value_columns(table, name)
    return table.assign(**{column: table[column].map(p_value_text) for column in columns})
