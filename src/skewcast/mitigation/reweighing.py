"""Weights for training rows, under which the groups have more equal rates."""

import numpy as np

from skewcast.measures.counts import Floats

_BORROWED_ROWS = 20


def independence_weights(groups: np.ndarray, outcomes: np.ndarray) -> Floats:
    """Kamiran and Calders' P(y) / P(y | group) for each row, which makes the two independent."""
    outcomes = outcomes.astype(np.intp)
    group, outcome, both = (
        np.bincount(each)[each] for each in (groups, outcomes, 2 * groups + outcomes)
    )
    return np.asarray(group / both * outcome / len(groups))


def evening_factors(hits: Floats, trials: Floats, size: float) -> Floats:
    """The same by group and outcome, for any rate, with small groups drawn towards everyone.

    `size` is what one row weighs.
    """
    overall = np.clip(hits.sum() / trials.sum(), 1e-6, 1 - 1e-6)
    rates = (hits + _BORROWED_ROWS * size * overall) / (trials + _BORROWED_ROWS * size)
    return np.column_stack([(1 - overall) / (1 - rates), overall / rates])
