"""What Snakemake's users expect of a workflow, and what a study refuses before it starts."""

import json
import re
import shutil
import sys

import pandas as pd
import yaml
from support.configs import ROOT
from support.runs import MEASURES, configure, copy_of, jobs_in, planned, run

from skewcast.cli import main
from skewcast.storage.results import read_arrays


def test_as_a_module_with_a_prefix_it_keeps_to_that_folder(finished, tmp_path):
    shutil.copytree(finished / "results", tmp_path / "fairness/results")
    shutil.copy(finished / "config.yaml", tmp_path / "study.yaml")
    shutil.copy(finished / "loans.csv", tmp_path)
    (tmp_path / "Snakefile").write_text(
        re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/running.md").read_text())[1]
    )
    (tmp_path / "config.yaml").write_text("samples: [a, b]  # The outer workflow's own.\n")
    for gone in ("counts.npz", "report.html"):
        (tmp_path / "fairness/results/imbalance" / gone).unlink()
    snakemake = [sys.executable, "-m", "snakemake"]
    assert "grid" not in planned(tmp_path, "skewcast_imbalance", launcher=snakemake)
    run(tmp_path, "fairness/results/imbalance/counts.npz", launcher=snakemake)
    made, kept = (
        each / "results/imbalance/counts.npz" for each in (tmp_path / "fairness", finished)
    )
    assert (read_arrays(made)[0]["test"] == read_arrays(kept)[0]["test"]).all()
    assert not (tmp_path / "fairness/fairness").exists()
    assert not (tmp_path / "results").exists()


def test_plain_snakemake_plans_what_skewcast_run_does_in_a_new_folder(tmp_path):
    data = configure(tmp_path) / "loans.csv"
    columns = ["--target", "repaid", "--protected", "gender", "region"]
    folder = tmp_path / "study"
    assert main(["init", str(folder), "--data", str(data), *columns]) == 0
    jobs = planned(folder, launcher=[sys.executable, "-m", "snakemake"])
    assert jobs["grid"] == 50
    jobs["all"] = jobs.pop("default")
    assert jobs == planned(folder)


def test_a_dotted_key_on_the_command_line_is_a_nested_one(tmp_path):
    changes = ["--config", "imbalance.seeds=4", "imbalance.protocol=split_first"]
    assert planned(configure(tmp_path), MEASURES, *changes)["grid"] == 4


def test_a_key_twice_in_a_config_file_is_refused(tmp_path):
    (configure(tmp_path) / "mine.yaml").write_text("studies: [imbalance]\nstudies: [backtest]\n")
    refused = run(tmp_path, "--dry-run", "--configfile", "mine.yaml", check=False)
    assert "studies stands in line 1, and again in line 2" in refused.stdout


def test_a_contest_of_searches_does_not_assume_the_favourable_outcome(tmp_path):
    configure(tmp_path, alternatives={"decisions": {"loans": {"favourable": None}}})
    refused = run(tmp_path, "alternatives", "--dry-run", check=False)
    assert "Set datasets.loans.favourable" in refused.stdout


def test_figures_redraws_everything_without_snakemakes_records(finished, tmp_path):
    folder = copy_of(finished, tmp_path / "study")
    shutil.rmtree(folder / ".snakemake")
    output = run(folder, "figures", "--dry-run").stdout
    drawn = [path for path in folder.glob("results/**/*.*") if path.suffix in (".png", ".tex")]
    made = "".join(line for line in output.splitlines() if line.startswith("    output: "))
    assert len(drawn) > 100
    assert [path for path in drawn if str(path.relative_to(folder)) not in made] == []
    assert not {"grid", "collect_study"} & jobs_in(output).keys()


def test_an_archive_keeps_the_look_of_its_figures(finished, tmp_path):
    folder = copy_of(finished, tmp_path / "study")
    run(folder, "backtest", "--config", "figures.width=3.3")
    assert main(["pack", str(tmp_path / "narrow.zip"), str(folder)]) == 0
    assert main(["unpack", str(tmp_path / "narrow.zip"), str(tmp_path / "new")]) == 0
    unpacked = yaml.safe_load((tmp_path / "new/config.yaml").read_text())["figures"]
    assert unpacked == json.loads((folder / "results/backtest/figures.json").read_text())
    assert unpacked["width"] == 3.3


def test_the_fixed_population_is_that_of_the_same_grid_with_the_split_first(finished):
    """The variants share their one seed with the study."""
    arrays, record = read_arrays(finished / "results/robustness/counts.npz")
    grids = {
        each["settings"]["protocol"]: each["grid"] for each in record["variants"] if each["choices"]
    }
    unseen = arrays[f"{grids['split_first']}/population"]
    own = read_arrays(finished / "results/imbalance/counts.npz")[0]["population"]
    assert (own[: len(unseen)] == unseen).all()
    assert set(own.sum(axis=(1, 2, 3))) == {150}
    assert pd.read_parquet(finished / MEASURES).fixed_population_independence.notna().all()
