import gzip
import hashlib

import numpy as np
import pandas as pd
import pytest
from support.configs import ROOT


def bundled_file(name):
    return ROOT / "data" / f"{name}.csv.gz"


def test_the_credit_data_is_ucis_matrix():
    matrix = np.ascontiguousarray(pd.read_csv(bundled_file("credit")), dtype="<i8")
    assert matrix.shape == (30_000, 25)
    expected = "7d0c12ad5a87c1ba4b09d18a85664be31614e173fe5fb6feca9bfb568e3f6749"
    assert hashlib.sha256(matrix.tobytes()).hexdigest() == expected


@pytest.mark.parametrize(
    ("name", "separator", "ending", "expected"),
    [
        ("adult", b", ", b"\n", "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"),
        ("german", b" ", b"", "b21f3d81db8071257d5ff1deaeba1fd4303b62712e6fcc9715c7a86202cb5871"),
    ],
)
def test_the_other_datasets_are_ucis_files_with_a_header(name, separator, ending, expected):
    rows = gzip.decompress(bundled_file(name).read_bytes()).partition(b"\n")[2]
    assert hashlib.sha256(rows.replace(b",", separator) + ending).hexdigest() == expected


def test_the_prepared_credit_data_has_the_papers_classes(credit):
    assert np.bincount(credit.column("education")).tolist() == [10_585, 14_030, 4_917, 123]
    assert np.bincount(credit.column("sex")).tolist() == [11_760, 17_895]
    assert "ID" not in credit.schema.numeric
