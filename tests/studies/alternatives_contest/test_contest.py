"""The contest of searches: one draw of it, and its tables on figures made up by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from support.configs import dataset_of, plan_of
from support.estimators import with_a_proxy

from skewcast import SkewcastError
from skewcast.studies.alternatives_contest import rivals, tables
from skewcast.studies.alternatives_contest.experiment import run

SETTINGS = {
    "attributes": ["sex"],
    "classifier": {"name": "logistic", "parameters": {}},
    "share": 0.3,
    "favourable": "positive",
    "max_loss": 0.01,
    "training_rows": 3000,
    "seed": 0,
}


@pytest.fixture(scope="module")
def data():
    X, y, sex = with_a_proxy(20_000)
    return dataset_of(X, sex == "F", np.zeros(len(y), dtype=int), y)


def test_every_method_gains_at_the_same_share_and_within_the_same_loss(data, monkeypatch):
    monkeypatch.setattr(rivals, "_GRID_SIZE", 9)
    draw = run(data, SETTINGS, 0).set_index("method")
    baseline, methods = draw.loc["baseline"], draw.drop("baseline")
    assert set(methods.index) == {*tables.OURS, *tables.RIVALS}
    assert list(draw.share) == pytest.approx([0.3] * len(draw), abs=0.001)
    assert (methods.ratio.drop("confirmed_search") > baseline.ratio + 0.05).all()
    assert draw.ratio["search" if draw.changed.confirmed_search else "baseline"] == (
        draw.ratio.confirmed_search
    )
    assert (methods.auc > baseline.auc - 0.012).all()


def test_a_classifier_that_the_rivals_cannot_use_is_refused(data):
    neighbours = {"name": "KNeighborsClassifier", "parameters": {}}
    with pytest.raises(SkewcastError, match="need a classifier that accepts sample_weight"):
        run(data, SETTINGS | {"classifier": neighbours}, 0)


def test_gains_are_paired_by_draw_and_a_lost_case_is_called_so():
    baseline = np.array([0.2, 0.5, 0.8])
    gains = {
        "baseline": [0, 0, 0],
        "search": [0.10, 0.12, 0.11],
        "confirmed_search": [0.10, 0, 0.11],
        "reweighing": [0.01, 0.02, 0.03],
        "grid_search": [0.15, 0.16, 0.17],
        "exponentiated_gradient": [0.13, 0.08, 0.12],
    }
    draws = pd.concat(
        pd.DataFrame({"repeat": range(3), "method": method, "ratio": baseline + gain}).assign(
            auc=0.8 - np.divide(gain, 10), changed=np.array(gain) > 0
        )
        for method, gain in gains.items()
    ).assign(classifier="logistic", case="one", cpu_seconds=1)
    draws = draws.reset_index(drop=True)

    kept = tables.gains(draws).set_index(["case", "method"]).loc["one", "confirmed_search"]
    assert list(kept[["baseline_ratio", "gain", "auc_loss", "changed"]]) == pytest.approx(
        [0.5, 0.07, 0.007, 2 / 3]
    )
    leads = tables.differences(draws).query("case == 'one' and method == 'search'")
    assert list(leads.verdict) == ["better", "worse", "within noise"]
    expected = [ttest_rel(gains["search"], gains[rival]).statistic for rival in leads.peer]
    assert list(leads.gain / leads.gain_se) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"cases": [{"dataset": "adult", "attributes": ["rase"]}]}, "alternatives.cases.0.*rase"),
        ({"decisions": {"loans": {"share": 0.5}}}, "alternatives.decisions.*'loans'"),
        ({"classifiers": {"logistic": None, "boosted trees": None}}, "at least one"),
    ],
)
def test_a_wrong_config_names_its_key(section, message):
    with pytest.raises(SkewcastError, match=message):
        plan_of("alternatives", alternatives=section)
