"""The training weights that a forecast tries, for users to apply to their own model."""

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
"""The keys of a description that affect how labels and categories are read in every column."""
_KEYS_BY_COLUMN = ("bands", "blank", "relabel")
"""The keys of a description that hold a setting for each column."""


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
    """Compute a training weight for each row, as `forecast_fairness` does for its remedies.

    Pass the weights to a classifier's `fit` as `sample_weight`. The table is read and the groups
    are formed as in the forecast. The keyword `target` is required, unless `spec` names the target.

    Parameters
    ----------
    {table}
    protected : str or list of str, default=None
        The protected columns. The groups are the combinations of their categories. It is required
        unless `spec` names them.
    remedy : {"equal_share_weights", "reweighing"}, default="equal_share_weights"
        The kind of weights. "equal_share_weights" gives every group the same total weight.
        "reweighing" is the method of Kamiran and Calders, which makes group and outcome
        independent.
    copies : bool, default=False
        Whether to return whole numbers that say how often to repeat each row. Use this for a
        classifier that takes no weights.
    {spec}

    Returns
    -------
    weights : ndarray of shape (n_rows,)
        The weight or the number of copies of each row, in the order of the table. A row without an
        outcome gets 0, and the other rows have a mean of 1. A row of unknown group gets 1.

    Other Parameters
    ----------------
    {description}

    See Also
    --------
    forecast_fairness : Forecast what each kind of weights would change.

    Examples
    --------
    >>> from skewcast import remedy_weights
    >>> table = {"sex": ["female"] * 2 + ["male"] * 4, "repaid": ["yes", "no"] * 3}
    >>> remedy_weights(table, "sex", target="repaid").round(2).tolist()
    [1.5, 1.5, 0.75, 0.75, 0.75, 0.75]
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
    """Return the source of a call to `remedy_weights` that forms the groups as `spec` does."""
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
