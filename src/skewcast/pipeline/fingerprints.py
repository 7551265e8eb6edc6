"""Short hashes of everything that decides a result.

Snakemake sees neither an edit to library code nor, once its records are gone, a changed setting.
So costly results carry a fingerprint in their path, and other rules carry one in their params.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from skewcast._utils.bundled import workflow_root
from skewcast._utils.own_code import search_working_folder

_PACKAGE = Path(__file__).resolve().parents[1]
_WITHOUT_EFFECT = {
    *(_PACKAGE / name for name in ("__init__.py", "_utils/errors.py", "pipeline/job.py")),
    *(_PACKAGE / "storage" / name for name in ("files.py", "results.py", "migrations.py")),
}
"""Edits to these files change no number, and nearly everything imports them."""


def fingerprint(*parts: object) -> str:
    """`parts` are plain data."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


@cache
def code(script: str, *, modules: tuple[str, ...] = (), files: tuple[str, ...] = ()) -> str:
    """The fingerprint of a script, and of all that it imports from skewcast.

    `modules` are those that it imports by name when it runs, and `files` others that it reads.
    """
    found = sources(script, modules) | {workflow_root() / name for name in files}
    return fingerprint(sorted(map(_digest, found)))


def sources(script: str, modules: Iterable[str] = ()) -> set[Path]:
    found = set()
    waiting = [workflow_root() / "scripts" / f"{script}.py", *_files(modules)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imports(file)
    if _PACKAGE / "reporting" / "page.py" in found:
        found |= set((_PACKAGE / "reporting" / "templates").glob("*.html"))
    return found


def without_prose(source: str | bytes) -> str:
    """Python code without comments, docstrings, layout or error messages: none changes a result."""
    tree = ast.parse(source)
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [each for each in node.body if not _is_docstring(each)]
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
    return ast.unparse(tree)


def imported_names(source: str | bytes, package: str) -> list[str]:
    """All that may be a module among a file's imports, at its top or inside a function."""
    names = []
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk` without the expressions, which would add a second to every start."""
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def _digest(file: Path) -> str:
    content = file.read_bytes()
    is_code = file.suffix == ".py"
    return hashlib.sha256(without_prose(content).encode() if is_code else content).hexdigest()


@cache
def _imports(file: Path) -> list[Path]:
    inside = file.is_relative_to(_PACKAGE)
    package = ".".join(file.parent.relative_to(_PACKAGE.parent).parts) if inside else ""
    return _files(imported_names(file.read_bytes(), package))


def _files(modules: Iterable[str]) -> list[Path]:
    """The files of those modules that are skewcast's. A name may also be a function's."""
    ours = (name.split(".")[1:] for name in modules if name.startswith("skewcast."))
    stems = [_PACKAGE.joinpath(*parts) for parts in ours]
    files = {path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py")}
    return [path for path in files - _WITHOUT_EFFECT if path.is_file()]


@cache
def own_code(path: str) -> str:
    """The fingerprint of the file with a user's classifier, sampler or measure, and of its imports.

    An installed library has none, so that upgrading one reruns nothing.
    """
    texts: dict[Path, str] = {}
    waiting = [path.rpartition(".")[0]]
    while waiting:
        current = waiting.pop()
        if (file := _own_file(current)) and file not in texts:
            package = current if file.name == "__init__.py" else current.rpartition(".")[0]
            try:
                texts[file] = without_prose(file.read_bytes())
                waiting += imported_names(texts[file], package)
            except (SyntaxError, ImportError):  # Importing it gives the better message.
                texts[file] = ""
    return fingerprint(sorted(texts.values())) if texts else ""


def _own_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    if top in ("", "skewcast", *sys.stdlib_module_names):
        return None
    search_working_folder()
    spec = find_spec(top)
    places = [] if spec is None else spec.submodule_search_locations or []
    stems = [Path(place, *rest) for place in places]
    files = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    if spec and spec.origin and not (places or rest):
        files = [Path(spec.origin)]
    own = (f for f in files if {"site-packages", "dist-packages"}.isdisjoint(f.parts))
    return next((file for file in own if file.suffix == ".py" and file.is_file()), None)
