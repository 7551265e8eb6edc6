"""Choosing among models by accuracy and fairness."""

import numpy as np

from skewcast.adversarial.examples import Array
from skewcast.measures.parity import FOUR_FIFTHS


def choose(accuracy: Array, dfr: Array, positive_rate: Array, min_dfr: float = FOUR_FIFTHS) -> int:
    """The index of the most accurate candidate that is fair enough, or else of the fairest.

    A constant model is chosen only if there is no other.
    """
    varies = (positive_rate > 0) & (positive_rate < 1)
    fairness = np.minimum(np.nan_to_num(dfr, nan=min_dfr), min_dfr)
    return int(np.lexsort((accuracy, fairness, varies))[-1])
