import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from skewcast.reporting.document import Section, Table
from skewcast.reporting.page import as_page
from skewcast.reporting.tables import read_csv, write_csv


def test_text_stays_text_in_html():
    frame = pd.DataFrame({"<b>": ["<script>x</script>"], "gap": [np.nan]})
    page = as_page("<i>", [Section("<u>", [("<s>"), Table(frame, "<q>")])])
    assert not any(tag in page for tag in ("<b>", "<script>", "<i>", "<u>", "<s>", "<q>"))
    assert "&lt;script&gt;" in page
    assert '<td class="number">–</td>' in page


def test_a_formula_is_defused_in_csv_and_a_number_is_not(tmp_path):
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=a": ["=1+1", "@x"], "v": [-1.5, np.nan]}))
    assert (tmp_path / "t.csv").read_text() == "'=a,v\n'=1+1,-1.5\n'@x,\n"


@given(st.lists(st.text("='+-@ aN1", min_size=1), min_size=1))
def test_names_come_back_from_csv(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    write_csv(path, pd.DataFrame({"attribute": names, "v": 1}))
    assert read_csv(path).attribute.tolist() == names
