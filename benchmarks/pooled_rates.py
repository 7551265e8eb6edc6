"""Raw and pooled rates and gaps in samples of real data, against the whole data's. About 2 minutes.

A logistic regression's predictions for all rows are the population. Only groups with a denominator
of 30 or more there are scored.
"""

import timing  # noqa: F401  # isort: skip

from itertools import product
from math import prod

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from skewcast.data.datasets.preparation import prepare_file
from skewcast.measures.counts import confusion_counts, ratio
from skewcast.measures.criteria import mean_pairwise_gap, rate_counts
from skewcast.measures.pooling import pooled_draws, rate_summary, summary
from skewcast.models.encoding import encoded
from skewcast.pipeline.config import validate

POPULATIONS = [
    ("credit", ["sex", "education"]),
    ("credit", ["sex", "education", "MARRIAGE"]),
    ("adult", ["race", "age"]),
    ("adult", ["sex", "race", "age"]),
]
SAMPLES = 40


def errors(name: str, columns: list[str], rows: int) -> dict[str, float]:
    data = prepare_file(validate().datasets[name])[0]
    rng = np.random.default_rng(0)
    features = encoded(data)
    predicted = LogisticRegression(max_iter=500).fit(features, data.target).predict(features)
    levels = data.schema.levels(columns)
    population = confusion_counts(data.groups(columns), prod(levels), data.target, predicted)
    found: dict[str, list[np.ndarray]] = {"rate": [], "gap": []}
    for _ in range(SAMPLES):
        sample = rng.multinomial(rows, population.ravel() / len(data)).reshape(population.shape)
        for whole, (k, n) in zip(
            rate_counts(population).values(), rate_counts(sample).values(), strict=True
        ):
            rates = np.vstack([ratio(*whole), ratio(k, n), pooled_draws(k, n, levels, rng)])
            kept = (whole[1] >= 30) & (n > 0)
            rates, gaps = rates[:, kept], mean_pairwise_gap(rates[:, kept])[:, None]
            found["rate"].append(np.vstack([rates[:2], rate_summary(rates[2:], k[kept], n[kept])]))
            found["gap"].append(np.vstack([gaps[:2], summary(gaps[2:])]))
    result = {}
    for kind, parts in found.items():
        truth, raw, pooled, low, high = pd.DataFrame(np.hstack(parts)).dropna(axis=1).to_numpy()
        raw_error = np.sqrt(np.mean((raw - truth) ** 2))
        error = np.sqrt(np.mean((pooled - truth) ** 2))
        held = np.mean((low <= truth) & (truth <= high))
        result |= {f"{kind} RMSE": error, f"{kind} / raw": error / raw_error, f"{kind} held": held}
    return result


def main() -> None:
    table = {
        (rows, f"{name}: {' × '.join(columns)}"): errors(name, columns, rows)
        for rows, (name, columns) in product((500, 3000), POPULATIONS)
    }
    print(pd.DataFrame(table).T.round(3).to_string())


if __name__ == "__main__":
    main()
