"""`skewcast alternatives` and `find_alternatives`, on a file like a user's."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.commands import skewcast
from support.estimators import with_a_proxy

from skewcast import SkewcastError, find_alternatives, forecast_fairness, read_table

SEARCH = "--protected sex --target repaid --positive yes --favourable yes --share 0.4"


def applicants(n=3000, seed=0, shift=2.5):
    X, y, sex = with_a_proxy(n, seed, shift)
    return pd.DataFrame(
        {
            "id": [f"A{i:05}" for i in range(n)],
            "sex": sex,
            "income": (50 + 10 * X.merit).round(1).mask(X.index % 50 == 0),
            "club": np.where(X.proxy > shift / 2, "netball", "rugby"),
            "town": np.where(X.noise > 0, "north", "south"),
            "repaid": y.map({1: "yes", 0: "no"}),
        }
    )


def found(table, **options):
    defaults = {"target": "repaid", "positive": "yes", "favourable": "yes", "share": 0.4}
    return find_alternatives(table, "sex", **defaults | options)


def impact_ratio(selected, table):
    rates = pd.Series(selected).groupby(table.sex.to_numpy()).mean()
    return rates.min() / rates.max()


@pytest.fixture
def one_fold(monkeypatch):
    """Validate on one fold instead of three, which takes a third of the fits."""
    monkeypatch.setattr("skewcast.mitigation.alternatives.splitting._MIN_VALIDATION_ROWS", 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alternatives")
    applicants().to_csv(folder / "loans.csv", index=False, sep=";", decimal=",")
    return folder


@pytest.fixture(scope="module")
def result(folder):
    outputs = f"--json --html {folder}/page.html --save {folder}/model.pkl"
    return skewcast(f"alternatives {folder}/loans.csv {SEARCH} {outputs}").json


@pytest.fixture(scope="module")
def model(folder, result):
    return pickle.loads((folder / result["saved"]).read_bytes())


def test_the_answer_comes_first_and_names_who_loses_and_the_driver(result):
    findings = " ".join(result["findings"])
    assert result["confirmed"]
    assert result["predictors"] == ["income", "club", "town"]
    assert result["drivers"][0]["column"] == "club"
    assert result["chosen"] == result["tested"] != result["baseline"]
    assert findings.startswith("A less discriminatory model was confirmed. On 1,000 test rows")
    assert "get the favourable decision less often: M (" in findings
    assert "drives the disparity most is 'club'" in findings


def test_the_page_draws_every_candidate_and_says_what_drivers_are_not(folder, result):
    page = (folder / "page.html").read_text()
    for heading in ("Every candidate", "Who gains and who loses", "Drivers", "What was tried"):
        assert f">{heading}</h2>" in page
    first_chart = page.split("Every candidate</h2>")[1].split("<div>")[1].split("</svg>")[0]
    assert first_chart.count("<title>") == len(result["candidates"])
    assert "not about causes" in page


def test_the_saved_model_scores_a_new_file_without_its_protected_column(model, result, tmp_path):
    new = applicants(20_000, seed=1)
    blind = new.drop(columns=["sex", "repaid"]).iloc[:, ::-1]
    blind.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    read = read_table(tmp_path / "new.csv")
    selected, chosen = model.predict(read) == "yes", result["chosen"]
    auc = roc_auc_score(new.repaid == "yes", model.predict_proba(read)[:, 1])
    assert (model.predict(new) == model.predict(read)).all()
    assert selected.mean() == pytest.approx(0.4, abs=0.03)
    assert chosen["ratio"]["low"] < impact_ratio(selected, new) < chosen["ratio"]["high"]
    assert chosen["auc"]["low"] < auc < chosen["auc"]["high"]


def test_the_saved_model_holds_no_row_and_names_what_it_lacks(model, folder):
    assert b"A00" not in (folder / "model.pkl").read_bytes()
    with pytest.raises(SkewcastError, match="income"):
        model.predict(applicants(5).drop(columns="income"))
    with pytest.raises(SkewcastError, match="'town' has 'east' in row 0"):
        model.predict(applicants(5).assign(town="east"))


def test_the_function_finds_what_the_command_does(result):
    same = found(applicants()).to_dict()
    assert (same["chosen"], same["candidates"]) == (result["chosen"], result["candidates"])


@pytest.mark.usefixtures("one_fold")
def test_no_alternative_is_a_result_and_the_baseline_is_kept():
    report = found(applicants(1500, shift=0), seed=1)
    assert report.findings[0].startswith("No alternative was confirmed, so the baseline is kept.")
    assert report.to_dict()["chosen"] == report.to_dict()["baseline"]
    assert list(report.to_frame()["values"]) == [("F",), ("M",)]


@pytest.mark.usefixtures("one_fold")
def test_where_the_positive_outcome_is_unwanted_the_share_is_of_the_others():
    table = applicants().assign(repaid=lambda rows: (rows.repaid == "no").astype(int))
    report = found(table, positive=None, favourable=0)
    assert (report.model.predict(table) == 0).mean() == pytest.approx(0.4, abs=0.03)
    assert report.to_dict()["baseline"]["lowest"]["values"] == ["F"]


@pytest.mark.usefixtures("one_fold")
def test_an_error_rate_follows_a_positive_label_that_sorts_first():
    table = applicants()
    is_good = table.repaid == "yes"
    options = {"positive": "good", "favourable": "good", "rate": "true_positive_rate"}
    report = found(table.assign(repaid=np.where(is_good, "good", "poor")), share=0.2, **options)
    recall = (report.model.predict(table[is_good]) == "good").mean()
    assert report.to_frame().rate_baseline.mean() == pytest.approx(recall, abs=0.1)
    assert recall < 0.5


@pytest.mark.usefixtures("one_fold")
def test_fixed_columns_stay_and_a_copy_of_the_protected_one_goes():
    table = applicants().assign(title=lambda rows: rows.sex.map({"F": "Ms", "M": "Mr"}))
    report = found(table, fixed=["club"])
    result = report.to_dict()
    assert "title" not in result["predictors"]
    assert not any("club" in each["dropped"] for each in result["candidates"] if each["eligible"])
    scores = report.model.predict_proba(table)
    assert (report.model.predict_proba(table.assign(title="Ms", sex="F")) == scores).all()


@pytest.mark.usefixtures("one_fold")
def test_people_of_unknown_group_are_kept():
    table = applicants()
    result = found(table.assign(sex=table.sex.mask(table.index % 3 == 0))).to_dict()
    groups = result["attributes"][0]["groups"]
    assert result["rows"] == 3000
    assert sum(group["n"] for group in groups) == pytest.approx(667, abs=3)


@pytest.mark.usefixtures("one_fold")
def test_labels_stay_text():
    table = applicants(900).rename(columns={"club": "<i>club\x1b[31m"})
    report = found(table.assign(sex=table.sex.replace("F", "<script>")))
    assert "<script>" not in report.to_html()
    assert "<i>club" not in report.to_html()
    assert "&lt;i&gt;club" in report.to_html()
    assert "\x1b" not in repr(report)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (200, "", "too few rows to search and to confirm: 200"),
        (600, "--fixed incme", "income"),
        (600, "--fixed sex", "'sex' is not among the features"),
        (600, "--share 40", "share to select"),
        (600, "--save loans.csv", "loans.csv"),
        (600, "--save same --html same", "same"),
        (600, "--save .", "folder"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(rows, flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = applicants(rows).to_csv(index=False)
    (tmp_path / "loans.csv").write_text(content)
    done = skewcast(f"alternatives loans.csv {SEARCH} {flags}")
    assert (done.code, done.output) == (2, "")
    assert message in done.text
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"loans.csv": content}


@pytest.mark.parametrize("tool", [find_alternatives, forecast_fairness])
@pytest.mark.parametrize("name", ["Gender", "applicant_race", "AgeGroup", "ethnicity", "is_female"])
def test_a_predictor_named_like_a_protected_attribute_is_refused(tool, name):
    table = applicants(400).rename(columns={"town": name})
    with pytest.raises(SkewcastError, match=f"protected= .* ignore=.'{name}'.* allow=.'{name}'"):
        tool(table, "sex", target="repaid", favourable="yes")


@pytest.mark.usefixtures("one_fold")
def test_once_allowed_the_answer_says_that_the_model_uses_it():
    table = applicants(900).rename(columns={"income": "age", "town": "mortgage_agent"})
    findings = " ".join(found(table, allow=["age"]).findings)
    assert "decides by 'age' too, as you allowed" in findings
    assert "no protected column is needed" not in findings


@pytest.mark.usefixtures("one_fold")
def test_the_order_of_the_rows_changes_nothing():
    table = applicants(900)
    orders = table, table.sort_values("income"), table.sample(frac=1, random_state=0)
    first, *others = (found(each).to_dict() for each in orders)
    assert others == [first, first]


@pytest.mark.parametrize("classifier", ["logistic", "DummyClassifier"])
def test_a_baseline_that_decides_nothing_is_refused(classifier, tmp_path):
    table = applicants(900)
    if classifier == "logistic":
        table = table.assign(income=5, club="rugby", town="north")
    with pytest.raises(SkewcastError, match="decides nothing"):
        found(table, classifier=classifier, save=tmp_path / "model.pkl")
    assert not (tmp_path / "model.pkl").exists()


def test_too_many_features_are_refused_before_any_fit(monkeypatch):
    monkeypatch.delattr("sklearn.linear_model.LogisticRegression.fit")
    wide = pd.DataFrame(np.random.default_rng(0).random((400, 501))).add_prefix("x")
    with pytest.raises(SkewcastError, match="over 500 features"):
        found(wide.join(applicants(400)[["sex", "repaid"]]))
