import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from skewcast import forecast_fairness, measure_balance


def population(rng, n, small, level=0.0, slope=0.0, shift=0.0, base=0.0, private=0, opposed=0):
    """The first `small` rows are the group "few", whose rule differs by `level` and `slope`.

    Only that group varies in `private` further features. The next `opposed` rows are a third group,
    whose level differs in the other direction.
    """
    index = np.arange(n)
    few, third = index < small, (index >= small) & (index < small + opposed)
    x = rng.normal(size=(n, 4 + private)).round(2)  # Fewer distinct values are quicker to read.
    x[:, 0] += shift * few
    x[~few, 4:] = 0
    odds = base + 1.2 * x[:, 0] + 0.3 * x[:, 4:].sum(axis=1)
    odds += few * (level + slope * x[:, 1]) - third * level
    table = pd.DataFrame(x).add_prefix("x").assign(y=rng.random(n) < expit(odds))
    return table.assign(g=np.select([few, third], ["few", "opposed"], "many"))


def forecast(table, **options):
    return forecast_fairness(table, "g", target="y", favourable=True, **options).to_dict()


def few_in(table, **options):
    return forecast(table, **options)["attributes"][0]["groups"][0]


def files(count, rows=3000, small=150, **rule):
    rng = np.random.default_rng(0)
    return [few_in(population(rng, rows, small, **rule)) for _ in range(count)]


def truth_at(share, model, **rule):
    """The group's figures and the others' error, from a fit on so many rows as to have no noise."""
    rng = np.random.default_rng(1)
    training = population(rng, 200_000, 200_000 * share, **rule)
    model.fit(training.filter(like="x"), training.y)
    test = population(rng, 200_000, 100_000, **rule)
    scores = model.predict_proba(test.filter(like="x"))[:, 1]
    few, errors = test.g == "few", (scores - test.y) ** 2
    rates = (scores[few] > 0.5).mean(), (scores[few & test.y] > 0.5).mean()
    return np.array([errors[few].mean(), errors[~few].mean(), *rates])


@pytest.mark.parametrize(
    ("rule", "class_weight"),
    [
        ({"level": 1}, None),
        ({"level": -2}, None),
        ({"slope": 2, "base": -0.7}, None),
        ({"level": 1, "shift": 1, "base": -2}, "balanced"),
    ],
)
def test_the_forecast_is_near_what_real_rows_do_under_a_known_rule(rule, class_weight):
    model = LogisticRegression(class_weight=class_weight)
    truth = truth_at(0.5, model, **rule) - truth_at(0.05, model, **rule)
    # Without class weights, the default classifier is the same model, and is quicker to refit.
    rng, own = np.random.default_rng(0), clone(model) if class_weight else "logistic"
    groups = [few_in(population(rng, 12_000, 600, **rule), classifier=own) for _ in range(12)]
    found = [
        (real["brier"], group["representation"]["cost_to_others"], *list(real.values())[:2])
        for group in groups
        for real in [group["remedies"]["equal_shares"]]
    ]
    for true, estimates in zip(truth, zip(*found, strict=True), strict=True):
        mean = np.mean([each["value"] for each in estimates])
        assert mean == pytest.approx(true, rel=0.25, abs=0.001 + 0.1 * abs(truth[2:]).min())
        assert sum(each["low"] <= true <= each["high"] for each in estimates) >= 8


@pytest.mark.parametrize(
    ("small", "rule"), [(150, {}), (30, {}), (150, {"shift": 1.5, "base": -3})]
)
def test_under_one_rule_a_group_is_seldom_called_harmed(small, rule):
    assert sum(few["representation"]["harmed"] for few in files(40, small=small, **rule)) <= 3


def test_a_group_that_alone_varies_in_many_features_has_too_few_rows():
    found = [few["representation"] for few in files(10, private=30)]
    assert sum(each["cause"] == "too few rows" for each in found) >= 9
    assert {each["remedy"] for each in found} == {"real rows"}


def test_groups_that_cancel_are_promised_nothing():
    alone, opposed = (
        np.mean([few["representation"]["harm"]["value"] for few in files(20, level=1.2, opposed=n)])
        for n in (0, 150)
    )
    assert abs(opposed) < 0.006
    assert alone > 0.03


def test_a_few_outcomes_never_clear_a_group():
    for few in files(10, shift=-1.5, base=-2):
        assert few["representation"]["verdict"] == "cannot tell"
        assert few["representation"]["rows_to_tell"] > 300


def test_the_rows_that_it_asks_for_usually_do_tell():
    rng = np.random.default_rng(1)
    unsure = [few["representation"]["rows_to_tell"] for few in files(10, rows=1000, small=50)]
    again = [few_in(population(rng, 20 * rows, rows)) for rows in filter(None, unsure)]
    assert len(again) >= 5
    assert np.mean([few["representation"]["verdict"] == "not harmed" for few in again]) >= 0.75


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(20, 150), st.floats(-2, 2))
def test_the_parts_add_up_and_the_other_favourable_outcome_turns_the_signs(seed, small, level):
    table = population(np.random.default_rng(seed), 600, small, level)
    few = few_in(table)
    found, real = few["representation"], few["remedies"]["equal_shares"]
    harm = found["harm"]
    assert harm["value"] == pytest.approx(
        found["outvoted"]["value"] + found["too_few_rows"]["value"]
    )
    assert harm["low"] <= harm["value"] == pytest.approx(-real["brier"]["value"])
    assert (found["cause"] is not None) == found["harmed"]
    other = forecast_fairness(table, "g", target="y", favourable=False).to_dict()
    for remedy, turned in other["attributes"][0]["groups"][0]["remedies"].items():
        changes = few["remedies"][remedy]
        assert turned["brier"] == changes["brier"]
        assert turned["favourable_rate"]["low"] == pytest.approx(
            -changes["favourable_rate"]["high"]
        )


def table(rows=6000, small=300, **rule):
    return population(np.random.default_rng(0), rows, small, **rule)


@pytest.mark.parametrize(
    ("options", "cause", "sentences"),
    [
        (
            {"level": -1.5},
            "outvoted",
            [
                "Having only 5.0% of the rows raises the error for few (g) by",
                "points too high",
                "Equal-share weights by g would remove most of that extra error",
                "Favourable decisions would then fall for many (",
                "points), few (",
                "The error would rise for many.",
            ],
        ),
        ({"level": 1.5}, "outvoted", ["points too low", "fall for no group. They would rise for "]),
        (
            {"private": 30, "small": 150},
            "too few rows",
            ["The remedy is more real rows of few", "fall for"],
        ),
        ({}, None, ["A small share of the rows does not harm few (g)."]),
        (
            {"small": 20},
            None,
            ["cannot tell whether a small share harms few (g), which has 20 rows and needs about"],
        ),
    ],
)
def test_the_forecast_says_who_is_harmed_and_why_and_who_loses(options, cause, sentences):
    result = forecast(table(**options))
    few, many = (group["representation"] for group in result["attributes"][0]["groups"])
    assert (few["harmed"], few["cause"], many) == (cause is not None, cause, None)
    for words in sentences:
        assert words in " ".join(result["findings"])


def test_an_equal_share_is_that_of_the_groups_with_rows():
    people = table(level=1.5)
    people.loc[3000:, "g"] = "more"
    people.loc[5400:, "g"] = None
    assert few_in(people)["representation"]["equal_share"] == pytest.approx(0.9 / 3)


def test_balance_points_to_the_forecast():
    findings = measure_balance(table(), "g").to_dict()["findings"]
    assert any("Sizes alone cannot tell" in line and "forecast" in line for line in findings)
