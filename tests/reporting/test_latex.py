import re

import numpy as np
import pandas as pd
import pytest
from support.latex import complaints, needs_latex

from skewcast.data.groups import bands_of, group_name
from skewcast.reporting.latex import to_latex
from skewcast.reporting.latex_text import escaped


def test_text_stays_text_in_latex():
    latex = to_latex(pd.DataFrame({"a_b": [r"50% & \input{x}"], "v": [-0.25]}), "$5", "t")
    assert r"50\% \& \textbackslash{}input\{x\} & $-$0.250 \\" in latex
    assert r"\caption{\$5}" in latex


def test_the_labels_that_skewcast_makes_need_no_unicode_in_latex():
    bands = bands_of(pd.Series([20, 30, 50]), [25, 45]).cat.categories
    table = pd.DataFrame({"dfr": -0.5, "adjusted_r2": np.nan, "group": [*bands, group_name(bands)]})
    assert to_latex(table, "λ", "t").isascii()


def test_accents_become_commands_and_other_scripts_stay_for_xelatex():
    assert escaped("Zoë, São--ß") == r"Zo\"{e}, S\~{a}o-{}-{\ss}"
    assert escaped("女") == r"{\ifdefined\Umathcode 女\else U+5973\fi}"


def test_numbers_align_at_the_right_and_tiny_p_values_are_bounded():
    table = pd.DataFrame({"f": [1234.5, 1.5], "p_value": [1e-30, 0.02]})
    latex = to_latex(table, "", "t", ["p_value"])
    assert r"1,234 & \textless{}0.001 \\" in latex
    assert r"1.500 & 0.020 \\" in latex
    assert "{@{}rr@{}}" in latex


def numbered(n_rows, n_columns):
    cells = np.arange(n_rows * n_columns).reshape(n_rows, n_columns) + 1000
    table = pd.DataFrame(cells).add_prefix("a long heading ")
    table.insert(0, "name", [f"a row with a rather long name {i}" for i in range(n_rows)])
    return table


# The names take two lines each, so a float holds 22 rows.
@pytest.mark.parametrize("n_rows", [0, 1, 22, 23, 44, 90])
@pytest.mark.parametrize("n_columns", [1, 16])
def test_a_table_in_parts_has_each_number_once_and_one_label(n_rows, n_columns):
    latex = to_latex(numbered(n_rows, n_columns), "Caption.", "t")
    found = sorted(int(number.replace(",", "")) for number in re.findall(r"\d,\d{3}", latex))
    assert found == list(range(1000, 1000 + n_rows * n_columns))
    assert latex.count(r"\label") == 1


@needs_latex
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_awkward_tables_compile_and_fit_the_page(tmp_path, columns):
    letters = "".join(map(chr, [*range(0x180), *range(0x3B1, 0x3CA)])) + "女性 Женщина 🙂 €≥…"
    names = [letters[start : start + 5] for start in range(0, len(letters), 5)]
    names += ["W" * 30, "a_very_long_name_" * 6, "[1]", "*"]
    tables = [pd.DataFrame({"name": names, "ą & b": -0.5}), numbered(0, 2), numbered(200, 25)]
    sources = [to_latex(table, "ą & 50% of #1_é", f"tab:a b{i}") for i, table in enumerate(tables)]
    assert complaints(tmp_path, sources, columns) == []
    assert complaints(tmp_path, [r"\hbox to 1pt{wide} \undefined"], columns) != []
