"""A forecast on the credit data, beside one plain 5-fold cross-validation. About 3 minutes."""

from timing import cpu_seconds, in_turns  # isort: skip

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skewcast import forecast_fairness
from skewcast._utils.bundled import workflow_root

PROTECTED = ["SEX", "EDUCATION"]
TARGET = "default payment next month"


def credit(rows: int) -> pd.DataFrame:
    """Eight groups."""
    table = (
        pd.read_csv(workflow_root() / "data/credit.csv.gz")
        .drop(columns="ID")
        .query("1 <= EDUCATION <= 4")
    )
    return table.iloc[np.arange(rows) % len(table)].reset_index(drop=True)


def forecast(table: pd.DataFrame) -> None:
    forecast_fairness(table, PROTECTED, target=TARGET, allow=["AGE"]).to_dict()


def cross_validate(table: pd.DataFrame) -> None:
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    cross_val_predict(model, table.drop(columns=[*PROTECTED, TARGET]), table[TARGET], cv=5)


def peak_megabytes(table: pd.DataFrame) -> float:
    tracemalloc.start()
    forecast(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    small, large = credit(30_000), credit(300_000)
    ours, plain = in_turns(
        3, ours=partial(forecast, small), plain=partial(cross_validate, small)
    ).values()
    print(f"Cross-validation {plain:.2f} s, the forecast {ours:.1f} s, ratio {ours / plain:.1f}")
    time = cpu_seconds(partial(forecast, large)) / ours
    memory = peak_megabytes(large) / peak_megabytes(small)
    print(f"Ten times the rows: {time:.1f} times the time, and {memory:.1f} times the memory")


if __name__ == "__main__":
    main()
