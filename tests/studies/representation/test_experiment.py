import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from support.configs import configured

from skewcast import SkewcastError, forecast_fairness
from skewcast._utils.randomness import stream
from skewcast.data.datasets.preparation import prepare_file
from skewcast.models.encoding import encoded
from skewcast.studies.representation import MORE_ROWS, experiment
from skewcast.studies.representation.sampling import Case, cases_in, draw_rows, left_out

SETTINGS = configured().representation.model_dump() | {
    "groups": [{"sex": "Female"}],
    "shares": [0.05, 0.2, 0.5],
    "favourable": "positive",
    "draws": 1,
    "slow_draws": 1,
    "classifier": {"name": "logistic", "parameters": {}},
}
TREES = {"name": "HistGradientBoostingClassifier", "parameters": {"max_iter": 5}}


@pytest.fixture(scope="module")
def adult():
    return prepare_file(configured().datasets["adult"])[0]


def first_draw(adult, settings=SETTINGS):
    (case,) = cases_in(adult, settings["groups"])
    return draw_rows(case, settings, stream("share", 0, case.names[0], 0))


@pytest.mark.parametrize(
    ("classifier", "model", "favourable"),
    [
        (SETTINGS["classifier"], LogisticRegression(tol=1e-8, max_iter=5000), "negative"),
        (TREES, HistGradientBoostingClassifier(max_iter=5, random_state=0), "positive"),
    ],
)
def test_scores_equal_a_plain_scikit_learn_loop(adult, classifier, model, favourable):
    ours = experiment.run(adult, SETTINGS | {"classifier": classifier, "favourable": favourable}, 0)
    ours = ours.query("draw == 0").set_index(["share", "remedy"])
    draw, women = first_draw(adult), adult.column("sex") == 1
    X, y, wanted = encoded(adult), adult.target, int(favourable == "positive")
    remedies = ["equal-share weights", "reweighing", MORE_ROWS, "group as a predictor"]
    cases = [(share, "none") for share in SETTINGS["shares"]]
    for share, remedy in [*cases, *((0.05, remedy) for remedy in remedies)]:
        rows = np.concatenate(draw.training(share))
        assert women[rows].mean() == share
        weights = None
        if remedy == MORE_ROWS:
            rows = np.concatenate([draw.training(0.5)[0], rows[~women[rows]]])
            assert women[rows].sum() == 1500
            weights = np.where(women[rows], 0.1, 1)
        elif remedy == "equal-share weights":
            weights = np.where(women[rows], 10, 0.5 / 0.95)
        elif remedy == "reweighing":
            rate, own = y[rows].mean(), pd.Series(y[rows]).groupby(women[rows]).transform("mean")
            weights = np.where(y[rows], rate / own, (1 - rate) / (1 - own))
        features = np.column_stack([X, women]) if remedy.startswith("group") else X
        scores = model.fit(features[rows], y[rows], weights).predict_proba(features)[:, 1]
        own, others = draw.tests
        expected = {
            "brier": brier_score_loss(y[own], scores[own]),
            "brier_of_others": brier_score_loss(y[others], scores[others]),
            "auc": roc_auc_score(y[own], scores[own]),
            "calibration": abs(scores[own].mean() - y[own].mean()),
        }
        row = ours.loc[share, remedy]
        assert dict(row[list(expected)]) == pytest.approx(expected, abs=1e-4), remedy
        favoured = [((scores[side] > 0.5) == wanted).mean() for side in draw.tests]
        found = recall_score(y[own], scores[own] > 0.5, pos_label=wanted)
        assert [row.favourable_rate, row.independence, row.true_positive_rate] == pytest.approx(
            [favoured[0], np.ptp(favoured), found], abs=1e-3
        )
        if favoured[1]:
            assert row.impact_ratio == pytest.approx(favoured[0] / favoured[1], abs=2e-3)


@pytest.mark.parametrize("groups", [[{"age": "< 30"}], [[{"age": "< 30"}, {"age": "≥ 50"}]]])
def test_the_study_judges_the_forecast_that_the_tool_makes(adult, groups):
    settings = SETTINGS | {"groups": groups, "small_share": 0.2}
    sample = first_draw(adult, settings).training(0.2)
    table = adult.take(np.concatenate(sample)).to_frame().drop(columns=["sex", "race", "age"])
    table["side"] = np.repeat(list("abc")[: len(sample)], list(map(len, sample)))
    options = {"target": "income", "favourable": ">50K", "threshold": 0.5, "person_id": False}
    said = forecast_fairness(table, "side", **options).to_dict()["attributes"][0]["groups"]
    ours = experiment.run(adult, settings, 0).query("share == 0.2 and remedy == 'none'")
    # The study standardises by the whole dataset, and the tool by the file, so they differ a bit.
    for group, row in zip(said[:-1], ours.itertuples(), strict=True):
        rate = group["remedies"]["equal_shares"]["favourable_rate"]["value"]
        assert row.forecast_value == pytest.approx(
            group["representation"]["harm"]["value"], abs=2e-4
        )
        assert row.forecast_favourable_rate_value == pytest.approx(rate, abs=2e-3)


def test_several_small_groups_go_to_an_equal_share_together(adult):
    settings = SETTINGS | {"groups": [[{"age": "< 30"}, {"age": "≥ 50"}]]}
    rows = experiment.run(adult, settings, 0)
    assert list(rows.group.unique()) == ["age: < 30 (with age: ≥ 50)", "age: ≥ 50 (with age: < 30)"]
    assert list(rows.share.unique()) == [0.05, 1 / 3]
    ages = adult.column("age")[np.concatenate(first_draw(adult, settings).training(1 / 3))]
    assert list(np.bincount(ages)) == [1000] * 3


@given(st.integers(150, 9000), st.integers(150, 9000), st.floats(0.3, 0.9))
def test_no_test_row_trains_and_samples_are_nested(own, others, equal):
    members = np.arange(own + others) < own
    shares = [0.01, 0.2, equal]
    draw = draw_rows(
        Case(["own"], ~members * 1), SETTINGS | {"shares": shares}, np.random.default_rng(0)
    )
    assert members[draw.tests[0]].all()
    assert not members[draw.tests[1]].any()
    assert min(map(len, draw.tests)) >= 49
    earlier = set()
    for share in shares:
        group, rest = draw.training(share)
        assert len({*group, *rest} - set(np.concatenate(draw.tests))) == draw.size
        assert members[group].all()
        assert not members[rest].any()
        assert earlier <= (earlier := set(group))


def test_unlisted_groups_are_all_but_each_attributes_largest(adult):
    sizes = {case.names[0]: (case.sides == 0).sum() for case in cases_in(adult, None)}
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
        ({"groups": [{"sex": "F"}]}, "sex has no category 'F'. Allowed: 'Male', 'Female'"),
        ({"groups": [{"sex": "Female", "race": "Other", "age": "≥ 50"}]}, "need 150 each"),
        ({"groups": [[{"sex": "Female"}, {"race": "Black"}]]}, "must not have any row in common"),
        ({"training_rows": 100}, "Raise representation.small_share"),
    ],
)
def test_groups_that_cannot_be_studied_are_refused(adult, changes, message):
    with pytest.raises(SkewcastError, match=message):
        experiment.run(adult, SETTINGS | changes, 0)


def test_a_classifier_without_weights_skips_the_weighted_remedies(adult):
    chosen = {"name": "LinearDiscriminantAnalysis", "parameters": {}}
    rows = experiment.run(adult, SETTINGS | {"classifier": chosen}, 0)
    assert list(pd.unique(rows.remedy)) == ["none", "SMOTE", "group as a predictor"]
