"""Choosing the rate to judge by, and comparing two models at the same share."""

import hashlib
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, true_positive_rate
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support.commands import skewcast

from skewcast import (
    GroupThresholdClassifier,
    SkewcastError,
    audit_predictions,
    find_alternatives,
    mitigate_decisions,
)

METRICS = {
    "true_positive_rate": true_positive_rate,
    "false_positive_rate": false_positive_rate,
    "precision": precision_score,
}
ERROR_RATES = list(METRICS)[:2]


def borrowers(n=8000, seed=0):
    """Group b earns less and defaults more often. `plan` is a proxy, and `other` a lower score."""
    rng = np.random.default_rng(seed)
    is_b = rng.random(n) < 0.3
    income = 50 + 10 * rng.normal(size=n) - 6 * is_b
    risk = expit((45 - income) / 7 + 0.5 * is_b)
    return pd.DataFrame(
        {
            "group": np.where(is_b, "b", "a"),
            "region": rng.choice(list("vwxyz"), n),
            "income": income,
            "plan": np.where(rng.random(n) < 0.2 + 0.6 * is_b, "basic", "gold"),
            "default": (rng.random(n) < risk) * 1,
            "risk": risk,
            "other": risk**2,
        }
    )


TABLE = borrowers()
SPEC = {"protected": "group", "target": "default", "favourable": 0}


def lowest_ratio(table, decisions, rate, favourable=0):
    """By Fairlearn, with the favourable label as the positive one."""
    outcomes, favoured = (np.asarray(each) == favourable for each in (table.default, decisions))
    frame = MetricFrame(
        metrics=METRICS[rate], y_true=outcomes, y_pred=favoured, sensitive_features=table.group
    )
    return frame.ratio()


@pytest.mark.parametrize("favourable", [0, 1])
@pytest.mark.parametrize("rate", METRICS)
def test_the_headline_and_the_gate_follow_the_rate_of_the_favourable_outcome(rate, favourable):
    expected = lowest_ratio(TABLE, TABLE.risk >= 0.5, rate, favourable)
    options = {"spec": SPEC, "favourable": favourable, "score": "risk", "threshold": 0.5}
    for limit, fails in ((expected - 0.001, False), (expected + 0.001, True)):
        report = audit_predictions(TABLE, rate=rate, fail_below=limit, **options)
        assert report.fails == fails
    (entry,) = report.to_dict()["attributes"]
    assert entry["parity"]["large_groups"]["ratio"] == pytest.approx(expected)
    assert f"is {expected:.3f}" in report.findings[0]
    assert ("equal opportunity" in report.findings[0]) == (rate == "true_positive_rate")
    assert (
        entry["impact"] == audit_predictions(TABLE, **options).to_dict()["attributes"][0]["impact"]
    )


def test_the_gate_in_each_stratum_follows_the_rate():
    table = TABLE.assign(decision=TABLE.default)  # Selection rates differ, and no error rate does.
    options = {"spec": SPEC, "prediction": "decision", "within": "region", "fail_below": 0.9}
    assert audit_predictions(table, **options).fails
    assert not audit_predictions(table, rate="true_positive_rate", **options).fails
    table.loc[(table.region == "v") & (table.group == "b") & (table.index % 3 == 0), "decision"] = 1
    gate = audit_predictions(table, rate="true_positive_rate", **options).to_dict()["fail_below"]
    assert [each["stratum"] for each in gate["strata_below"]] == ["v"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": "recall", "threshold": 0.5}, "must be one of"),
        ({"rate": "precision"}, "give a threshold or a share"),
        ({"rate": "precision", "threshold": 0.5, "target": None}, "give target"),
        ({"share": 0.5, "threshold": 0.5}, "not both"),
        ({"share": 0.5, "favourable": None}, "favourable"),
    ],
)
def test_a_rate_or_a_share_that_cannot_be_used_is_refused(options, message):
    with pytest.raises(SkewcastError, match=message):
        audit_predictions(TABLE, score="risk", **SPEC | options)


@pytest.mark.parametrize("favourable", [0, 1])
@pytest.mark.parametrize("rate", ERROR_RATES)
def test_thresholds_even_out_an_error_rate_on_new_people(rate, favourable):
    new, columns = borrowers(100_000, 1), ["income"]
    model = GroupThresholdClassifier(LogisticRegression(), 1, rate=rate, favourable=favourable)
    table = borrowers(30_000)
    model.fit(table[columns], table.default, sensitive_features=table.group)
    before = lowest_ratio(new, model.estimator_.predict(new[columns]), rate, favourable)
    after = lowest_ratio(
        new, model.predict(new[columns], sensitive_features=new.group), rate, favourable
    )
    assert before < 0.87 < 0.9 < after
    assert model.chance_of_holding(0.8) > 0.95
    assert np.ptp(model.thresholds_[rate]) < 0.005 < 0.03 < np.ptp(model.thresholds_.selection_rate)


@settings(max_examples=10)
@given(st.sampled_from(ERROR_RATES), st.floats(0.3, 0.7), st.floats(0.8, 0.98))
def test_mitigate_holds_the_share_and_meets_the_ratio_that_it_reports(rate, share, least):
    report = mitigate_decisions(
        TABLE, spec=SPEC, score="risk", rate=rate, share=share, min_ratio=least
    )
    decisions = report.model.predict(TABLE)
    reached = lowest_ratio(TABLE, decisions, rate)
    assert np.mean(decisions == 0) == pytest.approx(share, abs=0.01)
    assert reached >= least - 0.03
    assert report.to_dict()["all_rows"]["ratio_after"] == pytest.approx(reached)
    assert f"to {reached:.3f}" in report.findings[0] or reached < 0.8


def test_a_group_without_the_outcome_still_gets_a_threshold():
    table = TABLE.copy()
    table.loc[table.index[table.default == 1][:15], "group"] = "c"
    report = mitigate_decisions(table, spec=SPEC, score="risk", rate="true_positive_rate")
    assert np.isfinite([each["threshold"] for each in report.to_dict()["thresholds"]]).all()
    assert any("'c' are too small" in line for line in report.findings)


@pytest.mark.parametrize("cut", [{"threshold": 0.4}, {"share": 0.7}])
def test_two_scores_in_the_same_order_are_equally_fair(cut):
    report = audit_predictions(TABLE, spec=SPEC, score="risk", compare="other", **cut)
    result = report.to_dict()
    assert 1 - result["positive_rate"] == pytest.approx(cut.get("share", (TABLE.risk < 0.4).mean()))
    assert result["comparison"]["attributes"][0]["impact_ratio"]["change"] == 0
    assert report.findings[0].startswith("With the same share getting the favourable decision")
    for _, rows in TABLE.groupby("group"):
        assert f"{brier_score_loss(rows.default, rows.other):.3f}" in str(report)


@pytest.mark.filterwarnings("ignore::UserWarning")  # Nothing is said about the auditor.
def test_a_share_is_the_threshold_that_it_stands_for():
    options = {"spec": SPEC, "score": "risk"}
    by_share = audit_predictions(TABLE, share=0.7, **options)
    threshold = by_share.to_dict()["prediction"]["threshold"]
    by_threshold = audit_predictions(TABLE, threshold=threshold, **options)
    assert by_share.to_json() == by_threshold.to_json()
    assert by_share.to_summary() == by_threshold.to_summary()


def test_decisions_at_different_shares_are_not_called_fairer():
    table = TABLE.assign(own=(TABLE.risk > 0.4) * 1, lenient=(TABLE.risk > 0.8) * 1)
    findings = audit_predictions(table, spec=SPEC, prediction="own", compare="lenient").findings
    assert findings[0].startswith("The two models select different shares")
    assert "neither model can be called fairer" in findings[0]
    assert not any("would take the lowest" in line for line in findings)
    followed = audit_predictions(table, spec=SPEC, prediction="own", compare="other").findings
    assert followed[0].startswith("With the same share")


@pytest.mark.usefixtures("in_empty_folder")
def test_the_terminal_shows_a_summary_and_a_flag_shows_the_rest():
    TABLE.to_csv("a.csv", index=False)
    command = "audit a.csv --protected group region --target default --favourable 0 --score risk"
    short, full = (skewcast(f"{command} --threshold 0.5{flag}").output for flag in ("", " --full"))
    assert len(short.splitlines()) <= 55 < 100 < len(full.splitlines())
    assert ("Noise floor" in short, "Noise floor" in full) == (False, True)
    assert set(short.splitlines()[:-1]) <= set(full.splitlines())
    in_b = TABLE[(TABLE.group == "b") & (TABLE.default == 0)]
    (line,) = (each for each in short.splitlines() if each.split()[:1] == ["b"] and "×" not in each)
    assert f"{(in_b.risk < 0.5).mean():.1%}" in line


def pipeline(classifier):
    steps = (StandardScaler(), ["income"]), (OneHotEncoder(sparse_output=False), ["plan"])
    model = make_pipeline(make_column_transformer(*steps), classifier)
    return model.fit(TABLE[["income", "plan"]], TABLE.default)


@pytest.mark.usefixtures("in_empty_folder")
def test_a_lender_searches_applies_compares_and_gets_a_write_up_without_a_script():
    table = borrowers(24_000).drop(columns=["risk", "other", "region"])
    table.to_csv("a.csv", index=False)
    Path("own.pkl").write_bytes(pickle.dumps(model := pipeline(LogisticRegression())))
    described = "--protected group --target default --favourable 0"
    search = "--model own.pkl --threshold 0.3 --max-loss 0.02 --save new.pkl --html page.html"
    found = skewcast(f"alternatives a.csv {described} {search} --json").json
    assert (found["confirmed"], found["baseline"]["threshold"]) == (True, 0.3)
    assert any("The winner is the model in own.pkl, trained" in x for x in found["findings"])
    for name in ("own.pkl", "new.pkl"):
        assert hashlib.sha256(Path(name).read_bytes()).hexdigest() in Path("page.html").read_text()

    winner = pickle.loads(Path("new.pkl").read_bytes())
    pair = pd.DataFrame({"income": [50.0, 51, 50], "plan": ["gold", "gold", "basic"]})
    odds = np.diff(np.log(winner.predict_proba(pair)), axis=1).ravel()
    shown = [each["values"]["tested"] for each in found["features"]["rows"]]
    assert (found["features"]["kind"], shown) == ("coefficients", pytest.approx(odds[1:] - odds[0]))

    skewcast("predict own.pkl a.csv --threshold 0.3 --output b.csv")
    skewcast("predict new.pkl b.csv --output c.csv")
    decided = pd.read_csv("c.csv")
    assert (decided.decision == (model.predict_proba(table)[:, 1] >= 0.3)).all()
    for compared in (
        "--score score --threshold 0.3 --compare score_2",
        "--prediction decision --compare decision_2",
    ):
        audit = skewcast(f"audit c.csv {described} {compared} --json").json
        change = audit["comparison"]["attributes"][0]["impact_ratio"]["change"]
        assert change == pytest.approx(found["change"]["ratio"]["value"], abs=0.04)
        assert audit["findings"][0].startswith("With the same share")


def test_a_threshold_is_for_the_positive_label_and_trees_get_importances():
    trees = pipeline(HistGradientBoostingClassifier(max_iter=10, max_depth=3, max_bins=16))
    options = {"spec": SPEC, "positive": 0, "classifier": trees, "rate": "true_positive_rate"}
    found = find_alternatives(TABLE[:4000], threshold=0.6, **options).to_dict()
    approved = np.mean(trees.predict_proba(TABLE)[:, 0] >= 0.6)
    assert found["baseline"]["share"] == pytest.approx(approved, abs=0.08)
    assert found["baseline"]["threshold"] == pytest.approx(0.4)
    first, second = found["features"]["rows"]
    assert (found["features"]["kind"], first["column"]) == ("importances", "income")
    assert first["values"]["baseline"] > 0.1 > second["values"]["baseline"]
    with pytest.raises(SkewcastError, match="A threshold of 60 gives everyone the same"):
        find_alternatives(TABLE[:4000], threshold=60, **options)
