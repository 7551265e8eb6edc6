"""An entry's `rows` and `derive` see the file as the reader does."""

import numpy as np
import pandas as pd
import pytest
from support.commands import write
from support.configs import loans

from skewcast import read_table
from skewcast._utils.errors import SkewcastError
from skewcast.data.datasets.definition import Derivation
from skewcast.data.datasets.derivation import derived
from skewcast.data.datasets.preparation import prepare_file
from skewcast.pipeline.config import validate

PEOPLE = (
    "id,hourly wage,wage,region,zip / a,12,12,North,01 / b,8,8,north,1 / c,-99,-99,South,01 / "
    "d,20,20,-99,02 / e,5,5, NORTH,10"
)
BLANK = np.nan


@pytest.fixture
def derive(tmp_path):
    def run(lines=PEOPLE, **entry):
        table = read_table(write(tmp_path / "people.csv", lines))
        return derived(table, Derivation(**entry), ["-99"])

    return run


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("wage > 10", [1, 0, BLANK, 1, 0]),
        ("`hourly wage` > wage.median()", [1, 0, BLANK, 1, 0]),
        ("abs(WAGE - 10)", [2, 2, BLANK, 10, 5]),
        ("wage in [8, 12]", [1, 1, BLANK, 0, 0]),
        ("region == 'North'", [1, 1, 0, BLANK, 1]),
        ("~region.isin(['south'])", [1, 1, 0, BLANK, 1]),
        ("region == 'South' | wage > 10", [1, 0, 1, 1, 0]),
        ("region.isna()", [0, 0, 0, 1, 0]),
    ],
)
def test_a_missing_value_gives_no_outcome(derive, expression, expected):
    np.testing.assert_array_equal(derive(derive={"new": expression}).new, expected)


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ('region == "North"', "abe"),
        ('region != "north"', "cd"),
        ('"01" == zip', "ac"),
        ('zip in ["01", "02"] & wage > 10', "ad"),
        ("zip == 1", "abc"),
        ("zip.str.startswith('0')", "acd"),
        ("5 < wage <= 12", "ab"),
    ],
)
def test_rows_are_selected_by_the_readers_labels(derive, condition, kept):
    assert "".join(derive(rows=condition).id) == kept


@pytest.mark.parametrize(
    ("expression", "remedy"),
    [
        ("hourly wage > 10", "in backticks: `hourly wage`"),
        ("wgae > 10", "Did you mean 'wage'?"),
        ("wage = 10", "write == in place of ="),
        ("region == North", "A label needs quotes"),
        ("region + 1", "must give a number or a condition"),
    ],
)
@pytest.mark.parametrize("key", ["rows", "derive.high"])
def test_a_mistake_is_named_with_its_key_the_columns_and_the_remedy(
    derive, key, expression, remedy
):
    entry = {"rows": expression} if key == "rows" else {"derive": {"high": expression}}
    with pytest.raises(SkewcastError) as raised:
        derive(**entry)
    assert str(raised.value).startswith(key)
    assert remedy in str(raised.value)
    assert "'hourly wage', 'wage', 'region'" in str(raised.value)


def test_dates_that_can_be_read_in_two_orders_need_their_format(derive):
    lines = "id,day / a,01/02/2020 / b,03/02/2020 / c,11/02/2020 / d,"
    entry = {"dates": ["day"], "derive": {"days": "day - day.min()", "late": "day > '2020-02-02'"}}
    with pytest.raises(SkewcastError, match='date_format: "%d/%m/%Y"'):
        derive(lines, **entry)
    table = derive(lines, **entry, date_format="%d/%m/%Y")
    np.testing.assert_array_equal(table.days, [0, 2, 10, BLANK])
    np.testing.assert_array_equal(table.late, [0, 1, 1, BLANK])
    evident = derive("id,day / a,01/02/2020 06:00 / b,13/02/2020 18:00", **entry)
    assert list(evident.days) == [0, 12.5]


@pytest.mark.parametrize("is_under_source", [False, True])
def test_rows_and_derive_need_no_source_and_no_hash(tmp_path, is_under_source):
    table = loans()
    table.to_csv(tmp_path / "loans.csv", index=False)
    derivation = {"rows": "housing == 'rent'", "derive": {"rich": "income > 50"}}
    entry = {"file": str(tmp_path / "loans.csv"), "target": "rich", "positive": 1}
    entry |= {
        "protected": ["gender"],
        **({"source": derivation} if is_under_source else derivation),
    }
    config = validate({"datasets": {"mine": entry}})
    data, _ = prepare_file(config.datasets["mine"])
    pd.testing.assert_series_equal(
        pd.Series(data.target == 1),
        table.query("housing == 'rent'").eval("income > 50"),
        check_index=False,
        check_names=False,
    )
    assert config.own_datasets() == ["mine"]


def test_a_dataset_with_a_source_of_its_own_is_the_one_that_is_studied():
    source = {"url": "https://example.org/people.csv", "sha256": "0" * 64}
    entry = {"source": source, "target": "y", "positive": 1, "protected": ["sex"]}
    assert validate({"datasets": {"mine": entry}}).own_datasets() == ["mine"]
    assert validate({"datasets": {"compas": {"file": "my_copy.csv"}}}).own_datasets() == []
