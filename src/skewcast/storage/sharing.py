"""What a study's stored counts, report and archive may hold: counts, names and group labels."""

import re
from pathlib import PurePath
from typing import Any

_QUOTED_CELLS = re.compile(r"(in case or spacing were merged|as a footer): .*", re.DOTALL)


def shareable_note(note: str) -> str:
    """A note without the cells that it quotes. The terminal and the job's log have those."""
    return _QUOTED_CELLS.sub(r"\1.", note)


def shareable(record: Any) -> Any:
    """A study's record without paths, the labels of predictors, or quoted cells."""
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
    """The name, hash and notes of each data file behind a study's record."""
    return [source["origin"] for source in record.get("sources") or record.get("grids") or [record]]
