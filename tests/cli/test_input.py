"""Inputs that could silently give a wrong number, or crash without a clear message."""

import csv
import gzip
import io
import json
import os
import subprocess
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.configs import loans
from support.runs import SKEWCAST

import skewcast
from skewcast import SkewcastError, audit_predictions, measure_balance, read_table
from skewcast.cli import main
from skewcast.data import questions
from skewcast.data.reader import formats

AUDIT = ["--protected", "sex", "--target", "y", "--prediction", "p"]
STRAY = 'sex,y,p,note\nF,1,1,"tall\nM,0,0,ok\nF,0,1,ok\nM,1,1,6 ft 2"\nF,1,0,ok\nM,0,0,ok\n'
SMALL = {"sex": ["F", "M", "F", "M"], "y": [1, 0, 0, 1], "p": [1, 0, 1, 1]}
INIT = ["--target", "repaid", "--protected", "gender", "region"]


@pytest.fixture
def command(tmp_path, capsys):
    """Run a command on a file with the given content, and return its JSON or its error."""

    def run(content, *arguments, name="audit"):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        code = main([name, str(path), *arguments, "--json"])
        output = capsys.readouterr()
        assert code == (2 if output.err else 0)
        return output.err or json.loads(output.out)

    return run


def sizes(report):
    return {group["values"][0]: group["n"] for group in report["attributes"][0]["groups"]}


def workbook(rows, *merged):
    book, output = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(output)
    return output.getvalue()


@pytest.mark.parametrize("separator", ",\t")
def test_stray_quotes_swallow_no_rows(command, separator):
    message = command(STRAY.replace(",", separator), *AUDIT)
    assert "a quote in row 2 makes one cell of 4 lines" in message


def test_a_real_cell_of_several_lines_is_read_and_noted(command):
    text = 'sex,y,p,note\nF,1,1,"Nice\nclean, quiet, cheap, near"\nM,0,0,ok\n'
    report = command(text, *AUDIT)
    assert sizes(report) == {"F": 1, "M": 1}
    assert "several lines" in report["notes"][0]


@pytest.mark.parametrize("form", [",", ";", "xlsx"])
def test_an_unused_column_decides_no_decimal_mark(command, form):
    table = pd.DataFrame({**SMALL, "p": ["7.125", "2.375", "1.125", "8.500"], "codes": "1,2"})
    if form == "xlsx":
        content = workbook([list(table), *table.astype({"p": float}).to_numpy().tolist()])
    else:
        content = table.to_csv(index=False, sep=form)
    marks = ["--decimal", ","] * (form == "xlsx")
    result = command(content, *AUDIT, "--threshold", "5", *marks)
    assert "--decimal" in result if form == ";" else result["positive_rate"] == 0.5


def test_a_firm_called_total_is_a_row_and_a_long_cell_is_read(command):
    text = f"firm,sex,y,p\n{'x' * 150_000},F,1,1\nb,M,0,0\nTotal,M,1,1\n"
    assert sizes(command(text, *AUDIT)) == {"F": 1, "M": 2}


@pytest.mark.parametrize("threshold", [0.7, np.float32(0.7)])
def test_single_precision_scores_reach_their_threshold(threshold):
    table = {**SMALL, "p": np.float32([0.7, 0.2, 0.9, 0.7])}
    report = audit_predictions(table, "sex", target="y", prediction="p", threshold=threshold)
    assert json.loads(report.to_json())["positive_rate"] == 0.75


def test_a_missing_code_matches_by_its_number(command):
    for more in (["--bands", "age=40"], []):
        options = ["--protected", "age", "--missing", "-999", *more]
        report = command("age,x\n30.0,a\n50.0,b\n-999.0,c\n", *options, name="balance")
        assert list(sizes(report).values()) == [1, 1]
        assert report["attributes"][0]["rows_unknown"] == 1


def test_one_missing_label_is_not_its_letters():
    report = measure_balance({"g": ["A", "B", "NA"]}, "g", missing="NA")
    assert sizes(report.to_dict()) == {"A": 1, "B": 1}


def test_merged_cells_count_for_each_row(command):
    rows = [["sex", "y", "p"], *([sex, y, 1] for sex in "FM" for y in (0, 1, 1))]
    assert sizes(command(workbook(rows, "A2:A4", "A5:A7"), *AUDIT)) == {"F": 3, "M": 3}


def test_a_small_western_file_keeps_its_cells(command):
    text = "statut;y\nréfugié;1\ncitoyen;0\nréfugié;0\n".encode("cp1252")
    report = command(text, "--protected", "statut", name="balance")
    assert sizes(report) == {"citoyen": 1, "réfugié": 2}
    assert "not UTF-8" in report["notes"][0]


def test_ordered_categories_keep_their_order_and_their_empty_levels():
    ages = pd.Series([5, 7, 50, 60])
    table = {"age": ages, "cut": pd.cut(ages, [0, 10, 20, 99], labels=["young", "teen", "old"])}
    cut = measure_balance(table, "cut").to_dict()
    banded = measure_balance(table, "age", bands={"age": [10, 20]}).to_dict()
    assert list(sizes(cut).items()) == [("young", 2), ("teen", 0), ("old", 2)]
    assert cut["attributes"][0]["balance"] == banded["attributes"][0]["balance"]


def test_declared_missing_values_in_the_first_row_are_no_second_header(command):
    text = "sex,y,p\nX,unknown,unknown\n" + "F,1,1\nM,0,0\n" * 3
    assert "second header" in command(text, *AUDIT)
    assert command(text, *AUDIT, "--missing", "unknown")["rows_without_outcome"] == 1


def test_a_file_without_a_header_can_have_its_columns_named(command):
    text, options = "31, F, yes\n45, M, no\n", ["--protected", "sex"]
    assert "no header, name its columns with --names" in command(text, *options, name="balance")
    report = command(text, *options, "--names", "age", "sex", "y", name="balance")
    assert sizes(report) == {"F": 1, "M": 1}


def test_stata_a_folder_of_parts_and_standard_input(tmp_path):
    table = pd.DataFrame(SMALL)
    table.to_stata(tmp_path / "a.dta", write_index=False)
    table.to_parquet(tmp_path / "parts", partition_cols=["sex"])
    for name in ("a.dta", "parts"):
        assert sizes(measure_balance(read_table(tmp_path / name), "sex").to_dict()) == {
            "F": 2,
            "M": 2,
        }
    piped = subprocess.check_output(
        [*SKEWCAST, "audit", "-", *AUDIT, "--json"], input=table.to_csv().encode()
    )
    assert sizes(json.loads(piped)) == {"F": 2, "M": 2}


@pytest.mark.parametrize(
    ("content", "more", "message"),
    [
        (
            "% About\n@RELATION a\n@attribute sex {F,M}\n",
            [],
            "ARFF, a format that is not supported",
        ),
        (b"$FL2@(#) SPSS DATA FILE", [], "SPSS, a format that is not supported"),
        ("sex:y:p\nF:1:1\n", [], "--separator"),
        (pd.DataFrame(SMALL).to_csv(), ["--bands", "sex=1", "--bands", "sex=2"], "'sex' twice"),
        (pd.DataFrame(SMALL).to_csv(), ["--html", "."], "Name a file"),
        (gzip.compress(b"0" * 10**6, mtime=0), [], "unpacks to over"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_one_message_and_exit_code_2(command, monkeypatch, content, more, message):
    monkeypatch.setattr(formats, "MAX_UNPACKED", 10**5)
    assert message in command(content, *AUDIT, *more)


@pytest.mark.parametrize("fault", [MemoryError, KeyError])
def test_no_crash_passes_for_a_finding(command, monkeypatch, fault):
    def broken(*_, **__):
        raise fault

    monkeypatch.setattr(questions, "read_file", broken)
    assert command("", *AUDIT).count("\n") == 1


def test_one_group_fails_the_gate_and_a_page_goes_through_a_link(tmp_path):
    data = tmp_path / os.fsdecode(b"caf\xe9.csv")
    data.write_text("sex,y,p\nF,1,1\nF,0,0\n")
    (link := tmp_path / "link.html").symlink_to(tmp_path / "page.html")
    assert main(["audit", str(data), *AUDIT, "--fail-on-flag", "--html", str(link)]) == 1
    assert link.is_symlink()
    assert "<h1>" in (tmp_path / "page.html").read_text()


def test_an_option_without_effect_is_noted(command):
    assert (
        "sheet does not apply"
        in command(pd.DataFrame(SMALL).to_csv(), *AUDIT, "--sheet", "a")["notes"][0]
    )


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, dict])
def test_other_tables_and_numpy_scalars(kind):
    options = {"target": "y", "prediction": "p", "bands": {"age": 40}}
    table = {**SMALL, "age": [20, 30, 50, 60]}
    expected = audit_predictions(pd.DataFrame(table), "age", seed=1, min_size=3, **options)
    given = audit_predictions(kind(table), "age", seed=np.int64(1), min_size=np.int8(3), **options)
    assert given.to_json() == expected.to_json()


@pytest.mark.parametrize(
    "wrong",
    [
        *({"table": "a.csv"}, {"table": {"sex": [1], "y": [1, 2]}}, {"protected": None}),
        *({"seed": "x"}, {"min_size": None}, {"alpha": "1"}, {"bands": [40]}, {"threshold": "x"}),
        *({"bands": {"sex": "a"}}, {"missing": object()}, {"table": {**SMALL, "sex": [[1]] * 4}}),
    ],
)
def test_anything_else_is_a_skewcast_error(wrong):
    with pytest.raises(SkewcastError):
        audit_predictions(
            **{"table": SMALL, "protected": "sex", **wrong}, target="y", prediction="p"
        )


@pytest.mark.parametrize(("options", "x"), [({"epochs": 0}, 1), ({}, "a"), ({}, np.nan)])
def test_the_estimator_raises_it_too(options, x):
    with pytest.raises(SkewcastError):
        skewcast.EthicalAdversaryClassifier(**options).fit(
            [[x]] * 4, SMALL["y"], sensitive_features=SMALL["sex"]
        )


def init(tmp_path, capsys, table, *more):
    table.to_csv(tmp_path / "a.csv", index=False)
    code = main(["init", str(tmp_path / "study"), "--data", str(tmp_path / "a.csv"), *INIT, *more])
    return code, "".join(capsys.readouterr())


@pytest.mark.parametrize("word", ["unknown", "inf"])
def test_words_among_a_predictors_numbers_are_named(tmp_path, capsys, word):
    table = loans().astype({"income": object})
    table.loc[::6, "income"] = word
    code, message = init(tmp_path, capsys, table)
    assert (code, "--missing" in message) == (2, True)
    assert "income (84)" in init(tmp_path, capsys, table, "--missing", word)[1]


def test_a_predictor_with_bracketed_negatives_is_one(tmp_path, capsys):
    table = loans().assign(balance=[f"({i}.5)" if i % 3 else f"{i}.5" for i in range(500)])
    assert "The predictors are income, debt, balance" in init(tmp_path, capsys, table)[1]


def test_init_refuses_too_many_features_and_pipes_and_spells_out_escape_codes(tmp_path, capsys):
    wide = loans().assign(**{f"c{i}": [f"v{j % 100}" for j in range(500)] for i in range(30)})
    assert "over 500 features" in init(tmp_path, capsys, wide)[1]
    os.mkfifo(tmp_path / "pipe")
    assert main(["init", str(tmp_path / "study"), "--data", str(tmp_path / "pipe"), *INIT]) == 2
    assert "needs a file" in capsys.readouterr().err
    assert (
        r"\x1b[2Jdebt" in init(tmp_path, capsys, loans().rename(columns={"debt": "\x1b[2Jdebt"}))[1]
    )


LABELS = ["a,b", 'say "x"', '"', "x;y", "t|u", "NA", "01", "é", "中文", "=1", "Total", "two\nlines"]
REMARKS = st.sampled_from([*LABELS, "", " ", "1,2", "F,1,ok\nM,0,ok", "\t", "7.125", "#"])


def delimited(separator, **dialect):
    def write(table):
        return table.to_csv(index=False, sep=separator, **dialect).encode()

    return write


WRITERS = {
    "csv": delimited(","),
    "quoted": delimited(";", quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "tsv": delimited("\t"),
    "utf-16": lambda table: delimited("|")(table).decode().encode("utf-16"),
    "gzip": lambda table: gzip.compress(delimited(",")(table)),
    "jsonl": lambda table: table.to_json(orient="records", lines=True).encode(),
    "parquet": lambda table: table.to_parquet(),
    "xlsx": lambda table: workbook([list(table), *table.replace("=1", "1=").to_numpy().tolist()]),
}


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=40)
@given(st.lists(st.tuples(REMARKS, st.sampled_from(LABELS), REMARKS), min_size=1, max_size=12))
def test_random_tables_give_back_their_counts_or_a_refusal(tmp_path_factory, form, rows):
    table = pd.DataFrame(rows, columns=["before", "group", "after"]).replace("=1", "1=").assign(y=1)
    (path := tmp_path_factory.mktemp("table") / "data").write_bytes(WRITERS[form](table))
    try:
        read = read_table(path, columns=["group", "y"], only=True)
    except SkewcastError as error:
        assert "look like rows" in str(error)  # noqa: PT017
        return
    counted = Counter(label.replace("\n", " ") for label in table.group)
    if sizes(measure_balance(read, "group", keep=LABELS).to_dict()) != counted:
        assert table.group.iloc[-1] == "Total"
        assert "footer" in read.attrs["notes"][-1]
