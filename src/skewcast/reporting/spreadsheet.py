"""Protection against formula injection in CSV files.

Text that a spreadsheet would run as a formula is written with a leading apostrophe.
"""

import csv
import io
import re
from collections.abc import Iterable

from skewcast.storage.files import StrPath, write_text

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def defuse(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run, and leave other values alone."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def defuse_label(label: str) -> str:
    """Defuse a label, unless it is only a signed word or number such as "+ve".

    Such a label cannot run anything, and it must stay equal to the user's own cells.
    """
    return label if re.fullmatch(r"[+-][\w .,]*", label) else str(defuse(label))


def restore(value: object) -> object:
    """Remove the apostrophe that `defuse` added, if it added one."""
    defused = isinstance(value, str) and value.startswith("'") and _FORMULA.match(value)
    return str(value)[1:] if defused else value


def write_rows(path: StrPath, rows: Iterable[Iterable[object]]) -> None:
    """Write rows to a CSV file, defusing every cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(defuse, row) for row in rows)
    write_text(path, text.getvalue())
