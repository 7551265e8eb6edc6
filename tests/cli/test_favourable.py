"""Which decision people want is stated, and never assumed where a result depends on it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support.commands import skewcast, write
from support.estimators import with_a_proxy

from skewcast import (
    AlternativeSearch,
    BlindThresholdClassifier,
    GroupThresholdClassifier,
    SkewcastError,
    audit_predictions,
    forecast_fairness,
)

pytestmark = pytest.mark.usefixtures("in_empty_folder")

REJECTED = "sex,rejected,n / M,1,800 / M,0,200 / F,1,920 / F,0,80"
AUDIT = "audit in.csv --protected sex --prediction rejected --count n"
X, REPAID, SEX = with_a_proxy()


def mortgages():
    """Women more often get the unwanted outcome."""
    score = LogisticRegression().fit(X, 1 - REPAID).predict_proba(X)[:, 1]
    return X.assign(sex=SEX, high_priced=1 - REPAID, score=score)


def test_the_gate_is_refused_until_it_is_stated():
    write(Path("in.csv"), REJECTED)
    refused = skewcast(f"{AUDIT} --fail-below 0.8")
    assert refused.code == 2
    assert "--favourable 0 for '0' in rejected" in refused.error
    done = skewcast(f"{AUDIT} --fail-below 0.8 --favourable 0 --json")
    lowest = done.json["attributes"][0]["impact"]["large_groups"]
    assert (done.code, lowest["lowest"], lowest["ratio"]) == (1, ["F"], pytest.approx(0.4))
    assert "favourable decision" in done.json["findings"][-2]
    assert "8.0% for F against 20.0% for M" in done.json["findings"][-2]


def test_a_number_selected_states_it():
    write(Path("in.csv"), "sex,n,k / M,1000,200 / F,1000,80")
    assert (
        skewcast("audit in.csv --protected sex --count n --selected k --fail-below 0.8").code == 1
    )


@pytest.mark.parametrize(
    "command",
    [
        "alternatives --target high_priced --ignore score --save out.pkl",
        "mitigate --target high_priced --score score --output out.csv",
        "mitigate --share 0.3 --score score --output out.csv",
        "audit --score score --threshold median --summary out.html --html page.html",
    ],
)
def test_nothing_is_decided_or_published_without_it(command):
    mortgages().to_csv("in.csv", index=False)
    name, flags = command.split(" ", 1)
    done = skewcast(f"{name} in.csv --protected sex {flags}")
    assert done.code == 2
    assert "--favourable 0" in done.error
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_a_plain_audit_gives_both_readings_and_calls_nobody_worse_off():
    write(Path("in.csv"), REJECTED)
    result = skewcast(f"{AUDIT} --json").json
    lead = result["findings"][0]
    assert "want '1' in rejected, the lowest impact ratio by sex is 0.870, for M" in lead
    assert "want '0' in rejected, the lowest impact ratio by sex is 0.400, for F" in lead
    stated = skewcast(f"{AUDIT} --json --favourable 1").json
    assert result["attributes"][0].pop("opposite_impact")["large_groups"]["lowest"] == ["F"]
    assert (result["harms"], result["attributes"]) == (stated["harms"], stated["attributes"])


def test_no_part_of_its_page_takes_a_side():
    table = mortgages().assign(year=np.arange(3000) % 3, job=np.arange(3000) % 2)
    table["other"] = table.score**2
    table.loc[(table.year == 2) & (table.sex == "F"), "score"] /= 4
    options = {"threshold": 0.5, "period": "year", "within": "job", "compare": "other"}
    report = audit_predictions(table, "sex", target="high_priced", prediction="score", **options)
    text = " ".join([*report.findings, str(report), report.to_html()])
    assert "the ratio for '1' of people whose sex is" in text
    assert not re.search("(?i)worse off|favoured|favourable rate|gets? the favourable", text)


def test_a_forecast_gives_both_readings_or_the_stated_one():
    table = mortgages().drop(columns="score")
    plain, stated = (
        forecast_fairness(table, "sex", target="high_priced", favourable=each).findings[0]
        for each in (None, 0)
    )
    assert re.search(r"of '1', the lowest [^.]+\.\d+, by sex, most likely for M", plain)
    assert re.search(r"of '0', the lowest [^.]+\.\d+, by sex, most likely for F", plain)
    assert re.findall(r"most likely for (\w)", stated) == ["F"]


@pytest.mark.parametrize("target", ["--target high_priced", ""])
def test_a_share_is_that_of_the_favourable_decision(target):
    mortgages().to_csv("in.csv", index=False)
    flags = f"{target} --favourable 0 --share 0.7 --output out.csv --json --html page.html"
    result = skewcast(f"mitigate in.csv --protected sex --score score {flags}").json
    assert (pd.read_csv("out.csv").decision == 0).mean() == pytest.approx(0.7, abs=0.005)
    assert (result["share"], result["all_rows"]["lowest_before"]) == (0.7, ["F"])
    assert result["all_rows"]["share_after"] == pytest.approx(0.7, abs=0.005)
    page = Path("page.html").read_text()
    assert "select 70.0% of the people" in page
    assert len(re.findall(r">(?:Up to|Below) 0\.\d+<", page)) == 2


def test_todays_threshold_holds_its_share_whichever_decision_is_wanted():
    table = mortgages()
    table.to_csv("in.csv", index=False)
    flags = "--target high_priced --favourable 0 --threshold 0.8 --output out.csv"
    assert skewcast(f"mitigate in.csv --protected sex --score score {flags}").code == 0
    share = pd.read_csv("out.csv").decision.mean()
    assert share == pytest.approx((table.score >= 0.8).mean(), abs=0.005)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "kind", [AlternativeSearch, GroupThresholdClassifier, BlindThresholdClassifier]
)
def test_an_estimator_needs_it_for_text_labels(kind):
    y = REPAID.map({1: "approved", 0: "denied"})
    model = kind(LogisticRegression(), selection_share=0.3)
    with pytest.raises(SkewcastError, match="favourable='approved'"):
        model.fit(X, y, sensitive_features=SEX)
    model.set_params(favourable="approved").fit(X, y, sensitive_features=SEX)
    groups = {"sensitive_features": SEX} if kind is GroupThresholdClassifier else {}
    assert (model.predict(X, **groups) == "approved").mean() == pytest.approx(0.3, abs=0.02)
    if groups:
        assert model.thresholds_.selection_rate.tolist() == pytest.approx([0.3] * 2, abs=0.03)


def test_a_search_without_a_share_needs_it_too():
    with pytest.raises(SkewcastError, match="favourable='no'"):
        AlternativeSearch(LogisticRegression()).fit(
            X, REPAID.map({1: "yes", 0: "no"}), sensitive_features=SEX
        )


def test_where_nearly_everyone_gets_it_the_other_decisions_ratio_is_given():
    write(Path("in.csv"), "sex,rejected,n / M,1,30 / M,0,9970 / F,1,150 / F,0,9850")
    lead = skewcast(f"{AUDIT} --favourable 0 --fail-below 0.8 --json").json["findings"][0]
    assert "is 0.988, for F" in lead
    assert "nearly everyone (99.1%)" in lead
    assert "other decision, the lowest ratio by sex is 0.200: F gets it most often" in lead
