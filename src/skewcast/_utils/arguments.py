"""Checking the arguments of public functions, and converting NumPy scalars to Python's own."""

from collections.abc import Mapping
from math import isfinite
from numbers import Integral, Real

import numpy as np

from skewcast._utils.errors import SkewcastError


def whole_number(value: object, name: str, lowest: int | None = None) -> int:
    """Return the value as an int, refusing any other type and anything below `lowest`."""
    if not isinstance(value, Integral) or (lowest is not None and int(value) < lowest):
        limit = "" if lowest is None else f" from {lowest} up"
        raise SkewcastError(f"{name} must be a whole number{limit}, not {value!r}.")
    return int(value)


def real_number(value: object, name: str) -> float:
    """Return the value as a float, refusing anything but a finite number."""
    if not (isinstance(value, Real) and isfinite(value)):
        raise SkewcastError(f"{name} must be a number, not {value!r}.")
    # Going through text turns a float32 of 0.1 into 0.1, and not into 0.10000000149.
    return float(str(value) if isinstance(value, np.floating) else value)


def fraction(value: object, name: str) -> float:
    """Return the value as a float, refusing anything that is not strictly between 0 and 1."""
    if not 0 < (number := real_number(value, name)) < 1:
        raise SkewcastError(f"{name} must be between 0 and 1, not {number}.")
    return number


def refuse_threshold_with_share(threshold: object, share: object) -> None:
    """Raise an error if both are given, since each of them alone decides who is selected."""
    if threshold is not None and share is not None:
        raise SkewcastError("Give a threshold or a share, not both.")


def edges_by_column(bands: object) -> dict[str, list[float]]:
    """Return the `bands` argument as a list of edges for each column."""
    if not isinstance(bands, Mapping | None):
        raise SkewcastError(f"bands must map columns to their edges, not {bands!r}.")
    return {
        name: [
            real_number(edge, f"An edge of {name!r}")
            for edge in np.atleast_1d(np.array(edges, dtype=object))
        ]
        for name, edges in (bands or {}).items()
    }
