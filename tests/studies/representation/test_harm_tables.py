import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skewcast.measures.criteria import CRITERIA
from skewcast.studies.representation.tables import HARMED, tables

HARMS = {"a": [0.001, 0.002, 0.003], "b": [0.02, 0.03, 0.04], "c": [0.06, 0.05, 0.07]}
FORECASTS = {"a": 0.01, "b": 0.06, "c": 0.05}


@pytest.fixture(scope="module")
def made():
    """Three datasets of one group each. Reweighing wins back half of the harm."""
    rows = []
    for name, harms in HARMS.items():
        for draw, harm in enumerate(harms):
            same = {"dataset": name, "group": "g", "classifier": "c", "draw": draw, "rows": 100}
            same |= dict.fromkeys(["auc", "calibration", "brier_of_others", *CRITERIA], 0.5)
            told = {"advice": "nothing", "base_rate_gap": np.sqrt(np.mean(harms))}
            told |= {"refit_gain": -np.mean(harms), "mean_residual": 1.0}
            for prefix in ("forecast", "forecast_cost"):
                for key, shift in (("value", 0), ("low", -0.02), ("high", 0.02)):
                    told[f"{prefix}_{key}"] = FORECASTS[name] + shift
            base = 0.1 + 0.1 * draw
            rows += [
                same | told | {"share": 0.05, "remedy": "none", "brier": base + harm},
                same | {"share": 0.05, "remedy": "reweighing", "brier": base + harm / 2},
                same | {"share": 0.5, "remedy": "none", "brier": base, "brier_of_others": 0.6},
            ]
    return tables(pd.DataFrame(rows), 0.05)


def test_a_harm_has_the_interval_of_a_paired_t_test(made):
    row = made["harm"].query("dataset == 'b' and share == 0.05").iloc[0]
    assert (row.low, row.high) == pytest.approx(
        stats.ttest_1samp(HARMS["b"], 0).confidence_interval()
    )
    assert (row.harm, row.relative_harm, row.cost_to_others) == pytest.approx((0.03, 0.15, 0.1))


def test_an_index_is_judged_by_the_other_draws_and_fitted_to_the_other_datasets(made):
    indexes = made["indexes"].set_index("index")
    truth = np.array([[np.delete(h, draw).mean() for draw in range(3)] for h in HARMS.values()])
    errors = truth - np.array([*FORECASTS.values()])[:, None]
    assert indexes.skill.forecast == pytest.approx(1 - (errors**2).mean() / truth.var())
    assert dict(indexes.rank_correlation.dropna()) == pytest.approx(
        {"base_rate_gap": 1, "refit_gain": -1, "forecast": 0.5}
    )
    elsewhere = np.array([np.delete(truth, row, 0).mean() for row in range(3)])[:, None]
    assert indexes.skill.gini == pytest.approx(1 - ((truth - elsewhere) ** 2).mean() / truth.var())
    assert made["intervals"].coverage[0] == pytest.approx(6 / 9)


def test_remedies_are_set_against_doing_nothing(made):
    rows = made["remedies"].set_index(["groups", "remedy"]).loc[HARMED]
    assert dict(rows.won_back) == pytest.approx({"real rows": 0.045, "reweighing": 0.0225})
    assert dict(rows.cost_to_others) == pytest.approx({"real rows": 0.1, "reweighing": 0})
    assert list(rows.out_of) == [2, 2]
