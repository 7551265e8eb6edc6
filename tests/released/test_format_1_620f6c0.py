"""What commit 620f6c0 stored. Every later release must honour these files."""

import pickle
from pathlib import Path

import pandas as pd
import pytest
from support.released import assert_tables_kept, opens_a_pickle
from support.runs import run

from skewcast import read_table
from skewcast.cli import main

FROZEN = Path(__file__).parent / "format_1_620f6c0"
LOANS, EXPECTED = (pd.read_csv(FROZEN / f"{name}.csv") for name in ("loans", "predictions"))
MODELS = ["default", "pipeline", "boosted", "dropping", "thresholded"]
"""`alternatives` saved them. All but the first are alternatives to a user's own model."""


def predicted(saved, folder):
    arguments = [FROZEN / saved, FROZEN / "loans.csv", "--output", folder / "out.csv"]
    assert main(["predict", *map(str, arguments)]) == 0
    return pd.read_csv(folder / "out.csv")


@opens_a_pickle
@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_decides_as_it_did(name, tmp_path):
    written = predicted(f"{name}.pickle", tmp_path)
    scores = pytest.approx(EXPECTED[f"{name}_score"].to_numpy(), abs=1e-12)
    assert written.decision.tolist() == EXPECTED[name].tolist()
    assert written.score.to_numpy() == scores
    model = pickle.loads((FROZEN / f"{name}.pickle").read_bytes())
    for rows in (LOANS, read_table(FROZEN / "loans.csv")):
        assert model.predict(rows).tolist() == EXPECTED[name].tolist()
        assert model.predict_proba(rows)[:, 1] == scores


def test_saved_thresholds_decide_as_they_did(tmp_path):
    assert predicted("thresholds.json", tmp_path).decision.tolist() == EXPECTED.thresholds.tolist()


@opens_a_pickle
def test_a_pickled_search_scores_as_it_did():
    search = pickle.loads((FROZEN / "search.pickle").read_bytes())
    X = LOANS[["income", "branch"]].assign(club=LOANS.club.str.lower() == "rugby")
    assert search.decision_function(X) == pytest.approx(EXPECTED.search_margin.to_numpy())


@pytest.mark.slow
def test_an_archive_of_representation_gives_back_its_tables(tmp_path):
    assert main(["unpack", str(FROZEN / "study.zip"), str(tmp_path)]) == 0
    renamed = {"reweighing": "equal-share weights"}  # The remedy, and the advice to use it.
    run(tmp_path, "figures", "--config", "figures={formats: [png]}")
    assert assert_tables_kept(FROZEN / "tables", tmp_path, renamed) == 3
