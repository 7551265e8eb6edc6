"""Configs, designs and small datasets for tests."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from skewcast._utils.bundled import workflow_root
from skewcast.data.datasets.dataset import Dataset, Schema
from skewcast.pipeline.config import validate
from skewcast.pipeline.planning import Planner
from skewcast.studies.imbalance.analysis.results import Results, balance_and_unfairness
from skewcast.studies.imbalance.counts import Tally, join
from skewcast.studies.imbalance.experiment import run_seed
from skewcast.studies.imbalance.mutation.source import build_source

ROOT = workflow_root()


def configured(**changes):
    return validate(changes)


def plan_of(study, **changes):
    """A study's plan, once all its checks have passed."""
    plan = Planner(configured(**changes)).plan(study)
    plan.check()
    return plan


def grids_of(study, **changes):
    """The complete settings of each of its grids."""
    return [grid["settings"] for grid in plan_of(study, **changes).params["grids"]]


def design_of(**changes):
    config = configured(imbalance=changes)
    return config.imbalance.resolved(config.dataset(config.imbalance.dataset)).model_dump()


def dataset_of(numeric, sex, education, target, **other_nominal):
    """A dataset with the default config's attribute names. Nominal columns are given as codes."""
    columns = {"sex": sex, "education": education, **other_nominal, "y": target}
    labels = {
        name: [str(i) for i in range(max(2, max(codes) + 1))] for name, codes in columns.items()
    }
    numeric = np.asarray(numeric, dtype=float).reshape(len(target), -1)
    schema = Schema([f"x{i}" for i in range(numeric.shape[1])], labels, ["sex", "education"], "y")
    return Dataset(schema, numeric, np.column_stack(list(columns.values())).astype(np.int16))


def random_dataset(n=600, seed=0):
    rng = np.random.default_rng(seed)
    numeric = rng.normal(size=(n, 3))
    target = rng.random(n) < 1 / (1 + np.exp(-numeric @ [1.5, -1, 0]))
    education = rng.choice(3, n, p=[0.6, 0.3, 0.1])
    return dataset_of(numeric, rng.random(n) < 0.6, education, target, town=rng.integers(3, size=n))


def study_of(data, unchecked=None, **changes):
    """Run the imbalance study in memory. `unchecked` are settings that only `data` allows."""
    settings = design_of(**changes) | (unchecked or {})
    seeds = range(settings["seeds"])
    counts = join([run_seed(build_source(data, settings, s), settings, s) for s in seeds])
    origin = {"file": "synthetic", "sha256": "0", "rows": len(data), "notes": []}
    record = {"settings": settings, "schema": asdict(data.schema), "origin": origin, "versions": {}}
    record["in_data"] = (Tally(data).sizes(np.arange(len(data))) > 0).tolist()
    return Results(balance_and_unfairness(counts, record), record)


def loans(n=500, seed=0):
    """A user's file: text labels, a categorical predictor and an ID."""
    rng = np.random.default_rng(seed)
    income, debt = rng.normal(50, 12, n).round(1), rng.gamma(2, 5, n).round(2)
    gender = rng.choice(["F", "M"], n, p=[0.4, 0.6])
    odds = 0.12 * (income - 50) - 0.15 * (debt - 10) + 0.5 * (gender == "M")
    return pd.DataFrame(
        {
            "id": [f"A{i:05}" for i in range(n)],
            "gender": gender,
            "region": rng.choice(["north", "south", "west"], n, p=[0.55, 0.3, 0.15]),
            "income": income,
            "debt": debt,
            "housing": rng.choice(["own", "rent"], n),
            "repaid": np.where(rng.logistic(size=n) < odds, "yes", "no"),
        }
    )


def made_up_compas(n=400, seed=0):
    """Random numbers under the column names of ProPublica's file."""
    rng = np.random.default_rng(seed)
    priors, entered = rng.poisson(3, n), pd.Timestamp("2013-01-01 23:00")
    recidivism = (rng.poisson(priors) > 2).astype(int)
    return pd.DataFrame(
        {
            "name": [f"row {i}" for i in range(n)],
            "sex": rng.choice(["Male", "Female"], n),
            "race": rng.choice(["Caucasian", "African-American", "Other"], n, p=[0.45, 0.45, 0.1]),
            "age_cat": rng.choice(["Less than 25", "25 - 45", "Greater than 45"], n),
            "c_charge_degree": rng.choice(["F", "M"], n),
            "days_b_screening_arrest": rng.integers(-35, 35, n),
            "priors_count": priors,
            **{f"juv_{kind}_count": rng.poisson(0.2, n) for kind in ("fel", "misd", "other")},
            "c_jail_in": entered,
            "c_jail_out": entered + pd.to_timedelta(rng.integers(2, 200, n), unit="h"),
            "decile_score": np.clip(priors + 1, 1, 10),
            "is_recid": recidivism,
            "two_year_recid": recidivism,
        }
    )
