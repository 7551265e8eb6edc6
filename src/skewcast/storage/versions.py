"""Recording which software computed a result.

A study's jobs may run months apart, with upgrades in between.
"""

import platform
import sys
from collections.abc import Iterable, Mapping

_LIBRARIES = {
    "skewcast": "skewcast",
    "numpy": "numpy",
    "scipy": "scipy",
    "numba": "numba",
    "pandas": "pandas",
    "scikit-learn": "sklearn",
    "imbalanced-learn": "imblearn",
    "fairlearn": "fairlearn",
}
"""The libraries that can affect a stored number, each with the name of its module."""


def in_use() -> dict[str, str]:
    """Return the versions of Python and of the libraries that this process has imported."""
    loaded = {name: sys.modules.get(module) for name, module in _LIBRARIES.items()}
    versions = {name: module.__version__ for name, module in loaded.items() if module}
    return {"Python": platform.python_version(), **versions}


def gathered(records: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    """Return every version of each library that occurs in several results of `in_use`."""
    found: dict[str, set[str]] = {}
    for record in records:
        for name, version in record.items():
            found.setdefault(name, set()).add(version)
    return {name: sorted(found[name]) for name in ("Python", *_LIBRARIES) if name in found}
