"""What commit 4faaefd stored. Every later release must honour these files."""

import pickle
from pathlib import Path

import pandas as pd
import pytest
from support.released import assert_tables_kept, opens_a_pickle
from support.runs import run

from skewcast import read_table
from skewcast.cli import main

FROZEN = Path(__file__).parent / "format_1_4faaefd"
LOANS, EXPECTED = (pd.read_csv(FROZEN / f"{name}.csv") for name in ("loans", "predictions"))


@opens_a_pickle
@pytest.mark.parametrize("read", [read_table, pd.read_csv])
def test_a_saved_model_decides_as_it_did(read):
    model, rows = pickle.loads((FROZEN / "model.pickle").read_bytes()), read(FROZEN / "loans.csv")
    assert model.predict(rows).tolist() == EXPECTED.model.tolist()
    assert model.predict_proba(rows)[:, 1] == pytest.approx(EXPECTED.model_chance.to_numpy())


@opens_a_pickle
def test_a_pickled_search_predicts_as_it_did_and_keeps_its_record():
    search = pickle.loads((FROZEN / "search.pickle").read_bytes())
    X = LOANS[["income", "club"]].fillna(50)
    assert search.predict(X).tolist() == EXPECTED.search.tolist()
    assert search.decision_function(X) == pytest.approx(EXPECTED.search_margin.to_numpy())
    released = pd.read_csv(FROZEN / "confirmation.csv", index_col=0)
    pd.testing.assert_frame_equal(released, search.confirmation_[released.columns])


@pytest.mark.slow
def test_an_archive_with_cases_gives_back_its_tables(tmp_path):
    assert main(["unpack", str(FROZEN / "study.zip"), str(tmp_path)]) == 0
    run(tmp_path, "figures", "--config", "figures={formats: [png]}")
    assert assert_tables_kept(FROZEN / "tables", tmp_path) == 5
