"""Running the workflow in a folder, as a user does."""

import re
import shutil
import subprocess
import sys

import pandas as pd
import yaml

from skewcast._utils.yaml_files import overlay
from support.configs import ROOT, loans

SKEWCAST = [sys.executable, "-m", "skewcast"]

STUDIES = [
    "imbalance",
    "robustness",
    "adversarial",
    "mitigation",
    "alternatives",
    "backtest",
    "representation",
]
SCHEDULE = {"epochs": 5, "batch_size": 64, "attack_points": 5}
THREE_ATTRIBUTES = {
    "dataset": "german",
    "share_attribute": "sex",
    "distribution_attribute": "age",
    "further_attributes": ["origin"],
}
BAYES = {"seeds": 1, "classifier": {"name": "sklearn.naive_bayes.GaussianNB"}, **THREE_ATTRIBUTES}
CASES = [{"name": "same", "changes": {}}, {"name": "naive Bayes", "changes": BAYES}]
SMALL = {
    "figures": {"formats": ["png"]},
    "studies": ["imbalance"],
    "datasets": {
        "loans": {
            "file": "loans.csv",
            "target": "repaid",
            "positive": "yes",
            "protected": ["gender", {"column": "region", "classes": ["north", "south", "west"]}],
            "ignore": ["id"],
        }
    },
    "imbalance": {
        "dataset": "loans",
        "share_attribute": "gender",
        "distribution_attribute": "region",
        "protocol": "mutate_first",
        "seeds": 2,
        "shares": [0.05, 0.5, 0.8],
        "distributions": ["balance", "power_2"],
        "control_seeds": 2,
    },
    "replication": {"shares": [0.05, 0.5, 0.8], "distributions": ["balance", "power_2"]},
    "robustness": {
        "seeds": 1,
        "choices": [
            {"key": "protocol", "values": ["mutate_first", "split_first"]},
            {"key": "scoring.undefined_rates", "values": ["skip", "zero"]},
        ],
        "variants": [
            {
                "name": "German Credit",
                "changes": {
                    "dataset": "german",
                    "share_attribute": "sex",
                    "distribution_attribute": "age",
                },
            }
        ],
    },
    "comparison": {"cases": CASES},
    "adversarial": {
        "dataset": "loans",
        "preset": "corrected",
        "optimize": [["gender"], ["gender", "region"]],
        "measure": [["gender"], ["gender", "region"]],
        "experiments": [SCHEDULE],
        "repeats": 2,
        "iterations": 3,
    },
    "mitigation": {
        "cases": [{"dataset": "loans", "attributes": ["gender", "region"]}],
        "adversary_weights": [0.1, 3],
        "repeats": 2,
        "quick_draws": 0,
        "min_ratios": [0.9],
        "iterations": 2,
        "schedule": SCHEDULE,
        "paper_text": None,
    },
    "alternatives": {
        "classifiers": {"boosted trees": None},
        "decisions": {"loans": {"favourable": "positive"}},
        "repeats": 1,
    },
    "representation": {
        "shares": [0.1, 0.2, 0.5],
        "small_share": 0.2,
        "repeats": 1,
        "draws": 3,
        "classifiers": {"boosted trees": None},
    },
    "backtest": {
        "repeats": 1,
        "samples": 3,
        "curve_seeds": 1,
        "classifiers": {"boosted trees": None},
    },
}
MEASURES = "results/imbalance/measures.parquet"
TRAJECTORIES = "results/adversarial/trajectories.parquet"


def configure(folder, **changes):
    """Give a folder a small study on a file of its own."""
    folder.mkdir(exist_ok=True)
    if not (folder / "loans.csv").exists():
        loans().to_csv(folder / "loans.csv", index=False)
    (folder / "config.yaml").write_text(yaml.safe_dump(overlay(SMALL, changes)))
    return folder


def run(folder, *arguments, cores=2, check=True, launcher=(*SKEWCAST, "run"), env=None):
    command = [*launcher, *arguments, "--cores", str(cores)]
    done = subprocess.run(
        command, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert not check or done.returncode == 0, done.stdout
    return done


def jobs_in(output):
    jobs = {rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", output, flags=re.MULTILINE)}
    assert jobs or "Nothing to be done" in output, output
    return {rule: n for rule, n in jobs.items() if rule != "total"}


def planned(folder, *arguments, **options):
    """How many jobs of each rule a run would start."""
    return jobs_in(run(folder, *arguments, "--dry-run", **options).stdout)


def copy_of(folder, destination):
    return shutil.copytree(folder, destination, symlinks=True)


def copy_checkout(destination):
    """The workflow and library, to edit freely. All files are newly written, as by an install."""
    destination.mkdir()
    for name in ("src", "scripts", "workflow", "profiles", "envs", "data"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, destination / name, copy_function=shutil.copy, ignore=ignore)
    for name in ("Snakefile", "config.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, destination)
    return destination


def assert_same(path, *folders):
    first, *others = (pd.read_parquet(folder / path) for folder in folders)
    assert len(first) > 0
    for other in others:
        pd.testing.assert_frame_equal(first, other, check_exact=True)
