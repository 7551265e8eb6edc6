"""What a summary states that the data cannot tell: who audited what, when, and on which data."""

import os
from collections.abc import Mapping
from pathlib import Path

import yaml

from skewcast.errors import SkewcastError, listing, suggestion

About = Mapping[str, object] | str | os.PathLike[str] | None

ITEMS = {
    "employer": "Employer or agency",
    "tool": "Tool",
    "auditor": "Auditor",
    "audit_date": "Date of the audit",
    "first_use_date": "Date of the tool's first use (its distribution date)",
    "data_source": "Source of the data",
    "data_explanation": "Explanation of the data",
    "exclusion_reason": "The auditor's reason for leaving them out",
}


def read_about(about: About) -> dict[str, str]:
    """The items that are stated, from a mapping or from the path of a YAML file."""
    given = _read(Path(about)) if isinstance(about, str | os.PathLike) else about
    if not isinstance(given, Mapping | None):
        raise SkewcastError(f"about must have lines such as `auditor: ...`, for {listing(ITEMS)}.")
    stated = {}
    for key, value in (given or {}).items():
        if key not in ITEMS:
            hint = suggestion(str(key), ITEMS)
            raise SkewcastError(
                f"about has the unknown item {key!r}.{hint} Known: {listing(ITEMS)}."
            )
        if isinstance(value, Mapping | list | tuple):
            raise SkewcastError(f"In about, {key} must be one piece of text. Put it in quotes.")
        if value is not None and (text := str(value).strip()) not in ("", "null", "~"):
            stated[key] = text
    return stated


def _read(path: Path) -> object:
    try:
        # Every value stays the text that was typed: a firm called No, or the version 1.10.
        return yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError) as error:
        raise SkewcastError(f"Could not read {path}: {error}") from None
