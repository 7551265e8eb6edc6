"""The change in AUC, calibration and Brier score between two scores, with paired intervals."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError
from skewcast._utils.splits import Rows, among
from skewcast.data.disaggregation import disaggregate
from skewcast.data.people import People
from skewcast.measures.counts import Floats
from skewcast.measures.dependence import design_effect
from skewcast.measures.ranks import Ranking
from skewcast.measures.scores import are_probabilities
from skewcast.measures.uncertainty import student_margin
from skewcast.tools.audit.results import Change, Comparison, Prediction

_MIN_PEOPLE = 10
"""The smallest effective sample that gets a confidence interval.

An AUC needs this many people with each label, and a mean needs this many in total.
"""


def compare_scores(
    people: People, own: pd.Series, other: pd.Series, actual: np.ndarray, into: Any = None
) -> Comparison:
    """Compare two scores on the same people, overall and in each group.

    If the two models' decisions were compared already, pass that comparison as `into`, and the
    results are added to it.
    """
    scores = np.array([own, other])
    counts = np.ones(len(actual)) if people.counts is None else people.counts
    mass = counts if people.weights is None else counts * people.weights
    known = ~np.isnan(scores).any(axis=0) & (actual >= 0) & (mass > 0)
    if not known.any():
        raise SkewcastError("No row has a target and the scores of both models.")
    has_probabilities = are_probabilities(scores[:, known])

    def changes(rows: np.ndarray) -> dict[str, Change]:
        amounts = mass[rows], counts[rows], among(people.persons, rows)
        return dict(_changes(scores[:, rows], actual[rows], *amounts, has_probabilities))

    comparison: Any = into or {
        "prediction": Prediction(column=other.name, threshold=None, kind="scores"),
        "rows": people.number(known),
        "attributes": [
            {"columns": each.columns, "groups": [{"values": list(g)} for g in each.groups]}
            for each in disaggregate(people, np.where(known, 0, -1), 1)
        ],
    }
    rows = np.flatnonzero(known)
    comparison |= changes(rows)
    for entry in comparison["attributes"]:
        members = pd.Series(rows).groupby(people.groups(entry["columns"])[rows]).indices
        for index, group in enumerate(entry["groups"]):
            group |= changes(rows[members.get(index, [])])
    return cast(Comparison, comparison)


def _changes(
    scores: Floats,
    outcomes: np.ndarray,
    mass: Floats,
    counts: Floats,
    persons: Rows | None,
    has_probabilities: bool,
) -> Iterator[tuple[str, Change]]:
    """Yield the change in AUC and, for probabilities, in calibration gap and Brier score."""

    def change(values: Any, influence: Floats, people: float) -> Change:
        """Build a change and its interval. In a table of counts, a row stands for many people."""
        own, other = map(float, values)
        half, repeating = np.nan, design_effect(influence, persons)
        if (people := people / repeating) >= _MIN_PEOPLE:
            variance = repeating * (influence**2 / counts).sum() * people / (people - 1)
            half = float(student_margin(np.sqrt(variance), people - 1))
        by = other - own
        return Change(value=own, other=other, change=by, low=by - half, high=by + half)

    def effective(rows: np.ndarray) -> float:
        """Return Kish's effective sample size of the selected rows."""
        return float(mass[rows].sum() ** 2 / (mass[rows] ** 2 / counts[rows]).sum())

    undefined = change([np.nan, np.nan], mass, 0)
    if 0 < outcomes.sum() < len(outcomes):
        own, other = (Ranking(each, mass).auc(outcomes) for each in scores)
        rarer = min(effective(outcomes == 0), effective(outcomes == 1))
        yield "auc", change([own.value, other.value], other.influence - own.influence, rarer)
    else:
        yield "auc", undefined
    for name, power in (("calibration_gap", 1), ("brier", 2)) if has_probabilities else ():
        if not len(outcomes):
            yield name, undefined
            continue
        errors, weights = (scores - outcomes) ** power, mass / mass.sum()
        means = errors @ weights
        influence = weights * (errors[1] - errors[0] - (means[1] - means[0]))
        yield name, change(means, influence, effective(outcomes >= 0))
