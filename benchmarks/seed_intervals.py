"""How often the correlations' 95% intervals hold, by the number of seeds. About 12 minutes.

Small studies are drawn from 600 seeds of a reduced grid, whose own correlations are the truth.
"""

import timing  # noqa: F401  # isort: skip

import numpy as np
import pandas as pd

from skewcast.data.datasets.preparation import prepare_file
from skewcast.pipeline.config import validate
from skewcast.studies.imbalance.analysis.controls import Jackknifed, spearman_by_seeds
from skewcast.studies.imbalance.analysis.paper import CRITERIA, MEASURES
from skewcast.studies.imbalance.analysis.results import OUTCOMES, balance_and_unfairness, column_of
from skewcast.studies.imbalance.counts import join
from skewcast.studies.imbalance.experiment import run_seed
from skewcast.studies.imbalance.mutation.source import build_source

SEEDS = 600
STUDIES = 400
SHARES = [0.01, 0.1, 0.5, 0.9, 0.99]
OTHER_THRESHOLD = 0.4
GRIDS = {
    "credit": {"protocol": "mutate_first"},
    "german": {"protocol": "split_first", "distribution_attribute": "age"},
}


def main() -> None:
    print("dataset  seeds  " + "  ".join([*OUTCOMES, "difference"]))
    for name, changes in GRIDS.items():
        rows = grid({"dataset": name, **changes})
        others = grid({"dataset": name, **changes, "classifier": {"threshold": OTHER_THRESHOLD}})
        gaps = [column_of(criterion, kind) for kind in OUTCOMES for criterion in CRITERIA]
        truth = correlations(rows, gaps).value
        true_difference = difference(rows, others).value
        rng = np.random.default_rng(0)
        for n in (2, 3, 5, 10, 20):
            held, differences_held = [], []
            for _ in range(STUDIES):
                seeds = rng.choice(SEEDS, n, replace=False)
                own, other = (each[each.seed.isin(seeds)] for each in (rows, others))
                held.append(holds(correlations(own, gaps), truth))
                differences_held.append(holds(difference(own, other), true_difference))
            by_kind = np.reshape(held, (-1, len(OUTCOMES), len(CRITERIA))).mean(axis=(0, 2))
            shares = [*by_kind, np.mean(differences_held)]
            print(f"{name:8} {n:5}  " + "  ".join(f"{share:9.1%}" for share in shares))


def grid(changes: dict) -> pd.DataFrame:
    """A row for each dataset of the reduced grid, with its intersection's measures."""
    config = validate({"imbalance": {"shares": SHARES, **changes}})
    settings = config.imbalance.resolved(config.dataset(config.imbalance.dataset)).model_dump()
    data, _ = prepare_file(config.datasets[changes["dataset"]])
    shared = build_source(data, settings, 0) if changes["dataset"] == "credit" else None
    counts = join(
        [run_seed(shared or build_source(data, settings, s), settings, s) for s in range(SEEDS)]
    )
    rows = balance_and_unfairness(counts, {"settings": settings, "schema": vars(data.schema)})
    return rows[rows.attribute == f"sex_{settings['distribution_attribute']}"]


def correlations(rows: pd.DataFrame, gaps: list[str]) -> Jackknifed:
    return spearman_by_seeds(rows[MEASURES].to_numpy(), rows[gaps].to_numpy(), rows.seed.to_numpy())


def difference(rows: pd.DataFrame, others: pd.DataFrame) -> Jackknifed:
    """That between the mean correlations of two cases, as the study `comparison` states it."""
    first, second = (correlations(each, list(CRITERIA)).mean() for each in (rows, others))
    return second.less(first)


def holds(estimate: Jackknifed, truth: np.ndarray) -> np.ndarray:
    _, low, high = estimate.bounded()
    return np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high))


if __name__ == "__main__":
    main()
