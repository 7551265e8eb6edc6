import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from skewcast import SkewcastError, read_table
from skewcast.data.groups import classes_of, group_name
from skewcast.data.reader.labels import as_text
from skewcast.data.reader.numbers import as_numbers
from skewcast.data.reader.table import column

ROWS = [
    ["town", "code", "score", "age"],
    ["Zürich, Süd", "01", "0.5", "30"],
    ["NA", "1", "1250.25", "41"],
    ["None", "02", "-3", "52"],
    ["Genève", "01", "", "63"],
]
TITLE = [["Survey, 2024"], []]


def text(rows=ROWS, **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return output.getvalue()


def zipped(content):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("data.csv", content)
    return output.getvalue()


def typed(row):
    return [*row[:2], *(float(cell) if cell[-1:].isdigit() else cell for cell in row[2:])]


def xlsx(**sheets):
    output = io.BytesIO()
    with pd.ExcelWriter(output) as book:
        for name, rows in sheets.items():
            pd.DataFrame([dict(enumerate(typed(row))) for row in rows]).to_excel(
                book, sheet_name=name, header=False, index=False
            )
    return output.getvalue()


def xls(rows):
    book, output = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for i, row in enumerate(rows):
        for j, cell in enumerate(typed(row)):
            sheet.write(i, j, cell)
    book.save(output)
    return output.getvalue()


COMMAS = [[{"0.5": "0,5", "1250.25": "1.250,25"}.get(cell, cell) for cell in row] for row in ROWS]
FORMS = {
    "clean": text(),
    "semicolons": text(delimiter=";"),
    "tabs": text(delimiter="\t"),
    "pipes": text(delimiter="|"),
    "spaces": text(delimiter=" ").replace("  63", ' "" 63').replace("town ", " town   "),
    "padded quotes": text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "row names": text([ROWS[0], *([str(i), *row] for i, row in enumerate(ROWS[1:]))]),
    "JSON Lines": pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_json(orient="records", lines=True),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "decimal commas": text(COMMAS, delimiter=";"),
    "Excel's hint": "sep=;\n" + text(delimiter=";"),
    "BOM and CRLF": text(lineterminator="\r\n").encode("utf-8-sig"),
    "CR": text(lineterminator="\r"),
    "Windows-1252": text().encode("cp1252"),
    "UTF-16 without a mark": text().encode("utf-16-le"),
    "UTF-16": text(delimiter="\t").encode("utf-16"),
    "decomposed accents": text().replace("ü", "u\u0308"),
    "title": text(TITLE + ROWS),
    "title that names a column": text([["town"], *ROWS]),
    "second header above": text([["", "X1", "X2", "Y"], *ROWS]),
    "blank rows": text([[], *ROWS[:2], [], ["", "", "", ""], *ROWS[2:], [], []]),
    "footer": text([*ROWS, ["Total", "", "1247.75", "186"], [], ["Source: a survey"]]),
    "rules": text([ROWS[0], ["", "", "-", "-"], *ROWS[1:], ["```"]]),
    "empty columns": text([["", *row, ""] for row in ROWS]),
    "loose names": text([[" Town", "CODE ", "Score\u00a0", "a ge"], *ROWS[1:]]),
    "spaces in cells": text([[f" {cell} " for cell in row] for row in ROWS]),
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "xz": lzma.compress(text().encode()),
    "zip": zipped(text()),
    "xlsx": xlsx(about=[["Read me"]], data=TITLE + ROWS),
    "xls": xls(TITLE + ROWS),
    "Parquet": pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"age": float}).to_parquet(),
}


def read(tmp_path, content, **options):
    path = tmp_path / "data.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, **options)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(tmp_path, form):
    table = read(tmp_path, FORMS[form], columns=["town", "age"])
    assert as_text(column(table, "town")).tolist() == ["Zürich, Süd", "NA", "None", "Genève"]
    assert as_text(column(table, "code")).tolist() == ["01", "1", "02", "01"]
    assert as_text(column(table, "age")).tolist() == ["30", "41", "52", "63"]
    scores = as_numbers(column(table, "score"), table.attrs["decimal"])
    assert scores.tolist() == pytest.approx([0.5, 1250.25, -3, float("nan")], nan_ok=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("\n,,\n", "it is empty"),
        ("town,age\n", "a header but no rows"),
        (text(ROWS + ROWS), "the header is repeated in row 6"),
        (text([*ROWS, ["a", "b", "1", "2", "3"]]), "row 6 has more cells"),
        (text([ROWS[0], ["", "", "points", "years"], *ROWS[1:]]), "row 2 .* second header"),
        (text() + '"open,1,2,3\n', "quote in row 6 is never closed"),
        (gzip.compress(text().encode())[:-12], "Could not read"),
        (bytes(range(256)) * 4, "not CSV"),
        (xlsx(a=ROWS, b=ROWS), "sheets 'a', 'b'"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_what_is_broken_or_ambiguous_is_named(tmp_path, content, message):
    with pytest.raises(SkewcastError, match=message):
        read(tmp_path, content, columns=["town"])


def test_a_short_row_is_kept_and_reported(tmp_path):
    table = read(tmp_path, text([*ROWS, ["Bern", "0.1", "20"]]))
    assert len(table) == 5
    assert "too few cells: 1, first row 6" in table.attrs["notes"][0]


def test_an_unknown_column_gets_the_nearest(tmp_path):
    with pytest.raises(SkewcastError, match=r"no column 'twon'\. Did you mean 'town'"):
        column(read(tmp_path, text()), "twon")


def test_a_repeated_name_matters_only_over_different_values(tmp_path):
    table = read(tmp_path, "a,a,b,b\n1,1,x,y\n2,2,x,x\n")
    assert column(table, "a").tolist() == ["1", "2"]
    with pytest.raises(SkewcastError, match="'b' more than once"):
        column(table, "b")


def test_spellings_are_merged_aloud_and_codes_stay_apart():
    notes = []
    cells = pd.Series(
        ["Non binary", "non  binary", "Non binary", "\uff4eonbinary", "01", "1", "NA"], name="g"
    )
    counts = classes_of(cells, notes, keep=["na"]).value_counts().to_dict()
    assert counts == {"Non binary": 4, "01": 1, "1": 1, "NA": 1}
    assert all(word in note for word, note in zip(("merged", "'01'"), notes, strict=True))


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["1,234", "0,5"], None, 1.234),
        (["1,234", "0.5"], None, 1234),
        (["1.234"], ",", 1234),
        (["−1 234,5", "NA"], None, -1234.5),
        (["1e-3"], None, 0.001),
    ],
)
def test_numbers(cells, decimal, expected):
    assert as_numbers(pd.Series(cells), decimal)[0] == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234"], "decimal="),
        (["0,5", "0.5"], "decimal mark"),
        (["1", "ten"], "'ten' in row 1"),
    ],
)
def test_doubtful_numbers_are_refused(cells, message):
    with pytest.raises(SkewcastError, match=message):
        as_numbers(pd.Series(cells))


@given(
    st.lists(
        st.tuples(*[st.sampled_from(["a", "a × a", '"a × a"', "×", "a ×", "× a"])] * 2), unique=True
    )
)
def test_distinct_groups_never_share_a_name(groups):
    assert len(set(map(group_name, groups))) == len(groups)
