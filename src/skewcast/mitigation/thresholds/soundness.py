"""Checks for scores on which no reliable thresholds can be set."""

import numpy as np

from skewcast._utils.errors import SkewcastError
from skewcast.measures.counts import Floats
from skewcast.measures.ranks import plain_auc

MEMORISED = (
    "The scores look memorised: they separate the outcomes almost perfectly, as a flexible model "
    "does on its own training rows. Thresholds set on such rows do not hold for new people, so no "
    "probability that the ratio holds is given. Set them on rows that the model has not seen."
)

_MEMORISED_AUC = 0.98
"""Scores with a higher AUC are taken to come from rows that the model was trained on."""
_MIN_OF_EACH_OUTCOME = 10
"""With fewer rows of an outcome, even honest scores can have a nearly perfect AUC by chance."""


def look_memorised(scores: Floats, target: np.ndarray) -> bool:
    """Return whether the scores separate the outcomes too well to be typical of new data."""
    enough = min((target == 0).sum(), (target == 1).sum()) >= _MIN_OF_EACH_OUTCOME
    return bool(enough and plain_auc(scores, target) > _MEMORISED_AUC)


def check_scores_vary(scores: Floats, codes: np.ndarray) -> None:
    """Refuse scores that are equal within every group, as only whole groups could be selected."""
    examples = np.empty(codes.max() + 1)
    examples[codes] = scores
    if (scores == examples[codes]).all():
        who = "Everyone has" if np.ptp(scores) == 0 else "Within each group, everyone has"
        raise SkewcastError(f"{who} the same score, so no threshold can tell people apart.")
