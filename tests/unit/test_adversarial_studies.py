from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.configs import configured, made_up_compas, random_dataset
from support.runs import SCHEDULE

from skewcast import SkewcastError
from skewcast.adversarial.examples import encode, split_rows
from skewcast.adversarial.presets import PRESETS
from skewcast.data import compas
from skewcast.data.preparation import prepare
from skewcast.mitigation.reweighing import independence_weights
from skewcast.studies.adversarial import figures, tables
from skewcast.studies.adversarial.claims import verdicts
from skewcast.studies.adversarial.experiment import run_repeat
from skewcast.studies.adversarial.results import Results
from skewcast.studies.mitigation import comparison, contest, experiment
from skewcast.studies.mitigation.case import Case, draw_rows
from skewcast.studies.mitigation.experiment import run_case
from skewcast.studies.mitigation.methods import threshold_optimizer
from skewcast.studies.runs import source_of


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    path = tmp_path_factory.mktemp("made_up") / "copy.csv"
    made_up_compas().to_csv(path, index=False)
    return compas.fetch(str(path))


@pytest.fixture(scope="module")
def data(fetched):
    return prepare(fetched[0], configured().datasets["compas"].model_copy(update={"ignore": []}))[0]


def study(data, **changes):
    settings = configured(
        adversarial={"experiments": [SCHEDULE], "iterations": 3, **changes}
    ).adversarial.model_dump()
    runs = [
        run_repeat(data, {**settings, "schedule": SCHEDULE, "feeder": feeder}, 0).assign(
            experiment=1, feeder=feeder
        )
        for feeder in (True, False)
    ]
    return Results(
        pd.concat(runs, ignore_index=True), settings, source_of(data, {}, "decile_score"), {}
    )


def test_a_copy_of_compas_is_screened_and_loses_its_names(fetched):
    table, origin = fetched
    assert len(table) == (made_up_compas().days_b_screening_arrest.abs() <= 30).sum()
    assert "name" not in table
    assert "not byte for byte" in origin["notes"][0]
    # Everyone enters jail at 23:00, an hour before the date changes.
    hours = (24 * table.jail_days.astype(float)).round()
    assert (table.jail_calendar_days.astype(int) == (hours + 23) // 24).all()


def test_a_download_with_another_hash_is_refused(monkeypatch):
    monkeypatch.setattr(compas, "download", lambda: made_up_compas().to_csv().encode())
    with pytest.raises(SkewcastError, match="wrong hash"):
        compas.fetch(None)


def test_the_released_preset_has_18_inputs_and_corrected_drops_the_leak(data, fetched):
    features = encode(data, slice(None), score_column="decile_score").features
    assert (features.shape[1], features.min(), features.max()) == (18, 0, 1)
    clean = prepare(fetched[0], configured().datasets["compas"])[0].schema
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


def test_reweighting_makes_the_target_independent_of_the_group():
    examples = encode(random_dataset(), slice(None))
    groups = examples.intersection
    weights = independence_weights(groups, examples.target)
    rates = np.bincount(groups, weights * examples.target) / np.bincount(groups, weights)
    assert rates == pytest.approx(examples.target.mean())


def test_the_test_rows_play_no_part_in_any_choice():
    data = random_dataset()
    settings = configured().mitigation.model_dump() | {
        "attributes": ["sex", "education"],
        "schedule": SCHEDULE,
        "iterations": 6,
        "learning_rate": 0.01,
        "quick_draws": 0,
    }
    codes = data.codes.copy()
    codes[draw_rows(len(data), settings, 0)[2], data.schema.position("y")] ^= 1
    plain, flipped = (
        comparison.runs(run_case(each, settings, 0).assign(case="c"))
        for each in (data, replace(data, codes=codes))
    )
    assert plain.method.nunique() == 8
    assert plain.iteration.nunique() > 1
    assert plain.iteration.equals(flipped.iteration)
    assert comparison.sweep(plain).chosen.equals(comparison.sweep(flipped).chosen)
    assert plain.accuracy.to_numpy() == pytest.approx(1 - flipped.accuracy.to_numpy())


def test_a_group_that_fairlearn_never_saw_counts_as_a_failure():
    data, settings = (
        random_dataset(),
        configured().mitigation.model_dump() | {"attributes": ["education"]},
    )

    def gives_a_model():
        case = Case(data, settings, 0, unaware=False, quick=True)
        return next(threshold_optimizer(case)).predict is not None

    assert gives_a_model()
    data.schema.nominal["education"].append("unseen")
    data.column("education")[draw_rows(len(data), settings, 0)[2][0]] = 3
    assert not gives_a_model()


def test_a_lottery_is_scored_by_its_chances():
    settings = configured().mitigation.model_dump() | {"attributes": ["sex"]}
    case = Case(random_dataset(), settings, 0, unaware=False, quick=True)
    predict, everyone = next(threshold_optimizer(case)).predict, case.population
    chances, (model,) = predict(everyone), predict.args
    groups = {"sensitive_features": everyone.intersection}
    features = everyone.features.astype(float)
    drawn = [model.predict(features, **groups, random_state=seed) for seed in range(200)]
    assert ((chances > 0.01) & (chances < 0.99)).any()
    assert chances == pytest.approx(np.mean(drawn, axis=0), abs=0.15)
    counts = experiment._counts(predict, case)["population"].reshape(2, 2, 2)
    assert counts[..., 1].sum(axis=1) == pytest.approx(np.bincount(everyone.intersection, chances))


def test_methods_are_compared_on_the_same_draws_and_failures_are_counted_apart():
    def run(method, setting, repeat, selected):
        counts = np.array([[[100 - k, k], [0, 0]] for k in (selected, 50)]).ravel() * bool(selected)
        parts = dict.fromkeys(["validation", "test", "population"], counts)
        keys = {"case": "c", "method": method, "setting": setting, "repeat": repeat}
        blanks = {"adversary_weight": np.nan, "iteration": np.nan}
        return {**keys, **parts, **blanks, "failed": not selected}

    ours = [run("group_thresholds", "logistic, ratio 1", *each) for each in enumerate([25, 35, 50])]
    theirs = [run("threshold_optimizer", "logistic", *each) for each in enumerate([25, 30, 0])]
    runs = comparison.runs(pd.DataFrame(ours + theirs))
    sweep = comparison.sweep(runs)
    assert sweep.true_dfr.tolist() == pytest.approx([0.6, 0.55])
    assert sweep[["shared_draws", "failed"]].to_numpy().tolist() == [[2, 0], [2, 1]]
    paired = contest.differences(runs, sweep).iloc[0]
    assert (paired.own_true_dfr, paired.peer_true_dfr) == pytest.approx((0.6, 0.55))
    assert (paired.repeats, paired.peer_failed) == (2, 1)
