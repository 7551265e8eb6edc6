"""How often a search confirms what is not there or loses too much, and how often intervals hold.

Name a number of runs for each setting. The default of 200 takes about 30 minutes.
"""

import timing  # noqa: F401  # isort: skip

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from skewcast.data.training import checked_training
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.search import Search

PROXY = 4
MAX_LOSS = 0.01
TWO = {"sex": [0.5, 0.5]}
SIX = {"sex": [0.4, 0.6], "race": [0.15, 0.25, 0.6]}
LOGISTIC = LogisticRegression()
TREES = HistGradientBoostingClassifier(
    max_iter=12, max_depth=3, learning_rate=0.3, max_bins=32, early_stopping=False
)


class Setting(NamedTuple):
    shares: dict[str, list[float]]
    shift: float
    """Of the proxy, in the group with worse outcomes. At 0, every model's true ratio is 1."""
    model: Any
    rows: int = 3000
    overlap: float = 0
    """How far that group lags in the useful features. Then any gain costs AUC."""


SETTINGS = {
    "no proxy, two groups": Setting(TWO, 0, LOGISTIC),
    "no proxy, six groups": Setting(SIX, 0, LOGISTIC),
    "no proxy, trees": Setting(TWO, 0, TREES),
    "a proxy, two groups": Setting(TWO, 2, LOGISTIC),
    "a proxy, six groups": Setting(SIX, 2, LOGISTIC, 12_000),
    "a proxy, trees": Setting(TWO, 2, TREES),
    "a trade-off": Setting(TWO, 2, LOGISTIC, overlap=0.5),
    "a trade-off, more rows": Setting(TWO, 2, LOGISTIC, 12_000, overlap=0.5),
    "a trade-off, trees": Setting(TWO, 2, TREES, overlap=0.5),
}


def people(
    n: int, setting: Setting, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """One group has worse outcomes. The proxy reveals it, and says nothing else."""
    groups = pd.DataFrame({name: rng.choice(len(p), n, p=p) for name, p in setting.shares.items()})
    is_behind = groups.iloc[:, -1].to_numpy() == 0
    X = rng.normal(size=(n, 5))
    X[:, :3] -= setting.overlap * is_behind[:, None]
    y = rng.logistic(size=n) < X[:, :3] @ [1.2, 0.7, 0.4] - 1.2 * is_behind
    X[:, PROXY] += setting.shift * is_behind
    return X, y.astype(int), groups


def run(setting: Setting, runs: int) -> pd.Series:
    rng = np.random.default_rng(0)
    everyone, outcomes, groups = people(200_000, setting, rng)
    # Sex has no part in anything where there is also race, so only the last attribute can differ.
    codes = groups.iloc[:, -1].to_numpy()

    def truth(model: Any, measured: Mapping[str, Any]) -> np.ndarray:
        scores = model.predict_proba(everyone)[:, 1]
        rates = np.bincount(codes, scores >= measured["threshold"]) / np.bincount(codes)
        ratio = rates.min() / rates.max() if setting.shift else 1
        return np.array([ratio, roc_auc_score(outcomes, scores)])

    found = []
    for seed in range(runs):
        X, y, sensitive = people(setting.rows, setting, rng)
        options = Options(share=0.4, max_loss=MAX_LOSS, seed=seed)
        # The estimator would not show a best candidate that was not confirmed.
        search = Search(setting.model, X, checked_training(X, y, sensitive, None), options, {})
        outcome = search.run()
        row = {"confirmed": outcome.confirmed, "proxy first": outcome.drivers[0]["column"] == PROXY}
        truths = {"baseline": truth(outcome.baseline_model, outcome.baseline)}
        if outcome.tested:
            truths["tested"] = truth(outcome.tested_model, outcome.tested)
            truths["change"] = truths["tested"] - truths["baseline"]
        row["true gain of the kept model"] = truths["change"][0] if outcome.confirmed else 0
        if outcome.confirmed:
            row["confirmed ones that lose too much"] = -truths["change"][1] > MAX_LOSS
        for name, values in truths.items():
            for measure, value in zip(("ratio", "auc"), values, strict=True):
                interval = getattr(outcome, name)[measure]
                row[f"{name} {measure} holds"] = interval["low"] <= value <= interval["high"]
        found.append(row)
    return pd.DataFrame(found).astype(float).mean()


if __name__ == "__main__":
    for label, each in SETTINGS.items():
        shares = run(each, int(sys.argv[1]) if len(sys.argv) > 1 else 200)
        print(f"Means over runs with {label}:", shares.round(3).to_string(), sep="\n", flush=True)
