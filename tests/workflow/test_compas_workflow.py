import pandas as pd
import pytest
import yaml
from support.configs import made_up_compas
from support.runs import SCHEDULE, SMALL, TRAJECTORIES, run

pytestmark = pytest.mark.slow


def test_the_papers_study_runs_from_a_named_copy(tmp_path):
    made_up_compas().to_csv(tmp_path / "copy.csv", index=False)
    printed = {"iterations": 2, "schedule": SCHEDULE}
    cases = [{"dataset": "compas", "attributes": ["race", "sex", "age"]}]
    config = {
        "datasets": {"compas": {"file": "copy.csv"}},
        "adversarial": {"repeats": 1, "iterations": 2, "experiments": [SCHEDULE, SCHEDULE]},
        "mitigation": {**SMALL["mitigation"], "cases": cases, "repeats": 1, "paper_text": printed},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    run(tmp_path, "adversarial", "mitigation")
    rows = pd.read_parquet(tmp_path / TRAJECTORIES)
    assert len(rows) == 2 * 3 * 3 * 2 * 3
    assert set(rows.optimized) == set(rows.measured) == {"race", "sex", "race_sex"}
    assert len(pd.read_csv(tmp_path / "results/adversarial/replication.csv")) == 6
    assert len(pd.read_csv(tmp_path / "results/adversarial/claims.csv")) == 12
    assert set(pd.read_csv(tmp_path / "results/mitigation/paper_text.csv").preset) == {"paper_text"}
    assert (tmp_path / "results/mitigation/figures/paper_text.png").is_file()
