"""Short hashes of everything that decides a result.

Snakemake sees neither an edit to library code nor, once its records are gone, a changed setting.
So costly results carry a fingerprint in their path, and other rules carry one in their params.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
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
    own = workflow_root() / "scripts" / f"{script}.py"
    found = {own, *_reached([*imported_names(own.read_bytes(), ""), *modules], _file_of_ours)}
    if _PACKAGE / "reporting" / "page.py" in found:
        found |= set((_PACKAGE / "reporting" / "templates").glob("*.html"))
    return found


@cache
def own_code(path: str) -> str:
    """The fingerprint of the file with a user's classifier, sampler or measure, and of its imports.

    An installed library has none, so that upgrading one reruns nothing.
    """
    with suppress(SyntaxError, ImportError):  # Importing it gives the better message.
        if files := _reached([path.rpartition(".")[0]], _users_file):
            return fingerprint(sorted(map(_digest, files)))
    return ""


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


def _reached(modules: list[str], file_of: Callable[[str], Path | None]) -> set[Path]:
    """The files of some modules, and of all that those import. A name may also be a function's."""
    found = set()
    while modules:
        if (file := file_of(module := modules.pop())) and file not in found:
            found.add(file)
            modules += _imports(file, module)
    return found


@cache
def _imports(file: Path, module: str) -> list[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    return imported_names(file.read_bytes(), package)


@cache
def _file_of_ours(module: str) -> Path | None:
    top, *rest = module.split(".")
    file = _file_at(_PACKAGE.joinpath(*rest)) if top == "skewcast" else None
    return None if file in _WITHOUT_EFFECT else file


def _users_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    search_working_folder()
    if top in ("", "skewcast", *sys.stdlib_module_names) or not (spec := find_spec(top)):
        return None
    places = spec.submodule_search_locations or [str(spec.origin).removesuffix(".py")]
    own = (p for p in map(Path, places) if {"site-packages", "dist-packages"}.isdisjoint(p.parts))
    return next(filter(None, (_file_at(place.joinpath(*rest)) for place in own)), None)


def _file_at(stem: Path) -> Path | None:
    return next(filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")]), None)
