import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from support.configs import configured

from skewcast import SkewcastError
from skewcast._utils.randomness import stream
from skewcast.data.datasets.preparation import prepare_file
from skewcast.models.encoding import encoded
from skewcast.studies.representation import experiment
from skewcast.studies.representation.sampling import draw_rows, groups_in, left_out
from skewcast.tools.forecast.harm import RuleGap
from skewcast.tools.forecast.trial import Trial

SETTINGS = configured().representation.model_dump() | {
    "groups": [{"sex": "Female"}],
    "shares": [0.05, 0.2, 0.5],
    "draws": 1,
    "slow_draws": 1,
    "classifier": {"name": "logistic", "parameters": {}},
}
TREES = {"name": "HistGradientBoostingClassifier", "parameters": {"max_iter": 5}}


@pytest.fixture(scope="module")
def adult():
    return prepare_file(configured().datasets["adult"])[0]


def first_draw(adult):
    women = adult.column("sex") == 1
    return women, draw_rows(women, SETTINGS, stream("share", 0, "sex: Female", 0))


@pytest.mark.parametrize(
    ("classifier", "model"),
    [
        (SETTINGS["classifier"], LogisticRegression(tol=1e-8, max_iter=5000)),
        (TREES, HistGradientBoostingClassifier(max_iter=5, random_state=0)),
    ],
)
def test_scores_equal_a_plain_scikit_learn_loop(adult, classifier, model):
    ours = experiment.run(adult, SETTINGS | {"classifier": classifier}, 0)
    ours = ours.set_index(["share", "remedy"])
    women, draw = first_draw(adult)
    X, y = encoded(adult), adult.target
    cases = [(share, "none") for share in SETTINGS["shares"]]
    for share, remedy in [*cases, (0.05, "reweighing"), (0.05, "group as a predictor")]:
        rows, _ = draw.training(share)
        assert women[rows].mean() == share
        features = np.column_stack([X, women]) if remedy.startswith("group") else X
        weights = np.where(women[rows], 10, 0.5 / 0.95) if remedy == "reweighing" else None
        chances = model.fit(features[rows], y[rows], weights).predict_proba(features)[:, 1]
        own, others = draw.tests
        expected = {
            "brier": brier_score_loss(y[own], chances[own]),
            "brier_of_others": brier_score_loss(y[others], chances[others]),
            "auc": roc_auc_score(y[own], chances[own]),
            "calibration": abs(chances[own].mean() - y[own].mean()),
        }
        row = ours.loc[share, remedy]
        assert dict(row[list(expected)]) == pytest.approx(expected, abs=3e-5)
        selected = [(chances[side] > 0.5).mean() for side in draw.tests]
        assert row.independence == pytest.approx(np.ptp(selected), abs=1e-3)


def test_the_study_judges_the_forecast_that_the_tool_makes(adult):
    women, draw = first_draw(adult)
    rows, _ = draw.training(0.2)
    trial = Trial(LogisticRegression(max_iter=1000), adult.take(rows), 0)
    harm, _ = RuleGap(trial.residuals(), women[rows]).against(0.5)
    ours = experiment.run(adult, SETTINGS, 0).query("share == 0.2").iloc[0]
    assert ours.forecast_value == pytest.approx(harm["value"], rel=0.15)


@given(st.integers(150, 9000), st.integers(150, 9000), st.floats(0.3, 0.9))
def test_no_test_row_trains_and_samples_are_nested(own, others, equal):
    members = np.arange(own + others) < own
    shares = [0.01, 0.2, equal]
    draw = draw_rows(members, SETTINGS | {"shares": shares}, np.random.default_rng(0))
    assert members[draw.tests[0]].all()
    assert not members[draw.tests[1]].any()
    assert min(map(len, draw.tests)) >= 49
    earlier = set()
    for share in shares:
        rows, marked = draw.training(share)
        assert len(set(rows) - set(np.concatenate(draw.tests))) == draw.size
        assert (members[rows] == marked).all()
        assert earlier <= (earlier := set(rows[marked]))


def test_unlisted_groups_are_all_but_each_attributes_largest(adult):
    sizes = {name: members.sum() for name, members in groups_in(adult, None).items()}
    assert list(sizes) == ["sex: Female", "race: Black", "race: Other", "age: < 30", "age: ≥ 50"]
    assert sizes["race: Black"] == 3124
    assert left_out(adult, None) is None


def test_a_group_that_is_too_small_is_named_with_the_reason(adult):
    some = adult.take(np.arange(2000))
    count = (some.to_frame().race == "Other").sum()
    (text,) = experiment.run(some, SETTINGS | {"groups": None}, 0).left_out.unique()
    assert f"needs 150 rows to be both trained on and tested: race: Other ({count} rows)." in text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": [{"sex": "F"}]}, "sex has no class 'F'. Allowed: 'Male', 'Female'"),
        ({"groups": [{"sex": "Female", "race": "Other", "age": "≥ 50"}]}, "need 150 each"),
        ({"training_rows": 100}, "Raise it"),
    ],
)
def test_groups_that_cannot_be_studied_are_refused(adult, changes, message):
    with pytest.raises(SkewcastError, match=message):
        experiment.run(adult, SETTINGS | changes, 0)


def test_a_classifier_without_weights_skips_reweighing(adult):
    chosen = {"name": "LinearDiscriminantAnalysis", "parameters": {}}
    rows = experiment.run(adult, SETTINGS | {"classifier": chosen}, 0)
    assert list(pd.unique(rows.remedy)) == ["none", "SMOTE", "group as a predictor"]
