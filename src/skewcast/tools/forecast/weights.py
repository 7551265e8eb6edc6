"""The weights that a forecast tries, for users to train their own model with."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.people import find_people
from skewcast.data.questions import settled
from skewcast.data.reader.labels import matching
from skewcast.data.reader.spec import NO_PERSON_ID, Spec, documents_its_keys
from skewcast.data.user_table import UserTable
from skewcast.models.probing import resampled
from skewcast.tools.forecast.grouping import Grouping
from skewcast.tools.forecast.results import Weighting

_KEYS_OF_LABELS = ("positive", "favourable", "missing", "keep", "decimal")
_KEYS_BY_COLUMN = ("bands", "blank", "relabel")


@documents_its_keys("forecast")
def remedy_weights(
    table: Any,
    protected: str | Sequence[str] | None = None,
    *,
    remedy: Weighting = "equal_share_weights",
    copies: bool = False,
    spec: Any = None,
    **description: Any,
) -> np.ndarray:
    """Return a training weight for each row, as `forecast_fairness` tries them.

    The groups are the intersection of the protected columns. A row of unknown group gets a weight
    of 1, and a row without an outcome gets 0.

    table: a DataFrame, or the path of a file.
    remedy: "equal_share_weights" gives every group the same total weight. "reweighing" is the
        method of Kamiran and Calders, which makes group and outcome independent.
    copies: whether to return whole numbers, which say how often to repeat each row. That is for a
        classifier that takes no weights.
    """
    if remedy not in get_args(Weighting):
        raise SkewcastError(f"remedy must be one of {listing(get_args(Weighting))}: {remedy!r}.")

    def read(given: UserTable) -> tuple[np.ndarray, np.ndarray]:
        people = find_people(given)
        codes = people.groups([str(each.name) for each in people.classes])
        return codes, given.target().cat.codes.to_numpy()

    described = Spec.of(spec, protected=protected, **description).for_tool("forecast")
    codes, outcomes = settled(table, Spec.of(described, person_id=NO_PERSON_ID), read)
    has_outcome = outcomes >= 0
    groups, target = Grouping(codes[has_outcome]), outcomes[has_outcome]
    found: np.ndarray = groups.weights(remedy, target)
    if copies:
        found = np.bincount(resampled(found, groups.strata(target)), minlength=len(target))
    weights = np.zeros(len(codes), dtype=found.dtype)
    weights[has_outcome] = found
    return weights


def line_of_python(spec: Spec, columns: list[str], remedy: str, *, copies: bool) -> str:
    """The call of `remedy_weights` that forms the groups as the description does."""
    stated = spec.stated()
    keywords: dict[str, Any] = {"remedy": remedy, "target": spec.target}
    keywords |= {key: stated.get(key) for key in _KEYS_OF_LABELS}
    for key in _KEYS_BY_COLUMN:
        by_column = stated.get(key, {}).items()
        keywords[key] = {n: x for n, x in by_column if matching(n, [*columns, str(spec.target)])}
    keywords["copies"] = copies
    arguments = ", ".join(f"{key}={value!r}" for key, value in keywords.items() if value)
    name = "copies" if copies else "weights"
    return f"{name} = skewcast.remedy_weights(table, {columns!r}, {arguments})"
