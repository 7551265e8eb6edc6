"""How often a search confirms what is not there, and how often its intervals hold.

Name a number of runs for each setting. 200 take about 12 minutes.
"""

import timing  # noqa: F401  # isort: skip

import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from skewcast import AlternativeSearch

ROWS = 3000
TWO = {"sex": [0.5, 0.5]}
UNEVEN = {"sex": [0.4, 0.6], "race": [0.08, 0.12, 0.8]}
TREES = HistGradientBoostingClassifier(max_iter=10, max_depth=3, learning_rate=0.3)
SETTINGS: dict[str, tuple[dict[str, list[float]], float, Any, float]] = {
    # The groups, the strength of the proxy, the classifier, and its part of the runs.
    "no proxy, two groups": (TWO, 0, LogisticRegression(), 1),
    "no proxy, uneven groups": (UNEVEN, 0, LogisticRegression(), 1),
    "no proxy, trees": (UNEVEN, 0, TREES, 0.5),
    "a proxy, two groups": (TWO, 1.5, LogisticRegression(), 1),
    "a proxy, uneven groups": (UNEVEN, 1.5, LogisticRegression(), 1),
    "a proxy, trees": (UNEVEN, 1.5, TREES, 0.5),
}


def people(
    n: int, shares: dict[str, list[float]], proxy: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """One group has worse outcomes. Only the last feature can reveal it, and says nothing else."""
    groups = pd.DataFrame({name: rng.choice(len(p), n, p=p) for name, p in shares.items()})
    is_behind = groups.iloc[:, -1].to_numpy() == 0
    X = rng.normal(size=(n, 5))
    y = rng.logistic(size=n) < X[:, :3] @ [1.2, 0.7, 0.4] - 1.2 * is_behind
    X[:, -1] += 1.5 * proxy * is_behind
    return X, y.astype(int), groups


def true_ratio(selected: np.ndarray, groups: pd.DataFrame) -> float:
    """Every intersection is large here, so the lowest ratio is between two of them."""
    rates = pd.Series(selected).groupby([groups[name] for name in groups]).mean()
    return float(rates.min() / rates.max())


def run(shares: dict[str, list[float]], proxy: float, model: Any, runs: int) -> pd.Series:
    rng = np.random.default_rng(0)
    everyone, outcomes, their_groups = people(200_000, shares, proxy, rng)
    found = []
    for seed in range(runs):
        X, y, groups = people(ROWS, shares, proxy, rng)
        search = AlternativeSearch(model, 0.4, random_state=seed)
        table = search.fit(X, y, sensitive_features=groups).confirmation_
        row = {"confirmed": search.confirmed_, "first driver": search.drivers_.column[0] == 4}
        models = {
            "baseline": model.fit(*(np.delete(a, search.confirming_rows_, 0) for a in (X, y)))
        }
        if search.confirmed_:
            models["tested"] = search
        truth = {}
        for name, each in models.items():
            scores = each.predict_proba(everyone)[:, 1]
            ratio = true_ratio(scores >= table.threshold[name], their_groups) if proxy else 1
            truth[name] = np.array([ratio, roc_auc_score(outcomes, scores)])
        if search.confirmed_:
            truth["change"] = truth["tested"] - truth["baseline"]
        for name, values in truth.items():
            for measure, value in zip(("ratio", "auc"), values, strict=True):
                low, high = table.loc[name, [f"{measure}_low", f"{measure}_high"]]
                row[f"{name} {measure}"] = low <= value <= high
        found.append(row)
    return pd.DataFrame(found).astype(float).mean()


def main(runs: int) -> None:
    warnings.simplefilter("ignore", UserWarning)
    rows = {name: run(*setting, round(part * runs)) for name, (*setting, part) in SETTINGS.items()}
    print("Shares of runs. The intervals of the tested model count only where it was confirmed.")
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
