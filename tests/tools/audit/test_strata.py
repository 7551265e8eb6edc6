"""With `--within`, both gates and the findings cover each stratum as well as the whole."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.audits import quick_audit
from support.commands import skewcast, write

from skewcast import audit_predictions

HEADER = "job,race,n,hired"
FAIR_JOB = "a,W,500,250 / a,B,500,240"


@pytest.fixture
def audit(tmp_path):
    def run(lines, flags=""):
        path = write(tmp_path / "jobs.csv", f"{HEADER} / {lines}")
        columns = "--protected race --count n --selected hired --within job"
        return skewcast(f"audit {path} {columns} {flags}")

    return run


def test_a_ratio_that_is_met_overall_fails_if_it_is_not_met_in_a_job(audit):
    lines = "a,W,900,90 / a,B,100,2 / b,W,100,80 / b,B,900,150 / c,W,3,1 / c,B,2,0"
    done = audit(lines, "--fail-below 0.8 --json")
    assert done.code == 1
    assert done.json["attributes"][0]["impact"]["large_groups"]["ratio"] > 0.8
    gate = done.json["fail_below"]
    ratios = {each["stratum"]: each["ratio"] for each in gate["strata_below"]}
    assert ratios == pytest.approx({"a": 0.02 / 0.1, "b": 150 / 900 / 0.8})
    assert gate["strata_untested"] == [{"stratum": "c", "columns": ["race"]}]
    text = audit(lines, "--fail-below 0.8").text
    assert "NOT met. It fails where job is a (0.200 for B), b (0.208 for B)." in text
    assert "cannot be tested where job is 'c'" in text


@pytest.mark.parametrize(
    ("job", "code"),
    [
        ("b,W,4,3 / b,B,3,0", 0),
        ("b,W,40,20", 0),
        ("b,W,40,0 / b,B,40,0", 0),
        ("b,W,100,60 / b,B,5,1", 0),
        ("b,W,100,95 / b,B,9,0", 1),
    ],
)
def test_a_handful_of_people_fails_the_gate_only_beyond_chance(audit, job, code):
    done = audit(f"{FAIR_JOB} / {job}", "--fail-below 0.8")
    assert done.code == code
    assert ("cannot be tested where job is 'b'" in done.text) == (code == 0)


def test_a_gate_that_can_be_tested_in_no_job_fails(audit):
    assert audit("a,W,500,250 / b,B,500,250", "--fail-below 0.8").code == 1


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(1, 40), st.integers(0, 40)), min_size=6, max_size=6))
def test_the_gate_by_job_is_that_of_each_job_alone_and_of_all_together(cells):
    table = pd.DataFrame([(k + others + 10, k) for k, others in cells], columns=["n", "hired"])
    table = table.assign(job=list("aabbcc"), race=list("WBWBWB"))
    options = {"count": "n", "selected": "hired", "fail_below": 0.6}
    parts = [table, *(rows for _, rows in table.groupby("job"))]
    apart = [audit_predictions(part.drop(columns="job"), "race", **options) for part in parts]
    by_job = audit_predictions(table, "race", within="job", **options)
    assert by_job.fails == any(each.fails for each in apart)


def test_opposite_gaps_in_two_jobs_are_a_flag(audit):
    done = audit("a,W,100,80 / a,B,100,20 / b,W,100,20 / b,B,100,80", "--fail-on-flag")
    assert done.code == 1
    assert "Where job is b" in done.text
    assert audit(f"{FAIR_JOB} / b,W,100,20 / b,B,100,22", "--fail-on-flag").code == 0


def test_the_whole_and_the_jobs_share_alpha():
    """If each had all of this alpha of 0.2, about a third of the fair files would be flagged."""
    rng = np.random.default_rng(0)
    races, jobs, decisions = list("WB" * 8), list("aabbccdd" * 2), [1] * 8 + [0] * 8
    flags = [
        quick_audit(races, decisions, strata=jobs, counts=[*hired, *2000 - hired], alpha=0.2)[
            "flagged"
        ]
        for hired in rng.binomial(2000, np.repeat([0.2, 0.4, 0.5, 0.7], 2), (200, 8))
    ]
    assert 0.1 < np.mean(flags) < 0.2 + 2 * np.sqrt(0.2 * 0.8 / len(flags))


def test_the_findings_quote_the_gap_with_the_strongest_evidence(audit):
    lines = "a,W,50,30 / a,B,50,12 / b,W,160,112 / b,B,160,56 / b,X,10,0"
    findings = audit(lines, "--json").json["findings"]
    by_job = [line for line in findings if line.startswith("Where job is")]
    assert by_job[0].startswith("Where job is b")
    assert "35.0% for B against 70.0% for W" in by_job[0]
    assert any("rate of B differs from that of W" in line for line in findings)
