"""What follows from the order of scores, against scikit-learn and by hand."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from skewcast.measures.ranks import Ranking

ROWS = st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(1, 5)), min_size=2)


@given(ROWS)
def test_the_auc_is_scikit_learns_with_ties_and_weights(rows):
    scores, outcomes, weights = np.array(rows, dtype=float).T
    assume(0 < outcomes.mean() < 1)
    expected = roc_auc_score(outcomes, scores, sample_weight=weights)
    assert Ranking(scores, weights).auc(outcomes).value == pytest.approx(expected)


@given(ROWS, st.floats(0.01, 0.99))
def test_no_threshold_that_divides_people_comes_nearer_to_the_share(rows, share):
    scores, _, weights = np.array(rows, dtype=float).T
    assume(np.ptp(scores) > 0)
    misses = [abs(np.average(scores >= cut, weights=weights) - share) for cut in np.unique(scores)]
    ranking = Ranking(scores, weights)
    assert abs(ranking.share(ranking.threshold(share)) - share) == pytest.approx(min(misses[1:]))


def test_the_error_of_a_difference_in_auc_is_delongs():
    rng = np.random.default_rng(0)
    outcomes = rng.integers(2, size=200)
    first = outcomes + rng.normal(size=200)
    second = (first + rng.normal(size=200)).round()
    wins = [np.sign(s[outcomes == 1, None] - s[outcomes == 0]) / 2 for s in (first, second)]
    gaps = wins[0] - wins[1]
    variance = sum(each.var() / len(each) for each in (gaps.mean(axis=0), gaps.mean(axis=1)))
    aucs = [Ranking(each, np.ones(200)).auc(outcomes) for each in (first, second)]
    assert aucs[0].less(aucs[1]) == pytest.approx((gaps.mean(), np.sqrt(variance)))
