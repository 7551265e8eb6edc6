"""An employer's export: jobs, two spellings of one category, tiny categories, and tiers."""

import json
import re
import shlex
from html import unescape

import numpy as np
import pandas as pd
import pytest

from skewcast import SkewcastError, audit_predictions
from skewcast.cli import main

ASIAN = "Asian (Not Hispanic or Latino)"
ITEMS = "employer tool auditor audit_date first_use_date data_source data_explanation"
ABOUT = dict.fromkeys(ITEMS.split(), "stated")
PROTECTED = ["gender_cd", "eeo_grp"]


def export(n=4000):
    """Women do worse in one job, and better in the others."""
    rng = np.random.default_rng(0)
    job = rng.choice(["Engineering", "Sales", "Support"], n, p=[0.2, 0.4, 0.4])
    sex = rng.choice(["Female", "Male"], n)
    race = rng.choice(["White", "Black", ASIAN], n).astype(object)
    score = rng.normal(size=n) + (sex == "Female") * np.where(job == "Engineering", -0.6, 0.15)
    race[:9], score[:9] = "Pacific Islander", 2
    tier = np.select([score > 0.8, score > -0.3], ["high", "middle"], "low")
    result = np.where(score > 0.3, "Advance", "Reject")
    columns = {"job_fam": job, "gender_cd": sex, "eeo_grp": race, "ai_rec": result, "tier": tier}
    return pd.DataFrame(columns)


def audit(**options):
    options = {"prediction": "ai_rec", "favourable": "Advance"} | options
    return audit_predictions(export(), PROTECTED, **options)


def rows_under(page, *headings):
    """The cells of the first table after these headings, by each row's first."""
    for heading in headings:
        page = page[page.index(f">{heading}</h") :]
    table = page[: page.index("</table>")]
    rows = (re.findall(r"(?s)<t[dh]\b[^>]*>(.*?)</t[dh]>", row) for row in table.split("<tr")[1:])
    return {cells[0]: cells[1:] for cells in ([unescape(c) for c in row] for row in rows)}


def ratios(table, column, selected):
    rates = selected.groupby(table[column]).mean()
    return {label: f"{rate / rates.max():.3f}" for label, rate in rates.items()}


def test_a_summary_refuses_two_spellings_and_its_remedy_gives_the_clean_files_result(
    tmp_path, capsys
):
    table = export()
    table.loc[::5] = table.replace({"Female": "F", "Male": "M", ASIAN: "Asian"})
    table.to_csv(file := tmp_path / "export.csv", index=False)
    command = ["audit", str(file), "--protected", *PROTECTED, "--prediction", "ai_rec", "--json"]
    command += ["--favourable", "Advance", "--summary", str(tmp_path / "summary.html")]
    assert main(command) == 2
    remedy = re.search(r"Merge them with (.*)\. If", capsys.readouterr().err)[1]
    assert main([*command, *shlex.split(remedy)]) == 0
    assert json.loads(capsys.readouterr().out)["attributes"] == audit().to_dict()["attributes"]
    for wrong, message in (["Fe=Female"], "has no label 'Fe'"), (["F"], "--relabel takes a column"):
        assert main([*command, "--relabel", "gender_cd", *wrong]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "are_one"),
    [
        (("Black", "Black or African American"), True),
        (("Hispanic/Latino", "Hispanic or Latino"), True),
        (("White, non-Hispanic", "Caucasian"), True),
        (("Woman", "female"), True),
        (("1", "01"), True),
        (("Hispanic", "Not Hispanic"), False),
        (("Hispanic or Latino", "Not Hispanic or Latino"), False),
        (("White (Hispanic)", "White (Not Hispanic)"), False),
        (("Asian", "Asian or Pacific Islander"), False),
        (("1-5", "15"), False),
        (("< 40", "> 40"), False),
    ],
)
def test_only_labels_that_are_plainly_one_are_refused(labels, are_one):
    table = pd.DataFrame(
        {"sex": ["x", "y"] * 40, "g": np.repeat(labels, 40), "d": [0, 0, 1, 1] * 20}
    )
    report = audit_predictions(table, ["sex", "g"], prediction="d", favourable=1)
    if are_one:
        with pytest.raises(SkewcastError, match="one category twice"):
            report.to_summary(ABOUT)
    else:
        assert "By sex and" in report.to_summary(ABOUT)


def test_each_job_has_its_tables_and_a_gap_in_one_opens_the_audit():
    report, table = audit(within="job_fam"), export()
    page = report.to_summary(ABOUT)
    for job, own in table.groupby("job_fam"):
        shown = rows_under(page, f"Results: {job}", "By sex")
        expected = ratios(own, "gender_cd", own.ai_rec == "Advance")
        assert {sex: shown[sex][-1] for sex in expected} == expected
    assert "No gap" not in report.findings[0]
    assert "Where job_fam is Engineering" in str(report).partition("The table has")[0]


def test_small_categories_are_excluded_only_for_a_reason():
    table = export()
    for reason, rows in ({}, table), ({"exclusion_reason": "Too few."}, table[9:]):
        shown = rows_under(audit().to_summary(ABOUT | reason), "Results", "By race and ethnicity")
        assert shown.pop("Race and ethnicity") == [
            "People",
            "Selected",
            "Selection rate",
            "Impact ratio",
        ]
        expected = {"Pacific Islander": "excluded"} | ratios(
            rows, "eeo_grp", rows.ai_rec == "Advance"
        )
        assert {label: cells[-1] for label, cells in shown.items()} == expected


def test_each_class_gets_its_tables():
    report, table = audit(prediction="tier", favourable=None), export()
    page = report.to_summary(ABOUT)
    for tier in ("high", "middle", "low"):
        shown = rows_under(page, f"Results for the class {tier}", "By sex")
        expected = ratios(table, "gender_cd", table.tier == tier)
        assert {sex: shown[sex][-1] for sex in expected} == expected
    assert "sorts people into 3 classes" in report.findings[0]


def test_a_gap_in_any_class_is_flagged_but_a_stray_label_is_no_class():
    tiers = ["a"] * 200 + ["b"] * 300 + ["c"] * 100 + ["a"] * 200 + ["b"] * 100 + ["c"] * 300
    table = pd.DataFrame({"g": np.repeat(["x", "y"], 600), "tier": tiers})
    report = audit_predictions(table, "g", prediction="tier")
    assert report.flagged
    assert "Groups get 'b', 'c' at rates that differ" in report.findings[0]
    assert not audit_predictions(table, "g", prediction="tier", favourable="a").flagged
    for stray in ({"a": "yes", "b": "no"}, {"c": "N/A"}, {"c": "Unknown"}):
        with pytest.raises(SkewcastError, match="must have two values"):
            audit_predictions(table.replace(stray), "g", prediction="tier")


def test_the_page_has_the_auditors_statements_and_names_no_flag_or_column():
    statements = {"statements": ["We are <independent>.", "We built nothing."]}
    page = audit(within="job_fam").to_summary(ABOUT | statements)
    text = re.sub(r"(?s)<style.*</style>|<[^>]*>", " ", page)
    assert "We are &lt;independent&gt;." in text
    assert "We built nothing." in text
    assert not re.search("|".join([*export().columns, "--[a-z]"]), text)
