from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from support.configs import configured, random_dataset
from support.runs import SCHEDULE

from skewcast.storage import migrations
from skewcast.studies.mitigation_contest import (
    comparison,
    contest,
    experiment,
    methods,
    opportunity,
)
from skewcast.studies.mitigation_contest.methods import Case, draw_rows, threshold_optimizer


@pytest.fixture(autouse=True)
def few_gradient_steps(monkeypatch):
    """Stop ExponentiatedGradient early. It is slow, and no test here needs it to converge."""
    quick = partial(methods.ExponentiatedGradient, max_iter=2)
    monkeypatch.setattr(methods, "ExponentiatedGradient", quick)


def test_the_test_rows_play_no_part_in_any_choice():
    data = random_dataset()
    settings = configured().mitigation.model_dump() | {
        "attributes": ["sex", "education"],
        "schedule": SCHEDULE | {"epochs": 2},
        "adversary_weights": [0.1, 3, 30],
        "min_ratios": [0.9],
        "iterations": 6,
        "learning_rate": 0.01,
        "quick_draws": 0,
    }
    codes = data.codes.copy()
    codes[draw_rows(len(data), settings, 0)[2], data.schema.position("y")] ^= 1
    plain, flipped = (
        comparison.runs(experiment.run(each, settings, 0).assign(case="c"))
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


def test_a_randomised_method_is_scored_by_its_probabilities():
    settings = configured().mitigation.model_dump() | {"attributes": ["sex"]}
    case = Case(random_dataset(), settings, 0, unaware=False, quick=True)
    predict, everyone = next(threshold_optimizer(case)).predict, case.population
    selected, (model,) = predict(everyone), predict.args
    groups = {"sensitive_features": everyone.intersection}
    features = everyone.features.astype(float)
    drawn = [model.predict(features, **groups, random_state=seed) for seed in range(200)]
    assert ((selected > 0.01) & (selected < 0.99)).any()
    assert selected == pytest.approx(np.mean(drawn, axis=0), abs=0.15)
    counts = experiment._counts(predict, case)["population"].reshape(2, 2, 2)
    assert counts[..., 1].sum(axis=1) == pytest.approx(np.bincount(everyone.intersection, selected))


def test_methods_are_compared_on_the_same_draws_and_failures_are_counted_apart():
    def run(method, setting, repeat, selected):
        counts = np.array([[[100 - k, k], [0, 0]] for k in (selected, 50)]).ravel() * bool(selected)
        parts = dict.fromkeys(["validation", "test", "population"], counts)
        keys = {"case": "c", "method": method, "setting": setting, "repeat": repeat}
        blanks = {"adversary_weight": np.nan, "iteration": np.nan}
        return {**keys, **parts, **blanks, "failed": not selected}

    ours = [run("group_thresholds", "logistic, ratio 1", *each) for each in enumerate([25, 35, 50])]
    theirs = [run("threshold_optimizer", "logistic", *each) for each in enumerate([25, 30, 0])]
    runs = comparison.runs(migrations.mitigation_counts(pd.DataFrame(ours + theirs)))
    sweep = comparison.sweep(runs)
    assert sweep.true_dfr.tolist() == pytest.approx([0.6, 0.55])
    assert sweep[["shared_draws", "failed"]].to_numpy().tolist() == [[2, 0], [2, 1]]
    paired = contest.differences(runs, sweep).iloc[0]
    assert (paired.own_true_dfr, paired.peer_true_dfr) == pytest.approx((0.6, 0.55))
    assert (paired.repeats, paired.peer_failed) == (2, 1)


def test_with_a_rare_outcome_every_method_aims_at_its_share(credit):
    defaulted = np.flatnonzero(credit.target)[:200]
    data = credit.take(np.concatenate([defaulted, np.flatnonzero(credit.target == 0)[:3800]]))
    settings = configured().mitigation.model_dump() | {
        "attributes": ["sex"],
        "schedule": {"epochs": 5, "batch_size": 128, "attack_points": 2},
        "adversary_weights": [1],
        "min_ratios": [0.9],
        "iterations": 2,
        "learning_rate": 0.01,
        "quick_draws": 0,
    }
    counts = experiment.run(data, settings, 0).assign(case="c")
    runs = comparison.runs(counts)
    assert set(counts.threshold) == {0.05}
    assert runs.method.nunique() == 8
    assert runs.positive_rate.between(0.1, 0.6).all()
    (negatives, positives) = np.reshape(counts.test[0], (-1, 2, 2)).sum(axis=0)
    balanced = (negatives[0] / negatives.sum() + positives[1] / positives.sum()) / 2
    assert runs.accuracy[0] == pytest.approx(balanced, abs=0.02)

    ours, theirs = (counts[counts.method == method].iloc[0] for method in opportunity.METHODS)
    rates = [
        positives[:, 1] / positives.sum(axis=1)
        for positives in (np.reshape(each.test, (-1, 2, 2))[:, 1] for each in (ours, theirs))
    ]
    lead = rates[0].min() / rates[0].max() - rates[1].min() / rates[1].max()
    assert opportunity.table(counts).test_ratio_lead[0] == pytest.approx(lead)


def test_the_pareto_front_keeps_ties_and_drops_what_is_beaten_or_undefined():
    points = [(0.9, 0.1), (0.8, 0.5), (0.8, 0.4), (0.7, 0.5), (0.6, 0.9), (0.6, 0.9), (1, np.nan)]
    assert list(np.flatnonzero(comparison.on_front(pd.DataFrame(points)))) == [0, 1, 4, 5]
