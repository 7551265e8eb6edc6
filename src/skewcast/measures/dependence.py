"""Design effects for data in which one person can have several rows.

Several rows from one person carry less information than the same number of rows from different
people. The design effect is the factor by which this raises a variance. It is 1 if a person's rows
are independent, and equals the number of rows per person if they are identical. A sample's size
divided by its design effect is the effective size, which every test and interval accepts.

In this module, `persons` gives the index of each row's person, or is None if nobody has several
rows.
"""

import numpy as np

from skewcast._utils.splits import Rows
from skewcast.measures.counts import Floats, ratio

_PRIOR_PEOPLE = 20
"""The weight, in people, that the overall correlation gets in each group's estimate.

A small group has too few people to estimate the correlation between a person's rows by itself.
"""
_MAX_CORRELATION = 1.25
"""The cap on an estimated correlation between one person's rows.

It is above 1 because estimates scatter around a true correlation of 1, and clipping them at 1 would
bias them downwards.
"""


def design_effect(influence: Floats, persons: Rows | None) -> float:
    """Return an estimate's design effect, given each row's contribution to the estimate's error."""
    if persons is None or not influence.any():
        return 1.0
    return max(float(np.square(np.bincount(persons, influence)).sum() / (influence @ influence)), 1)


class Repeats:
    """How often people have several rows in each group, relative to the whole sample."""

    def __init__(self, persons: Rows, weights: Floats) -> None:
        self._squares = weights**2
        self._pairs = weights * np.bincount(persons, weights)[persons] - self._squares

    def design_effects(self, overall: Floats, groups: Rows, n_groups: int) -> Floats:
        """Scale the `overall` design effects of some estimates to each group.

        The result has the shape (n_estimates, n_groups). The correlation between one person's rows
        is assumed to be the same in every group. A row whose group is -1 belongs to no group.
        """
        pairs, squares = (
            np.bincount(groups + 1, each, n_groups + 1) for each in (self._pairs, self._squares)
        )
        relative = np.nan_to_num(ratio(ratio(pairs, squares), pairs.sum() / squares.sum()))
        return np.asarray(1 + np.multiply.outer(overall - 1, relative[1:]))


def design_effects_of_means(values: Floats, squares: Floats, sums: Floats, pairs: Floats) -> Floats:
    """Return each group's design effect for the mean of a value that depends on a row's cell.

    `values` has the value for each cell. `sums` and `squares` have the sums of the rows' weights
    and of their squared weights, by group and cell. `pairs` sums the product of the weights over
    every two rows of one person, by group and by the cells of the two rows.
    """
    total, own = sums.sum(axis=1), squares.sum(axis=1)
    deviations = values - np.nan_to_num(ratio(sums @ values, total))[:, None]
    variance = np.nan_to_num(ratio((sums * deviations**2).sum(axis=1), total))
    partners = np.nan_to_num(ratio(pairs.sum(axis=(1, 2)), own))
    independent = pairs.sum(axis=(1, 2)) * variance
    covariance = np.einsum("gi,gij,gj->g", deviations, pairs, deviations)
    correlation = np.nan_to_num(ratio(covariance, independent))
    # Deviations from a group's own mean understate the correlation, so add that mean's variance.
    size = np.nan_to_num(ratio(total**2, own))
    correlation += np.nan_to_num(ratio(1 + correlation * partners, size)) * (
        1 - correlation.clip(0, 1)
    )
    evidence = size * variance / np.ptp(values) ** 2 * 4 * partners / (1 + partners) ** 2
    # With no evidence about the correlation, assume cautiously that a person's rows are identical.
    overall = (evidence @ correlation + 0.5) / (evidence.sum() + 0.5)
    blended = (evidence * correlation + _PRIOR_PEOPLE * overall) / (evidence + _PRIOR_PEOPLE)
    return np.asarray(1 + blended.clip(0, _MAX_CORRELATION) * partners)
