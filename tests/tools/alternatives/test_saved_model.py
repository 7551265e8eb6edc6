"""A model that `alternatives` saved, on rows that differ from those it was trained on."""

import numpy as np
import pandas as pd
import pytest
from support.commands import write

from skewcast import SkewcastError, find_alternatives, read_table

NEW = pd.DataFrame({"debt": [9500, 1200], "rate": [2.5, 3.5], "record": ["clean", "bankrupt"]})


def trained_on(rate_as=float):
    rng, n = np.random.default_rng(0), 1500
    table = pd.DataFrame({"sex": rng.choice(["F", "M"], n), "debt": rng.uniform(500, 12_000, n)})
    table["rate"], table["record"] = rng.uniform(1, 5, n), rng.choice(["clean", "bankrupt"], n)
    odds = 6 - table.debt / 2000 - table.rate / 2 - 2 * (table.record == "bankrupt")
    table["repaid"] = rng.logistic(size=n) < odds
    table.loc[0, "record"] = "rare"
    table["rate"] = table.rate.map(rate_as)
    options = {"target": "repaid", "favourable": True, "fixed": list(NEW)}
    with pytest.MonkeyPatch.context() as patch:  # One fold takes a third of the fits.
        patch.setattr("skewcast.mitigation.alternatives.splitting._MIN_VALIDATION_ROWS", 1)
        return find_alternatives(table, "sex", **options).model


@pytest.fixture(scope="module")
def model():
    return trained_on()


def test_a_new_files_decimal_mark_is_its_own(model, tmp_path):
    file = write(tmp_path / "a.csv", "debt;rate;record / 9.500;2,5;clean / 1.200;3,5;bankrupt")
    assert (model.predict_proba(read_table(file)) == model.predict_proba(NEW)).all()
    write(file, "debt;rate;record / 9.500;2;clean / 1.200;3;bankrupt")
    with pytest.raises(SkewcastError, match=r"'debt' holds '9\.500'.*decimal="):
        model.predict(read_table(file))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"record": ["clean", "bankruptcy"]}, "'record' has 'bankruptcy' in row 1"),
        ({"record": [None, "clean"]}, "'record' has a blank in row 0"),
        ({"record": None}, "'record' is blank in every row"),
        ({"debt": np.nan}, "'debt' is blank in every row"),
        ({"debt": [1e300, 5]}, "'debt' is 1e"),
        ({"rate": ["2.5%", "3.5%"]}, "'rate' has a % sign here only"),
    ],
)
def test_what_it_has_not_seen_is_refused_by_name(model, changes, message):
    with pytest.raises(SkewcastError, match=message):
        model.predict(NEW.assign(**changes))


def test_a_rare_label_and_another_case_are_known(model):
    assert len(model.predict(NEW.assign(record=["rare", "BANKRUPT"]))) == 2


def test_percentages_may_come_as_the_fractions_that_a_workbook_holds():
    model = trained_on("{:.2f}%".format)
    typed = model.predict_proba(NEW.assign(rate=["2.5%", "3.5%"]))
    assert (model.predict_proba(NEW.assign(rate=[0.025, 0.035])) == typed).all()
    with pytest.raises(SkewcastError, match="in the training rows only"):
        model.predict(NEW)


def test_a_dropped_column_is_not_offered_as_its_own_spelling(model, tmp_path):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(SkewcastError, match=r"no column 'debt'\. The columns are 'rate', 'record'"):
        model.predict(read_table(tmp_path / "new.csv").drop(columns="debt"))
