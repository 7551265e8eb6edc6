"""Who counts in a rate and by how much, and when `--fail-below` stops a pipeline."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.audits import quick_audit
from support.commands import skewcast, write

from skewcast import audit_predictions, measure_balance

PEOPLE = st.lists(
    st.tuples(
        st.sampled_from(["F", "M", None]),
        st.sampled_from("AB"),
        st.sampled_from([0, 1, None]),
        st.integers(0, 1),
        st.integers(1, 4),
    ),
    max_size=40,
).map(
    lambda rows: pd.DataFrame(
        [("F", "A", 0, 0, 1), ("M", "B", 1, 1, 2), *rows], columns=["sex", "job", "y", "p", "w"]
    )
)
few_examples = settings(max_examples=20)


def counted(lines, protected="sex", **options):
    header, *rows = (line.split(",") for line in lines.split(" / "))
    table = pd.DataFrame(rows, columns=header)
    return audit_predictions(table, protected, count="n", selected="k", **options)


def top_warnings(report):
    return " ".join(line for line in report.findings if line.startswith("WARNING"))


def test_selection_counts_everyone_with_a_decision_and_error_rates_those_with_an_outcome():
    cells = [("F", 1, 1, 150), ("F", 1, 0, 50), ("F", 0, 0, 20), ("F", 0, None, 780)]
    cells += [("M", 1, 1, 300), ("M", 1, 0, 100), ("M", 0, 0, 40), ("M", 0, None, 560)]
    table = pd.DataFrame(cells, columns=["sex", "hired", "good", "n"])
    options = {"target": "good", "prediction": "hired", "compare": "hired", "fail_below": 0.8}
    report = audit_predictions(table, "sex", count="n", favourable=1, **options)
    women, result = report.to_frame().iloc[0], report.to_dict()
    assert (women.n, women.selection_rate, women.impact_ratio) == (1000, 0.2, 0.5)
    assert (women.precision, women.false_positive_rate) == (0.75, 50 / 70)
    assert (result["positive_rate"], result["accuracy"]) == (0.3, 510 / 660)
    assert result["comparison"]["attributes"][0]["impact_ratio"]["value"] == 0.5
    assert report.fails
    assert "67% of the people have no outcome" in top_warnings(report)


def test_a_protected_column_without_a_ratio_fails_the_gate(tmp_path):
    lines = "sex,race,n,k / F,A,4950,2500 / M,A,4950,2500 / F,B,50,0 / M,B,50,0"
    path = write(tmp_path / "c.csv", lines)
    done = skewcast(f"audit {path} --protected sex race --count n --selected k --fail-below 0.8")
    assert done.code == 1
    assert "There is no such ratio for race." in done.text
    assert "The ratio of 0.8 that you required is NOT met." in done.text


@pytest.mark.parametrize(("selected", "below"), [(5, True), (35, False)])
def test_a_gate_that_is_met_warns_of_a_small_group_that_is_surely_below_it(selected, below):
    report = counted(f"sex,n,k / F,5000,2500 / M,5000,2500 / X,100,{selected}", fail_below=0.8)
    assert not report.fails
    assert ("statistically significant margin: 'sex is X'" in top_warnings(report)) == below


def test_a_threshold_below_every_score_fails_the_gate():
    table = {"g": list("ab") * 50, "s": range(1, 101)}
    report = audit_predictions(
        table, "g", prediction="s", threshold=0.5, favourable=1, fail_below=0.8
    )
    assert (report.to_frame().impact_ratio.tolist(), report.fails) == ([1, 1], True)


def test_another_models_impact_ratio_comes_with_its_interval():
    cells = [("F", 1, 1, 5900), ("F", 0, 1, 600), ("F", 0, 0, 13_500)]
    cells += [("M", 1, 1, 10_000), ("M", 0, 0, 10_000)]
    table = pd.DataFrame(cells, columns=["sex", "old", "new", "n"])
    report = audit_predictions(table, "sex", prediction="old", compare="new", count="n")
    change = report.to_dict()["comparison"]["attributes"][0]["impact_ratio"]
    # The change is 3% of the women over 50% of the men. Their relative variances add up.
    margin = 1.96 * 0.06 * np.sqrt(0.97 / 600 + 0.5 / 10_000)
    assert list(change.values()) == pytest.approx(
        [0.59, 0.65, 0.06, 0.06 - margin, 0.06 + margin], abs=5e-4
    )
    assert "from 0.590 to 0.650, a change of +0.060 (+0.05" in " ".join(str(report).split())


def test_the_impact_tables_use_the_reference_and_the_rule_keeps_to_the_highest():
    lines = "race,n,k / A,1000,600 / B,1000,500 / C,1000,450"
    report = counted(lines, "race", reference={"race": "B"})
    assert report.to_frame().impact_ratio_to_reference.tolist() == pytest.approx([1.2, 1, 0.9])
    assert report.to_dict()["attributes"][0]["impact"]["large_groups"]["ratio"] == pytest.approx(
        0.75
    )
    for text in (report.to_text(full=True), report.to_html()):
        assert "Ratio to the reference, B" in text
        assert "not with your reference" in text


def test_the_median_its_ties_and_the_share_selected_are_stated():
    table = {"g": list("ab") * 50, "s": [1] * 20 + [3] * 60 + [5] * 20}
    warnings = top_warnings(audit_predictions(table, "g", prediction="s", threshold="median"))
    assert "is 3, and 20.0% score above it. The 60.0% who tie with it count as not" in warnings


def test_weights_count_within_strata_as_the_expanded_rows_do():
    lines = "job,sex,n,k,w / a,F,1000,500,1 / a,M,1000,400,1 / b,F,100,20,100 / b,M,100,60,100"
    (entry,) = counted(lines, weight="w", within="job").to_dict()["attributes"]
    by_hand = (500 * 0.1 - 5000 * 0.4) / 5500
    assert (entry["within"]["difference"], entry["within"]["effect"]) == (
        pytest.approx(by_hand),
        "remains",
    )
    assert entry["unfairness"]["independence"]["value"] == pytest.approx(-by_hand)
    # Nearly all of the uncertainty is that of job b's 200 people.
    margin = 1.96 * 10 / 11 * np.sqrt(0.16 / 100 + 0.24 / 100)
    assert (entry["within"]["high"] - entry["within"]["low"]) / 2 == pytest.approx(margin, rel=0.1)


def test_each_groups_own_weights_set_its_variance():
    rng, held, rejected = np.random.default_rng(0), [], []
    for _ in range(300):
        # At a weight of 5, one positive in 46 makes a true rate of 0.1.
        few, many = rng.binomial([1000, 10_000], [1 / 46, 0.1])
        counts = [few, 1000 - few, many, 10_000 - many]
        result = quick_audit(list("aabb"), [1, 0, 1, 0], counts=counts, weights=[5, 1, 1, 1])
        rate = result["attributes"][0]["groups"][0]["rates"]["selection_rate"]
        held.append(rate["low"] < 0.1 < rate["high"])
        rejected.append(result["flagged"])
    assert np.mean(held) == pytest.approx(0.95, abs=0.03)
    assert np.mean(rejected) == pytest.approx(0.05, abs=0.03)


def test_a_weight_that_drowns_the_others_gets_a_warning_at_the_top():
    table = pd.DataFrame({"g": list("ab") * 1000, "p": [0, 0, 1, 1] * 500, "w": 1.0})
    assert "A few rows" not in top_warnings(
        audit_predictions(table, "g", prediction="p", weight="w")
    )
    table.loc[7, "w"] = 1e9
    for report in (
        audit_predictions(table, "g", prediction="p", weight="w"),
        measure_balance(table, "g", weight="w"),
    ):
        assert "A few rows carry most of the weight" in top_warnings(report)


@pytest.mark.parametrize(
    "first", ["a,F,1000,500,1 / a,M,100,50,1", "a,F,1000,1000,1 / a,M,10,10,1.7"]
)
def test_only_the_stratum_with_the_gap_is_named(first):
    lines = f"job,sex,n,k,w / b,F,1000,200,0.37 / b,M,1000,600,0.629 / {first}"
    report = counted(lines, within="job", weight="w")
    named = [line for line in report.findings if line.startswith("Where job")]
    assert [line[:14] for line in named] == ["Where job is b"]
    assert named[0].endswith(
        "(20.0% for F against 60.0% for M). The difference is statistically significant."
    )
    gaps = [s["attributes"][0]["unfairness"]["independence"] for s in report.to_dict()["strata"]]
    assert [gap["flagged"] for gap in gaps] == [False, True]


@few_examples
@given(PEOPLE, st.randoms(use_true_random=False))
def test_permuting_the_rows_or_columns_changes_no_audit(table, random):
    shuffled = table.sample(frac=1, random_state=random.randrange(1000))
    shuffled = shuffled[random.sample(list(table), table.shape[1])]
    options = {"target": "y", "prediction": "p", "within": "job", "count": "w"}
    first, second = (audit_predictions(t, "sex", **options).to_dict() for t in (table, shuffled))
    assert first == second


@few_examples
@given(PEOPLE)
def test_adding_a_target_changes_no_selection_rate(table):
    without, with_target = (
        audit_predictions(table, ["sex", "job"], prediction="p", **more).to_frame()
        for more in ({}, {"target": "y"})
    )
    columns = ["n", "impact_ratio", *without.filter(like="selection_rate")]
    pd.testing.assert_frame_equal(without[columns], with_target[columns])


@few_examples
@given(PEOPLE)
def test_whole_number_weights_give_the_estimates_of_the_expanded_rows(table):
    def estimates(rows, **weight):
        report = audit_predictions(rows, "sex", target="y", prediction="p", within="job", **weight)
        result, frame = report.to_dict(), report.to_frame()
        (entry,) = result["attributes"]
        found = [result["accuracy"], result["positive_rate"], *entry["balance"].values()]
        found += [gap["value"] for gap in entry["unfairness"].values()]
        found.append(entry.get("within", {}).get("difference"))
        found += (
            frame[["share", "selection_rate", "precision", "impact_ratio"]].values.ravel().tolist()
        )
        return np.array(found, dtype=float)

    expanded = estimates(table.loc[table.index.repeat(table.w)])
    assert estimates(table, weight="w") == pytest.approx(expanded, nan_ok=True, abs=1e-9)
