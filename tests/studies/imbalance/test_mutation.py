from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.configs import configured, dataset_of, design_of, random_dataset

from skewcast.studies.imbalance.grid import Identity, Mix, class_shares, class_sizes, mixes, seeds
from skewcast.studies.imbalance.mutation.pools import make_pool, mutate, split
from skewcast.studies.imbalance.mutation.samplers import SAMPLERS, sampler_notes
from skewcast.studies.imbalance.mutation.smote import nearest_neighbors, synthesize
from skewcast.studies.imbalance.mutation.source import build_source

DISTRIBUTIONS = configured().imbalance.distributions


def test_the_default_grid_is_the_papers():
    settings = configured().imbalance
    assert (
        len(set(seeds(settings.seeds))) * len(mixes(DISTRIBUTIONS, 4)) * len(settings.shares)
        == 14_450
    )


def test_the_seeds_are_one_fixed_draw():
    assert seeds(50)[:10] == seeds(10)
    assert sorted(seeds(1000)) == list(range(1, 1001))


@pytest.mark.parametrize(
    ("mix", "weights"),
    [
        (Mix("quasi_balance", 0), [0.9, 0.9, 1.1, 1.1]),
        (Mix("one_off", 2), [1, 1, 0, 1]),
        (Mix("half_high", 1), [9, 1, 1, 9]),
        (Mix("power_2", 3), [2, 4, 8, 1]),
        (Mix("quasi_balance", 0), [0.9, 1, 1.1]),
    ],
)
def test_distributions(mix, weights):
    assert class_shares(mix, len(weights)) == pytest.approx(np.array(weights) / sum(weights))


@given(st.sampled_from(DISTRIBUTIONS), st.integers(2, 12), st.integers(1, 10**6))
def test_class_sizes_add_up(distribution, n_classes, total):
    shares = class_shares(Mix(distribution, 0), n_classes)
    sizes = class_sizes(shares, total)
    assert sizes.sum() == total
    assert np.abs(sizes - shares * total).max() <= 1


@pytest.mark.parametrize("distance", ["heom", "euclidean"])
def test_neighbours_are_those_of_a_full_search(distance):
    data = random_dataset(150)
    scale = np.ptp(data.numeric, axis=0) if distance == "heom" else 1
    squared = (((data.numeric[:, None] - data.numeric) / scale) ** 2).sum(axis=2)
    squared += (data.codes[:, None] != data.codes).sum(axis=2)
    assert (nearest_neighbors(data, 5, distance) == np.argsort(squared)[:, 1:6]).all()


def test_a_row_is_not_its_own_neighbour_among_duplicates():
    data = dataset_of(np.zeros(20), [0] * 20, [0] * 20, [0] * 20)
    assert (nearest_neighbors(data, 5, "heom") != np.arange(20)[:, None]).all()


def test_new_rows_lie_between_their_parents_and_invent_no_code():
    members = dataset_of([[0, 10], [1, 30]], [0, 1], [0, 0], [0, 1], kind=[1, 3])
    new = synthesize(members, np.array([[1], [0]]), 4001, np.random.default_rng(0))
    assert new.numeric[:, 1] == pytest.approx(10 + 20 * new.numeric[:, 0])
    assert stats.kstest(new.numeric[:, 0], "uniform").pvalue > 0.01
    assert set(new.column("kind")) == {1, 3}
    # Each nominal column picks its parent independently of the others.
    assert (new.column("sex") == new.target).mean() == pytest.approx(0.5, abs=0.03)


def test_tiny_classes_get_fewer_neighbours_or_copies_and_a_note():
    education = [0] * 26 + [1] * 3 + [2]
    data = dataset_of(np.arange(30), np.arange(30) % 2, education, np.arange(30) % 3 == 0)
    source = build_source(data, design_of(), 0)
    pool = make_pool(source, design_of(), 0, Mix("balance", 0)).data
    assert pool.numeric[pool.column("education") == 2].ravel().tolist() == [29] * 10
    assert sampler_notes(source, design_of()) == [
        "Class '1' of education has 3 rows, so SMOTE uses k = 2.",
        "Class '2' of education has one row, so it grows by copies of that row.",
    ]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("mix", [Mix("one_off", 0), Mix("power_2", 0)])
def test_every_sampler_meets_the_distribution(sampler, mix):
    data, design = random_dataset(700), design_of(sampler={"name": sampler})
    pool = make_pool(build_source(data, design, 0), design, 0, mix).data
    classes = pool.column("education")
    assert np.bincount(classes) == pytest.approx(700 * class_shares(mix, 3))
    real = np.isin(pool.numeric[:, 0], data.numeric[:, 0])
    assert real.all() != SAMPLERS[sampler].interpolates
    assert np.isin(data.numeric[data.column("education") == 2, 0], pool.numeric[:, 0]).all()
    assert len(np.unique(pool.numeric[classes == 0, 0])) == (classes == 0).sum()


def test_the_rare_class_is_binomial_in_the_dataset_and_in_its_test_set():
    design = design_of()
    pool = make_pool(build_source(random_dataset(), design, 0), design, 0, Mix("balance", 0))
    counts = []
    for seed in range(1500):
        identity = Identity(seed, "balance", 0, 0.2)
        rows = mutate(pool, identity)
        parts = split(rows, pool, design, identity)
        assert (len(parts.training), len(parts.test)) == (420, 180)
        assert np.array_equal(np.sort(np.r_[parts.training, parts.test]), np.sort(rows))
        counts.append([(pool.data.column("sex")[each] == 0).sum() for each in (rows, parts.test)])
    assert np.mean(counts, axis=0) == pytest.approx([600 * 0.2, 180 * 0.2], rel=0.01)
    assert np.var(counts, axis=0) == pytest.approx([600 * 0.16, 180 * 0.16], rel=0.1)


@pytest.mark.parametrize(("protocol", "leaks"), [("mutate_first", True), ("split_first", False)])
def test_splitting_first_keeps_copies_and_children_of_test_rows_out_of_training(protocol, leaks):
    # With a column for each real row, a synthetic row shows both its parents.
    plain, design = random_dataset(120), design_of(protocol=protocol)
    data = dataset_of(np.eye(120), plain.column("sex"), plain.column("education"), plain.target)
    source, identity = build_source(data, design, 1), Identity(1, "power_2", 0, 0.3)
    pool = make_pool(source, design, 1, Mix("power_2", 0))
    parts = split(mutate(pool, identity), pool, design, identity)
    trained_on = pool.data.numeric[parts.training].any(axis=0)
    assert (trained_on & pool.data.numeric[parts.test].any(axis=0)).any() == leaks
    assert not (trained_on & source.population.numeric.any(axis=0)).any()
    assert len(source.population) == (0 if leaks else 36)


@pytest.mark.parametrize("per_seed", [True, False])
def test_seeds_can_share_their_synthetic_rows(per_seed):
    design = design_of(sampler={"per_seed": per_seed})
    source = build_source(random_dataset(), design, 0)
    first, second = (make_pool(source, design, s, Mix("balance", 0)).data.numeric for s in (1, 2))
    assert np.array_equal(first, second) != per_seed


def test_the_target_can_be_rebalanced():
    design = design_of(positive_share=0.1)
    pool = make_pool(build_source(random_dataset(3000), design, 0), design, 0, Mix("balance", 0))
    assert pool.data.target.mean() == pytest.approx(0.1, abs=0.02)


def test_smotenc_without_numbers_says_what_it_does_instead():
    data = random_dataset()
    data = replace(data, schema=replace(data.schema, numeric=[]), numeric=data.numeric[:, :0])
    design = design_of(sampler={"name": "smotenc"})
    assert "grow by copies" in sampler_notes(build_source(data, design, 0), design)[0]


@pytest.mark.parametrize(
    "name", ["over_sampling.SMOTE", "over_sampling.SMOTENC", "under_sampling.NearMiss"]
)
def test_a_sampler_by_import_path_gives_the_exact_sizes_and_real_levels(name):
    design = design_of(sampler={"name": f"imblearn.{name}"})
    source = build_source(random_dataset(700), design, 0)
    data = make_pool(source, design, 0, Mix("power_2", 0)).data
    assert np.bincount(data.column("education")).tolist() == [100, 200, 400]
    assert set(data.column("town")) == {0, 1, 2}
    assert (len(np.unique(data.numeric[:, 0])) > 600) == name.startswith("over")
