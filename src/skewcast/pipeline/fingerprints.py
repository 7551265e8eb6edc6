"""Short hashes of everything that decides a result.

Snakemake sees neither an edit to library code nor, once its records are gone, a changed setting.
So costly results carry a fingerprint in their path, and other rules carry one in their params.
"""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from skewcast.data.bundled import workflow_root

_PACKAGE = Path(__file__).resolve().parents[1]
_WITHOUT_EFFECT = {
    _PACKAGE / name for name in ("__init__.py", "errors.py", "storage.py", "pipeline/job.py")
}
"""These change no number, and nearly everything imports them."""


def fingerprint(*parts: Any) -> str:
    """`parts` are plain data."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


@cache
def code(script: str, *other_files: str) -> str:
    """The fingerprint of a script, of all that it imports from skewcast, and of `other_files`."""
    files = sources(script) | {workflow_root() / name for name in other_files}
    return fingerprint(sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))


def sources(script: str) -> set[Path]:
    found, waiting = set(), [workflow_root() / "scripts" / f"{script}.py"]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imports(file)
    if _PACKAGE / "reporting" / "html.py" in found:
        found |= set((_PACKAGE / "reporting" / "templates").glob("*.html"))
    return found


@cache
def _imports(file: Path) -> list[Path]:
    """skewcast's modules that a file imports, at its top or inside a function."""
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    stems = [
        _PACKAGE.joinpath(*name.split(".")[1:]) for name in names if name.startswith("skewcast.")
    ]
    files = {path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py")}
    return [path for path in files - _WITHOUT_EFFECT if path.is_file()]
