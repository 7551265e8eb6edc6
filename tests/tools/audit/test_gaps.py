import json

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import permutation_test
from sklearn.metrics import precision_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from support.audits import quick_audit

from skewcast import SkewcastError, audit_predictions, measure_balance
from skewcast.cli import main
from skewcast.measures import uncertainty
from skewcast.measures.uncertainty import gap_test, holm, wilson_interval


def audited(group, y, predicted, **options):
    table = pd.DataFrame({"g": list(group), "y": y, "p": predicted})
    return audit_predictions(table, "g", target="y", prediction="p", **options)


def only(report):
    (entry,) = report.to_dict()["attributes"]
    return entry


def test_a_blank_group_is_reported_as_unknown(tmp_path, capsys):
    (tmp_path / "f.csv").write_text("group\na\na\nb\n\n")
    assert main(["balance", str(tmp_path / "f.csv"), "--protected", "group", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    (entry,) = result["attributes"]
    assert [(group["values"], group["n"]) for group in entry["groups"]] == [(["a"], 2), (["b"], 1)]
    assert (result["rows"], entry["rows_unknown"]) == (4, 1)
    assert any("1 row of unknown group" in line for line in result["findings"])


def test_empty_intersections_count_and_are_listed():
    table = pd.DataFrame(
        {"sex": ["F", "M"] * 50, "school": ["x", "y"] * 50, "y": [0, 0, 1, 1] * 25}
    )
    report = measure_balance(table, ["sex", "school"], target="y")
    sex, _, both = report.to_dict()["attributes"]
    assert [group["n"] for group in both["groups"]] == [50, 0, 0, 50]
    assert list(both["balance"].values()) == pytest.approx([2 / 3, 1 / 2, 1 / 3, 0])
    assert sex["balance_with_target"]["imbalance_ratio"] == 1
    assert "empty: 'F × y', 'M × x'" in str(report)


def test_undefined_rates_and_their_gaps_are_null():
    entry = only(audited("aab", [1, 0, 0], [1, 0, 0]))
    assert entry["groups"][1]["rates"]["true_positive_rate"]["value"] is None
    assert entry["groups"][1]["rates"]["precision"]["value"] is None
    assert entry["unfairness"]["separation_tp"]["value"] is None
    assert entry["unfairness"]["sufficiency_pp"]["p_value"] is None
    assert entry["unfairness"]["separation_fp"]["value"] == 0


def test_the_positive_label_is_taken_if_evident_and_asked_for_if_not():
    evident, unclear = ["yes", "Yes", "no", "no"], ["stay", "stay", "leave", "leave"]
    assert only(audited("aabb", evident, evident))["unfairness"]["independence"]["value"] == 1
    assert audited("aabb", evident, [True, True, False, False]).to_dict()["accuracy"] == 1
    assert audited("aabb", [1, 1, 0, 0], ["1.0", "1", "0,0", "0"]).to_dict()["accuracy"] == 1
    with pytest.raises(SkewcastError, match="person want: 'leave', 'stay'"):
        audited("aabb", unclear, unclear)


def test_a_group_of_one_is_marked_and_has_a_wide_interval():
    selected = [1, 0] * 10 + [1]
    large, small = only(audited("A" * 20 + "B", selected, selected))["groups"]
    assert (large["too_small"], small["too_small"]) == (False, True)
    rate = small["rates"]["selection_rate"]
    assert (rate["low"], rate["high"]) == (pytest.approx(0.207, abs=5e-4), 1)


@pytest.mark.parametrize("everyone", [0, 1])
def test_a_constant_model_never_passes(everyone):
    report = audited("ab" * 50, [0, 0, 1, 1] * 25, everyone)
    assert only(report)["impact"]["all_groups"]["passes"] is None
    assert [group["impact_ratio"] for group in only(report)["groups"]] == [everyone or None] * 2
    assert report.flagged
    assert "The model is constant" in str(report)


def test_impact_ratios_follow_the_favourable_outcome_with_and_without_tiny_groups():
    scores = [2] * 2 + [2] * 60 + [9] * 40 + [2] * 54 + [5] * 46
    report = audited(
        "t" * 2 + "a" * 100 + "b" * 100, [0, 1] * 101, scores, threshold=5, favourable=0
    )
    impact = only(report)["impact"]
    lowest = {"ratio": 0.54, "passes": False, "lowest": ["b"], "highest": ["t"]}
    assert impact["all_groups"].items() >= {**lowest, "verdict": "undecided"}.items()
    assert impact["large_groups"]["ratio"] == pytest.approx(0.9)
    assert impact["left_out"] == [["t"]]
    assert any(
        "Without the groups under 2% of the people ('t')" in line for line in report.findings
    )


def test_group_rates_equal_fairlearns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers([3, 4, 2, 2], size=(2000, 4)), columns=list("abyp"))
    metrics = {
        "selection_rate": fairlearn.selection_rate,
        "true_positive_rate": fairlearn.true_positive_rate,
        "false_positive_rate": fairlearn.false_positive_rate,
        "precision": precision_score,
        "false_omission_rate": lambda y, p: 1 - precision_score(y, p, pos_label=0),
    }
    theirs = fairlearn.MetricFrame(
        metrics=metrics, y_true=table.y, y_pred=table.p, sensitive_features=table[["a", "b"]]
    ).by_group
    ours = audit_predictions(table, ["a", "b"], target="y", prediction="p").to_frame()
    assert ours[list(metrics)].tail(12).to_numpy() == pytest.approx(theirs.to_numpy())


@pytest.mark.parametrize("with_everything", [False, True])
def test_the_simulations_quick_audit_finds_what_a_whole_audit_does(with_everything):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers([3, 2, 2, 9, 4], size=(600, 5)), columns=list("gyjnw"))
    table[["n", "w"]] += 1
    table["p"] = 1 * (rng.random(600) < 0.3 + 0.15 * table.g)
    named = {"target": "y", "within": "j", "count": "n", "weight": "w"} if with_everything else {}
    arrays = {"y": table.y, "strata": table.j, "counts": table.n, "weights": table.w}
    whole = audit_predictions(
        table[["g", "p", *named.values()]], "g", prediction="p", favourable=1, **named
    ).to_dict()
    quick = quick_audit(table.g.astype(str), table.p, **(arrays if with_everything else {}))

    def found(result):
        (entry,) = result["attributes"]
        p_values = [gap["p_adjusted"] for gap in entry["unfairness"].values()]
        return result["flagged"], result["harms"], entry["impact"], p_values

    assert whole["harms"]
    assert found(quick) == found(whole)


def flagged_share(sizes, chances, simulations):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    results = []
    for _ in range(simulations):
        y = rng.random(len(groups)) < 0.4
        predicted = rng.random(len(groups)) < np.broadcast_to(chances, len(sizes))[groups] + 0.2 * y
        results.append(quick_audit(groups, predicted, y=y))
    gaps = pd.DataFrame([each["attributes"][0]["unfairness"]["independence"] for each in results])
    return np.mean([each["flagged"] for each in results]), gaps


UNEVEN = [3000, 1500, 200, 40, 9, 3, 2, 1]


def test_many_tiny_groups_give_a_large_gap_and_an_equally_large_floor():
    share, gaps = flagged_share([3] * 30, 0.4, 50)
    assert gaps.value.mean() == pytest.approx(gaps.noise_floor.mean(), abs=0.015)
    assert gaps.value.mean() > 0.25
    assert share <= 0.07


def test_fair_classifiers_on_very_uneven_groups_are_rarely_flagged():
    share, gaps = flagged_share(UNEVEN, 0.3, 150)
    assert share <= 0.06
    assert 0.02 < (gaps.p_value <= 0.05).mean() < 0.08


@pytest.mark.parametrize(("group", "gap"), [(1, 0.08), (2, 0.2), (3, 0.4)])
def test_a_planted_gap_is_found_among_tiny_groups(group, gap):
    assert flagged_share(UNEVEN, 0.3 + gap * (np.arange(8) == group), 20)[0] >= 0.9


def test_two_groups_get_the_p_value_and_floor_of_shuffling_rows():
    rows = np.arange(30) < 15, np.arange(12) < 3
    shuffled = permutation_test(
        rows,
        lambda a, b, axis: abs(a.mean(axis) - b.mean(axis)),
        alternative="greater",
        random_state=0,
    )
    ours = gap_test(np.array([15.0, 3]), np.array([30.0, 12]), 9999, np.random.default_rng(0))
    assert ours.p_value == pytest.approx(shuffled.pvalue, abs=0.02)
    assert ours.noise_floor == pytest.approx(shuffled.null_distribution.mean(), abs=0.005)


@given(st.integers(0, 500), st.integers(0, 500))
def test_wilson_intervals_equal_statsmodels(k, others):
    expected = proportion_confint(k, k + others, method="wilson") if k + others else (np.nan,) * 2
    assert wilson_interval(k, k + others) == pytest.approx(expected, abs=1e-9, nan_ok=True)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels_and_skips_what_is_undefined(p_values):
    expected = [np.nan, *multipletests(p_values, method="holm")[1]]
    assert holm([np.nan, *p_values]) == pytest.approx(expected, nan_ok=True)


@given(st.lists(st.tuples(*[st.sampled_from(["x", "y", None])] * 2), min_size=1))
def test_every_row_is_in_a_group_or_unknown(rows):
    table = pd.DataFrame([("x", "x"), *rows], columns=["a", "b"])
    for entry in measure_balance(table, ["a", "b"]).to_dict()["attributes"]:
        assert entry["rows_unknown"] == table[entry["columns"]].isna().any(axis=1).sum()
        assert entry["rows_unknown"] + sum(group["n"] for group in entry["groups"]) == len(table)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([1, 2, 3], [1, 1, 1], [1, 0, 1]), "must have two values, but has 1"),
        (([1, 2, 3], [0, 1, "NA"], [1, 0, 1]), "has 3.*give missing="),
        (([1, 2, 3], [0, 1, 1], [0, 1, 9]), "give a threshold"),
        ((range(30), [0, 1] * 15, 1), "looks like an ID"),
    ],
)
def test_what_cannot_be_audited_is_named(columns, message):
    with pytest.raises(SkewcastError, match=message):
        audited(*columns)


def test_too_many_groups_are_refused():
    table = pd.DataFrame({"a": np.arange(400) % 100, "b": np.arange(400) // 4})
    with pytest.raises(SkewcastError, match="10,000 groups, and the limit is 5,000"):
        measure_balance(table, ["a", "b"])


def test_users_text_stays_text_on_the_page_and_in_the_terminal():
    labels = ["<script>alert(1)</script>", r"$\oops$ [red]", "\x1b[2J", "gini"]
    report = audited(labels * 20, [0, 1] * 40, [0, 0, 1, 1, 1] * 16)
    assert "<script>" not in report.to_html()
    assert "<td>gini</td>" in report.to_html()
    assert "[red]" in str(report)
    assert "\x1b" not in str(report)


def test_exit_codes(tmp_path, capsys):
    path = tmp_path / "f.csv"
    pd.DataFrame({"g": ["a", "b"] * 100, "y": [0, 0, 1, 1] * 50, "p": [0, 1] * 100}).to_csv(path)
    audit = ["audit", str(path), "--protected", "g", "--target", "y", "--prediction"]
    assert main([*audit, "p"]) == 0
    assert main([*audit, "p", "--fail-on-flag"]) == 1
    assert main([*audit, "y", "--fail-on-flag"]) == 0
    assert main([*audit, "p", "--html", str(path)]) == 2
    assert capsys.readouterr().err.startswith("skewcast: --html would overwrite")


@pytest.mark.parametrize("shift", [0, 0.035, 0.3])
def test_stopping_early_gives_the_p_value_of_all_the_draws(shift, monkeypatch):
    trials = np.full(8, 1000.0)
    successes = np.round(trials * (0.3 + shift * (np.arange(8) % 2)))
    early = uncertainty.gap_test(successes, trials, 20_000, np.random.default_rng(0))
    monkeypatch.setattr(uncertainty, "FIRST_DRAWS", 20_000)
    full = uncertainty.gap_test(successes, trials, 20_000, np.random.default_rng(0))
    assert early.p_value == pytest.approx(full.p_value, rel=0.2)
