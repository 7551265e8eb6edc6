"""Tests of each verdict on made-up numbers, once where it holds and once where it fails."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, ttest_rel

from skewcast.storage.migrations import mitigation_counts
from skewcast.studies.ethical_adversaries.claims import verdicts
from skewcast.studies.mitigation_contest import comparison, contest

SETS = [["race"], ["sex"], ["race", "sex"]]
NAMES = ["race", "sex", "race_sex"]


def as_the_paper_tells_it():
    keys = ["experiment", "optimized", "measured", "feeder", "iteration"]
    rows = pd.DataFrame(product([1, 2], NAMES, NAMES, [True, False], range(-1, 40)), columns=keys)
    rows = rows.assign(dfr=0.95, eo=0.05, dpr=0.9, accuracy=0.75)
    rows = rows.assign(true_positive_rate=0.7, positive_rate=0.5)
    rows["adversarial_fraction"] = rows.iteration.clip(lower=0) / 80
    for where, column, value in [
        ("measured == 'race_sex'", "dfr", 0.6),
        (BOTH, "dfr", 0.9),
        (f"{BOTH} and experiment == 1 and iteration >= 35", "dfr", 0.7),
        (f"{BOTH} and not feeder", "dfr", 0.8),
        ("experiment == 1 and 18 <= iteration <= 22", "accuracy", 0.8),
        ("iteration < 0", "dfr", 0.4),
        ("iteration < 0", "eo", 0.2),
    ]:
        rows.loc[rows.eval(where), column] = value
    return rows


def judged(rows):
    results = SimpleNamespace(
        trajectories=rows,
        settings={"optimize": SETS, "measure": SETS, "experiments": [{}, {}]},
        joint="race_sex",
        finest=SETS[2],
        first=SETS[0],
        group_names=lambda _: ["S0R0", "S0R1", "S1R0", "S1R1"],
    )
    return verdicts(results).set_index("claim").verdict


BOTH = "optimized == 'race_sex' and measured == 'race_sex'"
CONTRADICTIONS = {
    "A1": ("iteration < 0", "dfr", 0.81),
    "A2": ("optimized != 'race_sex' and measured == 'race_sex'", "dfr", 0.81),
    "A3": (BOTH, "dfr", 0.59),
    "A4": ("iteration < 0", "accuracy", 0.78),
    "A5": ("measured != 'race_sex'", "dfr", 0.59),
    "A6": ("iteration < 0", "eo", 0.04),
    "A7": (f"{BOTH} and not feeder", "dfr", 0.885),
    "A8": (f"{BOTH} and experiment == 2 and iteration < 5", "dfr", 0.79),
    "A9": ("experiment == 1 and iteration >= 35", "accuracy", 0.85),
    "A10": (f"{BOTH} and iteration >= 35", "dfr", 0.86),
    "A11": ("optimized != 'sex' and measured == 'race'", "dpr", 0.79),
    "A12": ("experiment == 2 and optimized == 'sex' and measured == 'race'", "dfr", 0.79),
}


def test_all_twelve_claims_hold_on_curves_like_the_papers():
    assert judged(as_the_paper_tells_it()).to_dict() == dict.fromkeys(CONTRADICTIONS, "holds")


@pytest.mark.parametrize("claim", CONTRADICTIONS)
def test_each_claim_fails_just_past_its_limit(claim):
    rows, (where, column, value) = as_the_paper_tells_it(), CONTRADICTIONS[claim]
    rows.loc[rows.eval(where), column] = value
    assert judged(rows)[claim] == "does not hold"


def contest_of(adversary, fairlearn, noise=0.001):
    """Simulate a contest of six draws, given each method's mean DFR and mean accuracy."""
    rng, methods = (
        np.random.default_rng(0),
        {"ethical_adversary": adversary, "exponentiated_gradient": fairlearn},
    )
    runs = pd.concat(
        pd.DataFrame(rng.normal(means, noise, (6, 2)), columns=["true_dfr", "accuracy"]).assign(
            method=key, repeat=range(6)
        )
        for key, means in methods.items()
    )
    runs = runs.assign(
        case="c", setting="network", dfr=runs.true_dfr, failed=False, cpu_seconds=1.0
    )
    sweep = runs.groupby(["case", "method", "setting"], as_index=False).mean()
    sweep = sweep.assign(
        chosen=True, needs_group=False, positive_rate=0.4, majority_share=0.6, dfr_by_chance=0.9
    )
    runs["scorer"] = "network"
    return contest.winners(runs, sweep).iloc[0], contest.differences(runs, sweep).iloc[0], runs


@pytest.mark.parametrize(
    ("adversary", "fairlearn", "winner", "aim_met", "verdict"),
    [
        ((0.81, 0.8), (0.95, 0.7), "ethical_adversary", True, "trade-off"),
        ((0.81, 0.7), (0.95, 0.8), "exponentiated_gradient", False, "worse"),
        ((0.79, 0.8), (0.5, 0.7), "ethical_adversary", False, "better"),
        ((0.99, 0.55), (0.5, 0.7), "exponentiated_gradient", False, "trade-off"),
    ],
)
def test_the_winner_and_the_aim(adversary, fairlearn, winner, aim_met, verdict):
    row, difference, _ = contest_of(adversary, fairlearn)
    assert (row.winner, row.aim_met, difference.verdict) == (winner, aim_met, verdict)
    assert (row.adversary_dfr, row.fairlearn_accuracy) == pytest.approx(
        (adversary[0], fairlearn[1]), abs=0.002
    )


def test_a_lead_within_noise_names_no_winner():
    row, difference, runs = contest_of((0.61, 0.8), (0.6, 0.8), noise=0.05)
    test = ttest_rel(runs.true_dfr[:6], runs.true_dfr[6:])
    assert difference.true_dfr / difference.true_dfr_se == pytest.approx(test.statistic)
    assert (row.winner, test.pvalue > 0.05) == (None, True)


@pytest.mark.parametrize(("n", "reaches_four_fifths"), [(10, False), (1000, True)])
def test_dfr_by_chance_is_the_mean_over_all_outcomes_of_a_blind_model(n, reaches_four_fifths):
    test = np.array([[[n, 0], [0, 0]], [[0, 0], [0, n]]]).ravel()  # Half are selected.
    keys = dict.fromkeys(["setting", "adversary_weight", "repeat", "iteration", "failed"], 0)
    counts = pd.DataFrame([{"case": "c", "method": "m", **keys, "validation": test, "test": test}])
    q, chance = (np.arange(n + 1) + 0.5) / (n + 1), binom.pmf(np.arange(n + 1), n, 0.5)
    ratios = np.minimum(q[:, None] / q, (1 - q[:, None]) / (1 - q))
    exact = chance @ np.minimum(ratios, ratios.T) @ chance
    found = comparison.runs(mitigation_counts(counts)).dfr_by_chance.item()
    assert found == pytest.approx(exact, abs=0.12 / n**0.5)
    assert (found >= 0.8) == reaches_four_fifths
