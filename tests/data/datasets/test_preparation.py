import numpy as np
import pytest
from support.configs import loans

from skewcast import SkewcastError
from skewcast.data.datasets.definition import DatasetConfig
from skewcast.data.datasets.preparation import prepare


def prepared(table, **changes):
    definition = {"file": "f", "target": "repaid", "positive": "yes", "protected": ["gender"]}
    data, notes = prepare(
        table.astype(str).where(table.notna()), DatasetConfig(**definition | changes)
    )
    return data, " ".join(notes)


def test_columns_get_their_kinds_and_ids_are_left_out_with_a_note():
    table = loans().assign(row=range(500), postcode=["0123", "4567"] * 250, rooms=[1, 2] * 250)
    data, notes = prepared(table, categorical=["rooms"])
    assert data.schema.numeric == ["income", "debt"]
    assert list(data.schema.nominal) == [
        "gender",
        "region",
        "housing",
        "postcode",
        "rooms",
        "repaid",
    ]
    assert (data.target == (table.repaid == "yes")).all()
    assert "column 'id'" in notes
    assert "column 'row'" in notes


def with_gaps():
    table = loans().astype({"income": object})
    table.loc[:2, "income"], table.loc[2:3, "housing"], table.loc[9, "gender"] = "NA", None, None
    return table


def test_missing_values_are_filled_and_counted():
    data, notes = prepared(with_gaps())
    assert len(data) == 499
    assert data.numeric[0, 0] == np.median(data.numeric[3:, 0])
    assert data.to_frame().housing[3] == "(missing)"
    assert "income (3), housing (2)" in notes
    assert "1 row whose gender is blank" in notes


def test_missing_values_can_drop_their_rows_or_stop_the_study():
    assert len(prepared(with_gaps(), missing="drop")[0]) == 495
    with pytest.raises(SkewcastError, match=r"income \(3\)"):
        prepared(with_gaps(), missing="refuse")


def test_a_band_includes_its_lower_edge():
    table = loans().assign(age=[24, 25, 44, 45] * 125)
    data, _ = prepared(table, protected=[{"column": "age", "bands": [25, 45]}])
    assert data.to_frame().age[:4].tolist() == ["< 25", "25 to < 45", "25 to < 45", "≥ 45"]


@pytest.mark.parametrize(
    ("table", "changes", "message"),
    [
        (loans(), {"positive": "maybe"}, "'maybe' is not one of the outcomes: 'no', 'yes'"),
        (loans(), {"protected": ["id"]}, "looks like an ID"),
        (loans(), {"ignore": ["incom"]}, "Did you mean 'income'"),
        (loans(), {"protected": [{"column": "gender", "classes": ["f", "x"]}]}, "Fewer than two"),
        (loans(10), {}, "At least 20 rows"),
        (loans()[["id", "gender", "repaid"]], {}, "No column is left"),
        (loans().assign(debt=["ten", *range(499)]), {}, "'debt' holds 'ten' in row 0"),
    ],
)
def test_what_cannot_be_studied_is_named(table, changes, message):
    with pytest.raises(SkewcastError, match=message):
        prepared(table, **changes)
