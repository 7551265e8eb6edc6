"""Choosing among models by accuracy and fairness."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skewcast.adversarial.examples import Examples
from skewcast.adversarial.loop import Checkpoint, confusion
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.parity import FOUR_FIFTHS, scorecard

DECIDING = ["accuracy", "dfr", "positive_rate", "majority_share"]
"""The metrics that `choose` reads."""


def scores_of(confusions: ArrayLike) -> dict[str, Floats]:
    """Return the scorecard, with the accuracy of always guessing the commoner outcome added."""
    outcomes = np.asarray(confusions).sum(axis=(-3, -1))
    majority = ratio(outcomes.max(axis=-1), outcomes.sum(axis=-1))
    return {**scorecard(confusions), "majority_share": majority}


def choose(scores: Any, min_dfr: float = FOUR_FIFTHS) -> int:
    """Return the index of the most accurate candidate that is fair enough, or else of the fairest.

    Any model can be made fair by making it useless. So a model that is constant, or no better than
    guessing the commoner outcome, is chosen only if there is no other.
    """
    accuracy, dfr, positive_rate, majority = (np.asarray(scores[name]) for name in DECIDING)
    varies = (positive_rate > 0) & (positive_rate < 1)
    fairness = np.minimum(np.nan_to_num(dfr, nan=min_dfr), min_dfr)
    return int(np.lexsort((accuracy, fairness, accuracy > majority, varies))[-1])


def scores_at(counts: np.ndarray, weight_of_positives: float) -> dict[str, Any]:
    """Return the metrics of `scores_of`, with the positive outcomes weighted in both accuracies.

    A threshold t implies that missing a positive costs (1 - t) / t times as much as the opposite
    mistake. Plain accuracy would reward a model for never predicting a rare outcome.
    """
    weighed = scores_of(counts * np.array([[1], [weight_of_positives]]))
    return scores_of(counts) | {name: weighed[name] for name in ("accuracy", "majority_share")}


def stop_on_validation(
    checkpoints: Sequence[Checkpoint], validation: Examples, min_dfr: float = FOUR_FIFTHS
) -> int | None:
    """Return the index of the best round on the validation rows, or None if all diverged."""
    sound = [index for index, checkpoint in enumerate(checkpoints) if not checkpoint.diverged]
    if not sound:
        return None
    counts = [confusion(validation, checkpoints[i].predict(validation.features)) for i in sound]
    scores = scores_at(np.array(counts), np.exp(-checkpoints[0].method.cut))
    return sound[choose(scores, min_dfr)]
