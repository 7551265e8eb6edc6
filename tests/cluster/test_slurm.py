import re
import subprocess

import pytest
from support.runs import MEASURES, TRAJECTORIES, assert_same, configure, run

pytestmark = pytest.mark.cluster

# The test cluster has no accounting database, and should be polled more often than a real one.
ON_SLURM = [
    *("--workflow-profile", "slurm", "--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
]


def states():
    command = ["squeue", "--noheader", "--states", "all", "--format", "%T"]
    return subprocess.check_output(command, text=True).split()


def test_both_studies_give_the_same_results_as_a_local_run(tmp_path):
    studies = ["imbalance", "adversarial"]
    local, cluster = (configure(tmp_path / name, studies=studies) for name in ("local", "cluster"))
    run(local)
    assert not states()
    run(cluster, *ON_SLURM)
    assert set(states()) == {"COMPLETED"}
    assert 4 <= len(states()) < len(list((cluster / "logs").rglob("*.log")))  # Grouped.
    assert_same(MEASURES, local, cluster)
    assert_same(TRAJECTORIES, local, cluster)
    assert (local / "results/report.html").read_text() == (
        cluster / "results/report.html"
    ).read_text()


def test_the_jobs_of_a_cases_dataset_travel_together(tmp_path):
    grid = {"seeds": 1, "shares": [0.2, 0.5], "distributions": ["balance"]}
    cases = {"cases": [{"name": "a case"}]}
    measures = "results/comparison/a case/measures.parquet"
    local = configure(tmp_path / "local", imbalance=grid, comparison=cases)
    grid["jobs"] = "per_dataset"
    cluster = configure(tmp_path / "cluster", imbalance=grid, comparison=cases)
    run(local, measures)
    output = run(cluster, "comparison", *ON_SLURM).stdout
    submitted = re.findall(r"has been submitted .*slurm_logs/(\w+)", output)
    assert [name for name in submitted if re.search("mutate|split|fit|score", name)] == [
        "group_dataset_fit_mutate_score_split"
    ]
    assert_same(measures, local, cluster)
