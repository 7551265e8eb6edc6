"""Reading a table from a file."""

from pathlib import Path

import pandas as pd

from skewcast.errors import SkewcastError, listing, suggestion


def read_table(path: str | Path) -> pd.DataFrame:
    """Every cell as text, spelled as in the file. Only a blank cell is missing."""
    try:
        return pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    except (OSError, ValueError) as error:
        raise SkewcastError(f"Could not read {path}: {error}") from error


def find_column(table: pd.DataFrame, name: str) -> str:
    if name not in table.columns:
        raise SkewcastError(
            f"There is no column {name!r}.{suggestion(name, table.columns)} "
            f"The columns are {listing(table.columns)}."
        )
    return name
