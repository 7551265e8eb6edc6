"""Blanks, non-answers and tables of counts: each person counts once, and in the right group."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support.commands import skewcast, write
from support.configs import loans
from support.estimators import with_a_proxy

from skewcast import AlternativeSearch, SkewcastError, audit_predictions, measure_balance

pytestmark = pytest.mark.usefixtures("in_empty_folder")

# Bickel, Hammel and O'Connell (1975): the admitted and the rejected, in departments A to F.
BERKELEY = {
    "Male": [512, 313, 353, 207, 120, 205, 138, 279, 53, 138, 22, 351],
    "Female": [89, 19, 17, 8, 202, 391, 131, 244, 94, 299, 24, 317],
}


def lowest(result):
    return result["attributes"][0]["impact"]["all_groups"]["ratio"]


def with_a_third_label(label, **options):
    table = {"sex": ["F", "M", label], "n": [1000, 1000, 200], "hired": [370, 400, 130]}
    return audit_predictions(table, "sex", count="n", selected="hired", **options).to_dict()


@pytest.mark.parametrize(("mark", "other"), [("Yes", "no"), ("1", "0"), ("x", "no")])
def test_a_decision_with_one_value_and_blanks_is_refused_until_the_blank_is_named(mark, other):
    hired = [mark] * 50 + [""] * 50 + [mark] * 20 + [""] * 80
    pd.DataFrame({"sex": list("M" * 100 + "F" * 100), "hired": hired}).to_csv("in.csv", index=False)
    audit = f"audit in.csv --protected sex --prediction hired --favourable {mark} --json"
    refused = skewcast(f"{audit} --fail-below 0.8")
    assert refused.code == 2
    assert f"--blank hired={other}" in refused.error
    assert lowest(skewcast(f"{audit} --blank hired={other}").json) == pytest.approx(0.4)
    assert skewcast(f"{audit} --missing ''").json["rows_without_decision"] == 130


@pytest.mark.parametrize(
    "flags",
    [
        "audit --target repaid --prediction marked",
        "audit --target marked --prediction repaid",
        "audit --prediction repaid --compare marked",
        "forecast --target marked",
    ],
)
def test_so_is_any_other_column_of_outcomes(flags):
    table = loans()
    table.assign(marked=table.repaid.where(table.repaid == "yes")).to_csv("in.csv", index=False)
    command, flags = flags.split(" ", 1)
    assert "--blank marked=no" in skewcast(f"{command} in.csv --protected gender {flags}").error


@pytest.mark.parametrize(
    "label",
    [
        *("Unknown", "Choose not to disclose", "Did not self-identify", "Opt out", "Not recorded"),
        *("Decline to state", "Prefer not to say", "N/A", "?", "NULL", "I don't wish to answer"),
        *("Sex Not Available", "NOT_SPECIFIED", "PreferNotToSay", "Declined to Self Identify"),
        *("Information not provided by applicant in mail, Internet, or telephone application",),
        *("(blank)", "Refused", "No response", "Undisclosed", "I choose not to self-identify"),
    ],
)
def test_a_non_answer_is_unknown_unless_it_is_kept(label):
    result = with_a_third_label(label)
    assert (lowest(result), result["attributes"][0]["rows_unknown"]) == (pytest.approx(0.925), 200)
    assert lowest(with_a_third_label(label, keep=[label])) == pytest.approx(370 / 650)


@pytest.mark.parametrize(
    "label", ["Non-binary", "Not Hispanic or Latino", "Other", "Prefer to self-describe", "No"]
)
def test_a_real_class_stays(label):
    assert with_a_third_label(label)["attributes"][0]["rows_unknown"] == 0


@pytest.mark.parametrize("label", ["NA", "None", "U", "Other/Unknown", "No known disability"])
def test_a_label_that_may_be_either_is_refused(label):
    with pytest.raises(SkewcastError, match=r"keep=.* missing="):
        with_a_third_label(label)
    assert lowest(with_a_third_label(label, missing=[label])) == pytest.approx(0.925)
    assert lowest(with_a_third_label(label, keep=[label])) == pytest.approx(370 / 650)


def test_a_search_takes_no_non_answer_as_its_benchmark():
    X, y, sex = with_a_proxy()
    search = AlternativeSearch(LogisticRegression(), random_state=0)
    search.fit(X, y, sensitive_features=sex.mask(X.merit > 1, "Unknown"))
    assert search.groups_["values"].tolist() == [["F"], ["M"]]


def test_saved_thresholds_keep_their_own_for_a_non_answer():
    groups = [{"values": [g], "n": 50, "threshold": t} for g, t in (("F", 0.2), ("Unknown", 0.9))]
    saved = {"format_version": 1, "score": "s", "protected": ["sex"], "bands": {}, "missing": []}
    saved |= {"labels": ["0", "1"], "min_ratio": 0.9, "groups": groups}
    Path("saved.json").write_text(json.dumps(saved))
    write(Path("in.csv"), "sex,s / F,0.8 / Unknown,0.8")
    assert skewcast("mitigate in.csv --apply saved.json --output out.csv").code == 0
    assert pd.read_csv("out.csv").decision.tolist() == [1, 0]
    write(Path("in.csv"), " / ".join(["sex,s", *["Female,0.4", "Unknown,0.8"] * 10]))
    renamed = skewcast("mitigate in.csv --apply saved.json --output out.csv")
    assert "no threshold for 'Female', and no row has 'F'" in renamed.error


@pytest.mark.parametrize(
    ("name", "row_names"), [("Freq", False), ("Freq", True), ("Anzahl", False)]
)
def test_a_table_of_counts_is_refused_until_they_are_named(name, row_names):
    rows = [
        (("Admitted", "Rejected")[i % 2], sex, "ABCDEF"[i // 2], n)
        for sex, counts in BERKELEY.items()
        for i, n in enumerate(counts)
    ]
    pd.DataFrame(rows, columns=["Admit", "Gender", "Dept", name]).to_csv("in.csv", index=row_names)
    audit = "audit in.csv --protected Gender --prediction Admit --favourable Admitted --json"
    for command in (f"{audit} --fail-below 0.8", "balance in.csv --protected Gender"):
        assert f"--count {name}" in skewcast(command).error
    forecast = "forecast in.csv --protected Gender --target Admit --positive Admitted"
    assert "table of counts" in skewcast(forecast).error
    assert lowest(skewcast(f"{audit} --count {name}").json) == pytest.approx(0.682, abs=0.0005)
    assert skewcast(f"{audit} --count 1").json["rows"] == 24


def test_so_is_a_long_one():
    cells = pd.MultiIndex.from_product([["F", "M"], range(60), range(50), [0, 1]])
    table = cells.to_frame(name=["sex", "job", "site", "hired"]).assign(count=7)
    table.to_csv("in.csv", index=False)
    assert "--count count" in skewcast("audit in.csv --protected sex --prediction hired").error


@pytest.mark.parametrize("n", [30, 500])
def test_people_with_a_column_named_like_counts_are_people(n):
    table = loans(n).assign(total=np.arange(n) * 7 % 100)
    assert measure_balance(table, "gender").to_dict()["rows"] == n


@pytest.mark.parametrize(
    "flags", ["--score income --score debt", "--score income --within a --within b"]
)
def test_a_second_column_does_not_replace_the_first(flags):
    loans().to_csv("in.csv", index=False)
    assert "can be given once" in skewcast(f"audit in.csv --protected gender {flags}").error


def test_too_many_strata_are_named_as_such():
    with pytest.raises(SkewcastError, match="'id' has 500 different values, and within= takes"):
        audit_predictions(loans(), "gender", prediction="repaid", within="id")
