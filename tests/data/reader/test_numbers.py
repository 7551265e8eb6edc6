"""Numbers as spreadsheets show them, and scores on scales that do not suit the question."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import skewcast, write
from support.configs import loans

from skewcast import SkewcastError, audit_predictions, find_alternatives, forecast_fairness
from skewcast.data.reader.numbers import as_numbers

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def accounting(value, form="{:,.2f}"):
    return f"({form.format(-value)})" if value < 0 else form.format(value)


FORMS = {
    "dollars": lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}",
    "sign after": lambda x: f"${x:,.2f}",
    "brackets": accounting,
    "both": lambda x: accounting(x, "${:,.2f}"),
    "padded": lambda x: f" $ {accounting(x)} ",
    "minus last": lambda x: f"{abs(x):.2f}{'-' * (x < 0)}",
    "euros": lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
    "code": lambda x: f"USD {x:.2f}",
    "percent": lambda x: f"{100 * x:.0f}%",
    "spaced percent": lambda x: f"{100 * x:.1f} %".replace(".", ","),
}


@pytest.mark.parametrize("form", FORMS)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5))
def test_a_typed_number_is_the_plain_one(form, cents):
    numbers = [each / 100 for each in cents]
    assert as_numbers(pd.Series(map(FORMS[form], numbers))).tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["37%", "37"], "another unit"),
        (["$5", "€5"], "another unit"),
        (["41.200 €", "39.100 €"], "decimal="),
        (["950", "1.100"], "decimal="),
        (["1$2"], "not a number"),
        (["(-1)"], "not a number"),
    ],
)
def test_a_doubtful_column_is_refused(cells, message):
    with pytest.raises(SkewcastError, match=message):
        as_numbers(pd.Series(cells))


@pytest.mark.parametrize("tool", [forecast_fairness, find_alternatives])
def test_typed_predictors_give_the_result_of_plain_ones(tool):
    table = loans(500)[["gender", "income", "debt", "repaid"]]
    plain = table.assign(
        income=(100 * table.income).round() * 10,
        debt=table.debt.round() / 100,
        balance=(table.income - 50).round(1),
    )
    typed = plain.assign(
        income=plain.income.map("${:,.0f}".format),
        debt=plain.debt.map("{:.0%}".format),
        balance=plain.balance.map(accounting),
    )
    first, second = (
        tool(each, "gender", target="repaid", favourable="yes").to_dict() for each in (plain, typed)
    )
    assert first == second


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{i}k" for i in range(500)], "'x' mixes numbers with text"),
        ([f"{i % 90} kg" if i % 2 else str(i % 90) for i in range(500)], "first in row 1"),
        ([1e300, *np.linspace(0, 1, 499)], r"'x' is 1e\+300 in row 0, which is too large"),
    ],
)
def test_a_predictor_that_cannot_be_read_is_not_lost(cells, message):
    with pytest.raises(SkewcastError, match=message):
        forecast_fairness(loans().assign(x=cells), "gender", target="repaid")


def test_a_score_in_percent_is_a_probability():
    table = loans().assign(score=lambda rows: rows.income.round() / 100)
    plain, typed = (
        audit_predictions(each, "gender", target="repaid", prediction="score", threshold=0.57)
        for each in (table, table.assign(score=table.score.map("{:.0%}".format)))
    )
    assert plain.to_dict() == typed.to_dict()


@pytest.mark.parametrize("separator", [";", "\t", ","])
def test_a_point_before_three_digits_among_whole_numbers_is_refused(separator):
    lines = "sex;points / F;950 / M;1.100 / F;900 / M;1.250 / F;980 / M;990"
    write(Path("in.csv"), lines.replace(";", separator))
    audit = "audit in.csv --protected sex --score points --threshold median --json"
    assert "--decimal" in skewcast(audit).error
    women, men = skewcast(f"{audit} --decimal ,").json["attributes"][0]["groups"]
    assert (women["n_favourable"], men["n_favourable"]) == (0, 3)


@pytest.mark.parametrize("edge", [1.0000000000000002, -1e-17, np.float32(1) + 1e-7])
def test_rounding_past_0_or_1_leaves_a_probability(edge):
    rng = np.random.default_rng(0)
    scores, women = rng.random(2000), np.arange(2000) % 2
    table = pd.DataFrame({"sex": women, "y": rng.random(2000) < scores / (1 + women), "s": scores})
    results = []
    for first in (edge, round(edge)):
        table.loc[0, "s"] = first
        results.append(audit_predictions(table, "sex", target="y", prediction="s").to_dict())
    assert results[0] == results[1]
    assert results[0]["attributes"][0]["groups"][1]["score"]["calibration_gap"]["flagged"]


@pytest.mark.parametrize("cell", ["inf", "#DIV/0!"])
def test_a_score_that_is_no_number_is_named_by_its_cell(cell):
    write(Path("in.csv"), f"sex,y,s / F,1,0.9 / M,0,0.2 / F,0,{cell} / M,1,0.7")
    error = skewcast("audit in.csv --protected sex --target y --score s").error
    assert f"'s' holds {cell!r} in row 4" in error


@pytest.mark.parametrize("lowest", [0, 1])
def test_a_score_on_another_scale_is_compared_at_the_same_share(lowest):
    table = loans().assign(score=np.linspace(0, 1, 500), other=np.linspace(lowest, 1000, 500))
    report = audit_predictions(table, "gender", prediction="score", threshold=0.5, compare="other")
    comparison = report.to_dict()["comparison"]
    assert comparison["overall"]["positive_rate"]["other"] == 0.5
    assert comparison["attributes"][0]["impact_ratio"]["change"] == 0


def test_a_model_that_decides_nothing_is_not_compared():
    table = loans().assign(score=np.linspace(0, 1, 500), other=1.0)
    with pytest.raises(SkewcastError, match="'other' gives everyone the same decision"):
        audit_predictions(table, "gender", prediction="score", threshold=0.5, compare="other")
