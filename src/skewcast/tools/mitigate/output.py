"""Writing the user's rows back unchanged, with new columns such as the decisions."""

from itertools import chain, count
from pathlib import Path

import pandas as pd

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.reader import rewriting
from skewcast.data.reader.labels import folded
from skewcast.data.reader.table import decimal_mark_of
from skewcast.data.user_table import UserTable
from skewcast.reporting.spreadsheet import defuse_label
from skewcast.storage.files import check_writable


def check_output(output: Path) -> None:
    """Refuse an output path that has an unsupported suffix or cannot be written."""
    if output.suffix.lower() not in rewriting.SUFFIXES:
        raise SkewcastError(
            f"The output must end in .csv, .tsv, .parquet or .jsonl, and {output} does not."
        )
    check_writable(output)


def has_types(output: Path) -> bool:
    """Return whether the output's format stores typed values, rather than only text."""
    return output.suffix.lower() in (".parquet", ".jsonl")


def with_columns(table: UserTable, added: pd.DataFrame, output: Path) -> bytes:
    """Return the content of the output file: the table's original rows, and the added columns.

    The suffix of `output` decides the format. If a new column's name is taken, it gets a number
    after it, as in `decision_2`.
    """
    if (original := table.original) is None:
        raise SkewcastError(
            "An output needs the table as a path, since it copies that file's rows."
        )
    taken = set(map(folded, table.frame.attrs["header"]))

    def free(name: str) -> str:
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        return next(each for each in names if each not in taken)

    added = added.rename(columns=free)
    noun = "columns" if added.shape[1] > 1 else "column"
    table.notes.append(
        f"Wrote {len(added):,} rows to {output.name}, with the new {noun} {listing(added)}."
    )
    if output.suffix.lower() == ".parquet":
        return rewriting.as_parquet(original, added, table.notes)
    if output.suffix.lower() == ".jsonl":
        return rewriting.as_json_lines(original, added)
    for name in added.select_dtypes("category"):
        added[name] = added[name].cat.rename_categories(lambda label: defuse_label(str(label)))
    mark = table.decimal or (table.separator == ";" and decimal_mark_of(table.frame)) or "."
    for name in added.select_dtypes(float):
        added[name] = added[name].astype(str).str.replace(".", mark)
    return rewriting.as_delimited(
        original, added, Path(table.frame.attrs["source"]["file"]), output
    )
