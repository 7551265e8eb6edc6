"""What commit 152982b stored and printed. Every later release must honour these files."""

import hashlib
import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.configs import design_of
from support.released import assert_kept, text_in
from support.runs import MEASURES, planned, run

from skewcast.cli import main
from skewcast.studies.imbalance.experiment import run_seed

FROZEN = Path(__file__).parent / "format_1"
COLUMNS = ["--protected", "gender", "region", "--target", "repaid"]


@pytest.mark.parametrize(
    ("command", "more"), [("balance", []), ("audit", ["--score", "score", "--threshold", "0.5"])]
)
def test_the_json_keeps_its_fields_and_numbers(command, more, capsys):
    assert main([command, str(FROZEN / "loans.csv"), *COLUMNS, *more, "--json"]) == 0
    released = json.loads((FROZEN / f"{command}.json").read_text())
    assert_kept(released, json.loads(capsys.readouterr().out))


@pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 3 wrote this pickle.")
def test_a_pickled_estimator_predicts_as_it_did_and_can_be_fitted_again():
    model = pickle.loads((FROZEN / "estimator.pickle").read_bytes())
    table, expected = (pd.read_csv(FROZEN / f"{n}.csv") for n in ("loans", "estimator_predictions"))
    features = table[["income", "debt"]]
    assert model.predict_proba(features)[:, 1] == pytest.approx(expected.probability.to_numpy())
    assert model.predict(features).tolist() == expected.label.tolist()
    assert (len(model.history_), model.get_params()["epochs"]) == (2, 20)
    model.fit(features, table.repaid, sensitive_features=table.gender)
    assert model.score(features, table.repaid) > 0.6


@pytest.mark.workflow
def test_a_config_from_init_plans_its_studies(tmp_path):
    for name in ("config.yaml", "loans.csv"):
        shutil.copy(FROZEN / name, tmp_path)
    jobs = planned(tmp_path)
    assert (jobs["grid"], jobs["run_repeat"]) == (50, 6)


def test_the_grid_gives_the_same_counts_on_the_credit_data(credit_source, monkeypatch):
    # The frozen hashes also cover the models' predictions for all the real rows.
    monkeypatch.setattr(type(credit_source), "population", credit_source.training)
    for seed, digest in json.loads((FROZEN / "credit_counts.json").read_text()).items():
        counts = run_seed(credit_source, design_of(), int(seed))
        tables = (counts.training, counts.test, counts.population)
        content = b"".join(table.astype("<i4").tobytes() for table in tables)
        assert hashlib.sha256(content).hexdigest() == digest


@pytest.mark.slow
def test_an_archive_of_all_four_studies_is_redrawn(tmp_path):
    assert main(["unpack", str(FROZEN / "study.zip"), str(tmp_path)]) == 0
    run(tmp_path, "figures", "--config", "figures={formats: [png]}")
    assert len(pd.read_parquet(tmp_path / MEASURES)) == 2 * 4 * 3 * 6
    assert (tmp_path / "results" / "report.html").read_text().count("<h2") == 4


def test_results_of_the_first_release_are_cleaned_when_they_are_packed(tmp_path):
    released = FROZEN / "study.zip"
    assert main(["unpack", str(released), str(tmp_path)]) == 0
    assert main(["pack", str(tmp_path / "new.zip"), str(tmp_path)]) == 0
    assert '"rent"' in text_in(released)
    assert '"rent"' not in text_in(tmp_path / "new.zip")
    assert main(["unpack", str(tmp_path / "new.zip"), str(tmp_path / "again")]) == 0
