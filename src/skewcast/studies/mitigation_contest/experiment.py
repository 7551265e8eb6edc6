"""Run one job of the mitigation study: all methods on one draw, and the quick ones on more."""

import time
from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.studies.mitigation_contest.methods import METHODS, Case, Predictor

_FIRST_QUICK_DRAW = 1000
"""The number of the first extra draw, which is high so that it differs from every repeat's."""


def run(data: Dataset, settings: Mapping[str, Any], repeat: int) -> pd.DataFrame:
    """Return a row for each draw, method and setting, with its confusion counts."""
    rows = []
    more = settings["quick_draws"]
    for draw in (repeat, *(_FIRST_QUICK_DRAW + repeat * more + index for index in range(more))):
        for key, method in METHODS.items():
            quick = method.is_quick or draw != repeat
            case = Case(data, settings, draw, unaware=not method.needs_group, quick=quick)
            started = time.process_time()
            for trained in method.train(case):
                seconds = time.process_time() - started
                rows.append(
                    {
                        "repeat": draw,
                        "method": key,
                        "scorer": trained.scorer,
                        "setting": trained.setting,
                        "needs_group": method.needs_group,
                        "threshold": case.threshold,
                        "favourable": case.favourable,
                        "failed": trained.predict is None,
                        **_counts(trained.predict, case),
                        "adversary_weight": trained.adversary_weight,
                        "iteration": trained.iteration,
                        "stated_chance": trained.stated_chance,
                        "cpu_seconds": trained.cpu_seconds or seconds,
                    }
                )
                started = time.process_time()
    return pd.DataFrame(rows).astype({"iteration": float})


def _counts(predict: Predictor | None, case: Case) -> dict[str, np.ndarray]:
    """Return the expected confusion counts on the validation rows, test rows and population.

    If the method gave no model, all counts are zero, which leaves every metric undefined.
    """
    everyone = case.population
    selected = np.asarray(predict(everyone), dtype=float) if predict else np.zeros(len(everyone))

    def expected(rows: Rows) -> np.ndarray:
        cells = 2 * everyone.intersection[rows] + everyone.target[rows].astype(int)
        shares = (1 - selected[rows], selected[rows])
        return np.column_stack(
            [np.bincount(cells, each, 2 * prod(everyone.levels)) for each in shares]
        )

    return {name: expected(rows).ravel() * bool(predict) for name, rows in case.rows.items()}
