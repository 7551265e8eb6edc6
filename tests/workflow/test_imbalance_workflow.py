import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from support.runs import MEASURES, assert_same, configure, planned, run

from skewcast.measures.balance import MEASURES as BALANCE
from skewcast.studies.imbalance.grid import seeds


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The paper's study on the real data, with one seed."""
    folder = tmp_path_factory.mktemp("credit")
    (folder / "small.yaml").write_text(yaml.safe_dump({"imbalance": {"seeds": 1}}))
    run(
        folder,
        "imbalance",
        "results/replication/readings.csv",
        "replication_rq2_spearman",
        "--configfile",
        "small.yaml",
    )
    return folder


def test_every_table_and_figure_is_made(folder):
    results = folder / "results" / "imbalance"
    measures = pd.read_parquet(folder / MEASURES)
    assert len(measures) == 17 * 17 * 6
    assert measures.converged.all()
    for number in range(4, 15):
        assert len(pd.read_csv(results / "tables" / f"table_{number:02}.csv")) in (4, 5)
        assert r"\bottomrule" in (results / "tables" / f"table_{number:02}.tex").read_text()
    for number in (1, 2, 3):
        assert (results / "figures" / f"figure_{number}.pdf").read_bytes().startswith(b"%PDF")


def test_tables_1_to_3_describe_the_papers_design(folder):
    measured, dataset, measures = (
        pd.read_csv(folder / f"results/imbalance/tables/table_0{n}.csv", index_col=0)
        for n in (1, 2, 3)
    )
    assert measured.groups.tolist() == [2, 4, 8, 4, 8, 16]
    assert measured.unfairness_of["sex × education × target"] == "sex × education"
    assert dataset.value[["Rows", "Predictors"]].tolist() == ["29,655", "21"]
    assert dataset.value["Protected: sex"] == "m = 2: male, female"
    f = np.array([0.1, 0.2, 0.7])
    for measure, formula in measures.formula.items():
        computed = eval(formula.replace("^", "**"), {"m": 3, "f_i": f, "ln": np.log})
        assert computed == pytest.approx(BALANCE[measure](f))


def test_one_seed_already_gives_the_papers_table_4_and_the_signs_of_table_6(folder):
    numbers = pd.read_csv(folder / "results" / "imbalance" / "replication.csv")
    assert numbers.ours.count() == 216
    assert numbers.query("table == 4 and column != 'c_0'").difference.abs().max() < 0.02
    assert (numbers.query("table == 6").ours < 0).all()


def test_the_fitted_reading_is_nearer_to_the_paper_than_either_of_its_choices(folder):
    table = pd.read_csv(folder / "results/replication/tables/readings.csv")
    *others, fitted = table.mean_absolute_error
    assert fitted < min(others)
    plain = pd.read_csv(folder / "results/imbalance/replication.csv").ours
    assert pd.read_csv(folder / "results/replication/readings.csv").plain.equals(plain)
    for study in ("imbalance", "replication"):
        latex = (folder / "results" / study / "tables/table_06.tex").read_text()
        assert ("fitted to the published numbers" in latex) == (study == "replication")


def test_the_report_stands_alone(folder):
    page = (folder / "results" / "imbalance" / "report.html").read_text()
    assert page.count('src="data:image/png') >= 4
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert all(text in page for text in ("RQ3.4", "Every fit converged", "ed85506229a0", "numpy"))


def test_a_second_run_has_nothing_to_do(folder):
    assert planned(folder, "imbalance", "--configfile", "small.yaml") == {}


def test_any_dataset_can_be_requested_by_its_path(folder):
    path = f"results/imbalance/datasets/seed_{seeds(1)[0]}/half_high_1/p_0.01"
    run(folder, f"{path}/counts.csv")
    assert len(pd.read_parquet(folder / path / "mutated.parquet")) == 29_655
    assert "MARRIAGE=3" in json.loads((folder / path / "model.json").read_text())["coefficients"]
    counts = pd.read_csv(folder / path / "counts.csv").groupby("sex").sum(numeric_only=True)
    selected = counts["test rows predicted positive"]
    rates = selected / (selected + counts["test rows predicted negative"])
    row = "distribution == 'half_high' and permutation == 1 and p == 0.01 and attribute == 'sex'"
    batched = pd.read_parquet(folder / MEASURES).query(row).independence.item()
    assert abs(rates["male"] - rates["female"]) == pytest.approx(batched)


@pytest.mark.parametrize(("protocol", "keep"), [("mutate_first", True), ("split_first", False)])
@pytest.mark.slow
def test_both_job_shapes_give_equal_results(tmp_path, protocol, keep):
    tilted = {"name": "tilted", "shares": [1, 2, 7], "rotate": False}
    grid = {
        "seeds": 1,
        "shares": [0.05],
        "distributions": ["balance", tilted],
        "protocol": protocol,
    }
    for jobs in ("batched", "per_dataset"):
        run(
            configure(tmp_path / jobs, imbalance={**grid, "jobs": jobs, "keep_files": keep}),
            MEASURES,
        )
    files = [path.name for path in tmp_path.glob("per_dataset/results/imbalance/datasets/*/*/*/*")]
    assert (len(files), files.count("counts.csv")) == (14 if keep else 4, 2)
    assert_same(MEASURES, tmp_path / "batched", tmp_path / "per_dataset")


def test_a_wrong_config_stops_before_any_job(tmp_path):
    done = run(configure(tmp_path, imbalance={"seedz": 3}), check=False)
    assert done.returncode != 0
    assert "imbalance.seedz: unknown key. Did you mean 'seeds'?" in done.stdout
    assert "Traceback" not in done.stdout
    assert not (tmp_path / "results").exists()


def test_a_classifier_that_is_not_there_stops_before_any_job(tmp_path):
    done = run(configure(tmp_path, imbalance={"classifier": {"name": "no.Such"}}), check=False)
    assert done.returncode != 0
    assert "imbalance.classifier: cannot build 'no.Such'" in done.stdout
    assert "Traceback" not in done.stdout
    assert not (tmp_path / "results").exists()
