"""Comparing today's JSON with a release's, and looking into an archive."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import sklearn
from packaging.version import Version

opens_a_pickle = pytest.mark.skipif(
    Version(pd.__version__) < Version("3") or Version(sklearn.__version__) < Version("1.9"),
    reason="pandas 3 and scikit-learn 1.9 wrote these pickles.",
)

_FREE_TO_CHANGE = {"findings", "notes", "warnings", "date", "version"}
_CHANCES_OF_HOLDING = {"chance", "chance_of_four_fifths", "chance_among_large_groups"}
"""Shares of 1,000 draws. Release 04f3802 dealt those out to the groups in the order of the rows."""


def assert_kept(old, new, path="top"):
    """Later releases may add fields, and reword their sentences."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), path
        for key in old.keys() - _FREE_TO_CHANGE:
            assert_kept(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{path}.{index}")
    elif isinstance(old, float) and path.rpartition(".")[2] in _CHANCES_OF_HOLDING:
        assert new == pytest.approx(old, abs=0.06), path
    elif isinstance(old, float):
        assert new == pytest.approx(old), path
    else:
        assert new == old, path


def assert_tables_kept(frozen, folder, renamed=None):
    """A frozen table is named after its study's folders. Returns how many there are."""
    tables = list(frozen.iterdir())
    for table in tables:
        *study, name = table.stem.split(".")
        released = pd.read_csv(table).replace(renamed or {}, regex=True)
        redrawn = pd.read_csv(Path(folder, "results", *study, "tables", f"{name}.csv"))
        pd.testing.assert_frame_equal(released, redrawn[released.columns])
    return len(tables)


def text_in(archive):
    """All that an archive holds, but for the counts themselves."""
    with zipfile.ZipFile(archive) as packed:
        files = {name: io.BytesIO(packed.read(name)) for name in packed.namelist()}
    readers = {
        ".npz": lambda file: str(np.load(file)["skewcast"]),
        ".parquet": lambda file: pq.read_schema(file).metadata[b"skewcast"].decode(),
    }
    return "".join(
        readers.get(Path(name).suffix, lambda file: file.read().decode())(file)
        for name, file in files.items()
    )
