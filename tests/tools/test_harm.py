import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from skewcast import forecast_fairness, measure_balance
from skewcast.tools.forecast.harm import Residuals, RuleGap


def population(rng, n, small, level=0.0, slope=0.0, shift=0.0, base=0.0, width=4, tails=np.inf):
    """The first `small` rows are the group, whose rule differs by `level` and `slope`."""
    x = rng.normal(size=(n, width)) if np.isinf(tails) else rng.standard_t(tails, (n, width)) / 2
    members = np.arange(n) < small
    x[:, 0] += shift * members
    chances = expit(base + 1.2 * x[:, 0] + members * (level + slope * x[:, 1]))
    return x, (rng.random(n) < chances).astype(int), members, chances


def gap_in(x, y, members):
    folds = StratifiedKFold(shuffle=True, random_state=0)
    chances = cross_val_predict(LogisticRegression(), x, y, cv=folds, method="predict_proba")[:, 1]
    return RuleGap(Residuals(x, chances, y), members)


def true_errors(share, **rule):
    """The group's and the others', from a fit on so many rows that it has no noise."""
    rng = np.random.default_rng(1)
    model = LogisticRegression().fit(*population(rng, 200_000, 200_000 * share, **rule)[:2])
    x, _, members, chances = population(rng, 40_000, 20_000, **rule)
    errors = (model.predict_proba(x)[:, 1] - chances) ** 2
    return np.array([errors[members].mean(), errors[~members].mean()])


@pytest.mark.parametrize("equal", [0.5, 0.25])
@pytest.mark.parametrize(
    "rule", [{"level": 1}, {"level": -2}, {"slope": 2}, {"level": 1, "shift": 1, "base": -2}]
)
def test_the_forecast_is_near_the_harm_of_a_known_rule(rule, equal):
    truth = (true_errors(0.05, **rule) - true_errors(equal, **rule)) * [1, -1]
    rng = np.random.default_rng(0)
    found = [gap_in(*population(rng, 6000, 300, **rule)[:3]).against(equal) for _ in range(12)]
    for true, estimates in zip(truth, zip(*found, strict=True), strict=True):
        assert np.mean([each["value"] for each in estimates]) == pytest.approx(true, rel=0.25)
        assert sum(each["low"] <= true <= each["high"] for each in estimates) >= 10


@pytest.mark.parametrize(
    ("small", "features"),
    [(150, {}), (30, {}), (150, {"shift": 1.5, "base": -3}), (150, {"width": 30, "tails": 2.5})],
)
def test_under_one_rule_a_group_is_seldom_called_harmed(small, features):
    rng = np.random.default_rng(0)
    gaps = [gap_in(*population(rng, 3000, small, **features)[:3]) for _ in range(100)]
    assert sum(gap.against(0.5)[0]["low"] > 0 for gap in gaps) <= 7


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(20, 150), st.floats(-2, 2))
def test_the_harm_is_nil_at_the_present_share_and_ignores_a_repeated_column(seed, small, level):
    x, y, members, chances = population(np.random.default_rng(seed), 600, small, level)
    gap = RuleGap(Residuals(x, chances, y), members)
    assert gap.against(small / 600) == ({"value": 0, "low": 0, "high": 0},) * 2
    harm, _ = gap.against(0.5)
    odd = np.column_stack([x, x[:, 0], np.zeros(600)])
    again, _ = RuleGap(Residuals(odd, chances, y), members).against(0.5)
    assert harm["low"] <= again["value"] <= harm["high"]


def table(rows=6000, small=300, **rule):
    x, y, members, _ = population(np.random.default_rng(0), rows, small, **rule)
    return pd.DataFrame(x).add_prefix("x").assign(y=y, g=np.where(members, "few", "many"))


@pytest.mark.parametrize(
    ("options", "remedy", "words"),
    [
        ({"level": 1.5}, "reweighing", "Being 5.0% of the rows raises the error for few (g) by"),
        ({"level": 1, "width": 80, "small": 150}, "real rows", "That takes real rows"),
        ({}, None, "Small, and not harmed by that: few (g)."),
        ({"small": 20}, None, "cannot tell whether a small share harms few (g)."),
    ],
)
def test_the_forecast_says_who_is_harmed_and_what_helps(options, remedy, words):
    result = forecast_fairness(table(**options), "g", target="y").to_dict()
    few, many = (group["representation"] for group in result["attributes"][0]["groups"])
    assert (few["harmed"], few["remedy"], many) == (remedy is not None, remedy, None)
    assert any(words in line for line in result["findings"])


def test_an_equal_share_is_that_of_the_groups_with_rows():
    people = table(level=1.5)
    people.loc[3000:, "g"] = "more"
    people.loc[5400:, "g"] = None
    few = forecast_fairness(people, "g", target="y").to_dict()["attributes"][0]["groups"][0]
    assert few["representation"]["equal_share"] == pytest.approx(0.9 / 3)


def test_balance_points_to_the_forecast():
    findings = measure_balance(table(), "g").to_dict()["findings"]
    assert any("Sizes alone cannot tell" in line and "forecast" in line for line in findings)
