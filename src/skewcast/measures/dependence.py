"""How much less several rows of one person tell than as many strangers do.

A *design effect* is the factor by which that raises a variance. It is 1 if a person's rows are
independent, and their number if they are identical. Dividing a sample's size by it gives the
effective size, which every test and interval already takes. `persons` has each row's person, or is
None if nobody has several rows.
"""

import numpy as np

from skewcast._utils.splits import Rows
from skewcast.measures.counts import Floats, ratio

_BORROWED_PEOPLE = 20
"""A few people cannot show how alike their rows are, so this many count with everyone's."""
_MOST_CORRELATION = 1.25
"""Estimates scatter around a true correlation of 1, and cutting them off there would bias them."""


def design_effect(influence: Floats, persons: Rows | None) -> float:
    """That of an estimate, from each row's part in its error."""
    if persons is None or not influence.any():
        return 1.0
    return max(float(np.square(np.bincount(persons, influence)).sum() / (influence @ influence)), 1)


class Repeats:
    """How often the people of any group repeat, beside everyone."""

    def __init__(self, persons: Rows, weights: Floats) -> None:
        self._squares = weights**2
        self._pairs = weights * np.bincount(persons, weights)[persons] - self._squares

    def design_effects(self, overall: Floats, groups: Rows, n_groups: int) -> Floats:
        """By estimate and group, from the estimates' `overall` design effects.

        A person's rows are taken to be as alike in every group. A row of group -1 is in none.
        """
        pairs, squares = (
            np.bincount(groups + 1, each, n_groups + 1) for each in (self._pairs, self._squares)
        )
        relative = np.nan_to_num(ratio(ratio(pairs, squares), pairs.sum() / squares.sum()))
        return np.asarray(1 + np.multiply.outer(overall - 1, relative[1:]))


def design_effects_of_means(values: Floats, squares: Floats, sums: Floats, pairs: Floats) -> Floats:
    """For each group, that of the mean of a value that depends only on a row's cell.

    `sums` and `squares` have the rows' weights and their squares, by group and cell. `pairs` has
    the products of the weights of every two rows of one person, by group and by both their cells.
    """
    total, own = sums.sum(axis=1), squares.sum(axis=1)
    deviations = values - np.nan_to_num(ratio(sums @ values, total))[:, None]
    variance = np.nan_to_num(ratio((sums * deviations**2).sum(axis=1), total))
    partners = np.nan_to_num(ratio(pairs.sum(axis=(1, 2)), own))
    independent = pairs.sum(axis=(1, 2)) * variance
    covariance = np.einsum("gi,gij,gj->g", deviations, pairs, deviations)
    correlation = np.nan_to_num(ratio(covariance, independent))
    # Deviations from a group's own mean understate the correlation, by the variance of that mean.
    size = np.nan_to_num(ratio(total**2, own))
    correlation += np.nan_to_num(ratio(1 + correlation * partners, size)) * (
        1 - correlation.clip(0, 1)
    )
    evidence = size * variance / np.ptp(values) ** 2 * 4 * partners / (1 + partners) ** 2
    # Where nothing shows how alike a person's rows are, they are taken to be identical.
    overall = (evidence @ correlation + 0.5) / (evidence.sum() + 0.5)
    blended = (evidence * correlation + _BORROWED_PEOPLE * overall) / (evidence + _BORROWED_PEOPLE)
    return np.asarray(1 + blended.clip(0, _MOST_CORRELATION) * partners)
