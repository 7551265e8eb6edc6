"""What commit 04f3802 stored and printed. Every later release must honour these files."""

import json
import pickle
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from support.released import assert_kept, assert_tables_kept, opens_a_pickle
from support.runs import run

from skewcast.cli import main

FROZEN = Path(__file__).parent / "format_1_04f3802"
COMMANDS = json.loads((FROZEN / "commands.json").read_text())
UPGRADE_STEPS = {name: ["--favourable", "yes"] for name in ("audit", "mitigate")}
ATTRIBUTES = json.loads((FROZEN / "attributes.json").read_text())
LOANS, EXPECTED = (pd.read_csv(FROZEN / f"{name}.csv") for name in ("loans", "predictions"))
X, GROUPS = LOANS[["income", "debt", "housing"]], LOANS[["gender", "region"]]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def unpickled(name):
    return pickle.loads((FROZEN / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_json_keeps_its_fields_and_numbers(name, tmp_path, monkeypatch, capsys):
    for file in ("loans.csv", "counts.csv"):
        shutil.copy(FROZEN / file, tmp_path)
    monkeypatch.chdir(tmp_path)
    released = (FROZEN / f"{name}.json").read_text()
    assert main([*COMMANDS[name].split(), *UPGRADE_STEPS.get(name, []), "--json"]) == 0
    if name in UPGRADE_STEPS:
        released = released.replace('"favourable_assumed": true', '"favourable_assumed": false')
    if "--within" in COMMANDS[name]:  # The whole and the strata now each get half of alpha.
        released = re.sub(
            r'(?<="p_adjusted": )[\d.e-]+', lambda p: str(min(2 * float(p[0]), 1.0)), released
        )
    fields = json.loads(released)
    comparison = fields.pop("comparison", None)
    assert_kept(fields, json.loads(capsys.readouterr().out))
    if comparison:  # To cut a second score at the same threshold, it is given as decisions.
        LOANS.assign(other=(LOANS.other >= 0.5).map({True: "yes", False: "no"})).to_csv(
            "loans.csv", index=False
        )
        assert main([*COMMANDS[name].split(), *UPGRADE_STEPS[name], "--json"]) == 0
        del comparison["prediction"]
        assert_kept(comparison, json.loads(capsys.readouterr().out)["comparison"])


def test_saved_thresholds_decide_as_they_did(tmp_path):
    files = ["--apply", FROZEN / "thresholds.json", "--output", tmp_path / "out.csv"]
    assert main(["mitigate", *map(str, [FROZEN / "loans.csv", *files])]) == 0
    assert pd.read_csv(tmp_path / "out.csv").decision.tolist() == EXPECTED.thresholds.tolist()


@opens_a_pickle
def test_pickled_group_thresholds_predict_as_they_did_and_can_be_fitted_again():
    model = unpickled("group")
    assert model.predict(X, sensitive_features=GROUPS).tolist() == EXPECTED.group.tolist()
    assert_kept(ATTRIBUTES["group_chance_of_0.6"], model.chance_of_holding(0.6), "chance")
    for each in (model, unpickled("group").fit(X, LOANS.repaid, sensitive_features=GROUPS)):
        thresholds = each.thresholds_.threshold.to_dict()
        assert thresholds == pytest.approx(ATTRIBUTES["group_thresholds"], abs=0.001)


@opens_a_pickle
def test_pickled_blind_thresholds_predict_as_they_did_and_can_be_fitted_again():
    model, expected = unpickled("blind"), pytest.approx(EXPECTED.blind.to_numpy(), abs=1e-6)
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each.decision_function(X) == expected
        assert each.frontier_.dfr.tolist() == pytest.approx(ATTRIBUTES["blind_frontier_dfr"])
    assert model.fit(X, LOANS.repaid, sensitive_features=GROUPS).decision_function(X) == expected


@opens_a_pickle
def test_a_pickled_adversary_predicts_as_it_did():
    chances = unpickled("adversary").predict_proba(X[["income", "debt"]])[:, 1]
    assert chances == pytest.approx(EXPECTED.adversary.to_numpy(), abs=1e-6)


@pytest.mark.slow
def test_an_archive_of_all_six_studies_gives_back_its_tables_and_fits_one_column(tmp_path):
    assert main(["unpack", str(FROZEN / "study.zip"), str(tmp_path)]) == 0
    run(tmp_path, "figures", "--config", "figures={width: 3.3, formats: [png]}")
    assert {Image.open(png).width for png in tmp_path.glob("results/*/figures/*")} == {660}
    assert assert_tables_kept(FROZEN / "tables", tmp_path) == 6
