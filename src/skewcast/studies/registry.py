"""The one list of studies. The config, the Snakefile, the reports and `pack` all follow it."""

from pathlib import Path
from typing import NamedTuple

from skewcast.storage import read_metadata


class Study(NamedTuple):
    """Its rules are in `workflow/rules/<key>.smk`, and its results under `results/<key>/`."""

    label: str
    title: str
    """The heading of its part of the report."""
    stored: str
    """Its one costly result, from which all its tables and figures derive."""
    plan: str
    """The function that plans its jobs."""
    report: str
    """The module with its `findings` and `blocks`, named so that only its own page imports it."""


STUDIES = {
    "imbalance": Study(
        "Imbalance",
        "Does imbalance forecast unfairness?",
        "results/imbalance/counts.npz",
        "skewcast.studies.imbalance.plan.imbalance",
        "skewcast.studies.imbalance.report",
    ),
    "replication": Study(
        "Replication",
        "The reading that was fitted to the published tables",
        "results/replication/counts.npz",
        "skewcast.studies.imbalance.plan.replication",
        "skewcast.studies.imbalance.replication.report",
    ),
    "robustness": Study(
        "Robustness",
        "How robust is the imbalance study?",
        "results/robustness/counts.npz",
        "skewcast.studies.imbalance.plan.robustness",
        "skewcast.studies.imbalance.robustness.report",
    ),
    "comparison": Study(
        "Comparison",
        "Do the findings hold in other cases?",
        "results/comparison/cases.npz",
        "skewcast.studies.imbalance.plan.comparison",
        "skewcast.studies.imbalance.comparison.report",
    ),
    "adversarial": Study(
        "Ethical adversaries",
        "Ethical adversaries",
        "results/adversarial/counts.parquet",
        "skewcast.studies.adversarial.plan.adversarial",
        "skewcast.studies.adversarial.report",
    ),
    "mitigation": Study(
        "Mitigation",
        "What mitigation buys",
        "results/mitigation/counts.parquet",
        "skewcast.studies.mitigation.plan.mitigation",
        "skewcast.studies.mitigation.report",
    ),
    "alternatives": Study(
        "Alternatives",
        "Which search finds the least discriminatory model?",
        "results/alternatives/draws.parquet",
        "skewcast.studies.alternatives.plan.alternatives",
        "skewcast.studies.alternatives.report",
    ),
    "backtest": Study(
        "Backtest",
        "Does the forecast hold?",
        "results/backtest/forecasts.parquet",
        "skewcast.studies.backtest.plan.backtest",
        "skewcast.studies.backtest.report",
    ),
}


def case_key(name: str) -> str:
    """Each case of the comparison is a study too, laid out like `imbalance`."""
    return f"comparison/{name}"


def study_named(key: str) -> Study:
    _, is_case, name = key.partition("/")
    if not is_case:
        return STUDIES[key]
    like = STUDIES["imbalance"]
    return like._replace(title=f"{like.title} The case {name}", stored=f"results/{key}/counts.npz")


def stored_cases(folder: Path) -> list[str]:
    """The keys of the cases that the folder's stored comparison is made of."""
    index = folder / STUDIES["comparison"].stored
    return list(map(case_key, read_metadata(index)["cases"])) if index.is_file() else []
