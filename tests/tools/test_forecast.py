import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support.configs import loans

from skewcast import SkewcastError, audit_predictions, forecast_fairness
from skewcast.cli import main
from skewcast.measures.uncertainty import gap_test
from skewcast.tools.forecast.expectation import rows_to_detect


def people(rng, n, small, *, other_rule=False, shift=0.0, strength=1.5, base=0.0):
    x, g = rng.normal(size=(n, 4)), np.arange(n) < small
    x[:, 0] += shift * g
    odds = base + strength * np.where(g & other_rule, x[:, 1] - 0.5 * x[:, 0], x[:, 0])
    table = pd.DataFrame(x).add_prefix("x")
    return table.assign(g=np.where(g, "small", "large"), y=rng.logistic(size=n) < odds)


def forecast(table, **options):
    return forecast_fairness(table, "g", target="y", **options).to_dict()


def test_its_intervals_hold_what_the_audit_of_a_trained_model_then_shows():
    rng, held = np.random.default_rng(0), []
    for _ in range(25):
        training, test = (people(rng, n, n // 10, shift=-0.5) for n in (1400, 600))
        expected = forecast(training)["attributes"][0]["forecast"]
        model = LogisticRegression().fit(training.filter(like="x"), training.y)
        test["p"] = model.predict(test.filter(like="x"))
        gaps = audit_predictions(test, "g", target="y", prediction="p").to_dict()["attributes"][0]
        held += [
            e["low"] <= gaps["unfairness"][k]["value"] <= e["high"] for k, e in expected.items()
        ]
    assert 0.82 <= np.mean(held) <= 0.98


def test_noise_and_the_real_gap_are_told_apart():
    table = people(np.random.default_rng(0), 20_000, 4000, shift=-0.5)
    (entry,) = forecast(table, test_rows=1000)["attributes"]
    gap = entry["forecast"]["independence"]
    assert gap["true_gap"] == pytest.approx(0.191, abs=0.02)  # Φ(0) − Φ(−0.5)
    assert gap["noise_floor"] == pytest.approx(
        np.sqrt(2 / np.pi * 0.25 * (1 / 200 + 1 / 800)), abs=0.003
    )
    assert min(gap["chance_over_tolerance"], entry["chance_below_four_fifths"]["all_groups"]) > 0.95


@pytest.mark.parametrize(("other_rule", "least", "most"), [(True, 0.9, 1), (False, 0, 0.1)])
def test_more_rows_are_advised_for_another_rule_and_not_for_smallness(other_rule, least, most):
    advised = []
    for seed in range(30):
        table = people(np.random.default_rng(seed), 3000, 150, other_rule=other_rule)
        large, small = forecast(table)["attributes"][0]["groups"]
        advised.append(small["more_rows"]["helps"])
    assert least <= np.mean(advised) <= most
    assert large["more_rows"]["helps"] is None


def test_a_flexible_model_is_advised_too():
    table = people(np.random.default_rng(0), 2000, 400, other_rule=True, shift=3, strength=3)
    trees = HistGradientBoostingClassifier(max_iter=30, max_depth=3, max_bins=16)
    _, small = forecast(table, classifier=trees)["attributes"][0]["groups"]
    assert small["more_rows"]["helps"]


@pytest.mark.parametrize(("shares", "rate"), [([0.1, 0.9], 0.4), ([0.05, 0.15, 0.3, 0.5], 0.15)])
def test_the_advised_test_size_finds_a_planted_gap_as_often_as_it_says(shares, rate):
    rng, shares, alpha = np.random.default_rng(0), np.array(shares), 0.01
    rates = rate + 0.1 * (np.arange(len(shares)) == 0)
    rows = round(rows_to_detect(0.1, 1000 * shares * rates, 1000 * shares, 1000, alpha)[0])
    sizes = rng.multinomial(rows, shares, 200)
    found = [
        gap_test(rng.binomial(n, rates) * 1.0, n * 1.0, 999, rng).p_value <= alpha for n in sizes
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.09)


def test_a_rare_target_moves_the_threshold_and_a_useless_model_gets_no_forecast():
    rng = np.random.default_rng(0)
    rare = people(rng, 3000, 500, base=-3)
    assert forecast(rare)["model"]["threshold"] == rare.y.mean()
    useless = forecast(people(rng, 3000, 500, strength=0))
    assert "learns nothing" in useless["warnings"][0]
    assert useless["attributes"][0]["chance_below_four_fifths"]["all_groups"] is None


def test_a_pipeline_that_encodes_gets_named_columns():
    encode = make_column_transformer(
        (OneHotEncoder(), ["housing", "gender"]), ("passthrough", ["income"])
    )
    options = {"target": "repaid", "classifier": make_pipeline(encode, LogisticRegression())}
    result = forecast_fairness(loans(), "gender", **options).to_dict()
    assert result["model"]["auc"] > 0.7
    assert "Left out the column 'id'" in result["notes"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifier": "RandomForest"}, "Did you mean 'RandomForestClassifier'"),
        ({"classifier": "sklearn.svm.SVR"}, "not a classifier"),
        ({"classifier": "LinearSVC", "threshold": 0.3}, "no probabilities"),
        ({"threshold": 2}, "between 0 and 1"),
        ({"test_rows": 0}, "from 1 up"),
        ({"ignore": ["income", "debt", "housing", "region"]}, "No column is left"),
        ({"bands": {"debt": [2, 1]}}, "increasing"),
    ],
)
def test_bad_input_is_named(options, message):
    protected = list(options.get("bands", ["gender"]))
    with pytest.raises(SkewcastError, match=message):
        forecast_fairness(loans(), protected, target="repaid", **options)


def test_the_command(tmp_path, capsys):
    loans().replace({"west": "<b>"}).to_csv(path := tmp_path / "a.csv", index=False)
    command = ["forecast", str(path), "--protected", "gender", "region", "--target", "repaid"]
    assert main([*command, "--classifier", "GaussianNB", "--json", "--html", f"{path}.html"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["test_rows"], len(result["attributes"])) == (214, 3)
    assert "<b>" not in (tmp_path / "a.csv.html").read_text()
    assert main(command) == 0
    assert "On a test set of 214 rows" in capsys.readouterr().out


def test_a_row_with_one_blank_attribute_trains_the_model_and_counts_for_the_other():
    table = people(np.random.default_rng(0), 1000, 400, shift=-0.5)
    table["h"] = ["a", "b", None, None] * 250
    both = forecast_fairness(table, ["g", "h"], target="y").to_dict()
    alone = forecast(table, ignore=["h"])
    assert (both["rows"], both["model"]) == (1000, alone["model"])
    assert [entry["rows_unknown"] for entry in both["attributes"]] == [0, 500, 500]
    assert (
        both["attributes"][0]["groups"][1]["rates"] == alone["attributes"][0]["groups"][1]["rates"]
    )
    assert [group["n"] for group in both["attributes"][1]["groups"]] == [250, 250]
    assert "50% of the rows are of unknown h" in both["warnings"][0]


def test_a_tiny_test_set_is_too_few_rows_to_compare():
    findings = forecast(people(np.random.default_rng(0), 600, 300), test_rows=5)["findings"]
    assert findings[0].startswith("Too few rows to compare")
    assert not any("against" in line for line in findings)


@pytest.mark.parametrize(
    ("steps", "used"),
    [
        ([(OneHotEncoder(), ["g"]), ("passthrough", ["x0"])], ["x0", "g"]),
        ([("passthrough", make_column_selector("x[01]")), ("drop", ["g"])], ["x0", "x1"]),
    ],
)
def test_the_record_lists_the_columns_that_a_pipeline_uses(steps, used):
    pipeline = make_pipeline(make_column_transformer(*steps), LogisticRegression())
    result = forecast(people(np.random.default_rng(0), 600, 300), classifier=pipeline)
    assert result["model"]["predictors"] == used


def test_the_plot_shows_every_protected_column():
    rng = np.random.default_rng(0)
    table = people(rng, 600, 300).assign(
        **dict(zip("abc", rng.integers(2, size=(3, 600)), strict=True))
    )
    page = forecast_fairness(table, list("gabc"), target="y").to_html()
    assert all(f"<bdi>{name}: selection rate</bdi>" in page for name in "gabc")
