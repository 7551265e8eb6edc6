import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skewcast.measures.criteria import CRITERIA
from skewcast.studies.representation import MORE_ROWS, skill
from skewcast.studies.representation.tables import HARMED, tables

HARMS = {"a": [0.001, 0.002, 0.003], "b": [0.02, 0.03, 0.04], "c": [0.06, 0.05, 0.07]}
FORECASTS = {"a": 0.01, "b": 0.06, "c": 0.05}
VERDICTS = {"a": "not harmed", "b": "harmed", "c": "cannot tell"}


def stored():
    """Three datasets of one group each. Weights win back half of the harm, more rows a tenth."""
    rows = []
    for name, harms in HARMS.items():
        for draw, harm in enumerate(harms):
            same = {"dataset": name, "group": "g", "classifier": "c", "draw": draw, "rows": 100}
            same |= dict.fromkeys(["auc", "calibration", "brier_of_others", *CRITERIA], 0.5)
            same |= {"small_groups": 1, "favourable": "positive", "true_positive_rate": 0.7}
            same |= {"favourable_rate": 0.4, "impact_ratio": 0.8}
            fewer = {"favourable_rate": 0.4 - 2 * harm, "impact_ratio": 0.8 - harm}
            told = {
                "advice": "nothing",
                "verdict": VERDICTS[name],
                "base_rate_gap": np.sqrt(np.mean(harms)),
            }
            told |= {"refit_gain": -np.mean(harms), "mean_residual": 1.0}
            for prefix in ("forecast", "forecast_cost"):
                for key, shift in (("value", 0), ("low", -0.02), ("high", 0.02)):
                    told[f"{prefix}_{key}"] = FORECASTS[name] + shift
            base = 0.1 + 0.1 * draw
            small = same | {"share": 0.05}
            rows += [
                small | told | {"remedy": "none", "brier": base + harm},
                small | fewer | {"remedy": "equal-share weights", "brier": base + harm / 2},
                small | {"remedy": MORE_ROWS, "brier": base + 0.9 * harm},
                same
                | fewer
                | {"share": 0.5, "remedy": "none", "brier": base, "brier_of_others": 0.6},
            ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def made():
    return tables(stored(), 0.05)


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
    rows = made["remedies"].set_index(["groups", "remedy"]).loc[HARMED].drop(MORE_ROWS)
    assert dict(rows.won_back) == pytest.approx({"real rows": 0.045, "equal-share weights": 0.0225})
    assert dict(rows.cost_to_others) == pytest.approx({"real rows": 0.1, "equal-share weights": 0})
    assert list(rows.out_of) == [2, 2]
    assert (list(rows.lose_decisions), list(rows.gain_decisions)) == ([2, 2], [0, 0])


def test_a_harm_is_split_by_cause_and_decisions_keep_their_sign(made):
    row = made["groups"].set_index("dataset").loc["b"]
    columns = ["outvoted", "too_few_rows", "favourable_rate", "ratio_before", "ratio_after"]
    assert list(row[columns]) == pytest.approx([0.027, 0.003, -0.06, 0.8, 0.77])
    decisions = made["decisions"].query("dataset == 'b'").set_index("remedy")
    assert dict(decisions.impact_ratio) == pytest.approx(
        {"none": 0, "equal-share weights": -0.03, MORE_ROWS: 0, "real rows": -0.03}
    )


def test_verdicts_are_counted_against_the_same_limit_as_the_groups(made):
    assert list(made["groups"].harmed) == [False, True, True]
    row = made["intervals"].iloc[0]
    assert (row.harms_found, row.harms_denied, row.false_harms) == (0.5, 0, 0)


def test_validation_datasets_are_reported_apart_with_an_interval_over_datasets(monkeypatch):
    monkeypatch.setattr(skill, "_RESAMPLES", 50)
    rng, copies, one = np.random.default_rng(0), [], stored()
    for number in range(4):
        copy = one.assign(group=one.dataset, dataset=f"d{number}")
        copy["forecast_value"] += rng.normal(0, 0.03, len(copy))
        copies.append(copy)
    rows = pd.concat(copies, ignore_index=True)
    both = tables(rows, 0.05, ["d1", "d2", "d3"])["forecasts"].set_index("part")
    (alone,) = tables(rows[rows.dataset != "d0"], 0.05)["forecasts"].itertuples()
    held_out = both.loc["validation"]
    assert list(both.forecasts) == [27, 9]
    assert held_out.rank_correlation == alone.rank_correlation
    assert held_out.rank_low < held_out.rank_correlation < held_out.rank_high
    assert np.isnan(both.rank_low.development)  # One dataset shows no spread between datasets.
