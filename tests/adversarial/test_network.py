from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import log_softmax
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer
from sklearn.svm import SVC

from skewcast._utils.compiling import exp_of_negative
from skewcast.adversarial import feeder
from skewcast.adversarial.backpropagation import adam_step, backpropagate, in_batches
from skewcast.adversarial.examples import Examples, split_rows
from skewcast.adversarial.network import Dropout, Network
from skewcast.adversarial.presets import PRESETS
from skewcast.adversarial.training import Plateau, new_network, objectives_of, train


@pytest.mark.parametrize("regression", [True, False])
@pytest.mark.parametrize(("hidden", "heads"), [([5], [2, 2]), ([5, 4, 3], [6]), ([5], [])])
def test_gradients_equal_finite_differences(regression, hidden, heads):
    rng, weight, n = np.random.default_rng(0), 7.0, 9
    options = {"regression": regression, "adversary_weight": weight}
    network = Network([3, *hidden], heads, rng, **options)
    features, target, row_weights = rng.random((n, 3)), rng.integers(2, size=n), rng.random(n)
    one_hot = [np.eye(size)[rng.integers(size, size=n)].T for size in heads]
    masks = {size: (rng.random((size, n)) > 0.3) / 0.7 for size in hidden}

    def losses(parameters):
        *layers, last = network.layers(parameters)
        units = features.T
        for layer in layers:
            units = np.maximum(layer[:, :-1] @ units + layer[:, -1:], 0) * masks[len(layer)]
        output = last[:, :-1] @ units + last[:, -1:]
        own = (
            (output[0] - target) ** 2
            if regression
            else np.log1p(np.exp(output[0] * (1 - 2 * target)))
        )
        reader = np.zeros(n)
        for head, classes in zip(network.heads, one_hot, strict=True):
            reader -= (log_softmax(output[head], axis=0) * classes).sum(axis=0)
        return np.array([own, reader]) @ row_weights / n

    batch = np.vstack([features.T, np.ones(n), target, *one_hot, row_weights], dtype=np.float32)
    strip = np.concatenate([masks[size].ravel() for size in hidden], dtype=np.float32)
    mask_starts = np.cumsum([0, *hidden[:-1]]) * n
    gradient = np.empty_like(network.parameters)
    batch = np.ascontiguousarray(batch)
    backpropagate(
        network.parameters, gradient, objectives_of(network)[0], batch, strip, mask_starts
    )
    own, reader = approx_fprime(network.parameters.astype(float), losses, 1e-7)
    reversal = np.full(len(own), -weight)
    network.layers(reversal)[-1][:] = 1
    assert gradient == pytest.approx(own + reversal * reader, abs=1e-5)


def test_adam_equals_scikit_learns():
    rng = np.random.default_rng(0)
    ours, moments, theirs = np.zeros(4, np.float32), np.zeros((2, 4), np.float32), [np.zeros(4)]
    reference = AdamOptimizer(theirs, learning_rate_init=0.01)
    for step, gradient in enumerate(rng.normal(size=(50, 4)).astype(np.float32), start=1):
        adam_step(ours, moments, gradient, 0.01, 0.999, step)
        reference.update_params(theirs, [gradient])
    assert ours == pytest.approx(theirs[0], abs=1e-6)


@given(st.floats(-200, 0, width=32))
def test_the_quick_exponential_equals_numpys(x):
    assert exp_of_negative(np.float32(x)) == pytest.approx(np.exp(x), rel=1e-5, abs=1e-9)


def test_batches_hold_the_rows_in_their_order_and_the_last_is_short():
    table = np.array([[0, 1, 2], [10, 11, 12]], np.float32)
    assert in_batches(table, np.array([2, 0, 1]), 2).tolist() == [2, 0, 12, 10, 1, 11]


def test_on_a_plateau_the_rate_falls_after_12_epochs_and_then_every_16():
    plateau, rates = Plateau(1.0), []
    for _ in range(45):
        plateau.observe(1.0)
        rates.append(plateau.rate)
    assert (np.flatnonzero(np.diff(rates)) + 2).tolist() == [12, 28, 44]


def test_dropout_masks_differ_and_keep_the_mean():
    dropout = Dropout(0.1, 32 * 128, np.random.default_rng(0))
    masks = np.array([dropout((32, 128)) for _ in range(200)])
    assert (masks == 0).mean() == pytest.approx(0.1, abs=0.005)
    assert masks.mean() == pytest.approx(1, abs=0.005)
    assert (masks[1:] * masks[:-1] > 0).mean() == pytest.approx(0.81, abs=0.01)


def test_the_split_has_the_papers_sizes():
    parts = split_rows(5278, 0, 0)
    assert [len(part) for part in parts] == [3689, 527, 1062]
    assert sorted(np.concatenate(parts)) == list(range(5278))


@pytest.fixture(scope="module")
def surrogate():
    points = np.random.default_rng(0).random((300, 3))
    positive = points[:, 0] + points[:, 1] > 1
    svm, ours = SVC(C=1, gamma=10).fit(points, positive), feeder.fit_surrogate(points, positive)
    return svm, ours, points[:60], positive[:60]


def test_the_surrogates_gradient_equals_finite_differences(surrogate):
    svm, ours, points, _ = surrogate
    scores, gradients = feeder.score_and_gradient(ours, points)
    assert scores == pytest.approx(svm.decision_function(points), abs=1e-3)
    expected = approx_fprime(points[0], lambda x: svm.decision_function([x])[0], 1e-7)
    assert gradients[0] == pytest.approx(expected, abs=1e-2)


@given(st.integers(0, 1000), st.integers(2, 150), st.sampled_from([1, 2, 12]), st.booleans())
def test_the_surrogate_equals_scikit_learns_svm(seed, n, width, with_ties):
    rng = np.random.default_rng(seed)
    points = rng.random((n, width)).round(0 if with_ties else 9)
    positive = points[:, 0] + rng.normal(0, 0.4, n) > 0.5
    positive[:2] = True, False
    theirs = SVC(C=1, gamma=10, tol=1e-6).fit(points, positive).decision_function(points)
    ours = feeder.score_and_gradient(feeder.fit_surrogate(points, positive), points)[0]
    assert ours == pytest.approx(theirs, abs=0.02)


def test_the_attack_stays_in_bounds_and_rivals_a_random_search(surrogate):
    svm, ours, points, positive = surrogate
    attacked, sign = feeder.attack(ours, points, positive), np.where(positive, 1, -1)
    assert np.linalg.norm(attacked - points, axis=1).max() <= feeder.RADIUS + 1e-9
    assert 0 <= attacked.min() <= attacked.max() <= 1
    directions = np.random.default_rng(1).normal(size=(300, 3))
    directions *= feeder.RADIUS / np.linalg.norm(directions, axis=1, keepdims=True)
    searched = np.min(
        [sign * svm.decision_function(np.clip(points + d, 0, 1)) for d in directions], 0
    )
    assert np.median(sign * svm.decision_function(attacked) - searched) < 0.005


@pytest.mark.parametrize("preset", PRESETS)
def test_what_new_points_inherit_depends_on_the_preset(preset):
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=200)
    features = np.column_stack([side, rng.random(200)]).astype(np.float32)
    target = side * (1.0 if preset == "corrected" else 9.0)
    examples = Examples(features, target, side[:, None], (2,))
    method = replace(PRESETS[preset], attack_points=40)
    first, _, third = islice(feeder.feed(examples, method, rng), 3)
    new = third[200:]
    source_side = new.features[:, 0].round()
    assert (len(first), len(new)) == (200, 80)
    assert new.target.max() == (9 if preset == "paper_text" else 1)
    assert (new.groups[:, 0] == source_side).all() == (preset == "corrected")


@pytest.mark.parametrize("preset", ["released", "corrected"])
def test_a_stack_trains_each_network_as_it_would_alone(preset):
    rng, method = np.random.default_rng(0), replace(PRESETS[preset], epochs=3)
    features = rng.random((300, 4), dtype=np.float32)
    rows = Examples(features, features[:, 0].round(), (features[:, 1:3] > 0.5).astype(int), (2, 2))
    heads = [(0,), (1,), (0, 1)]
    start, uses = new_network(rows, method, rng, heads), [[0], [1], [0, 2]]

    def trained(heads_by_member):
        stack = start.stacked(heads_by_member)
        train(stack, rows, rows[:50], method, np.random.default_rng(1), heads)
        return stack.parameters

    together = trained(uses)
    assert together == pytest.approx(np.vstack([trained([each]) for each in uses]), abs=1e-4)
    assert np.abs(together[0] - together[1]).max() > 0.01
    unused = start.layers(together[0])[-1][start.heads[1]]
    assert (unused == start.layers(start.parameters)[-1][start.heads[1]]).all()
