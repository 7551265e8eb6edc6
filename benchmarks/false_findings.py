"""How often the intervals of scores hold, and how often nothing is taken for something.

The groups have 2,000, 300, 60, 25 and 8 people. Name a number of runs; 500 take about 4 minutes.
"""

import timing  # noqa: F401  # isort: skip

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from skewcast import audit_predictions

SIZES = np.array([2000, 300, 60, 25, 8])
Scorer = Callable[[np.random.Generator, int], np.ndarray]
SCORES: dict[str, Scorer] = {
    "ordinary": lambda rng, n: expit(rng.normal(0, 1.2, n)),
    "rare outcome": lambda rng, n: expit(rng.normal(-2.5, 1.3, n)),
    "strong": lambda rng, n: expit(rng.normal(-1, 4, n)),
    "three values": lambda rng, n: rng.choice([0.05, 0.3, 0.7], n, p=[0.6, 0.2, 0.2]),
}
RATES = {"equal": [0.3] * 5, "unequal": [0.9, 0.5, 0.05, 0.97, 0.3]}


def scored(scorer: Scorer, rng: np.random.Generator, sizes: np.ndarray) -> pd.DataFrame:
    """The score is calibrated, and equally good in every group."""
    scores = scorer(rng, sizes.sum())
    outcomes = 1 * (rng.random(len(scores)) < scores)
    table = pd.DataFrame({"group": np.repeat(range(len(sizes)), sizes), "s": scores, "y": outcomes})
    return table.assign(w=rng.lognormal(0, 0.7, len(table)))


def try_scores(scorer: Scorer, runs: int, **options: object) -> dict[str, float]:
    rng = np.random.default_rng(0)
    everyone = scored(scorer, rng, np.array([1_000_000]))
    mean = everyone.s.mean()
    truth = {"auc": roc_auc_score(everyone.y, everyone.s), "mean": mean, "observed": mean}
    truth["calibration_gap"] = 0
    held = []
    flagged = 0
    for _ in range(runs):
        table = scored(scorer, rng, SIZES)
        audit = audit_predictions(table, "group", target="y", prediction="s", **options).to_dict()
        flagged += audit["flagged"]
        held += [
            (key, group["n"], estimate["low"] <= value <= estimate["high"])
            for group in audit["attributes"][0]["groups"]
            for key, value in truth.items()
            if (estimate := group["score"][key])["value"] is not None
        ]
    by_size = pd.DataFrame(held).groupby([0, 1])[2].mean()
    return {**by_size.groupby(level=0).mean(), "worst group": by_size.min(), "flag": flagged / runs}


def try_periods(rates: list[float], runs: int) -> dict[str, float]:
    """Six periods of very different sizes, in which nothing changes."""
    rng = np.random.default_rng(0)
    changed = either = 0
    for _ in range(runs):
        sizes = rng.multinomial([2400, 300, 2400, 5000, 60, 1200], SIZES / SIZES.sum())
        table = pd.DataFrame(np.ndindex(sizes.shape), columns=["year", "group"])
        table = table.assign(n=sizes.ravel(), hired=rng.binomial(sizes, rates).ravel())
        report = audit_predictions(table, "group", count="n", selected="hired", period="year")
        audit = report.to_dict()
        periods = audit["periods"]
        changes = [each for period in periods for each in period["changes"]]
        changes += periods[-1]["changes_since_first"] + audit["trends"]
        found = any(each["flagged"] for each in changes)
        changed += found
        either += found or report.flagged
    return {"a change": changed / runs, "a change or a flag": either / runs}


def main(runs: int) -> None:
    rows = {}
    for name, scorer in SCORES.items():
        rows[name] = try_scores(scorer, runs)
        rows[f"{name}, weighted"] = try_scores(scorer, runs, weight="w")
    rows["ordinary, with its decisions"] = try_scores(SCORES["ordinary"], runs, threshold=0.5)
    print(pd.DataFrame(rows).T.round(3).to_string(), end="\n\n")
    periods = {f"{name} rates": try_periods(rates, runs) for name, rates in RATES.items()}
    print(pd.DataFrame(periods).T.round(3).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
