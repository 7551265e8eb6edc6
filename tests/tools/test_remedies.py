"""The forecast's table of remedies, and the line of Python that applies one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

import skewcast
from skewcast import SkewcastError, forecast_fairness, remedy_weights
from skewcast.cli import main
from skewcast.models.newton import NewtonLogistic

FEATURES = ["income", "tenure"]


def applicants(n, seed):
    """The young are few, and repay less often than their income suggests. Tenure is a proxy."""
    rng = np.random.default_rng(seed)
    age = rng.choice([22.0, 35, 60, np.nan], n, p=[0.08, 0.7, 0.17, 0.05])
    income, tenure = rng.normal(size=(2, n)) - [[0.3], [1.5]] * (age < 30)
    repaid = rng.random(n) < expit(1.2 * income - 1.5 * (age < 30))
    outcome = np.where(repaid, "repaid", "lost")
    return pd.DataFrame({"age": age, "income": income, "tenure": tenure, "outcome": outcome})


def forecast(table, protected="age", **options):
    description = {"target": "outcome", "favourable": "repaid", "bands": {"age": [30, 50]}}
    return forecast_fairness(table, protected, **description, **options)


def figures(model, people):
    probabilities = model.predict_proba(people[FEATURES])[:, 1]
    repaid, approved = people.outcome == "repaid", probabilities > 0.5
    by_row = {
        "favourable_rate": approved,
        "true_positive_rate": np.where(repaid, approved, np.nan),
        "brier": (probabilities - repaid) ** 2,
    }
    return pd.DataFrame(by_row).groupby(people.age).mean()


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (None, "sample_weight"),
        (
            make_pipeline(StandardScaler(), LogisticRegression()),
            "logisticregression__sample_weight",
        ),
        (HistGradientBoostingClassifier(max_iter=30, max_depth=3, max_bins=16), "sample_weight"),
        (LinearDiscriminantAnalysis(), None),
    ],
)
def test_following_the_line_of_python_does_what_the_table_said(model, parameter):
    table, unseen = applicants(8000, 0), applicants(100_000, 1)
    result = forecast(table, classifier="logistic" if model is None else model).to_dict()
    assert result["model"]["weight_parameter"] == parameter
    (entry,) = result["attributes"]
    model = LogisticRegression() if model is None else model
    X, y = table[FEATURES], table.outcome
    before = figures(clone(model).fit(X, y), unseen)

    for remedy in ("equal_share_weights", "reweighing"):
        made = {"skewcast": skewcast, "table": table}
        exec(entry["remedies"][remedy]["python"], made)
        if parameter:
            treated = clone(model).fit(X, y, **{parameter: made["weights"]})
        else:
            rows = np.arange(len(table)).repeat(made["copies"])
            treated = clone(model).fit(X.iloc[rows], y.iloc[rows])
        after = figures(treated, unseen)
        changes = after - before
        for group, (_, seen) in zip(entry["groups"], changes.iterrows(), strict=True):
            for name, said in group["remedies"][remedy].items():
                slack = 0.001 if name == "brier" else 0.015
                assert said["low"] - slack <= seen[name] <= said["high"] + slack, (remedy, name)
        lowest, rates = entry["remedies"][remedy]["lowest_ratio"], after.favourable_rate
        assert lowest["low"] <= rates.min() / rates.max() <= lowest["high"]
        # The two remedies move the young in opposite directions.
        young = changes.favourable_rate.iloc[0]
        assert young < -0.05 if remedy == "equal_share_weights" else young > 0.01


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans()), max_size=60))
def test_the_weights_are_those_of_scikit_learn_and_of_kamiran_and_calders(rows):
    every_cell = [(group, outcome) for group in "abc" for outcome in (False, True)]
    table = pd.DataFrame([*every_cell, *rows], columns=["g", "y"])
    assert remedy_weights(table, "g", target="y") == pytest.approx(
        compute_sample_weight("balanced", table.g)
    )
    weights = pd.Series(remedy_weights(table, "g", target="y", remedy="reweighing"))
    totals = weights.groupby(table.g).sum()
    assert list(totals) == pytest.approx(list(table.groupby("g").size()))
    rates = (weights * table.y).groupby(table.g).sum() / totals
    assert list(rates) == pytest.approx([table.y.mean()] * 3)


def test_unknown_groups_keep_their_weight_and_rows_without_an_outcome_get_none():
    table = pd.DataFrame(
        {"g": ["a", "A ", "a", "b", None, "b"], "y": ["yes", "no", "yes", "no", "yes", None]},
        index=[5, 5, 3, 2, 1, 0],
    )
    assert remedy_weights(table, "g", target="y") == pytest.approx([2 / 3] * 3 + [2, 1, 0])
    with pytest.raises(SkewcastError, match="'equal_share_weights', 'reweighing'"):
        remedy_weights(table, "g", target="y", remedy="smote")


def test_at_a_fixed_share_what_one_group_loses_the_others_gain():
    table = applicants(6000, 0).dropna()
    groups = forecast(table, share=0.3).to_dict()["attributes"][0]["groups"]
    for remedy in ("equal_shares", "equal_share_weights", "reweighing"):
        changes = [group["remedies"][remedy]["favourable_rate"]["value"] for group in groups]
        total = np.average(changes, weights=[group["n"] for group in groups])
        assert total == pytest.approx(0, abs=0.01)


def test_a_model_without_scores_gets_the_changes_in_its_decisions():
    voters = VotingClassifier([("only", LogisticRegression())])
    young = forecast(applicants(4000, 0), classifier=voters).to_dict()["attributes"][0]["groups"][0]
    assert young["representation"] is None
    assert young["remedies"]["equal_shares"]["favourable_rate"]["high"] < 0
    assert young["remedies"]["equal_shares"]["brier"]["value"] is None


def test_even_groups_get_no_table():
    table = applicants(2000, 0).assign(half=["a", "b"] * 1000)
    report = forecast_fairness(table, "half", target="outcome", positive="repaid", ignore=["age"])
    (entry,) = report.to_dict()["attributes"]
    assert [entry["remedies"], *(group["remedies"] for group in entry["groups"])] == [None] * 3
    assert "remedy_weights" not in str(report)


class Counting(LogisticRegression):
    fits = 0

    def fit(self, X, y, sample_weight=None):
        Counting.fits += 1
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("protected", [["age", "a"], ["age", "a", "b", "c"]])
def test_another_classifier_is_fitted_at_most_60_times(protected):
    rng, table = np.random.default_rng(0), applicants(3000, 0)
    table = table.assign(**{name: rng.random(3000) < 0.2 for name in protected[1:]})
    model = Counting().fit(table[FEATURES], table.outcome)
    Counting.fits = 0
    result = forecast(table, protected, classifier=model).to_dict()
    assert 35 < Counting.fits <= 60
    assert all(entry["remedies"] for entry in result["attributes"][: len(protected)])
    assert any("limit the number of fits" in x for x in result["notes"]) == (len(protected) > 2)


def test_repeated_rows_do_not_narrow_the_intervals():
    once = applicants(2000, 0).assign(applicant_id=np.arange(2000))
    first, again = (
        forecast(table).to_dict()["attributes"][0]["groups"][0]["remedies"]["equal_shares"]
        for table in (once, once.loc[once.index.repeat(5)])
    )
    for name in first:
        widths = [each[name]["high"] - each[name]["low"] for each in (first, again)]
        assert widths[1] == pytest.approx(widths[0], rel=0.3)


def test_the_command_prints_the_table_and_lines_that_can_be_pasted(tmp_path, capsys):
    (table := applicants(3000, 0)).to_csv(path := tmp_path / "a.csv", index=False)
    options = "--protected age --bands age=30,50 --target outcome --favourable repaid"
    assert main(["forecast", str(path), *options.split()]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in ("Real rows", "Equal-share weights", "Reweighing"))
    made = {"skewcast": skewcast, "table": table}
    exec(next(line for line in printed.splitlines() if line.startswith("weights =")), made)
    known = table.age.notna()
    assert made["weights"][known] == pytest.approx(
        compute_sample_weight("balanced", table.age[known])
    )


def test_newtons_method_finds_the_default_model_even_from_a_bad_start():
    table = applicants(2000, 0)
    X, y, weights = table[FEATURES].to_numpy(), (table.outcome == "repaid") * 1, 1 + table.index % 3
    expected = LogisticRegression(tol=1e-10).fit(X, y, weights).predict_proba(X)
    for start in (None, np.array([40.0, -40, 40])):
        found = NewtonLogistic(start).fit(X, y.to_numpy(), weights.to_numpy()).predict_proba(X)
        assert found == pytest.approx(expected, abs=1e-3)


class Fussy(LinearDiscriminantAnalysis):
    def fit(self, X, y):
        if X.duplicated().any():
            raise ValueError("rows repeat")
        return super().fit(X, y)


def test_a_model_that_fails_under_a_remedy_still_gets_its_gaps():
    result = forecast(applicants(1000, 0), classifier=Fussy()).to_dict()
    assert result["attributes"][0]["forecast"]["independence"]["expected"] > 0
    assert result["small_groups_untried"] == 2
    assert any("No remedy by age" in note and "rows repeat" in note for note in result["notes"])


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["a", "b", "c", None]), min_size=1, max_size=30), st.booleans())
def test_tiny_groups_get_ordered_intervals_and_are_never_cleared(labels, all_lost):
    table = applicants(300, 0).drop(columns="age").assign(g="rest")
    table.loc[: len(labels), "g"] = ["a", *labels]
    if all_lost:
        table.loc[: len(labels), "outcome"] = "lost"
    report = forecast_fairness(table, "g", target="outcome", favourable="repaid")
    assert "not harmed" not in report.to_html()
    for group in report.to_dict()["attributes"][0]["groups"]:
        for changes in group["remedies"].values():
            assert changes["favourable_rate"]["low"] < changes["favourable_rate"]["high"]
            assert changes["brier"]["low"] <= changes["brier"]["value"] <= changes["brier"]["high"]
            if all_lost and group["values"] != ["rest"]:
                assert changes["true_positive_rate"]["value"] is None
