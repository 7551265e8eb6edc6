"""The facts in a summary that the user must supply: who audited what, when, and on which data."""

import os
from collections.abc import Mapping
from pathlib import Path

from skewcast._utils.errors import SkewcastError, listing, suggestion
from skewcast._utils.yaml_files import load_yaml

About = Mapping[str, object] | str | os.PathLike[str] | None

ITEMS = {
    "employer": "Employer or agency",
    "tool": "Tool",
    "auditor": "Auditor",
    "audit_date": "Date of the audit",
    "first_use_date": "Date of the tool's first use (its distribution date)",
    "data_source": "Source of the data",
    "data_explanation": "Explanation of the data",
    "exclusion_reason": "The auditor's reason for excluding them",
    "statements": "The auditor's statements",
}
"""The keys that the user may state, each with its heading in the summary."""


def read_about(about: About) -> dict[str, str]:
    """Return the items that the user stated, from a mapping or the path of a YAML file."""
    given = load_yaml(Path(about), as_text=True) if isinstance(about, str | os.PathLike) else about
    if not isinstance(given, Mapping | None):
        raise SkewcastError(f"about must have lines such as `auditor: ...`, for {listing(ITEMS)}.")
    stated = {}
    for key, value in (given or {}).items():
        if key not in ITEMS:
            hint = suggestion(str(key), ITEMS)
            raise SkewcastError(
                f"about has the unknown item {key!r}.{hint} The known items are {listing(ITEMS)}."
            )
        if (
            key == "statements"
            and isinstance(value, list)
            and all(isinstance(v, str) for v in value)
        ):
            value = "\n\n".join(value)
        if isinstance(value, Mapping | list | tuple):
            raise SkewcastError(f"In about, {key} must be one piece of text. Put it in quotes.")
        if value is not None and (text := str(value).strip()) not in ("", "null", "~"):
            stated[key] = text
    return stated
