"""A search, in fits of its classifier, and beside Fairlearn. About 12 minutes."""

from timing import cpu_seconds, in_turns  # isort: skip

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from skewcast import AlternativeSearch


def people(n: int, features: int) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The features are correlated and standardised, and some differ between the groups."""
    rng = np.random.default_rng(0)
    groups = pd.DataFrame(
        {"sex": rng.integers(2, size=n), "race": rng.choice(3, n, p=[0.7, 0.2, 0.1])}
    )
    X = rng.normal(size=(n, features)) + 0.7 * rng.normal(size=(n, 1))
    X[:, :4] -= groups.to_numpy() @ [[0.6, 0.3, 0, 0], [0, 0.2, 0.5, 0.3]]
    X /= X.std(axis=0)
    y = rng.logistic(size=n) < X @ np.linspace(0.6, -0.4, features) - 0.3 * groups.race
    return X, y.to_numpy(int), groups


def compare(model: Any, n: int, rounds: int, features: int = 20) -> None:
    X, y, groups = people(n, features)
    search = AlternativeSearch(model, 0.4, random_state=0)
    times = in_turns(
        rounds,
        fit=partial(model.fit, X, y),
        search=partial(search.fit, X, y, sensitive_features=groups),
    )
    rival = ExponentiatedGradient(model, DemographicParity(difference_bound=0.05))
    seconds = cpu_seconds(partial(rival.fit, X, y, sensitive_features=groups))
    print(
        f"{model!r}, {n:,} rows, {features} features: {times['search']:.2f} s for "
        f"{len(search.results_)} candidates, or {times['search'] / times['fit']:.0f} fits. "
        f"ExponentiatedGradient takes {seconds / times['search']:.1f} times as long.",
        flush=True,
    )


if __name__ == "__main__":
    for rows in (20_000, 60_000, 200_000):
        compare(LogisticRegression(), rows, 5)
    compare(LogisticRegression(), 5000, 3, features=500)
    for rows in (20_000, 200_000):
        compare(HistGradientBoostingClassifier(max_bins=32, random_state=0), rows, 1)
    # With weights, scikit-learn 1.9 sorts each column again for every one of its 255 bins.
    compare(HistGradientBoostingClassifier(random_state=0), 20_000, 1)
