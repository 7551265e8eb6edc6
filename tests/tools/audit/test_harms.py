"""Audits of decisions, counts, weights and strata, and who they say is worse off."""

import json

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, selection_rate, true_positive_rate
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import halfnorm, norm
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from support.audits import quick_audit

from skewcast import SkewcastError, audit_predictions, measure_balance
from skewcast.cli import main
from skewcast.measures.contrasts import bounded, difference, four_fifths, quotient
from skewcast.measures.pooling import pooled_draws, summary
from skewcast.reporting.numbers import ratio_text

# Bickel, Hammel and O'Connell, Science, 1975: applicants, and how many were admitted.
BERKELEY = pd.DataFrame(
    {
        "sex": ["M", "F"] * 6,
        "dept": np.repeat(list("ABCDEF"), 2),
        "n": [825, 108, 560, 25, 325, 593, 417, 375, 191, 393, 373, 341],
        "k": [512, 89, 353, 17, 120, 202, 138, 131, 53, 94, 22, 24],
    }
)


def counted(table, *protected, **options):
    return audit_predictions(table, protected, count="n", selected="k", **options).to_dict()


def crossed(rates, n=2000):
    """Two attributes, with these selection rates."""
    cells = [(f"a{i}", f"b{j}", n, round(n * rate)) for (i, j), rate in np.ndenumerate(rates)]
    return pd.DataFrame(cells, columns=["a", "b", "n", "k"])


def named(result):
    return [" ".join(harm["values"]) for harm in result["harms"]]


def test_without_a_target_only_selection_is_tested():
    result = counted(BERKELEY, "sex")
    (harm,), impact = result["harms"], result["attributes"][0]["impact"]["large_groups"]
    assert (result["tests"], result["rows"], result["accuracy"]) == (1, 4526, None)
    assert (round(impact["ratio"], 3), impact["verdict"]) == (0.682, "fails")
    assert (harm["values"], harm["reference"], harm["rate"]) == (["F"], ["M"], "favourable_rate")
    expected = confint_proportions_2indep(557, 1835, 1198, 2691)
    assert (harm["low"], harm["high"]) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("options", [{}, {"threshold": "median", "within": "b"}, {"weight": "w"}])
def test_counts_give_exactly_the_result_of_the_expanded_rows(options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers([3, 2, 2, 2, 9, 4], size=(60, 6)), columns=list("abypnw"))
    table.loc[0, ["a", "n"]] = 7, 0
    table["w"] += 1
    table["p"] *= rng.integers(9, size=60) if "threshold" in options else 1
    given, expanded = (
        audit_predictions(rows, "a", target="y", prediction="p", **options, **more).to_dict()
        for rows, more in ((table, {"count": "n"}), (table.loc[table.index.repeat(table.n)], {}))
    )
    assert {**given, "record": None} == {**expanded, "record": None}
    assert measure_balance(table, "a", count="n").to_frame().n.sum() == table.n.sum()


def test_counts_without_the_flag_are_refused_and_people_are_not():
    long = BERKELEY.assign(no=BERKELEY.n - BERKELEY.k).melt(["sex", "dept"], ["k", "no"])
    with pytest.raises(SkewcastError, match="Give count='value'"):
        audit_predictions(long, "sex", prediction="variable", positive="k")
    people = {"sex": ["F", "M"] * 20, "hired": [0, 0, 1, 1] * 10, "age": range(20, 60)}
    assert not audit_predictions(people, "sex", prediction="hired").to_dict()["warnings"]


def test_the_median_itself_is_not_above_the_median():
    table = {"g": list("aabbb"), "s": [1, 3, 3, 3, 5]}
    result = audit_predictions(table, "g", prediction="s", threshold="median").to_dict()
    assert (result["positive_rate"], result["prediction"]["threshold"]) == (0.2, 3)


def test_weighted_rates_equal_fairlearns_with_intervals_at_the_effective_size():
    rng = np.random.default_rng(0)
    t = pd.DataFrame(rng.integers([3, 2, 2], size=(900, 3)), columns=list("gyp"))
    t["w"] = rng.gamma(1, 50, len(t))
    metrics = {"selection_rate": selection_rate, "true_positive_rate": true_positive_rate}
    weights = {name: {"sample_weight": t.w} for name in metrics}
    theirs = MetricFrame(
        metrics=metrics, y_true=t.y, y_pred=t.p, sensitive_features=t.g, sample_params=weights
    )
    ours = audit_predictions(t, "g", target="y", prediction="p", weight="w").to_frame()
    assert ours[list(metrics)].to_numpy() == pytest.approx(theirs.by_group.to_numpy())
    size = t.w[t.g == 0].sum() ** 2 / (t.w[t.g == 0] ** 2).sum()
    low, _ = proportion_confint(ours.selection_rate[0] * size, size, method="wilson")
    assert ours.selection_rate_low[0] == pytest.approx(low)


def test_strata_agree_with_mantel_and_haenszel_and_explain_berkeleys_gap():
    result = counted(BERKELEY, "sex", within="dept")
    cells = BERKELEY.assign(no=BERKELEY.n - BERKELEY.k)[["k", "no"]].to_numpy().reshape(6, 2, 2)
    (entry,), test = result["attributes"], StratifiedTable(list(cells)).test_null_odds(True)
    assert entry["unfairness"]["independence"]["p_value"] == pytest.approx(test.pvalue, abs=0.02)
    sizes = cells.sum(axis=2)
    by_hand = np.average(np.diff(cells[..., 0] / sizes)[:, 0], weights=sizes.prod(1) / sizes.sum(1))
    assert entry["unfairness"]["independence"]["value"] == pytest.approx(by_hand)
    assert (entry["within"]["difference"], entry["within"]["effect"]) == (
        pytest.approx(by_hand),
        "explains",
    )
    assert (entry["unfairness"]["independence"]["flagged"], result["harms"]) == (False, [])
    assert result["flagged"]  # For the one department in which women and men differ.
    gaps = {s["value"]: s["attributes"][0]["unfairness"]["independence"] for s in result["strata"]}
    assert [value for value, gap in gaps.items() if gap["flagged"]] == ["A"]


def test_strata_can_reverse_a_gap():
    table = {
        "g": list("abab"),
        "job": list("xxyy"),
        "n": [900, 100, 100, 900],
        "k": [630, 90, 10, 270],
    }
    result = counted(table, "g", within="job")
    assert (named(counted(table, "g")), named(result)) == (["b"], ["a"])
    assert result["attributes"][0]["within"]["effect"] == "reverses"


def test_a_flag_within_strata_says_that_its_example_is_of_the_overall_rates():
    table = {
        "g": list("abab"),
        "job": list("xxyy"),
        "n": [900, 100, 100, 900],
        "k": [630, 90, 10, 270],
    }
    (flag,) = (line for line in counted(table, "g", within="job")["findings"] if "FLAG" in line)
    assert "The difference among people with the same job is statistically significant." in flag
    assert "Without allowing for job, the clearest gap is 36.0% for b against 64.0% for a." in flag


@pytest.mark.parametrize(
    ("n", "rate", "words"),
    [
        (100, 0.45, "meets the four-fifths rule, but the sample is too small"),
        (10_000, 0.45, "meets the four-fifths rule, and the sample is large enough"),
        (100, 0.35, "falls short of the four-fifths rule, but the sample is too small"),
        (10_000, 0.35, "falls short of the four-fifths rule, and the sample is large enough"),
    ],
)
def test_the_headline_says_how_sure_the_ratio_is(n, rate, words):
    table = {"g": ["a", "b"], "n": [n, n], "k": [n // 2, round(n * rate)]}
    other_side = "below 0.8" if rate > 0.4 else "of 0.8 or more"
    assert f"{words} to rule out a true ratio {other_side}." in counted(table, "g")["findings"][0]


def test_an_inherited_harm_is_told_once_and_a_worse_intersection_is_pointed_out():
    additive = np.array([[0.7, 0.6, 0.7], [0.5, 0.4, 0.5], [0.7, 0.6, 0.7]])
    assert named(counted(crossed(additive), "a", "b")) == ["a1", "b1"]
    additive[1, 1] = 0.15
    result = counted(crossed(additive), "a", "b")
    assert named(result) == ["a1 b1", "a1", "b1"]
    assert result["harms"][0]["beyond_attributes"]


def test_the_reference_is_the_named_class_or_else_a_large_group():
    table = {"g": list("abct"), "n": [1000, 1000, 1000, 20], "k": [700, 550, 400, 20]}
    assert [harm["reference"] for harm in counted(table, "g")["harms"]] == [["a"], ["a"]]
    assert named(counted(table, "g", reference={"G": "b"})) == ["c"]
    assert named(counted(table, "g", favourable=0)) == ["t", "a", "b"]
    with pytest.raises(SkewcastError, match="'x' is not a category"):
        counted(table, "g", reference={"g": "x"})


@pytest.mark.parametrize("kind", ["plain", "weight", "outcome weight", "within"])
def test_fair_decisions_on_very_uneven_groups_rarely_get_a_harm_or_a_sure_failure(kind):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(7), [1500, 600, 150, 40, 9, 3, 1])
    wrong = []
    for _ in range(100):
        job = rng.random(len(groups)) < 0.2 + 0.1 * groups
        hired = rng.random(len(groups)) < 0.3 + 0.3 * job * (kind == "within")
        w = rng.lognormal(0, 1, len(groups)) * (1 + 4 * hired * (kind == "outcome weight"))
        strata, weights = job if kind == "within" else None, w if "weight" in kind else None
        result = quick_audit(groups, hired, strata=strata, weights=weights)
        fails = result["attributes"][0]["impact"]["all_groups"]["verdict"] == "fails"
        wrong.append(result["flagged"] or result["harms"] != [] or (fails and kind != "within"))
    assert np.mean(wrong) <= 0.07


@pytest.mark.parametrize("n", [30, 300, 30_000])
def test_a_ratio_just_under_the_rule_rarely_passes(n):
    rng, sizes = np.random.default_rng(0), np.array([n, 3.0 * n])
    drawn = rng.binomial(sizes.astype(int), [0.399, 0.5], (1000, 2)) / sizes
    assert np.mean([four_fifths(rates, sizes, 0.05, 2) == "passes" for rates in drawn]) <= 0.05


def test_the_rows_that_would_decide_do():
    def verdict(times):
        table = {"g": ["a", "b"], "n": [100 * times] * 2, "k": [44 * times, 50 * times]}
        return counted(table, "g")["attributes"][0]["impact"]["all_groups"]

    times = 1 + verdict(1)["more_rows"] // 200
    assert [verdict(t)["verdict"] for t in (times - 2, times + 2)] == ["undecided", "passes"]


@given(st.integers(1, 60), st.integers(0, 60), st.integers(1, 60), st.integers(0, 60))
def test_a_ratios_interval_agrees_with_the_differences(k, not_k, m, not_m):
    a, b = (
        bounded(np.array(x / (x + y)), np.array(x + y), 0.025) for x, y in ((k, not_k), (m, not_m))
    )
    assert (a.low, a.high) == pytest.approx(proportion_confint(k, k + not_k, method="beta"))
    ratio = quotient(a, b)
    assert difference(a, b, ratio.low).low == pytest.approx(0, abs=1e-7)
    assert difference(a, b, ratio.high).high == pytest.approx(0, abs=1e-7)


def test_pooled_rates_match_the_exact_posterior():
    rng, k, n = np.random.default_rng(0), np.array([30.0, 14, 20, 0]), np.array([100.0, 20, 50, 0])
    mean = norm.rvs(np.log(64.5 / 106.5), 2.5, (10**6, 1), random_state=rng)
    rates = expit(
        mean + halfnorm.rvs(size=(10**6, 1), random_state=rng) * rng.normal(size=(10**6, 3))
    )
    fit = (k[:3] * np.log(rates) + (n - k)[:3] * np.log1p(-rates)).sum(axis=1)
    weights = np.exp(fit - fit.max())
    exact = np.quantile(rates, [0.5, 0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")
    ours = summary(pooled_draws(k, n, [4], rng, 4000))
    assert ours[:, :3] == pytest.approx(exact, abs=0.025)
    assert np.isnan(ours[:, 3]).all()


def test_a_small_group_borrows_from_those_that_share_its_classes():
    table = crossed(np.array([[0.7, 0.7, 0.7], [0.2, 0.2, 0.2], [0.7, 0.7, 0.7]]))
    table.loc[4, ["n", "k"]] = 3, 3
    rate = counted(table, "a", "b")["attributes"][2]["groups"][4]["rates"]["selection_rate"]
    assert (rate["value"], rate["pooled"]) == (1, pytest.approx(0.2, abs=0.03))


def test_another_model_gets_paired_intervals():
    rng = np.random.default_rng(0)
    g, y = rng.integers(2, size=(2, 4000))
    p = np.where(rng.random(4000) < 0.7, y, 1 - y)
    mended = np.where((rng.random(4000) < 0.1) & (g == 1), y, p)
    table = {"g": g, "y": y, "p": p, "q": mended}
    result = audit_predictions(table, "g", target="y", prediction="p", compare="q").to_dict()
    change, gains = result["comparison"]["overall"]["accuracy"], 1.0 * (mended == y) - (p == y)
    expected = gains.mean() + np.array([0, -1.96, 1.96]) * gains.std() / 4000**0.5
    assert [change[key] for key in ("change", "low", "high")] == pytest.approx(expected, abs=6e-4)
    same, better = (
        x["rates"]["true_positive_rate"] for x in result["comparison"]["attributes"][0]["groups"]
    )
    assert same["low"] <= 0 <= same["high"] < better["low"]


def test_the_gate_and_the_page(tmp_path, capsys):
    BERKELEY.replace({"F": "女性"}).to_csv(path := tmp_path / "b.csv", index=False)
    audit = ["audit", str(path), "--protected", "sex", "--count", "n", "--selected", "k"]
    assert main([*audit, "--fail-below", "0.6", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)["record"]
    assert main([*audit, "--fail-below", "0.7", "--html", str(tmp_path / "b.html")]) == 1
    sentence = "sex is 女性 were selected less often than those whose sex is M: 30.4% against 44.5%"
    assert sentence in " ".join(capsys.readouterr().out.splitlines()[:6])
    sentence += ". The gap is 14.2 points (confidence interval"
    page = (tmp_path / "b.html").read_text()
    assert all(
        text in page for text in (sentence, "<bdi>女性</bdi>", record["sha256"], record["date"])
    )
    assert [ratio_text(x) for x in (0.79996, 0.8, 0.7 + 0.1)] == ["0.799", "0.800", "0.800"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n": [5, -1]}, "whole number from 0 up"),
        ({"n": [5, 2.5]}, "whole number from 0 up"),
        ({"k": [6, 1]}, "above the count"),
        ({"n": [0, 0]}, "count or a weight of 0"),
    ],
)
def test_impossible_counts_are_refused(changes, message):
    with pytest.raises(SkewcastError, match=message):
        counted({"g": ["a", "b"], "n": [5, 5], "k": [1, 1], **changes}, "g")
