"""Reading and writing of a study's tables: CSV for programs, and LaTeX for papers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from skewcast._utils.errors import SkewcastError
from skewcast.reporting.latex import to_latex
from skewcast.reporting.spreadsheet import defuse, restore
from skewcast.reporting.table_text import p_value_columns
from skewcast.storage.files import StrPath, write_text

_NAME_COLUMNS = (
    *("attribute", "attributes", "term", "case", "dataset"),
    *("optimized", "measured", "numerator", "denominator"),
)
"""The columns that are always read as text, because users' names in them may look like numbers."""


def write_csv(path: StrPath, table: pd.DataFrame) -> None:
    """Write a table as CSV, with an empty cell for an undefined value.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    safe = table.rename(columns=defuse)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(defuse)
    write_text(path, safe.to_csv(index=False, lineterminator="\n"))


def read_csv(path: StrPath) -> pd.DataFrame:
    """Read a table that `write_csv` wrote, and restore its text."""
    text = dict.fromkeys(_NAME_COLUMNS, str)
    try:
        table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=text)
    except ValueError as error:
        raise SkewcastError(f"{path} is damaged ({error}). Delete it and run again.") from error
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(restore)
    return table.rename(columns=restore)


def write_tables(
    paths: Sequence[str],
    tables: Mapping[str, pd.DataFrame],
    captions: Mapping[str, str],
    for_people: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table,
    *,
    scope: str,
) -> None:
    """Write a table to each CSV path, and its LaTeX version to a `.tex` file beside it.

    The stem of each path is the table's key in `tables` and `captions`. `for_people` prepares a
    table for its LaTeX version. `scope` becomes part of each LaTeX label, so that one paper can
    include the tables of several studies.
    """
    for path in map(Path, paths):
        name = path.stem
        write_csv(path, tables[name])
        label = ":".join(filter(None, ["tab", scope, name]))
        shown = for_people(tables[name])
        latex = to_latex(shown, captions[name], label, p_value_columns(shown, name))
        write_text(path.with_suffix(".tex"), latex)


def read_tables(paths: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Read CSV files into a dict, with the stem of each path as its key."""
    return {Path(path).stem: read_csv(path) for path in paths}
