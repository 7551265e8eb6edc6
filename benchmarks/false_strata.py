"""How often a fair file is flagged by an audit within strata. About 3 minutes.

The groups apply for different jobs, and the jobs select at different rates, but within a job every
group has the same chance.
"""

import timing  # noqa: F401  # isort: skip

from itertools import product

import numpy as np
import pandas as pd

from skewcast import audit_predictions

RUNS = 1000
JOBS = (2, 10)
PEOPLE_IN_A_CELL = (20, 2000)
GROUPS = ["A", "B", "C"]


def main() -> None:
    rng = np.random.default_rng(0)
    print("jobs  people in a cell  flagged")
    for jobs, people in product(JOBS, PEOPLE_IN_A_CELL):
        cells = pd.DataFrame(product(range(jobs), GROUPS), columns=["job", "race"])
        flags = []
        for seed in range(RUNS):
            n = rng.integers(people // 2, 2 * people, len(cells))
            table = cells.assign(n=n, k=rng.binomial(n, rng.uniform(0.1, 0.9, jobs)[cells.job]))
            options = {"count": "n", "selected": "k", "within": "job", "keep": GROUPS, "seed": seed}
            flags.append(audit_predictions(table, "race", **options).flagged)
        print(f"{jobs:4}  {people:16,}  {np.mean(flags):7.1%}")


if __name__ == "__main__":
    main()
