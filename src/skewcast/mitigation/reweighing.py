"""Weights for training rows that make the groups' rates more equal."""

import numpy as np

from skewcast.measures.counts import Floats

_BORROWED_ROWS = 20
"""The number of average rows added to each group, so that a small one gets no extreme weight."""


def independence_weights(groups: np.ndarray, outcomes: np.ndarray) -> Floats:
    """Return each row's weight under Kamiran and Calders' reweighing.

    The weight is P(y) / P(y | group), which makes group and outcome independent.
    """
    outcomes = outcomes.astype(np.intp)
    group, outcome, both = (
        np.bincount(each)[each] for each in (groups, outcomes, 2 * groups + outcomes)
    )
    return np.asarray(group / both * outcome / len(groups))


def evening_factors(hits: Floats, trials: Floats, size: float) -> Floats:
    """Return the weights that would bring each group's rate, `hits / trials`, to the overall rate.

    This is reweighing for any rate, with the rates of small groups shrunk towards the overall one.
    The result has a row for each group, with the weight of a miss and the weight of a hit. `size`
    is the amount that one training row adds to `trials`.
    """
    overall = np.clip(hits.sum() / trials.sum(), 1e-6, 1 - 1e-6)
    rates = (hits + _BORROWED_ROWS * size * overall) / (trials + _BORROWED_ROWS * size)
    return np.column_stack([(1 - overall) / (1 - rates), overall / rates])
