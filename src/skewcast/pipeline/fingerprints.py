"""Compute fingerprints, which are short hashes of the code and settings behind a result.

Snakemake does not notice an edit to library code. Once its own records are gone, it does not notice
a changed setting either. Costly results therefore have a fingerprint in their path, and the other
rules have one in their params.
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
"""Files that are left out of fingerprints.

Nearly everything imports them, so an edit would rerun every job, although it changes no number.
"""


def fingerprint(*parts: object) -> str:
    """Return a 12-character hash of values that can be written as JSON."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


@cache
def code(script: str, *, modules: tuple[str, ...] = (), files: tuple[str, ...] = ()) -> str:
    """Return the fingerprint of a script and of everything that it imports from skewcast.

    `modules` names the modules that the script imports dynamically, and `files` names any other
    files that it reads.
    """
    found = sources(script, modules) | {workflow_root() / name for name in files}
    return fingerprint(sorted(map(_digest, found)))


def sources(script: str, modules: Iterable[str] = ()) -> set[Path]:
    """Return the files that a script depends on: itself, skewcast's modules and any templates."""
    own = workflow_root() / "scripts" / f"{script}.py"
    found = {own, *_reached([*imported_names(own.read_bytes(), ""), *modules], _file_of_ours)}
    if _PACKAGE / "reporting" / "page.py" in found:
        found |= set((_PACKAGE / "reporting" / "templates").glob("*.html"))
    return found


@cache
def own_code(path: str) -> str:
    """Return the fingerprint of a user's classifier, sampler or measure, given its import path.

    It covers the defining module and the user's other modules that it imports. The fingerprint of
    an installed library is empty, so that upgrading a library reruns nothing.
    """
    with suppress(SyntaxError, ImportError):  # The job's own import gives a better message.
        if files := _reached([path.rpartition(".")[0]], _users_file):
            return fingerprint(sorted(map(_digest, files)))
    return ""


def without_prose(source: str | bytes) -> str:
    """Return Python source without the comments, docstrings, layout and error messages.

    None of these can change a result, so editing them should rerun nothing.
    """
    tree = ast.parse(source)
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [each for each in node.body if not _is_docstring(each)]
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
    return ast.unparse(tree)


def imported_names(source: str | bytes, package: str) -> list[str]:
    """Return the absolute names that the source imports, including those inside functions.

    For `from a import b`, both `a` and `a.b` are listed, because `b` may be a module.
    """
    names = []
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walk the statements of a syntax tree.

    `ast.walk` also visits every expression, which would add a second to every start.
    """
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
    """Return the files of the given modules and of all modules that they import, recursively.

    `file_of` returns None for a name that is not to be followed, such as that of a function.
    """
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
    """Return the file of a skewcast module that can affect results, or else None."""
    top, *rest = module.split(".")
    file = _file_at(_PACKAGE.joinpath(*rest)) if top == "skewcast" else None
    return None if file in _WITHOUT_EFFECT else file


def _users_file(module: str) -> Path | None:
    """Return the file of a module that the user wrote, or None for any other module."""
    top, *rest = module.split(".")
    search_working_folder()
    if top in ("", "skewcast", *sys.stdlib_module_names) or not (spec := find_spec(top)):
        return None
    locations = spec.submodule_search_locations or [str(spec.origin).removesuffix(".py")]
    own = (
        p for p in map(Path, locations) if {"site-packages", "dist-packages"}.isdisjoint(p.parts)
    )
    return next(filter(None, (_file_at(location.joinpath(*rest)) for location in own)), None)


def _file_at(stem: Path) -> Path | None:
    return next(filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")]), None)
