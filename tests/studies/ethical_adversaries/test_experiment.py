from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.configs import configured, made_up_compas, random_dataset
from support.runs import SCHEDULE

from skewcast.adversarial.examples import encode, split_rows
from skewcast.adversarial.presets import PRESETS
from skewcast.data.datasets.preparation import prepare_file
from skewcast.mitigation.reweighing import independence_weights
from skewcast.studies.ethical_adversaries import figures, tables
from skewcast.studies.ethical_adversaries.claims import verdicts
from skewcast.studies.ethical_adversaries.experiment import run
from skewcast.studies.ethical_adversaries.results import Results


@pytest.fixture(scope="module")
def compas(tmp_path_factory):
    path = tmp_path_factory.mktemp("made_up") / "copy.csv"
    made_up_compas().to_csv(path, index=False)
    return configured(datasets={"compas": {"file": str(path)}}).datasets["compas"]


@pytest.fixture(scope="module")
def data(compas):
    return prepare_file(compas.model_copy(update={"ignore": []}))[0]


def study(data, **changes):
    settings = configured(
        adversarial={"experiments": [SCHEDULE], "iterations": 3, **changes}
    ).adversarial.model_dump()
    runs = [
        run(data, {**settings, "schedule": SCHEDULE, "feeder": feeder}, 0).assign(
            experiment=1, feeder=feeder
        )
        for feeder in (True, False)
    ]
    source = {"schema": vars(data.schema), **runs[0].attrs}
    return Results(pd.concat(runs, ignore_index=True), settings, source)


def test_the_released_preset_has_18_inputs_and_corrected_drops_the_leak(data, compas):
    features = encode(data, slice(None), score_column="decile_score").features
    assert (features.shape[1], features.min(), features.max()) == (18, 0, 1)
    clean = prepare_file(compas)[0].schema
    assert {"is_recid", "decile_score"}.isdisjoint([*clean.numeric, *clean.nominal])


def test_runs_repeat_exactly_for_a_seed(data):
    first = study(data).trajectories
    pd.testing.assert_frame_equal(first, study(data).trajectories, check_exact=True)
    assert not first.equals(study(data, seed=1).trajectories)


def test_trajectories_count_added_points_against_the_original_rows(data):
    rows = study(data).trajectories.query("optimized == 'sex' and measured == 'race'")
    step = SCHEDULE["attack_points"] / len(split_rows(len(data), 0, 0)[0])
    assert rows.iteration.tolist() == [-1, 0, 1, 2] * 2
    assert rows.adversarial_fraction.tolist() == pytest.approx([0, 0, step, 2 * step, 0, 0, 0, 0])


def test_table_1_divides_the_right_subgroups(data):
    results = study(data)
    # By sex, race, age and target; S1 is female and R1 African-American.
    selected = [[10, 20], [30, 40]]
    confusion = np.zeros((2, 2, 3, 2, 2), int)
    confusion[:, :, 0, 0, 1], confusion[:, :, 0, 0, 0] = selected, 100 - np.array(selected)
    counts = results.counts.assign(test=[confusion.ravel()] * len(results.counts))
    table = tables.table_1(replace(results, counts=counts)).set_index(["numerator", "denominator"])
    assert table.ratio["S0R0", "S0R1"] == pytest.approx(10 / 20)
    assert table.ratio["S1R0", "S1R1"] == pytest.approx(30 / 40)


def test_a_diverged_run_is_counted_and_neither_scored_nor_drawn(data, monkeypatch):
    monkeypatch.setitem(PRESETS, "released", replace(PRESETS["released"], learning_rate=1e6))
    results = study(data)
    during = results.trajectories.query("iteration >= 0")
    assert during.diverged.all()
    assert during[["dfr", "accuracy"]].isna().all(axis=None)
    assert tables.summary(results).query("optimized != 'none'").diverged.eq(3).all()
    assert verdicts(results).set_index("claim").verdict["A3"] == "undefined"
    lines = [line for axes in figures.utility(results).axes for line in axes.lines]
    assert lines
    assert all(np.isnan(line.get_ydata()).all() for line in lines)


def test_reweighing_makes_the_target_independent_of_the_group():
    examples = encode(random_dataset(), slice(None))
    groups = examples.intersection
    weights = independence_weights(groups, examples.target)
    rates = np.bincount(groups, weights * examples.target) / np.bincount(groups, weights)
    assert rates == pytest.approx(examples.target.mean())
