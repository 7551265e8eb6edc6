"""What a search finds and confirms. `benchmarks/false_alternatives.py` has the long simulations."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from support.estimators import with_a_proxy

from skewcast import AlternativeSearch, SkewcastError
from skewcast.data.sensitive_features import Groups
from skewcast.data.training import checked_training
from skewcast.mitigation.alternatives.disparity import Disparity, LargeGroups, Rate
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.search import Search
from skewcast.mitigation.alternatives.splitting import split_rows

X, Y, SEX = with_a_proxy()
NEW_X, NEW_Y, NEW_SEX = with_a_proxy(50_000, seed=1)
TREES = HistGradientBoostingClassifier(max_iter=15, max_depth=2, learning_rate=0.4, max_bins=16)


def searched(estimator=None, X=X, y=Y, groups=SEX, share=0.4, **options):
    estimator = LogisticRegression() if estimator is None else estimator
    search = AlternativeSearch(estimator, share, **{"random_state": 0} | options)
    return search.fit(X, y, sensitive_features=groups)


def true_ratio(selected):
    return metrics.demographic_parity_ratio(NEW_Y, selected, sensitive_features=NEW_SEX)


@pytest.fixture
def one_fold(monkeypatch):
    """Validate on one fold instead of three, which takes a third of the fits."""
    monkeypatch.setattr("skewcast.mitigation.alternatives.splitting._MIN_VALIDATION_ROWS", 1)


@pytest.fixture(scope="module")
def search():
    return searched()


@pytest.mark.parametrize("estimator", [LogisticRegression(), TREES], ids=["logistic", "trees"])
def test_the_winner_is_fairer_on_new_rows_for_the_loss_allowed(estimator):
    search = searched(estimator)
    plain = clone(estimator).fit(X, Y).predict_proba(NEW_X)[:, 1]
    selected, scores = search.predict(NEW_X), search.predict_proba(NEW_X)[:, 1]
    assert search.confirmed_
    assert true_ratio(selected) > true_ratio(plain >= np.quantile(plain, 0.6)) + 0.08
    assert roc_auc_score(NEW_Y, scores) > roc_auc_score(NEW_Y, plain) - 0.012
    assert selected.mean() == pytest.approx(0.4, abs=0.05)
    assert (selected == (scores >= search.threshold_)).all()
    assert (selected == search.best_estimator_.predict(NEW_X)).all()


def test_a_planted_proxy_is_the_first_driver_and_alone_reveals_the_group(search):
    drivers = search.drivers_.set_index("column")
    assert drivers.index[0] == "proxy"
    assert drivers.reveals.proxy == pytest.approx(roc_auc_score(SEX == "F", X.proxy), abs=0.02)
    assert drivers.reveals.drop("proxy").max() < 0.56
    assert drivers.auc_without.merit < 0.6 < 0.85 < drivers.auc_without.proxy


@pytest.mark.usefixtures("one_fold")
def test_the_test_rows_take_no_part_in_training_or_choosing():
    options = Options(share=0.4, max_loss=0.01, seed=0)
    plain, spoilt = (
        Search(LogisticRegression(), X, checked_training(X, Y, SEX, None), options, {})
        for _ in range(2)
    )
    rows = spoilt.split.confirming
    spoilt.problem.X.iloc[rows] = np.random.default_rng(0).normal(size=(len(rows), 3))
    plain, spoilt = plain.run(), spoilt.run()
    for part in ("candidates", "drivers"):
        assert str(getattr(spoilt, part)) == str(getattr(plain, part))
    assert spoilt.tested["threshold"] == plain.tested["threshold"]
    assert (plain.confirmed, spoilt.confirmed) == (True, False)


@pytest.mark.parametrize(
    ("rate", "metric"),
    [
        ("selection_rate", metrics.selection_rate),
        ("true_positive_rate", metrics.true_positive_rate),
        ("false_positive_rate", metrics.false_positive_rate),
        ("precision", precision_score),
        ("false_omission_rate", lambda y, selected: np.mean(y[selected == 0])),
    ],
)
@pytest.mark.usefixtures("one_fold")
def test_the_figures_are_fairlearns_and_scikit_learns_on_the_test_rows(rate, metric):
    search = searched(rate=rate)
    rows = search.confirming_rows_
    baseline = LogisticRegression().fit(X.drop(rows), Y.drop(rows))
    models = {"baseline": baseline} | ({"tested": search} if search.confirmed_ else {})
    for name, model in models.items():
        found, scores = search.confirmation_.loc[name], model.predict_proba(X.loc[rows])[:, 1]
        frame = metrics.MetricFrame(
            metrics=metric,
            y_true=Y[rows],
            y_pred=(scores >= found.threshold).astype(int),
            sensitive_features=SEX[rows],
        )
        assert found.ratio == pytest.approx(frame.ratio())
        assert found.auc == pytest.approx(roc_auc_score(Y[rows], scores))
        assert list(search.groups_[f"rate_{name}"]) == pytest.approx(list(frame.by_group))


def test_the_group_that_loses_is_named(search):
    assert list(search.groups_[search.groups_.worse_off]["values"]) == [["M"]]


@pytest.mark.usefixtures("one_fold")
def test_with_nothing_to_gain_the_baseline_is_kept():
    confirmed = 0
    for seed in range(12):
        X, y, sex = with_a_proxy(1200, seed, shift=0)
        search = searched(X=X, y=y, groups=sex)
        confirmed += search.confirmed_
        if not search.confirmed_:
            rows = search.confirming_rows_
            baseline = LogisticRegression().fit(X.drop(rows), y.drop(rows))
            assert search.predict_proba(X) == pytest.approx(baseline.predict_proba(X))
    assert confirmed <= 1


def test_a_tighter_limit_passes_over_more_candidates(search):
    tight = searched(max_loss=0.001).results_
    assert (tight.auc[tight.eligible] >= tight.auc[0] - 0.001).all()
    assert tight.eligible.sum() < search.results_.eligible.sum()


@pytest.mark.usefixtures("one_fold")
def test_the_share_and_the_ratio_are_of_the_favourable_decision():
    flipped = searched(y=Y.map({1: "approved", 0: "refused"}), favourable="approved")
    approved = flipped.predict(NEW_X) == "approved"
    assert approved.mean() == pytest.approx(0.4, abs=0.03)
    rates = flipped.groups_.selection_rate_baseline
    assert rates.mean() == pytest.approx(0.4, abs=0.05)
    assert flipped.confirmation_.ratio.baseline == pytest.approx(rates.min() / rates.max())


@pytest.mark.usefixtures("one_fold")
def test_a_fixed_column_is_a_driver_but_is_never_dropped():
    search = searched(TREES, fixed=["proxy"])
    without = search.results_[["proxy" in each for each in search.results_.dropped]]
    assert list(without.eligible) == [False]
    assert tuple(search.drivers_.loc[0, ["column", "fixed"]]) == ("proxy", True)


def test_two_cores_find_what_one_does(search):
    parallel = searched(n_jobs=2)
    pd.testing.assert_frame_equal(parallel.results_, search.results_, check_exact=True)
    assert (parallel.predict_proba(X) == search.predict_proba(X)).all()


@pytest.mark.usefixtures("one_fold")
def test_families_that_a_classifier_cannot_support_are_skipped_with_a_note():
    search = searched(KNeighborsClassifier(40), param_grid={"n_neighbors": [80, 10**6]})
    assert {"dropping", "reweighing_outcomes", "settings"} < set(search.results_.family)
    assert {"penalty", "tuning"}.isdisjoint(search.results_.family)
    assert any("Weights do not reach the classifier" in note for note in search.notes_)
    assert [note.split(":")[0] for note in search.notes_ if "Skipped" in note] == [
        "Skipped penalty and tuning",
        "Skipped some of settings",
    ]


@pytest.mark.filterwarnings("ignore:Many scores are tied")
def test_tied_scores_cannot_win_by_selecting_another_share():
    results = searched(DecisionTreeClassifier(max_depth=2), max_loss=0.5).results_
    strays = (results.share - results.share[0]).abs() > 0.02
    assert strays.any()
    assert not results.eligible[strays].any()


def test_too_few_rows_keep_the_baseline_with_a_warning():
    with pytest.warns(UserWarning, match="too few rows to search and to confirm: 200"):
        search = searched(X=X[:200], y=Y[:200], groups=SEX[:200])
    plain = LogisticRegression().fit(X[:200], Y[:200])
    assert not search.confirmed_
    assert search.predict_proba(X) == pytest.approx(plain.predict_proba(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"share": 40}, "share to select"),
        ({"max_loss": -0.1}, "max_loss is an AUC"),
        ({"rate": "recall"}, "rate must be one of"),
        ({"fixed": ["merrit"]}, "'merrit' is not among the features.*merit"),
        ({"favourable": "yes"}, "'yes'"),
        ({"param_grid": {"depth": [1]}}, "depth"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"groups": None}, "sensitive_features"),
    ],
)
def test_wrong_options_are_refused_by_name(options, message):
    with pytest.raises(SkewcastError, match=message):
        searched(**options)


def disparity(groups, outcomes, rate="selection_rate"):
    coded, ones = Groups.of(groups), np.ones(len(groups))
    large = LargeGroups.of(coded, ones, ones > 0)
    return Disparity(Rate.named(rate, 1), large, coded.codes, outcomes, ones)


def test_the_lowest_ratio_takes_intersections_and_leaves_out_small_groups():
    cells = [("F", "A", 1000, 200), ("F", "B", 1000, 600), ("M", "A", 1000, 800)]
    cells += [("M", "B", 1000, 400), ("M", "C", 50, 0)]
    groups = pd.DataFrame([(sex, race) for sex, race, n, _ in cells for _ in range(n)])
    selected = np.concatenate([np.arange(n) < k for *_, n, k in cells])
    rows = disparity(groups, np.zeros(len(groups), dtype=int))
    assert rows.large.lowest(rows.rates(selected)) == pytest.approx(200 / 800)


@pytest.mark.parametrize("rate", ["selection_rate", "false_positive_rate", "precision"])
def test_the_gradient_of_the_smoothed_ratio_is_the_numerical_one(rate):
    rng = np.random.default_rng(0)
    rows = disparity(rng.integers(2, size=(200, 2)), rng.integers(2, size=200), rate)
    decisions = rng.random(200)
    numerical = approx_fprime(decisions, lambda each: rows.soft_lowest(each)[0])
    assert rows.soft_lowest(decisions)[1] == pytest.approx(numerical, abs=1e-6)


@settings(max_examples=25)
@given(st.integers(300, 30_000), st.integers(1, 9), st.integers(0, 100))
def test_every_row_has_one_role_and_every_group_its_third(n, n_groups, seed):
    rng = np.random.default_rng(seed)
    groups, outcomes = rng.integers(n_groups, size=n), rng.integers(2, size=n)
    split = split_rows(groups, outcomes)
    for training, choosing in split.folds:
        assert (np.sort(np.r_[training, choosing, split.confirming]) == np.arange(n)).all()
    cells = 2 * groups + outcomes
    assert np.bincount(cells[split.confirming]) == pytest.approx(np.bincount(cells) / 3, abs=1)


def test_the_order_of_the_rows_changes_nothing(search):
    order = X.merit.argsort().to_numpy()
    other = searched(X=X.iloc[order], y=Y.iloc[order], groups=SEX.iloc[order])
    pd.testing.assert_frame_equal(other.confirmation_, search.confirmation_, check_exact=True)
    assert sorted(order[other.confirming_rows_]) == search.confirming_rows_.tolist()


def test_among_many_features_few_drops_are_tried_and_the_proxy_is_one(monkeypatch):
    fits = []
    fit = LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda *a, **k: fits.append(1) or fit(*a, **k))
    X, y, sex = with_a_proxy(18_000)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(X), 120))).add_prefix("x")
    search = searched(X=noise.join(X), y=y, groups=sex)
    assert (search.drivers_.column[0], len(search.drivers_)) == ("proxy", 20)
    assert len(fits) < 60


def test_no_model_is_confirmed_whose_measured_loss_is_over_the_limit(monkeypatch):
    """With no caution in choosing, many of the best candidates lose too much."""
    monkeypatch.setattr("skewcast.mitigation.alternatives.judging._CAUTION", -3)
    X, y, sex = with_a_proxy(2000)
    X["merit"] -= 0.6 * (sex == "F")
    searches = [searched(X=X, y=y, groups=sex, max_loss=0.003, random_state=i) for i in range(3)]
    over = [each for each in searches if each.confirmation_.auc.change < -0.003]
    assert any(each.confirmation_.ratio_low.change > 0 for each in over)
    assert not any(each.confirmed_ for each in over)
