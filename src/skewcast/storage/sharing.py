"""Keeping a user's data out of the files that a study produces for sharing.

Stored counts, reports and archives may hold only counts, names and the groups' categories.
"""

import re
from pathlib import PurePath
from typing import Any

_QUOTED_CELLS = re.compile(r"(in case or spacing were merged|as a footer): .*", re.DOTALL)
"""Matches the end of the two notes that quote cells. It depends on their exact wording."""


def shareable_note(note: str) -> str:
    """Return a note without the cells that it quotes, which the terminal and the log still show."""
    return _QUOTED_CELLS.sub(r"\1.", note)


def shareable(record: Any) -> Any:
    """Return a study's record without folder names, predictors' categories or quoted cells."""
    if isinstance(record, list):
        return [shareable(item) for item in record]
    if not isinstance(record, dict):
        return record
    cleaned = {key: shareable(value) for key, value in record.items()}
    if cleaned.keys() >= {"nominal", "protected", "target"}:
        kept = [*cleaned["protected"], cleaned["target"]]
        cleaned["nominal"] = {k: v for k, v in cleaned["nominal"].items() if k in kept}
    if cleaned.keys() >= {"sha256", "notes"}:
        cleaned["notes"] = [shareable_note(note) for note in cleaned["notes"]]
    if cleaned.keys() >= {"file", "protected"} and cleaned["file"]:
        cleaned["file"] = PurePath(cleaned["file"]).name
    return cleaned


def origins_in(record: Any) -> list[dict[str, Any]]:
    """Return the name, hash and notes of each data file behind a study's record."""
    return [source["origin"] for source in record.get("sources") or record.get("grids") or [record]]
