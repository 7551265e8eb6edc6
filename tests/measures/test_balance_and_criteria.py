from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import entropy
from sklearn.metrics import precision_score, recall_score

from skewcast import SkewcastError
from skewcast.measures import (
    CRITERIA,
    gini,
    group_rates,
    imbalance_ratio,
    shannon,
    simpson,
    unfairness,
)
from skewcast.measures.counts import regroup

sizes = st.lists(st.integers(0, 10_000), min_size=2, max_size=12).filter(any)
confusions = arrays(
    int, st.tuples(st.integers(1, 7), st.just(2), st.just(2)), elements=st.integers(0, 9)
)


def balance(counts, **options):
    return [
        float(measure(counts, **options)) for measure in (gini, shannon, simpson, imbalance_ratio)
    ]


def test_balance_by_hand():
    assert balance([75, 25]) == pytest.approx([0.75, 0.811278, 0.6, 1 / 3], abs=1e-6)


def test_empty_groups_count_unless_told_otherwise():
    assert balance([50, 0, 0, 50]) == pytest.approx([2 / 3, 1 / 2, 1 / 3, 0])
    assert balance([50, 0, 0, 50], count_empty=False) == pytest.approx([1, 1, 1, 1])


@pytest.mark.parametrize(("counts", "count_empty"), [([0, 0], True), ([7], True), ([7, 0], False)])
def test_balance_needs_rows_and_two_groups(counts, count_empty):
    assert np.isnan(balance(counts, count_empty=count_empty)).all()


@given(sizes, st.integers(2, 50))
def test_balance_is_bounded_and_ignores_order_and_scale(counts, factor):
    values = balance(counts)
    assert all(0 <= value <= 1 for value in values)
    assert balance([factor * n for n in reversed(counts)]) == pytest.approx(values, abs=1e-12)


@given(sizes)
def test_shannon_is_scipys_entropy(counts):
    assert shannon(counts) == pytest.approx(entropy(counts, base=len(counts)), abs=1e-12)


@given(sizes)
def test_evening_out_two_groups_never_lowers_balance(counts):
    evened = [(counts[0] + counts[1]) / 2] * 2 + counts[2:]
    assert (np.array(balance(evened)) >= np.array(balance(counts)) - 1e-12).all()


@pytest.mark.parametrize("counts", [[1, -1], [1, np.nan], 3])
def test_what_is_not_a_count_is_refused(counts):
    with pytest.raises(SkewcastError, match="Counts must be"):
        gini(counts)


def test_rates_are_scikit_learns():
    y, predicted = np.random.default_rng(0).integers(2, size=(2, 200))
    confusion = np.bincount(2 * y + predicted).reshape(1, 2, 2)
    expected = [
        predicted.mean(),
        recall_score(y, predicted),
        1 - recall_score(y, predicted, pos_label=0),
        precision_score(y, predicted),
        1 - precision_score(y, predicted, pos_label=0),
    ]
    assert [group_rates(confusion)[name][0] for name in CRITERIA] == pytest.approx(expected)


@given(confusions)
def test_unfairness_is_the_mean_over_defined_pairs(confusion):
    for name, rates in group_rates(confusion).items():
        gaps = [abs(a - b) for a, b in combinations(rates[~np.isnan(rates)], 2)]
        expected = np.mean(gaps) if gaps else np.nan
        assert unfairness(confusion)[name] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("undefined", "gap"), [("skip", 0.5), ("zero", 2 / 3), ("missing", np.nan)]
)
def test_undefined_rates(undefined, gap):
    # True-positive rates of 1, 1/2 and undefined, and a group without rows.
    confusion = [[[1, 0], [0, 2]], [[1, 0], [1, 1]], [[3, 0], [0, 0]], [[0, 0], [0, 0]]]
    gaps = unfairness(confusion, undefined=undefined)
    assert gaps["separation_tp"] == pytest.approx(gap, nan_ok=True)
    assert gaps["separation_fp"] == 0


def test_regrouping_sums_over_the_other_attributes():
    counts = np.arange(6).reshape(1, 6)
    assert regroup(counts, [2, 3], [0]).tolist() == [[3, 12]]
    assert regroup(counts, [2, 3], [1]).tolist() == [[3, 5, 7]]


def test_extreme_rates_can_be_left_out():
    selected = [[[10 - k, k], [0, 0]] for k in (0, 2, 5, 10)]
    assert unfairness(selected, skip_extremes=True)["independence"] == pytest.approx(0.3)
