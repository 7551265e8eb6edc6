"""Audits of files in which people have several rows: false flags, coverage, power and speed.

A person's decisions are either all the same or independent. 1,000 runs take about 10 minutes, and
another number can be named.
"""

import timing  # noqa: F401  # isort: skip

import sys
import time
from itertools import product

import numpy as np
import pandas as pd

from skewcast import audit_predictions

PEOPLE = 600
SHARES = [0.6, 0.3, 0.1]
ROWS_EACH = [(1, 1), (2, 2), (5, 5), (12, 12), (1, 12)]
RATE = 0.4
OPTIONS = {"prediction": "hired", "favourable": 1}


def main(runs: int = 1000) -> None:
    rng = np.random.default_rng(0)
    print("rows each  decisions    flagged  by rows  95% intervals hold")
    for rows, are_identical in product(ROWS_EACH, (True, False)):
        flags, naive, held = [], [], []
        for run in range(runs):
            table = applications(PEOPLE, rows, are_identical, 0, rng)
            audit = audit_predictions(table, "race", seed=run, **OPTIONS).to_dict()
            flags.append(audit["flagged"])
            rates = (group["rates"]["selection_rate"] for group in audit["attributes"][0]["groups"])
            held += [rate["low"] <= RATE <= rate["high"] for rate in rates]
            if run % 5 == 0:
                naive.append(audit_predictions(table, "race", person_id=False, **OPTIONS).flagged)
        kind = "identical" if are_identical else "independent"
        shares = "  ".join(f"{np.mean(each):7.1%}" for each in (flags, naive, held))
        print(f"{rows[0]:>3} to {rows[1]:<2}  {kind:11}  {shares}", flush=True)
    power(runs, rng)
    speed(rng)


def power(runs: int, rng: np.random.Generator) -> None:
    """With independent decisions, counting rows is right, and so sets the most that is possible."""
    tables = (applications(PEOPLE, (1, 12), False, 0.05, rng) for _ in range(runs))
    found = [
        [audit_predictions(table, "race", person_id=x, **OPTIONS).flagged for x in (None, False)]
        for table in tables
    ]
    by_people, by_rows = np.mean(found, axis=0)
    print(f"A gap of 5 points is found in {by_people:.1%} of files, and in {by_rows:.1%} by rows.")


def speed(rng: np.random.Generator) -> None:
    table = applications(400_000, (1, 4), False, 0, rng)
    number = table.applicant_id.str[1:].astype(int)
    table = table.assign(sex=number % 2, age=number % 3, y=rng.integers(2, size=len(table)))

    def seconds(rows: pd.DataFrame) -> float:
        started = time.process_time()
        audit_predictions(rows, ["race", "sex", "age"], target="y", **OPTIONS)
        return time.process_time() - started

    without, with_one = (
        min(seconds(rows) for _ in range(3)) for rows in (table.drop(columns="applicant_id"), table)
    )
    print(f"{len(table):,} rows take {with_one / without:.2f} times as long with an identifier.")


def applications(
    n_people: int, rows: tuple[int, int], are_identical: bool, gap: float, rng: np.random.Generator
) -> pd.DataFrame:
    """The second group's rate is lower by `gap`."""
    persons = np.repeat(np.arange(n_people), rng.integers(rows[0], rows[1] + 1, n_people))
    persons = rng.permutation(persons)
    race = rng.choice(len(SHARES), n_people, p=SHARES)[persons]
    luck = rng.random(n_people)[persons] if are_identical else rng.random(len(persons))
    return pd.DataFrame(
        {
            "applicant_id": np.char.add("P", persons.astype(str)),
            "race": np.array(["A", "B", "C"])[race],
            "hired": (luck < RATE - gap * (race == 1)).astype(int),
        }
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
