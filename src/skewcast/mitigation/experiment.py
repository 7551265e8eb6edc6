"""One repeat of one mitigation case: every method, on the same split."""

import numpy as np
import pandas as pd

from skewcast.adversarial.method.examples import Examples
from skewcast.adversarial.method.loop import confusion
from skewcast.data.dataset import Dataset
from skewcast.mitigation.case import Case, CaseSettings
from skewcast.mitigation.methods import METHODS, Predictor


def run_case(data: Dataset, settings: CaseSettings, repeat: int) -> pd.DataFrame:
    """A row for each method and setting, with its validation and test counts."""
    rows = []
    for key, method in METHODS.items():
        case = Case(data, settings, repeat, unaware=method.unaware)
        rows += [
            {
                "method": key,
                "setting": trained.setting,
                "failed": trained.predict is None,
                "validation": _counts(trained.predict, case.validation),
                "test": _counts(trained.predict, case.test),
                "adversary_weight": trained.adversary_weight,
                "iteration": trained.iteration,
            }
            for trained in method.train(case)
        ]
    return pd.DataFrame(rows).astype({"iteration": float}).assign(repeat=repeat)


def _counts(predict: Predictor | None, examples: Examples) -> np.ndarray:
    """Without a model they are all zero, which makes every metric undefined."""
    rows = examples if predict else examples[:0]
    predicted = predict(rows) if predict else np.zeros(0, dtype=bool)
    return confusion(rows, predicted).ravel().astype(np.int32)
