"""Text that a spreadsheet would run as a formula gets a leading apostrophe."""

import csv
import io
import re
from collections.abc import Iterable

from skewcast.storage.files import StrPath, write_text

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def defuse(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def defuse_label(label: str) -> str:
    """A signed word or number, such as +ve, runs nothing, and has to equal the user's own cells."""
    return label if re.fullmatch(r"[+-][\w .,]*", label) else str(defuse(label))


def restore(value: object) -> object:
    defused = isinstance(value, str) and value.startswith("'") and _FORMULA.match(value)
    return str(value)[1:] if defused else value


def write_rows(path: StrPath, rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(defuse, row) for row in rows)
    write_text(path, text.getvalue())
