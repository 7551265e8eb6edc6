"""Checking the API's arguments, which may be NumPy scalars, or nonsense."""

from collections.abc import Mapping
from math import isfinite
from numbers import Integral, Real

import numpy as np

from skewcast._utils.errors import SkewcastError


def whole_number(value: object, name: str, lowest: int | None = None) -> int:
    if not isinstance(value, Integral) or (lowest is not None and int(value) < lowest):
        limit = "" if lowest is None else f" from {lowest} up"
        raise SkewcastError(f"{name} must be a whole number{limit}, not {value!r}.")
    return int(value)


def real_number(value: object, name: str) -> float:
    if not (isinstance(value, Real) and isfinite(value)):
        raise SkewcastError(f"{name} must be a number, not {value!r}.")
    return float(str(value) if isinstance(value, np.floating) else value)


def fraction(value: object, name: str) -> float:
    if not 0 < (number := real_number(value, name)) < 1:
        raise SkewcastError(f"{name} must be between 0 and 1, not {number}.")
    return number


def edges_by_column(bands: object) -> dict[str, list[float]]:
    if not isinstance(bands, Mapping | None):
        raise SkewcastError(f"bands must map columns to their edges, not {bands!r}.")
    return {
        name: [
            real_number(edge, f"An edge of {name!r}")
            for edge in np.atleast_1d(np.array(edges, dtype=object))
        ]
        for name, edges in (bands or {}).items()
    }
