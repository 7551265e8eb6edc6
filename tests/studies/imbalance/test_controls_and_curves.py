from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr, t
from support.configs import dataset_of, study_of

from skewcast.studies.imbalance.analysis.balance_curves import held_out_skill
from skewcast.studies.imbalance.analysis.controls import controls, spearman_by_seeds


def two_rules(slopes, n=6000):
    """Run the study on data in which each sex has its own slopes on two predictors.

    A model that sees few rows of one sex learns the slopes of the other.
    """
    rng = np.random.default_rng(0)
    x, sex = rng.normal(size=(n, 2)), rng.integers(2, size=n)
    target = (x * np.array(slopes)[sex]).sum(axis=1) + rng.logistic(size=n) > 0
    data = dataset_of(x, sex, rng.integers(3, size=n), target)
    return study_of(data, seeds=8, distributions=["balance", "power_2"], protocol="split_first")


@pytest.fixture(scope="module")
def alike():
    return two_rules([[2, 2], [2, 2]])


def by_sex(results):
    return (
        controls(results).query("attribute == 'sex' and measure == 'gini'").set_index("criterion")
    )


def test_the_fixed_population_finds_imbalance_that_harms_the_small_group():
    cells = by_sex(two_rules([[3, 0], [0, 3]])).drop("independence")
    assert (cells.fixed_population_high < -0.6).all()


def test_the_fixed_population_finds_nothing_where_the_groups_are_alike(alike):
    cells = by_sex(alike)
    assert (cells.fixed_population.abs() < 0.15).all()
    # The paper's protocol and the fair classifier both see an effect that is not there.
    assert (cells[["observed_high", "fair_null_high"]] < -0.15).all(axis=None)


@given(st.integers(0, 10**6))
def test_the_interval_is_the_jackknife_of_scipys_correlation_over_the_seeds_that_have_values(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(8, size=(2, 60, 2)).astype(float)
    seeds = np.arange(60) % 5
    y[(rng.random(60) < 0.2) | (seeds == 4), 0] = np.nan
    found = np.clip(spearman_by_seeds(x, y, seeds).bounded(), -1, 1)
    for column, n in enumerate((4, 5)):
        rho, *without = (
            spearmanr(x[seeds != k, 1], y[seeds != k, column], nan_policy="omit").statistic
            for k in range(-1, n)
        )
        pseudo_values = n * rho - (n - 1) * np.array(without)
        half = t.ppf(0.975, n - 1) * pseudo_values.std(ddof=1) / n**0.5
        expected = np.clip([rho, rho - half, rho + half], -1, 1)
        assert [each[1, column] for each in found] == pytest.approx(expected)


@pytest.mark.parametrize("n_seeds", [2, 3, 5, 10])
def test_the_seeds_intervals_hold_with_few_seeds(n_seeds):
    """Each seed gets its own level of unfairness, to mimic having its own synthetic rows."""
    rng = np.random.default_rng(n_seeds)

    def study(n, copies):
        seeds, balance = np.repeat(np.arange(n), 40), np.tile(np.linspace(0, 1, 40), n)
        levels = rng.normal(0, 0.2, (n, copies))[seeds]
        gaps = levels - balance[:, None] + rng.normal(0, 0.6, (len(seeds), copies))
        return balance[:, None], gaps, seeds

    balance, gaps, _ = study(5000, 1)
    truth = spearmanr(balance, gaps).statistic
    _, low, high = spearman_by_seeds(*study(n_seeds, 2000)).bounded()
    assert 0.92 <= ((low <= truth) & (truth <= high)).mean() <= 0.98


def test_one_seed_gives_no_interval():
    x = np.arange(9.0)[:, None]
    rho, low, high = np.ravel(spearman_by_seeds(x, -x, np.zeros(9)).bounded())
    assert rho == pytest.approx(-1)
    assert np.isnan([low, high]).all()


def test_copying_datasets_within_their_seeds_does_not_narrow_the_intervals(alike):
    copied = replace(alike, measures=pd.concat([alike.measures] * 3, ignore_index=True))
    assert by_sex(copied).to_numpy()[:, 2:] == pytest.approx(by_sex(alike).to_numpy()[:, 2:])


def simulated(slope):
    rng = np.random.default_rng(0)
    balance = rng.random(6000)
    gap = 0.5 - slope * balance + rng.normal(0, 0.05, 6000)
    return pd.DataFrame({"gini": balance, "gap": gap, "seed": np.arange(6000) % 10})


@pytest.mark.parametrize("slope", [0, 0.3])
def test_skill_is_the_explained_variance_and_the_interval_covers_90_percent(slope):
    skill, coverage = held_out_skill(simulated(slope), "gini", "gap", "seed")
    assert skill == pytest.approx(slope**2 / 12 / (slope**2 / 12 + 0.05**2), abs=0.02)
    assert coverage == pytest.approx(0.9, abs=0.02)


def test_a_pattern_that_does_not_carry_over_has_no_skill():
    rows = simulated(0).assign(distribution=lambda rows: rows.gini > 0.5)
    rows["gap"] -= 0.3 * rows.distribution
    assert held_out_skill(rows, "gini", "gap", "seed")[0] > 0.8
    assert held_out_skill(rows, "gini", "gap", "distribution")[0] < 0.05
