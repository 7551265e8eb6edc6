"""Differences between each case's correlations and the first case's, paired by seed."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from skewcast.measures.criteria import CRITERIA
from skewcast.studies.imbalance.analysis import paper
from skewcast.studies.imbalance.analysis.controls import Jackknifed, spearman_by_seeds
from skewcast.studies.imbalance.analysis.results import Results
from skewcast.studies.imbalance.attributes import with_target

COLUMNS = ["case", "attributes", "measure", "criterion", "difference", "low", "high"]


def differences(case: Results, first: Results) -> Iterator[tuple[object, ...]]:
    """Yield the difference of each correlation from the first case's, with its interval.

    Each row has the values of `COLUMNS` except `case`, which the caller adds.
    """
    measures = [name for name in case.tabled_measures if name in first.tabled_measures]
    for own, theirs in _counterparts(case, first).items():
        change = _correlations(case, own, measures).less(_correlations(first, theirs, measures))
        numbers = np.reshape(change.bounded(), (3, -1)).T
        for cell, estimate in zip(product(measures, CRITERIA), numbers, strict=True):
            yield own, *cell, *estimate


def mean_difference(case: Results, first: Results) -> dict[str, float]:
    """Return a case's mean correlation minus the first case's, with a confidence interval.

    The mean is taken over the intersection's correlations, which are the cells of Table 6.
    """
    own, theirs = (
        _correlations(each, each.roles.intersection, paper.MEASURES).mean()
        for each in (case, first)
    )
    return dict(zip(COLUMNS[-3:], map(float, own.less(theirs).bounded()), strict=True))


def _counterparts(case: Results, first: Results) -> dict[str, str]:
    """Map each attribute of a case to the first case's attribute that it is compared with.

    The two intersections are compared with each other. A single attribute is compared with the
    attribute of the same name, or failing that, with the one that is mutated in the same way.
    """
    own, theirs = case.roles, first.roles
    pairs = {own.share: theirs.share, own.distribution: theirs.distribution}
    pairs |= {name: name for name in own.singles if name in theirs.singles}
    pairs[own.intersection] = theirs.intersection
    return pairs | {with_target(name): with_target(other) for name, other in pairs.items()}


def _correlations(results: Results, attribute: str, measures: Sequence[str]) -> Jackknifed:
    rows = results.by_attribute[attribute]
    balance, gaps = (rows[list(names)].to_numpy() for names in (measures, CRITERIA))
    return spearman_by_seeds(balance, gaps, rows.seed.to_numpy())
