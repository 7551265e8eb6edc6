"""The rows that `mitigate` hands back, and the thresholds that it saves and applies."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import skewcast, write

from skewcast import read_table

SAVED = {
    "format_version": 1,
    "score": "score",
    "protected": ["g"],
    "bands": {},
    "missing": [],
    "labels": ["no", "yes"],
    "min_ratio": 0.9,
    "groups": [
        {"values": ["1"], "n": 50, "threshold": 0.4},
        {"values": ["2"], "n": 50, "threshold": 0.6},
    ],
}
LONG_IDS = [1234567890123456789, None, 1234567890123456790]


@pytest.fixture(autouse=True, scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("mitigate"))
        yield


def applied(file, output="out.csv", flags="", **changes):
    Path("saved.json").write_text(json.dumps(SAVED | changes))
    Path(output).unlink(missing_ok=True)
    return skewcast(f"mitigate {file} --apply saved.json --output {output} {flags}")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_a_csv_keeps_its_dialect_and_labels_and_can_be_audited_and_applied(encoding):
    rng = np.random.default_rng(0)
    lines = [';âge;"résultat";score']
    for number, score in enumerate(rng.random(200)):
        outcome = "+ve" if rng.random() < score else "-ve"
        age = "-25 years" if number % 2 else "25+ years"
        lines.append(f'00{number};{age};"{outcome}";{score:.4f}'.replace(".", ","))
    Path("in.csv").write_bytes("".join(f"{line}\r\n" for line in lines).encode(encoding))
    columns = f"--protected âge --target résultat --positive +ve --encoding {encoding}"
    columns += " --favourable +ve"
    assert skewcast(f"mitigate in.csv {columns} --score score --output fair.csv").code == 0

    written = Path("fair.csv").read_bytes()
    kept, _, added = zip(
        *(x.rpartition(";") for x in written.decode(encoding).split("\r\n")), strict=True
    )
    assert written.decode(encoding).encode(encoding) == written
    assert (list(kept[:-1]), set(added[:-1])) == (lines, {"decision", "+ve", "-ve"})
    assert skewcast(f"audit fair.csv {columns} --prediction decision --json").json["accuracy"] > 0.6
    again = (
        f"mitigate fair.csv --apply fair.thresholds.json --output again.csv --encoding {encoding}"
    )
    assert "WARNING" not in skewcast(again).text
    assert read_table("again.csv").decision_2.tolist() == list(added[1:-1])


def test_a_label_that_would_run_as_a_formula_is_escaped_and_still_audited():
    write(Path("in.csv"), "g,score,y / 1,0.5,=A1 / 2,0.5,no")
    assert applied("in.csv", labels=["no", "=A1"]).code == 0
    assert Path("out.csv").read_text().splitlines()[1] == "1,0.5,=A1,'=A1"
    audit = "audit out.csv --protected g --target y --positive =A1 --prediction decision --json"
    assert skewcast(audit).json["accuracy"] == 1


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            "Title /  / g,score,x / 1,0.5 /  / 2,0.5,a",
            "g,score,x,decision / 1,0.5,,yes / 2,0.5,a,no",
        ),
        ("g,score / r1,1,0.5 / r2,2,0.5", "g,score,decision / r1,1,0.5,yes / r2,2,0.5,no"),
        ("g\tscore\t / 1\t0,5\t / 2\t0,5\t", 'g,score,decision / 1,"0,5",yes / 2,"0,5",no'),
    ],
)
def test_the_decision_lands_under_its_name_in_an_untidy_file(lines, expected):
    write(Path("in.txt"), lines)
    assert applied("in.txt").code == 0
    assert Path("out.csv").read_text().splitlines() == expected.split(" / ")


@pytest.mark.parametrize("source", ["in.parquet", "in.jsonl"])
def test_long_ids_and_types_survive_in_every_format(source):
    table = pa.table(
        {"id": LONG_IDS, "g": [1, 2, 2], "score": [0.5, 0.5, 0.7], "ok": [True, None, False]}
    ).append_column("", pa.array(["=1+1", "007", None]))
    pq.write_table(table, "in.parquet")
    write(Path("in.jsonl"), " / ".join(map(json.dumps, table.to_pylist())))
    expected = [
        {**row, "decision": decision}
        for row, decision in zip(table.to_pylist(), ["yes", "no", "yes"], strict=True)
    ]
    assert applied(source, "out.parquet").code == applied(source, "out.csv").code == 0
    assert pq.read_table("out.parquet").drop_columns("decision").equals(table)
    assert pq.read_table("out.parquet").to_pylist() == expected
    assert Path("out.csv").read_text().splitlines()[:2] == [
        "id,g,score,ok,,decision",
        "1234567890123456789,1,0.5,True,=1+1,yes",
    ]
    assert read_table(source).id.tolist() == LONG_IDS
    if source == "in.jsonl":
        assert applied(source, "out.jsonl").code == 0
        assert list(map(json.loads, Path("out.jsonl").read_text().splitlines())) == expected


def test_a_workbooks_numbers_stay_numbers():
    table = pd.DataFrame({"g": [1, 2], "score": [7.125, 0.5], "code": ["007", "x"]})
    table.to_excel("in.xlsx", index=False)
    assert applied("in.xlsx", "out.parquet").code == 0
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").drop(columns="decision"), table)


@settings(max_examples=40)
@given(
    st.lists(st.text("aé ,;|\t\"\n=+-0'", max_size=6), min_size=2, max_size=6),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_reading_the_output_and_dropping_the_decision_gives_the_input(
    remarks, separator, quoting, ending
):
    rows = [["g", "remark", "score"]]
    rows += [[str(1 + i % 2), f"x{remark}", "0.50"] for i, remark in enumerate(remarks)]
    writer = csv.writer(
        text := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=ending
    )
    writer.writerows(rows)
    Path("in.csv").write_bytes(text.getvalue().encode())
    done = applied("in.csv", flags="--encoding utf-8")
    assert done.code == 0, done.error
    with open("out.csv", newline="", encoding="utf-8") as file:
        written = list(csv.reader(file, delimiter=separator))
    assert [row[:-1] for row in written] == rows
    assert [row[-1] for row in written[:3]] == ["decision", "yes", "no"]


@pytest.mark.parametrize("flags", ["--save folder", "--html folder", "--save in.csv/t.json"])
def test_every_output_is_checked_before_any_is_written(flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    write(Path("in.csv"), " / ".join(["g,score", *(f"{i % 2},{i}" for i in range(40))]))
    done = skewcast(
        f"mitigate in.csv --protected g --score score --share 0.3 --output o.csv {flags}"
    )
    assert done.code == 2
    assert flags.split()[1] in done.error
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["folder", "in.csv"]


@pytest.mark.parametrize("saved", [{}, {"share_selected": 0.5}])
def test_scores_on_another_scale_are_refused_and_an_odd_share_is_pointed_out(saved):
    write(Path("in.csv"), "g,score / 1,50 / 2,50 / 1,30 / 2,70")
    assert "Put 'score' on the scale" in applied("in.csv", **saved).error
    assert not Path("out.csv").exists()
    write(Path("in.csv"), "g,score / 1,0.9 / 2,0.9")
    assert "WARNING: The thresholds give 'yes' to 100.0%" in applied("in.csv", **saved).text
    write(Path("in.csv"), "g,score / 1,0.5 / 2,0.5 / 1,0.3 / 2,0.7")
    assert applied("in.csv", **saved).text.startswith("The thresholds give 'yes' to 50.0%")


def test_equal_numbers_are_one_group_and_rows_of_unseen_groups_are_counted():
    write(Path("in.csv"), "g,score / 1.0,0.45 / 2.0,0.55 / 3.0,0.1 / 3.0,0.9")
    done = applied("in.csv")
    assert pd.read_csv("out.csv").decision.tolist() == ["yes", "no", "no", "yes"]
    assert "WARNING: The groups '3.0' have no threshold" in done.text
    assert "That is 2 of 4 rows" in done.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"values": ["1"]}, "the group '1' is listed twice"),
        ({"n": 0}, "n of the group '2' must be 1 or more"),
        ({"threshold": "0,4"}, "groups.1.threshold: should be a valid number (got '0,4')"),
        ({"threshold": True}, "should be a valid number (got True)"),
        ({"values": ["2", "x"]}, "'2 × x' needs a value for each"),
    ],
)
def test_damaged_thresholds_are_refused_by_name(changes, message):
    write(Path("in.csv"), "g,score / 1,0.5 / 2,0.5")
    first, second = SAVED["groups"]
    assert message in applied("in.csv", groups=[first, second | changes]).error
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("flag", ["--threshold 0", "--min-ratio 0", "--favourable no", "--seed 0"])
def test_applying_refuses_what_it_would_ignore(flag):
    assert f"takes no {flag.split()[0]}" in applied("in.csv", flags=flag).error
