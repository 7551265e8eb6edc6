import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import accuracy_score, f1_score

from skewcast.measures import pairwise_ratios, scorecard
from skewcast.measures.counts import confusion_counts


def selecting(*groups):
    """Confusion counts from (selected, size) pairs."""
    return [[[size - selected, 0], [0, selected]] for selected, size in groups]


def test_metrics_equal_fairlearns_and_scikit_learns():
    rng = np.random.default_rng(0)
    groups, y = rng.integers(5, size=900), rng.integers(2, size=900)
    predicted = (rng.random(900) < 0.2 + 0.1 * groups + 0.2 * y).astype(int)
    scores, by = (
        scorecard(confusion_counts(groups, 5, y, predicted)),
        {"sensitive_features": groups},
    )
    assert scores["dp"] == pytest.approx(
        fairlearn.demographic_parity_difference(y, predicted, **by)
    )
    assert scores["dpr"] == pytest.approx(fairlearn.demographic_parity_ratio(y, predicted, **by))
    assert scores["eo"] == pytest.approx(fairlearn.equal_opportunity_difference(y, predicted, **by))
    assert scores["accuracy"] == pytest.approx(accuracy_score(y, predicted))
    assert scores["f1"] == pytest.approx(f1_score(y, predicted, average="macro"))


def test_intersectional_metrics_by_hand():
    confusion = selecting((8, 9), (9, 19), (0, 0))
    scores = scorecard(confusion)
    # Smoothed rates are 0.85 and 0.475, so the unselected differ most: 0.15 against 0.525.
    assert scores["dfr"] == pytest.approx(0.15 / 0.525)
    assert scores["subgroup_fairness"] == pytest.approx(9 / 28 * (8 / 9 - 17 / 28))
    assert pairwise_ratios(confusion)[1, 0] == pytest.approx((9 / 19) / (8 / 9))
    assert np.isnan(pairwise_ratios(confusion)[2]).all()


def test_exactly_four_fifths_passes():
    assert scorecard(selecting((56, 100), (70, 100)))["four_fifths"] == 1
    assert scorecard(selecting((55, 100), (70, 100)))["four_fifths"] == 0


def test_a_model_that_selects_nobody_has_no_ratio():
    scores = scorecard(selecting((0, 10), (0, 50)))
    assert np.isnan([scores["dpr"], scores["four_fifths"]]).all()
    assert scores["positive_rate"] == 0


@given(arrays(int, (4, 2, 2), elements=st.integers(1, 50)))
def test_dfr_ignores_the_order_of_groups_and_of_outcomes(confusion):
    dfr = scorecard(confusion)["dfr"]
    assert 0 < dfr <= 1
    assert scorecard(confusion[::-1, :, ::-1])["dfr"] == pytest.approx(dfr)
