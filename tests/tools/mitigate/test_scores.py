"""What `mitigate` makes of tied, memorised and unlabelled scores."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.commands import skewcast


@pytest.fixture(autouse=True, scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("scores"))
        yield


def holding(**counts):
    """Return a table from each group's numbers of people with the scores 1, 2, and so on.

    The outcome `y` is more often 1 for a higher score.
    """
    rows = [
        (g, score) for g, ns in counts.items() for score, n in enumerate(ns, 1) for _ in range(n)
    ]
    table = pd.DataFrame(rows, columns=["g", "score"])
    chances = table.score / (table.score.max() + 1)
    return table.assign(y=(np.random.default_rng(0).random(len(table)) < chances).astype(int))


def mitigated(table, flags):
    table.to_csv("in.csv", index=False)
    return skewcast(
        f"mitigate in.csv --protected g --score score --favourable 1 "
        f"--output out.csv --json {flags}"
    )


def rates(table, selected):
    return selected.groupby(table.g).mean().to_numpy()


def written_rates():
    table = pd.read_csv("out.csv")
    return rates(table, table.decision)


def test_one_score_for_everyone_is_refused():
    table = pd.DataFrame({"g": ["F"] * 20 + ["M"] * 20, "score": 0.5})
    table["y"] = [1] * 8 + [0] * 12 + [1] * 12 + [0] * 8
    assert "Everyone has the same score" in mitigated(table, "--target y").error


def test_the_share_at_which_ties_allow_the_ratio_is_named():
    result = mitigated(holding(F=[50, 25, 25], M=[25, 25, 50]), "--target y --threshold 3").json
    assert any("only 0.50" in x and "A share of 50% gives 1.00" in x for x in result["warnings"])


def test_the_page_says_from_which_score_people_are_selected():
    done = mitigated(holding(F=[20] * 10, M=[20] * 10), "--target y --share 0.4 --html page.html")
    assert done.json["threshold_before"] == 7
    assert pd.read_csv("out.csv").query("decision == 1").score.min() == 7
    stated = re.findall(r"(?:From|Above) \d[^<]*", Path("page.html").read_text())
    assert len(stated) == 2
    assert set(stated) <= {"From 7 up", "Above 6"}
    mitigated(holding(F=[20] * 10, M=[20] * 10), "--target y --share 0.38 --html page.html")
    assert "From 7 up" in Path("page.html").read_text()


def test_the_headline_describes_the_rule_that_was_written():
    result = mitigated(holding(F=[100, 100], M=[100, 100]), "--target y --share 0.25").json
    assert written_rates().tolist() == [0.5, 0.5]
    assert "from 1.000 to 1.000" in result["findings"][0]
    assert result["after"]["attributes"][0]["impact"]["all_groups"]["ratio"] > 0.7
    assert "share selected 50.0%, not 25.0%" in " ".join(result["warnings"])


def continuous(n=1000):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": rng.choice(["F", "M", "X"], n, p=[0.45, 0.5, 0.05])})
    table["score"] = (rng.normal(size=n) + (table.g == "M")).round(2)
    return table.assign(y=(rng.logistic(size=n) < table.score).astype(int))


def test_equal_selection_needs_no_outcomes():
    result = mitigated(continuous().drop(columns="y"), "--share 0.3 --html page.html").json
    assert pd.read_csv("out.csv").decision.mean() == pytest.approx(0.3, abs=0.01)
    assert result["all_rows"]["ratio_before"] < 0.5 < 0.75 < result["all_rows"]["ratio_after"]
    assert result["all_rows"]["ratio_after"] == written_rates().min() / written_rates().max()
    assert any("probability that this ratio" in line for line in result["findings"])
    assert (result["after"]["accuracy"], result["frontier"][0]["accuracy"]) == (None, None)


def test_rows_without_an_outcome_count_in_the_held_out_rates():
    table = continuous(4000)
    result = mitigated(
        table.assign(y=table.y.where(table.score > 0.5)), "--target y --threshold 0.5"
    )
    assert result.json["before"]["positive_rate"] == pytest.approx(
        (table.score >= 0.5).mean(), abs=0.01
    )


def test_memorised_scores_get_a_warning_and_no_probability():
    table = continuous()
    done = mitigated(table.assign(score=table.y + table.score / 20), "--target y --html page.html")
    assert "look memorised" in done.json["warnings"][0]
    assert [value for key, value in done.json.items() if key.startswith("chance")] == [None] * 3
    assert not any("probability that this ratio" in line for line in done.json["findings"])


@pytest.fixture(scope="module")
def plain():
    return mitigated(continuous(300), "--target y").json


@settings(max_examples=4)
@given(st.permutations(["g", "score", "y"]), st.integers(0, 100))
def test_permuting_the_rows_or_columns_changes_no_threshold_or_probability(plain, columns, seed):
    table = continuous(300)[columns].sample(frac=1, random_state=seed)
    permuted = mitigated(table, "--target y").json
    for field in ("thresholds", "frontier"):
        pd.testing.assert_frame_equal(pd.DataFrame(plain[field]), pd.DataFrame(permuted[field]))
    for field in ("all_rows", "chance", "warnings"):
        assert plain[field] == permuted[field]


@settings(max_examples=20)  # tests/mitigation checks the same property without the command.
@given(
    st.lists(st.lists(st.integers(0, 40), min_size=4, max_size=4), min_size=2, max_size=3),
    st.sampled_from(
        [
            "--threshold 2",
            "--threshold 4",
            "--share 0.1",
            "--share 0.5",
            "--share 0.9",
            "--target y",
        ]
    ),
)
def test_on_few_distinct_scores_it_is_never_less_fair_than_one_threshold(counts, flags):
    table = holding(**dict(zip("ABC", counts, strict=False)))
    assume(len(table))
    done = mitigated(table, flags)
    assert "fault in skewcast" not in done.error
    assume(done.code == 0)
    before = rates(table, table.score >= done.json["all_rows"]["threshold_before"])
    after = written_rates()
    for old, new in ((before, after), (1 - before, 1 - after)):
        assert new.min() * old.max() >= old.min() * new.max() - 1e-9
