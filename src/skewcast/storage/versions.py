"""Which software computed a result. A study's jobs may run months, and some upgrades, apart."""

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
"""The libraries that can decide a stored number, with the names that they are imported by."""


def in_use() -> dict[str, str]:
    """Python, and the libraries that this process has imported."""
    loaded = {name: sys.modules.get(module) for name, module in _LIBRARIES.items()}
    versions = {name: module.__version__ for name, module in loaded.items() if module}
    return {"Python": platform.python_version(), **versions}


def gathered(records: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    """Every version of each library in some results of `in_use`."""
    found: dict[str, set[str]] = {}
    for record in records:
        for name, version in record.items():
            found.setdefault(name, set()).add(version)
    return {name: sorted(found[name]) for name in ("Python", *_LIBRARIES) if name in found}
