"""How often the correlations' 95% intervals hold, by the number of seeds. About 5 minutes.

Small studies are drawn from 600 seeds of a reduced grid, whose own correlations are the truth.
"""

import timing  # noqa: F401  # isort: skip

import numpy as np

from skewcast.data.datasets.preparation import prepare_file
from skewcast.pipeline.config import validate
from skewcast.studies.imbalance.analysis.controls import spearman_by_seeds
from skewcast.studies.imbalance.analysis.paper import CRITERIA, MEASURES
from skewcast.studies.imbalance.analysis.results import OUTCOMES, balance_and_unfairness, column_of
from skewcast.studies.imbalance.counts import join
from skewcast.studies.imbalance.experiment import run_seed
from skewcast.studies.imbalance.mutation.source import build_source

SEEDS = 600
STUDIES = 400
SHARES = [0.01, 0.1, 0.5, 0.9, 0.99]
GRIDS = {
    "credit": {"protocol": "mutate_first"},
    "german": {"protocol": "split_first", "distribution_attribute": "age"},
}


def main() -> None:
    print("dataset  seeds  " + "  ".join(OUTCOMES))
    for name, changes in GRIDS.items():
        config = validate({"imbalance": {"dataset": name, "shares": SHARES, **changes}})
        settings = config.imbalance.resolved(config.dataset(config.imbalance.dataset)).model_dump()
        data, _ = prepare_file(config.datasets[name])
        shared = build_source(data, settings, 0) if name == "credit" else None
        counts = join(
            [run_seed(shared or build_source(data, settings, s), settings, s) for s in range(SEEDS)]
        )
        record = {"settings": settings, "schema": vars(data.schema)}
        rows = balance_and_unfairness(counts, record)
        rows = rows[rows.attribute == f"sex_{settings['distribution_attribute']}"]
        gaps = [column_of(criterion, kind) for kind in OUTCOMES for criterion in CRITERIA]
        truth = rows[[*MEASURES, *gaps]].corr("spearman").loc[MEASURES, gaps].to_numpy()
        rng = np.random.default_rng(0)
        for n in (2, 3, 5, 10, 20):
            held = []
            for _ in range(STUDIES):
                own = rows[rows.seed.isin(rng.choice(SEEDS, n, replace=False))]
                x, y = own[MEASURES].to_numpy(), own[gaps].to_numpy()
                _, low, high = spearman_by_seeds(x, y, own.seed.to_numpy()).bounded()
                held.append(np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high)))
            by_kind = np.reshape(held, (-1, len(OUTCOMES), len(CRITERIA))).mean(axis=(0, 2))
            print(f"{name:8} {n:5}  " + "  ".join(f"{share:9.1%}" for share in by_kind))


if __name__ == "__main__":
    main()
