"""Values keep their type and their text on the way from a user's file to the written one."""

import json
from pathlib import Path

import joblib
import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from sklearn.linear_model import LogisticRegression
from support.commands import skewcast, write
from support.configs import loans

from skewcast import find_alternatives, read_table
from skewcast._utils.errors import SkewcastError

pytestmark = pytest.mark.usefixtures("in_empty_folder")

LOANS = loans(300)
TABLE = pd.DataFrame(
    {"sex": LOANS.gender, "score": LOANS.income / 100, "y": (LOANS.repaid == "yes").astype(int)}
)
MITIGATE = "--protected sex --target y --score score --favourable 1"


def as_workbook(rows, path="in.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize("path", ["in.csv", "in.xlsx"])
def test_remarks_in_a_column_without_a_name_are_not_used(path):
    lines = "sex,hired,, / F,1,, / F,0,,checked / M,1,,"
    write(Path("in.csv"), lines)
    as_workbook([cell or None for cell in line.split(",")] for line in lines.split(" / "))
    result = skewcast(f"audit {path} --protected sex --prediction hired --json").json
    assert (result["rows"], result["positive_rate"]) == (3, 2 / 3)


def test_a_separator_that_pushes_a_value_under_a_blank_name_is_refused():
    write(Path("in.csv"), "name,sex,hired, / Ann,F,1, / Lee, Jo,F,0, / Tom,M,1,")
    assert "row 3 has more cells" in skewcast("balance in.csv --protected sex").error


def test_stata_labels_may_repeat_or_cover_only_some_values():
    table = TABLE.assign(
        sex=(TABLE.sex == "M") + 1,
        job=TABLE.index % 3,
        pay=np.where(TABLE.index % 7, TABLE.index * 10, 999),
    )
    labels = {"sex": {1: "F", 2: "M"}, "job": {0: "other", 1: "other", 2: "clerk"}}
    table.to_stata("in.dta", write_index=False, value_labels=labels | {"pay": {999: "refused"}})
    assert list(read_table("in.dta").job[:3]) == ["other", "other", "clerk"]
    for output, read in (("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)):
        assert skewcast(f"mitigate in.dta {MITIGATE} --output {output}").code == 0
        written = read(output)
        assert list(written.sex) == list(TABLE.sex)
        assert list(written.job) == list(table.job)
        assert list(written.pay) == list(table.pay.astype(str).replace("999", "refused"))


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("0", "1"), ("no", "yes")])
@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv"])
def test_decisions_have_the_type_of_the_target(labels, suffix):
    table = TABLE.assign(y=np.array(labels)[TABLE.y])
    table.to_parquet("in.parquet")
    table.to_json("in.jsonl", orient="records", lines=True)
    table.to_csv("in.csv", index=False)
    joblib.dump(LogisticRegression(C=1e4).fit(table[["score"]], table.y), "own.pkl")
    output = "out.jsonl" if suffix == "jsonl" else "out.parquet"
    fit = f"mitigate in.{suffix} --protected sex --target y --score score --favourable {labels[1]}"
    for command in (fit, *(f"predict {x} in.{suffix}" for x in ("out.thresholds.json", "own.pkl"))):
        assert skewcast(f"{command} --output {output}").code == 0
        if suffix == "jsonl":
            rows = list(map(json.loads, Path(output).read_text().splitlines()))
        else:
            rows = pd.read_parquet(output).to_dict("records")
        assert {type(row["decision"]) for row in rows} == {type(rows[0]["y"])}
        assert np.mean([row["decision"] == row["y"] for row in rows]) > 0.6


def test_a_file_of_one_column_comes_back_with_commas():
    model = LogisticRegression().fit(TABLE[["score"]], TABLE.y)
    joblib.dump(model, "own.pkl")
    TABLE[["score"]].to_csv("in.csv", index=False)
    assert skewcast("predict own.pkl in.csv --output out.csv").code == 0
    assert list(pd.read_csv("out.csv").decision) == list(model.predict(TABLE[["score"]]))


def test_a_workbooks_errors_come_back_as_their_text():
    rows = [[*TABLE, "ratio"], *([*row, 0.5] for row in TABLE.to_numpy().tolist())]
    book = xlwt.Workbook()
    sheet = book.add_sheet("people")
    for number, row in enumerate(rows):
        for place, cell in enumerate(row[: 3 if number == 2 else 4]):
            sheet.write(number, place, cell)
    sheet.row(2).set_cell_error(3, "#DIV/0!")
    book.save("in.xls")
    rows[2][3] = "#DIV/0!"
    as_workbook(rows)
    for path in ("in.xls", "in.xlsx"):
        assert skewcast(f"mitigate {path} {MITIGATE} --output out.csv").code == 0
        assert list(pd.read_csv("out.csv").ratio[:3]) == ["0.5", "#DIV/0!", "0.5"]


def test_a_formula_without_a_stored_value_is_not_handed_back_as_a_blank():
    as_workbook([[*TABLE, "twice"], *([*row, "=B2*2"] for row in TABLE.to_numpy().tolist())])
    done = skewcast(f"mitigate in.xlsx {MITIGATE} --output out.csv")
    assert done.code == 2
    assert "cell D2 has no stored value" in done.error
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("alternatives in.csv --protected sex --target y --save test.csv", "named like a table"),
        ("alternatives in.csv --protected sex --target y --save notes", "other than a pickled"),
        (f"mitigate in.csv {MITIGATE} --output out.csv --save test.csv", "named like a table"),
        (f"mitigate in.csv {MITIGATE} --output out.csv --save notes", "other than thresholds"),
        (f"mitigate in.csv {MITIGATE} --output locked.csv", "read-only"),
    ],
)
def test_a_users_other_file_is_not_replaced(command, message):
    TABLE.to_csv("in.csv", index=False)
    files = [write(Path(name), "mine") for name in ("test.csv", "notes", "locked.csv")]
    files[-1].chmod(0o444)
    done = skewcast(command)
    assert done.code == 2
    assert message in done.error
    assert all(file.read_text() == "mine\n" for file in files)


def test_the_function_does_not_save_over_a_table_either():
    with pytest.raises(SkewcastError, match="named like a table"):
        find_alternatives(TABLE, "sex", target="y", favourable=1, save="test.csv")
