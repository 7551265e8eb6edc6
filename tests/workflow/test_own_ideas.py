import numpy as np
import pandas as pd
import pytest
from support.runs import MEASURES, configure, planned, run

from skewcast.cli import main
from skewcast.storage.results import read_arrays
from skewcast.studies.imbalance.counts import counts_in

pytestmark = pytest.mark.slow

MINE = """
from imblearn.over_sampling import SMOTE
from sklearn.naive_bayes import GaussianNB

def nearest():
    return 3

class Sampler(SMOTE):
    def __init__(self, sampling_strategy, random_state):
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=nearest()
        )

class Bayes(GaussianNB):
    version = 1
"""
MEASURE = """
def smallest(sizes):
    return sizes.min() / sizes.sum() * len(sizes)
"""
OWN = {
    "seeds": 1,
    "measures": ["measure.smallest"],
    "sampler": {"name": "mine.Sampler"},
    "classifier": {"name": "mine.Bayes", "threshold": "base_rate"},
    "distributions": ["power_2", {"name": "tilted", "shares": [1, 2, 7], "rotate": False}],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("own"), imbalance=OWN)
    (folder / "mine.py").write_text(MINE)
    (folder / "measure.py").write_text(MEASURE)
    run(folder, "imbalance")
    return folder


def test_they_are_in_the_results_and_the_claims_keep_to_the_papers(folder):
    results = folder / "results" / "imbalance"
    counts = counts_in(read_arrays(results / "counts.npz")[0])
    regions = counts.training.reshape(-1, 2, 3, 2).sum(axis=(1, 3))
    shares = regions / regions.sum(axis=1, keepdims=True)
    assert shares[counts.distribution == "tilted"].mean(axis=0) == pytest.approx(
        [0.1, 0.2, 0.7], abs=0.06
    )
    measured = pd.read_parquet(folder / MEASURES).query("attribute == 'region'")
    assert measured.smallest.to_numpy() == pytest.approx(3 * shares.min(axis=1))
    assert np.isfinite(pd.read_csv(results / "tables/table_06.csv").smallest).all()
    assert pd.read_csv(results / "claims.csv", index_col="claim").checks["RQ2.1"] == 20
    page = (results / "report.html").read_text()
    assert all(
        text in page for text in ("tilted", "smallest", "gender × region", "of the positives")
    )


@pytest.mark.parametrize(("file", "first"), [("measure.py", "collect_study"), ("mine.py", "grid")])
def test_an_edit_reruns_what_uses_its_file(folder, file, first):
    source = (folder / file).read_text()
    try:
        (folder / file).write_text(source + "EDITED = True\n")
        jobs = planned(folder, "imbalance")
    finally:
        (folder / file).write_text(source + "# A comment reruns nothing.\n")
    assert {"collect_study", "rq2"} <= set(jobs)
    assert ("grid" in jobs, "prepare" in jobs) == (first == "grid", False)


def test_unchanged_code_reruns_nothing_and_an_archive_needs_none(folder, tmp_path):
    assert planned(folder, "imbalance") == {}
    assert main(["pack", str(tmp_path / "a.zip"), str(folder)]) == 0
    assert main(["unpack", str(tmp_path / "a.zip"), str(tmp_path)]) == 0
    assert "collect_study" not in planned(tmp_path, "figures")
