"""Ways in which a report could be about another model than the user's, or about a useless one."""

import re
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support.commands import skewcast
from support.own_models import (
    KINDS,
    NUMBERS,
    Kind,
    boosting,
    encoded,
    encoding_by,
    search_on_one_fold,
)

from skewcast import forecast_fairness
from skewcast.models.probing import resampled, used_columns

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PLAIN = Kind(encoded())
ABOUT = "people.csv --protected sex --target y --positive approved --favourable approved"


@pytest.fixture(autouse=True)
def _quick_searches(monkeypatch):
    search_on_one_fold(monkeypatch)


def run(command, table, model=None, flags=""):
    table.to_csv("people.csv", index=False)
    if model is not None:
        joblib.dump(model, "own.pkl")
        flags += " --model own.pkl"
    return skewcast(f"{command} {ABOUT} --json {flags}")


def predicted(model, table):
    joblib.dump(model, "own.pkl")
    table.to_csv("new.csv", index=False)
    done = skewcast("predict own.pkl new.csv --output out.parquet")
    assert done.code == 0, done.error
    return pd.read_parquet("out.parquet")


def lowest_ratio(forecast):
    return forecast["attributes"][0]["lowest_ratios"][1]["expected"]


def own_ratio(model, X, table):
    rates = pd.Series(model.predict(X) == "approved").groupby(table.sex).mean()
    return rates.min() / rates.max()


def test_nearly_constant_decisions_are_refused_until_a_threshold_or_a_share_is_given():
    kind = Kind(encoded(LogisticRegression(C=0.02)), base_rate=0.06)
    table = kind.table()
    model = kind.fitted(table)
    assert re.search("nearly constant.*--threshold.*--share", run("forecast", table, model).text)
    assert re.search("nearly constant.*--share", run("alternatives", table, model).text)
    by_share = run("forecast", table, model, "--share 0.1").json["model"]
    assert by_share["positive_rate"] == pytest.approx(0.1, abs=0.001)
    by_threshold = run("forecast", table, model, f"--threshold {by_share['threshold']}").json
    assert by_threshold["model"]["positive_rate"] == pytest.approx(0.1, abs=0.001)
    found = run("alternatives", table, model, "--share 0.1").json
    assert found["baseline"]["share"] == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize(
    "model",
    [
        encoding_by("plan", remainder=StandardScaler()),
        make_pipeline(
            make_column_transformer(
                (StandardScaler(), make_column_selector(dtype_include="number"))
            ),
            LogisticRegression(),
        ),
    ],
)
def test_a_protected_column_that_slips_into_the_model_is_named(model):
    table = PLAIN.table()
    table["sex"] = ((table.sex == "M") | (table.y == "approved") & (table.index % 2 == 0)) * 1
    X = table.drop(columns="y")
    model = clone(model).fit(X, table.y)
    for command, remedy in (("forecast", "--allow sex"), ("alternatives", "--ignore sex")):
        refusal = run(command, table, model).text
        assert "decides by 'sex', which is a protected column" in refusal
        assert remedy in refusal
    as_it_is = run("forecast", table, model, "--allow sex").json
    assert lowest_ratio(as_it_is) == pytest.approx(own_ratio(model, X, table), abs=0.03)
    assert "sex" not in run("alternatives", table, model, "--ignore sex").json["predictors"]


def test_reweighing_gains_as_much_inside_a_wrapper_as_in_the_bare_pipeline():
    def gain(kind):
        table = kind.table(9000)
        baseline, *others = run("alternatives", table, kind.fitted(table)).json["candidates"]
        (found,) = (x for x in others if (x["family"], x["strength"]) == ("reweighing_outcomes", 2))
        return found["smoothed_ratio"] - baseline["smoothed_ratio"]

    bare = gain(PLAIN)
    assert bare > 0.03
    for name in ("search", "calibrator"):
        assert gain(KINDS[name]) == pytest.approx(bare, rel=0.35), name


def test_hundreds_of_categories_are_used():
    table = PLAIN.table(3000)
    table = table.assign(postcode=[f"P{i % 250}" for i in table.index], job=table.index % 450)
    X = table[["postcode", "income"]]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["postcode"]), remainder=StandardScaler()
    )
    model = make_pipeline(encoder, LogisticRegression()).fit(X, table.y)
    assert run("forecast", table, model).json["model"]["predictors"] == list(X)
    forecast = run("forecast", table, flags="--categorical job --ignore postcode").json
    assert "job" in forecast["model"]["predictors"]


@pytest.mark.parametrize("name", ["sampler before the encoder", "function before the encoder"])
def test_predict_respells_a_label_whatever_stands_before_the_encoder(name):
    table = KINDS[name].table()
    model = KINDS[name].fitted(table)
    scores = predicted(model, table.assign(plan=table.plan.str.title())).score
    np.testing.assert_allclose(scores, model.predict_proba(KINDS[name].features(table))[:, 1])


@pytest.mark.parametrize("kind", [bool, "category"])
def test_predict_scores_true_and_false_as_categories(kind):
    table = PLAIN.table()
    X = table[["income"]].assign(gold=(table.plan == "gold").astype(kind))
    model = boosting(categorical_features=["gold"]).fit(X, table.y)
    np.testing.assert_allclose(predicted(model, X).score, model.predict_proba(X)[:, 1])


def test_a_date_is_left_out_and_named_so_that_the_saved_model_takes_tomorrow():
    table = PLAIN.table()
    table["applied"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index % 90, "D")
    found = run("alternatives", table, flags="--save kept.pkl").json
    assert "applied" not in found["predictors"]
    assert any("'applied'" in note and "date" in note for note in found["notes"])
    table.assign(applied="2025-01-01").to_csv("new.csv", index=False)
    assert skewcast("predict kept.pkl new.csv --output out.csv").code == 0


@pytest.mark.parametrize("command", ["forecast", "alternatives"])
def test_a_predictor_that_gives_the_target_away_is_refused_until_ignored_or_allowed(command):
    table = PLAIN.table()
    table["paid_out"] = (table.y == "approved") * (1000 + table.income)
    assert "'paid_out' gives the target away" in run(command, table).text
    assert run(command, table, flags="--ignore paid_out").json["warnings"] == []
    assert "almost never wrong" in str(
        run(command, table, flags="--allow paid_out").json["warnings"]
    )


def test_a_pickle_that_needs_the_users_script_says_how_to_mend_that():
    PLAIN.table().to_csv("people.csv", index=False)
    function = "def halved(X):\n    return X / 2\n"
    training = (
        "import joblib, pandas\n"
        "from sklearn import linear_model, pipeline, preprocessing\n"
        "table = pandas.read_csv('people.csv')\n"
        "steps = preprocessing.FunctionTransformer(halved), linear_model.LogisticRegression()\n"
        "joblib.dump(pipeline.make_pipeline(*steps).fit(table[['income']], table.y), 'own.pkl')\n"
    )
    subprocess.run([sys.executable, "-c", function + training], check=True)
    assert re.search("halved.*module", skewcast("predict own.pkl people.csv --output o.csv").text)
    Path("own_steps.py").write_text(function)
    subprocess.run([sys.executable, "-c", f"from own_steps import halved\n{training}"], check=True)
    assert skewcast("predict own.pkl people.csv --output o.csv").code == 0


@pytest.mark.parametrize("how", ["weights", "SMOTE", "other units"])
def test_a_model_that_its_pickle_cannot_train_again_is_refused_with_both_figures(how):
    kind = Kind(LogisticRegression(), NUMBERS, base_rate=0.25)
    table = kind.table()
    X, y, weights = kind.features(table), table.y, None
    if how == "weights":
        weights = np.where(y == "approved", 3, 1)
    elif how == "SMOTE":
        X, y = SMOTE(random_state=0).fit_resample(X, y)
    else:
        X = X.assign(income=X.income / 2)
    refusal = run("forecast", table, LogisticRegression().fit(X, y, weights)).text
    assert re.search(r"Yours gives .* to [\d.]+% .* and the copy to [\d.]+%", refusal)
    assert "would not be about your model" in refusal


def test_a_forest_that_knows_the_file_by_heart_is_compared_on_new_rows():
    kind = Kind(RandomForestClassifier(30, random_state=0), NUMBERS, base_rate=0.15)
    table = kind.table()
    rebalanced = SMOTE(random_state=0).fit_resample(kind.features(table), table.y)
    assert "by heart" in run("forecast", table, clone(kind.model).fit(*rebalanced)).error
    other_seed = kind._replace(model=RandomForestClassifier(30, random_state=1)).fitted(table)
    other_seed.random_state = None
    assert run("forecast", table, other_seed).code == 0


@pytest.mark.parametrize("last", [LogisticRegression(), RandomForestClassifier(20)])
def test_a_model_that_was_trained_on_other_rows_is_still_the_users(last):
    kind = Kind(encoded(clone(last).set_params(random_state=0)))
    table = kind.table()
    for training in (table.sample(frac=0.7, random_state=0), kind.table(seed=1)):
        assert run("forecast", table, kind.fitted(training)).code == 0


@pytest.mark.parametrize("is_fitted", [True, False])
def test_the_order_of_the_files_columns_does_not_matter(is_fitted):
    table = PLAIN.table(300).assign(sex=["F", "M"] * 150)  # Equal groups need no refits.
    options = {"target": "y", "positive": "approved"}
    options["classifier"] = PLAIN.fitted(table) if is_fitted else PLAIN.model
    orders = list(table), list(table)[::-1], ["income", "y", "plan", "sex", "debt"]
    usual, *others = (
        forecast_fairness(table[order], "sex", **options).to_dict()["attributes"][0]["forecast"]
        for order in orders
    )
    assert others == [usual, usual]


@given(st.sets(st.sampled_from(range(4))))
def test_a_linear_model_uses_the_columns_whose_coefficient_is_not_zero(chosen):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=list("abcd"))
    model = LogisticRegression().fit(X, X.a > 0)
    model.coef_ = np.array([[0.01 * (index in chosen) for index in range(4)]])
    assert used_columns(model, X) == list(X.columns[sorted(chosen)])


@given(st.lists(st.tuples(st.floats(0, 5), st.integers(0, 2)), min_size=1, max_size=40))
def test_resampling_gives_each_row_and_each_stratum_its_weight_to_within_one(rows):
    weights, strata = map(np.array, zip(*rows, strict=True))
    copies = np.bincount(resampled(weights, strata), minlength=len(weights))
    assert np.abs(copies - weights).max() <= 1 + 1e-9
    assert np.abs(np.bincount(strata, copies - weights)).max() <= 1 + 1e-9
