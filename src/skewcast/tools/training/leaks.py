"""Detection of target leakage. With a leaking predictor, every model looks perfect and fair."""

import numpy as np

from skewcast.data.datasets.dataset import Dataset
from skewcast.measures.counts import ratio
from skewcast.measures.ranks import plain_auc
from skewcast.mitigation.alternatives.features import binned
from skewcast.models.probing import trial_rows

PERFECT_AUC = 0.999
"""An AUC above this is too good to be true, and suggests that the target has leaked."""
NEVER_WRONG = "The model is almost never wrong. Do some predictors together give the target away?"


def leaking_predictors(data: Dataset) -> list[str]:
    """Return the predictors that each determine the target on their own, for nearly every row."""
    some = data.take(trial_rows(data.target))
    frame, target = some.to_frame(), some.target
    # The rows are split in two, and each is scored by the positive rate of its bin in the other
    # half. An identifier, which would seem perfect on its own rows, then has an AUC of 0.5.
    halves = np.argsort(np.argsort(target, kind="stable")) % 2
    leaks = []
    for name in data.schema.predictors:
        bins = binned(frame[name])
        cells, size = 2 * bins + halves, 2 * bins.max() + 2
        rates = ratio(np.bincount(cells, target, size), np.bincount(cells, minlength=size))
        aucs = [plain_auc(np.nan_to_num(rates[cells ^ 1], nan=0.5), target)]
        if name in data.schema.numeric:
            aucs.append(0.5 + abs(plain_auc(frame[name].to_numpy(), target) - 0.5))
        if max(aucs) > PERFECT_AUC:
            leaks.append(name)
    return leaks
