import numpy as np
import pytest
from scipy import stats

from skewcast.studies.imbalance.analysis.controls import spearman_by_seeds


def studies(rng, n_seeds, replicates=1, rows=40):
    """Simulate two cases that share each seed's effect. The second has the weaker correlation.

    Each column is an independent replicate of the pair of cases.
    """
    seeds = np.repeat(np.arange(n_seeds), rows)
    x = rng.normal(size=(len(seeds), replicates))
    shared = x * rng.normal(0.6, 0.2, (n_seeds, replicates))[seeds] + rng.normal(size=x.shape)
    return x, shared, shared + 0.7 * rng.normal(size=x.shape), seeds


def test_a_difference_equals_a_plain_jackknife():
    x, first, second, seeds = studies(np.random.default_rng(0), 6)

    def difference(rows):
        return stats.spearmanr(x[rows], second[rows])[0] - stats.spearmanr(x[rows], first[rows])[0]

    half = stats.t.ppf(0.975, 5) * np.sqrt(5 * np.var([difference(seeds != s) for s in range(6)]))
    found = spearman_by_seeds(x, second, seeds).less(spearman_by_seeds(x, first, seeds))
    expected = difference(seeds >= 0) + np.array([0, -half, half])
    assert np.ravel(found.bounded()) == pytest.approx(expected)
    assert np.ravel(found.mean().bounded()) == pytest.approx(expected)


@pytest.fixture(scope="module")
def truth():
    x, first, second, _ = studies(np.random.default_rng(0), 20_000)
    return stats.spearmanr(x, second)[0] - stats.spearmanr(x, first)[0]


@pytest.mark.parametrize(("own", "theirs"), [(3, 3), (10, 10), (3, 10)])
def test_the_intervals_hold_with_few_seeds_and_with_unequal_numbers(truth, own, theirs):
    rng = np.random.default_rng(1)
    held = []
    for _ in range(40):
        x, first, second, seeds = studies(rng, theirs, replicates=25)
        case = spearman_by_seeds(*(each[seeds < own] for each in (x, second, seeds)))
        # The diagonal pairs each replicate's x with its own y.
        _, low, high = map(np.diagonal, case.less(spearman_by_seeds(x, first, seeds)).bounded())
        held.append((low <= truth) & (truth <= high))
    assert 0.92 <= np.mean(held) <= (0.99 if own == theirs else 1)


def test_two_seeds_give_a_difference_without_an_interval():
    x, first, second, seeds = studies(np.random.default_rng(0), 2)
    cases = [spearman_by_seeds(x, each, seeds) for each in (first, second)]
    value, low, high = np.ravel(cases[1].mean().less(cases[0].mean()).bounded())
    assert np.isfinite([value, *np.ravel(cases[0].bounded())]).all()
    assert np.isnan([low, high]).all()
