import numpy as np
import pandas as pd
import pytest
from support.configs import configured, random_dataset

from skewcast.studies.backtest import analysis as scores
from skewcast.studies.backtest import experiment


def test_the_backtests_rows_are_apart_and_its_scores_equal_a_hand_calculation():
    settings = configured().backtest.model_dump()
    parts = experiment.skewed_sample(random_dataset(), settings, np.random.default_rng(0))
    assert len(set(np.concatenate(parts))) == sum(map(len, parts)) > 350
    rows = pd.DataFrame(
        {
            "dataset": list("aabb"),
            "measured": [0.1, 0.3, 0.5, 0.7],
            "forecast": [0.1, 0.2, 0.5, 0.7],
        }
    )
    rows = rows.assign(
        sample=range(4), classifier="c", criterion="independence", cross_validation=0.0
    )
    rows = rows.assign(forecast_low=rows.forecast - 0.05, forecast_high=rows.forecast + 0.05)
    rest = ["balance_curve", "balance_curve_low", "balance_curve_high"]
    skill = scores.tables(rows.assign(**dict.fromkeys(rest, 0.0)))["skill"].iloc[0]
    assert (skill.skill, skill.skill_within, skill.coverage) == pytest.approx((0.95, 0.75, 0.75))
