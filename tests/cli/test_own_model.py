"""A validator's own pickled model: as the classifier to try, and applied to a new file."""

import json
import pickle
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.base
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    PredefinedSplit,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support.configs import loans
from support.own_models import search_on_one_fold

from skewcast.cli import main
from skewcast.models.crossfit import stratified_folds

TABLE = loans(1500).replace({"repaid": {"yes": "approved", "no": "denied"}})
OUTCOME = ["--protected", "gender", "--target", "repaid", "--positive", "approved"]
OUTCOME += ["--favourable", "approved"]


def pipeline(numbers=("income",), labels=("housing",)):
    steps = (StandardScaler(), list(numbers)), (OneHotEncoder(), list(labels))
    model = make_pipeline(make_column_transformer(*steps), LogisticRegression(C=0.01))
    return model.fit(TABLE[["income", "housing"]], TABLE.repaid)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    search_on_one_fold(monkeypatch)
    TABLE.to_csv("loans.csv", index=False)
    joblib.dump(pipeline(), "own.pkl")
    return tmp_path


RICH = TABLE.assign(
    renting=TABLE.housing == "rent",
    branch=np.array([3, 1, 20])[TABLE.index % 3],
    # Blank for many who are denied, so a median in its place would change the model.
    savings=TABLE.debt.mask((TABLE.repaid == "denied") & (TABLE.index % 2 == 0)),
)
boosted = partial(
    HistGradientBoostingClassifier, max_iter=10, max_depth=3, max_bins=16, random_state=0
)
OWN = {
    "encoding": (pipeline(), ["income", "housing"]),
    "raw scale": (LogisticRegression(C=1e-4), ["debt"]),
    "class weights": (LogisticRegression(class_weight={"approved": 1, "denied": 4}), ["income"]),
    "monotonic": (boosted(monotonic_cst={"debt": 1, "income": -1}), ["income", "debt"]),
    "categories": (boosted(categorical_features=["housing", "branch"]), ["housing", "branch"]),
    "booleans": (LogisticRegression(), ["income", "renting"]),
    "blanks": (boosted(), ["income", "savings"]),
    "imputer": (make_pipeline(SimpleImputer(add_indicator=True), GaussianNB()), ["savings"]),
    "threshold": (FixedThresholdClassifier(LogisticRegression(), threshold=0.7), ["income"]),
}


def saved(name):
    model, columns = OWN[name]
    model = sklearn.base.clone(model).fit(RICH[columns], RICH.repaid)
    joblib.dump(model, "own.pkl")
    RICH.to_csv("loans.csv", index=False)
    return model, RICH[columns]


def result_of(command, capsys, *flags):
    assert main([command, "loans.csv", *OUTCOME, "--model", "own.pkl", "--json", *flags]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", OWN)
def test_a_pickled_model_is_trained_anew_as_scikit_learn_would(name, capsys):
    model, X = saved(name)
    found, approved = result_of("forecast", capsys)["model"], RICH.repaid == "approved"
    folds = PredefinedSplit(stratified_folds(approved.to_numpy(), seed=0))
    # Unlike cross_val_predict, this leaves the labels as they are.
    fits = cross_validate(model, X, RICH.repaid, cv=folds, return_estimator=True)["estimator"]
    probabilities, decisions = np.empty(len(X)), np.empty(len(X))
    for fit, (_, rows) in zip(fits, folds.split(), strict=True):
        probabilities[rows] = fit.predict_proba(X.iloc[rows])[:, 0]
        decisions[rows] = fit.predict(X.iloc[rows]) == "approved"
    assert found["auc"] == pytest.approx(roc_auc_score(approved, probabilities))
    assert found["positive_rate"] == pytest.approx(decisions.mean())
    assert sorted(found["predictors"]) == sorted(X)
    assert found["classifier"] != "Pipeline"


@pytest.mark.parametrize("name", ["class weights", "blanks", "imputer", "threshold"])
def test_the_search_starts_from_the_users_model_and_saves_one_that_predicts(name, capsys):
    model, X = saved(name)
    kept = result_of("alternatives", capsys, "--save", "kept.pkl")["baseline"]
    approved = model.predict(X) == "approved"
    assert kept["share"] == pytest.approx(approved.mean(), abs=0.04)
    assert main(["predict", "kept.pkl", "loans.csv", "--output", "out.parquet"]) == 0
    assert np.mean(pd.read_parquet("out.parquet").decision == model.predict(X)) > 0.9


def test_blank_numbers_get_the_median_only_if_the_model_has_no_rule(capsys):
    saved("blanks")
    assert "Left missing values to the model" in str(result_of("forecast", capsys)["notes"])
    some_blank = RICH.assign(savings=RICH.debt.mask(RICH.index % 10 == 0))
    some_blank.to_csv("loans.csv", index=False)
    complete = some_blank.dropna()
    joblib.dump(LogisticRegression().fit(complete[["savings"]], complete.repaid), "own.pkl")
    assert "with the median" in str(result_of("forecast", capsys)["notes"])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FrozenEstimator(pipeline()), "cannot be trained anew"),
        (LogisticRegression().fit(pd.get_dummies(TABLE[["housing"]]), TABLE.repaid), "file lacks"),
        (LogisticRegression().fit(TABLE[["gender"]] == "F", TABLE.repaid), "failed on these rows"),
        (DummyClassifier().fit(TABLE[["debt"]], TABLE.index % 2), "--relabel repaid denied=0"),
        (FixedThresholdClassifier(GaussianNB()).fit([[0], [1]], [0, 1]), "Fit it on a DataFrame"),
        ({"model": 1}, "holds a dict"),
    ],
)
def test_a_model_that_would_not_be_the_users_own_is_refused(model, message, capsys):
    joblib.dump(model, "own.pkl")
    assert main(["forecast", "loans.csv", *OUTCOME, "--model", "own.pkl"]) == 2
    assert message in capsys.readouterr().err


def test_a_model_of_another_scikit_learn_is_refused(folder, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.2.2")
        (folder / "old.pkl").write_bytes(pickle.dumps(pipeline()))
    assert main(["predict", "old.pkl", "loans.csv", "--output", "out.csv"]) == 2
    assert "pip install scikit-learn==1.2.2" in capsys.readouterr().err
    assert main(["predict", "own.pkl", "loans.csv", "--output", "own.pkl"]) == 2
    assert not (folder / "out.csv").exists()


@pytest.mark.parametrize("saving", [{}, {"sep": ";", "decimal": ","}])
def test_predict_adds_scikit_learns_scores_to_unchanged_rows(folder, saving):
    TABLE.drop(columns="repaid").to_csv("new.csv", index=False, lineterminator="\r\n", **saving)
    assert main(["predict", "own.pkl", "new.csv", "--output", "out.csv"]) == 0
    given, written = (
        (folder / name).read_bytes().split(b"\r\n") for name in ("new.csv", "out.csv")
    )
    assert all(after.startswith(before) for before, after in zip(given, written, strict=True))
    out = pd.read_csv("out.csv", **saving)
    np.testing.assert_allclose(out.score, pipeline().predict_proba(TABLE)[:, 1])
    assert list(out.decision) == list(pipeline().predict(TABLE))


def tolerant(*before):
    labels = make_pipeline(*before, OneHotEncoder(handle_unknown="ignore"))
    encode = make_column_transformer((labels, ["housing"]), (StandardScaler(), ["income"]))
    return make_pipeline(encode, LogisticRegression())


def scores_of(model, rows, **saving):
    joblib.dump(model, "own.pkl")
    rows.to_csv("new.csv", index=False, **saving)
    code = main(["predict", "own.pkl", "new.csv", "--output", "out.parquet"])
    return code or pd.read_parquet("out.parquet").score


@pytest.mark.parametrize(
    "model",
    [
        tolerant(),
        tolerant(SimpleImputer(strategy="most_frequent")),
        GridSearchCV(tolerant(), {"logisticregression__C": [1]}, cv=2),
        CalibratedClassifierCV(tolerant(), cv=2),
        HistGradientBoostingClassifier(max_iter=5, categorical_features=["housing"]),
    ],
)
@pytest.mark.parametrize(
    ("learnt", "written"),
    [
        (["1", "2", "3+"], ["1", "2"]),
        (["01", "02", "03"], ["01", "02"]),
        (["None", "own", "rent"], ["None", " OWN"]),
        ([1, 2, 3], ["1.0", "2"]),
        (np.array([False, True, True], dtype=object), ["FALSE", "true"]),
    ],
)
def test_predict_gives_a_model_its_labels_as_it_learnt_them(model, learnt, written):
    codes = np.where(TABLE.index % 5 == 0, 2, TABLE.repaid == "approved")
    X = TABLE[["income"]].assign(housing=np.array(learnt)[codes])
    model = sklearn.base.clone(model).fit(X, TABLE.repaid)
    new = X[codes < 2].assign(housing=np.array(written)[codes[codes < 2]])
    np.testing.assert_allclose(scores_of(model, new), model.predict_proba(X[codes < 2])[:, 1])


@pytest.mark.parametrize(("mark", "sep"), [(",", ","), (".", ";")])
def test_predict_reads_marks_for_thousands(mark, sep):
    X = TABLE[["housing", "debt"]].assign(income=(TABLE.income.rank() * 37).round())
    model = tolerant().fit(X[["housing", "income"]], TABLE.repaid)
    new = X.assign(income=X.income.map("{:,.0f}".format).str.replace(",", mark))
    scores = scores_of(model, new, sep=sep, decimal="." if sep == "," else ",")
    np.testing.assert_allclose(scores, model.predict_proba(X)[:, 1])


def test_predict_names_what_a_model_cannot_know(capsys):
    X = TABLE[["housing", "income"]]
    model = tolerant().fit(X, TABLE.repaid)
    one_new = X.assign(housing=X.housing.where(X.index > 0, "boat"))
    np.testing.assert_allclose(scores_of(model, one_new), model.predict_proba(one_new)[:, 1])
    assert "'boat', which the model has not seen, in 1 row" in capsys.readouterr().out
    assert scores_of(model, X.assign(housing=X.housing + "er")) == 2
    assert "as it knows them: 'own', 'rent'" in capsys.readouterr().err
    assert scores_of(model, X.assign(income="37%")) == 2
    assert "37 or as 0.37" in capsys.readouterr().err


def test_a_searched_models_score_is_the_probability_of_the_positive_label(folder):
    search = ["alternatives", "loans.csv", *OUTCOME, "--model", "own.pkl", "--save", "kept.pkl"]
    assert main(search) == 0
    assert main(["predict", "kept.pkl", "loans.csv", "--output", "out.parquet"]) == 0
    out, model = pd.read_parquet("out.parquet"), pickle.loads((folder / "kept.pkl").read_bytes())
    assert model.classes_[0] == "approved"
    np.testing.assert_allclose(out.score, model.predict_proba(TABLE)[:, 0])
    assert list(out.decision) == list(model.predict(TABLE))


def test_saved_thresholds_merge_the_labels_that_were_merged_to_set_them(folder):
    scored = TABLE.assign(risk=pipeline().predict_proba(TABLE)[:, 0])
    scored.loc[::3, "gender"] = scored.gender.map({"F": "Female", "M": "Male"})
    scored.to_csv("scored.csv", index=False)
    merging = ["--relabel", "gender", "f=Female", "M=Male"]
    fit = ["mitigate", "scored.csv", *OUTCOME, "--score", "risk", "--output", "fit.csv"]
    assert main([*fit, *merging]) == 0
    assert len(json.loads((folder / "fit.thresholds.json").read_text())["groups"]) == 2
    for command in (
        ["predict", "fit.thresholds.json", "scored.csv"],
        ["mitigate", "scored.csv", "--apply", "fit.thresholds.json", *merging],
    ):
        assert main([*command, "--output", "out.csv"]) == 0
        assert (folder / "out.csv").read_bytes() == (folder / "fit.csv").read_bytes()
    assert list(pd.read_csv("out.csv").gender) == list(scored.gender)
