import re
from datetime import date
from html import unescape

import pandas as pd
import pytest
from support.commands import skewcast, write

from skewcast import SkewcastError, audit_predictions, measure_balance

COUNTS = (
    "sex,race,applicants,hired / f,A,400,100 / m,A,400,200 / f,B,90,45 / m,B,90,27 / m,<C>,10,9 / "
    ",A,7,7 / f,,3,0"
)
OPTIONS = "--protected sex race --count applicants --selected hired"
ABOUT = """
employer: No
tool: 1.10
auditor: <i>Checks & Co</i>
audit_date: 2026-03-01
first_use_date: May 2025
data_source: Our own applications.
data_explanation: All of 2025.
exclusion_reason: Too few for a rate.
"""


def rows_of(page):
    rows = re.findall(r"<tr>(.*?)</tr>", page)
    return [[unescape(cell) for cell in re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", r)] for r in rows]


@pytest.fixture
def summarise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(more="", about=None, counts=COUNTS):
        write(tmp_path / "counts.csv", counts)
        if about is not None:
            (tmp_path / "about.yaml").write_text(about)
            more += " --about about.yaml"
        done = skewcast(f"audit counts.csv {OPTIONS} --summary s.html {more}")
        return done, (tmp_path / "s.html").read_text() if (tmp_path / "s.html").exists() else None

    return run


def test_it_has_what_the_rule_asks_for(summarise):
    done, page = summarise(about=ABOUT)
    assert (done.code, done.error) == (0, "")
    rows = rows_of(page)
    for row in [
        ["Employer or agency", "No"],
        ["Tool", "1.10"],
        ["Auditor", "<i>Checks & Co</i>"],
        ["Date of the audit", "2026-03-01"],
        ["By sex", "993", "7", "1,000"],
        ["By race", "997", "3", "1,000"],
        ["By sex and race", "990", "10", "1,000"],
        ["f", "493", "145", "29.4%", "0.623"],
        ["B", "180", "72", "40.0%", "1.000"],
        ["f", "A", "400", "100", "25.0%", "0.500"],
        ["m", "<C>", "10", "9", "90.0%", "excluded"],
    ]:
        assert row in rows
    assert all(text in page for text in ("May 2025", "All of 2025.", "Too few for a rate."))
    assert not re.search("not stated|<i>|<C>|http|src=|four fifths|FLAG|passes|fails", page)


def test_a_missing_item_is_not_stated_and_warned_of(summarise):
    done, page = summarise("--json", "employer: A firm\nauditor:\n")
    assert done.json["rows"] == 1000
    assert page.count("not stated") == 6
    assert ["Date of the audit", "not stated"] in rows_of(page)
    assert all(key in done.error for key in ("'auditor'", "'audit_date'"))
    assert "employer" not in done.error


def test_no_unknown_people_and_a_suppressed_count_are_both_said(summarise):
    counts = "sex,race,applicants,hired / f,A,40,10 / m,A,40,20 / f,B,40,20 / m,B,N/A,N/A"
    done, page = summarise(counts=counts)
    assert page.count("People of unknown category, not in this table: 0.") == 3
    assert ["m", "B", "not reported", "not reported", "–", "–"] in rows_of(page)
    assert "excluded" not in page
    assert "exclusion_reason" not in done.error


def test_scores_are_counted_above_the_whole_samples_median_and_no_row_is_shown():
    table = pd.DataFrame({"sex": list("ffffmmmm"), "s": [1, 2, 3, 7.75, 4, 5, 6, 8.25]})
    report = audit_predictions(table, "sex", prediction="s", threshold="median", favourable=1)
    with pytest.warns(UserWarning, match="not stated|The rule asks for sex") as caught:
        page = report.to_summary({"audit_date": date(2026, 3, 1)})
    assert len(caught) == 2
    rows = rows_of(page)
    assert ["Sex", "People", "Scoring above the median", "Scoring rate", "Impact ratio"] in rows
    assert ["f", "4", "1", "25.0%", "0.333"] in rows
    assert ["Date of the audit", "2026-03-01"] in rows
    assert "median score of the full sample is 4.5" in page
    assert "7.75" not in page


@pytest.mark.parametrize(
    ("more", "about", "message"),
    [
        ("--html p.html", "auditer: x", "Did you mean 'auditor'?"),
        ("", "tool: [a, b]", "tool must be one piece of text"),
        ("", "just words", "must have lines such as"),
        ("", "tool: 'open", "Could not read about.yaml"),
        ("--about nowhere.yaml", None, "Could not read nowhere.yaml"),
        ("--html s.html", None, "--summary would overwrite --html's file"),
        ("--summary counts.csv", None, "--summary would overwrite the data"),
        ("--summary about.yaml", ABOUT, "--summary would overwrite --about's file"),
    ],
)
def test_bad_input_writes_nothing(summarise, tmp_path, more, about, message):
    done, _ = summarise(more, about)
    assert (done.code, done.output, list(tmp_path.glob("*.html"))) == (2, "", [])
    assert message in done.error


def test_only_an_audit_of_decisions_has_one():
    with pytest.raises(SkewcastError, match="needs an audit of decisions"):
        measure_balance(pd.DataFrame({"sex": ["f", "m"]}), "sex").to_summary({})


def test_everyone_is_counted_once_in_each_table():
    cells = [("f", "A", 1)] * 40 + [("m", "B", 0)] * 30 + [("m", None, 1)] * 5
    cells += [("f", "B", None)] * 11 + [(None, "A", None)] * 8 + [("Unknown", "A", 0)] * 6
    table = pd.DataFrame(cells, columns=["sex", "race", "hired"])
    report = audit_predictions(table, ["sex", "race"], prediction="hired", favourable=1)
    with pytest.warns(UserWarning, match="not stated"):
        rows = rows_of(report.to_summary())
    assert ["By sex", "75", "14", "11", "100"] in rows
    assert ["By race", "76", "5", "19", "100"] in rows
    assert ["By sex and race", "70", "19", "11", "100"] in rows


@pytest.mark.parametrize(
    ("about", "message"),
    [
        ("audit_date: 2025\ntool: a\naudit_date: 2026", "in line 1, and again in line 3"),
        ("tool: a\nemployer: Store #12", "in line 2, a # would cut the text short"),
    ],
)
def test_an_about_file_that_would_lose_text_is_refused(summarise, about, message):
    done, page = summarise(about=about)
    assert (message in done.error, page) == (True, None)


def test_a_number_sign_in_quotes_and_a_line_of_comment_are_fine(summarise):
    _, page = summarise(about='# Ours\nemployer: "Store #12"\ntool: C#\n# The end')
    assert {"Store #12", "C#"} <= {row[-1] for row in rows_of(page)}


def test_a_large_median_is_given_in_full():
    table = {"sex": list("fmf"), "s": [5, 1_235_067, 2_000_000]}
    report = audit_predictions(table, "sex", prediction="s", threshold="median", favourable=1)
    with pytest.warns(UserWarning, match="not stated|The rule asks"):
        assert "full sample is 1,235,067." in report.to_summary()
    assert "e+06" not in report.to_html()
