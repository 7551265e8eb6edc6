"""The estimators as scikit-learn's users call them: containers, names, weights, clones."""

import pickle
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.estimators import GROUPS, Recording, X, Y, people, picking

from skewcast import (
    AlternativeSearch,
    BlindThresholdClassifier,
    EthicalAdversaryClassifier,
    GroupThresholdClassifier,
    SkewcastError,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BOTH = pytest.mark.parametrize("kind", [GroupThresholdClassifier, BlindThresholdClassifier])
WRAPPERS = pytest.mark.parametrize(
    "kind",
    [
        GroupThresholdClassifier,
        BlindThresholdClassifier,
        partial(AlternativeSearch, random_state=0),
    ],
    ids=["group", "blind", "search"],
)
ALL = pytest.mark.parametrize(
    "model",
    [
        GroupThresholdClassifier(LogisticRegression()),
        BlindThresholdClassifier(LogisticRegression()),
        EthicalAdversaryClassifier(iterations=1, epochs=2, random_state=0),
        AlternativeSearch(LogisticRegression(), random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)


@cache
def fitted_once(kind, with_sex=False):
    """Return a model fitted on pandas input, for other fits to be compared with."""
    table = X.assign(sex=GROUPS.sex) if with_sex else X
    return kind(LogisticRegression()).fit(table, Y, sensitive_features=GROUPS)


def decided(model, X, groups=GROUPS):
    needed = {"sensitive_features": groups} if isinstance(model, GroupThresholdClassifier) else {}
    return model.predict(X, **needed)


def parity(selected, weights=None):
    rates = [
        np.average(selected[rows], weights=None if weights is None else weights[rows])
        for rows in (GROUPS.sex == 0, GROUPS.sex == 1)
    ]
    return min(rates) / max(rates)


class TwoGroups:
    """A mixin that supplies `sensitive_features`, which scikit-learn's checks cannot pass."""

    def fit(self, X, y, sample_weight=None):
        n_rows = 4 if y is None else len(np.asarray(y))
        return super().fit(X, y, sample_weight, sensitive_features=np.arange(n_rows) // 2 % 2)


class CheckedBlind(TwoGroups, BlindThresholdClassifier):
    pass


class CheckedGroup(TwoGroups, GroupThresholdClassifier):
    def _groups_in(self, X):
        return np.zeros(np.shape(X)[0], dtype=int)


class CheckedSearch(TwoGroups, AlternativeSearch):
    pass


class CheckedAdversary(TwoGroups, EthicalAdversaryClassifier):
    pass


@parametrize_with_checks(
    [
        *(kind(LogisticRegression()) for kind in (CheckedBlind, CheckedGroup, CheckedSearch)),
        CheckedAdversary(iterations=1, batch_size=16, adversary_weight=0.1),
    ],
    expected_failed_checks=lambda estimator: {
        f"check_sample_weight_equivalence_on_{kind}_data": "A weight of 3 is one person, not three."
        for kind in ("dense", "sparse")
        if not isinstance(estimator, AlternativeSearch)
    },
)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    """The checks' tables are so small that the search runs only if its limits are lowered."""
    for module in ("by_group", "blind"):  # No check reads the frontier, which is slow to trace.
        monkeypatch.setattr(f"skewcast.mitigation.thresholds.{module}.FRONTIER", [0.5])
    if "classifiers_classes" not in str(check):  # A search on text labels needs the favourable one.
        for limit in ("search.MIN_ROWS", "search.MIN_OUTCOME_ROWS", "disparity.MIN_GROUP_ROWS"):
            monkeypatch.setattr(f"skewcast.mitigation.alternatives.{limit}", 15)
    check(estimator)


@WRAPPERS
def test_columns_in_another_order_give_the_same_decisions_or_the_usual_error(kind):
    reordered = X[["noise", "merit", "proxy"]]
    by_name = kind(picking("merit", "noise")).fit(X, Y, sensitive_features=GROUPS)
    assert (decided(by_name, reordered) == decided(by_name, X)).all()
    prefit = kind(LogisticRegression().fit(X.to_numpy(), Y)).fit(X, Y, sensitive_features=GROUPS)
    for model in (fitted_once(kind), prefit):
        with pytest.raises(ValueError, match="same order"):
            decided(model, reordered)


@BOTH
@settings(max_examples=5)
@given(st.permutations(list(X)), st.integers(0, 100))
def test_permuting_the_rows_or_columns_changes_no_decision(kind, columns, seed):
    rows = np.random.default_rng(seed).permutation(len(X))
    plain = fitted_once(kind)
    permuted = clone(plain).fit(X.loc[rows, columns], Y[rows], sensitive_features=GROUPS.loc[rows])
    new = X + 0.01  # Some of the fitted rows lie exactly on a threshold.
    assert (decided(permuted, new[columns]) == decided(plain, new)).all()


def test_group_columns_are_matched_by_name_and_unseen_groups_are_counted():
    model = GroupThresholdClassifier(LogisticRegression()).fit(X, Y, sensitive_features=GROUPS)
    for same in (GROUPS[["age", "sex"]], GROUPS.to_numpy(), GROUPS.astype(float).astype(str)):
        assert (decided(model, X, same) == decided(model, X)).all()
    with pytest.raises(SkewcastError, match="in fit it had 'sex', 'age'"):
        decided(model, X, GROUPS.set_axis(["years", "sex"], axis=1))
    with pytest.warns(UserWarning, match=f"{GROUPS.age.sum()} of 1,500 rows"):
        decided(model, X, GROUPS.assign(age=GROUPS.age.map({0: 0, 1: None})))
    with pytest.raises(SkewcastError, match="no threshold for '7', and no row has '1'"):
        decided(model, X, GROUPS.assign(age=7 * GROUPS.age))


@pytest.mark.parametrize("prefit", [False, True])
@pytest.mark.parametrize("column", ["sex", "gender"])
@pytest.mark.parametrize("scorer_uses_it", [False, True])
def test_a_blind_classifier_uses_no_protected_column(column, scorer_uses_it, prefit):
    def holding(sex):
        return X.assign(**{column: np.where(sex, "M", "F")})

    encoded = [(OneHotEncoder(), [column])] if scorer_uses_it else []
    steps = make_column_transformer(("passthrough", ["merit"]), *encoded)
    scorer = make_pipeline(steps, LogisticRegression())
    scorer = scorer.fit(holding(GROUPS.sex), Y) if prefit else scorer
    model = BlindThresholdClassifier(scorer).fit(holding(GROUPS.sex), Y, sensitive_features=GROUPS)
    margins = model.decision_function(holding(GROUPS.sex))
    assert model.protected_columns_ == [column]
    assert parity(margins > 0) > 0.8
    for changed in (holding(1 - GROUPS.sex), X):
        assert (model.decision_function(changed) == margins).all()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_a_blind_classifier_uses_no_indicator_of_a_protected_column(container):
    def encoded(sex):
        return container(np.column_stack([X, sex, 1 - sex]))

    model = BlindThresholdClassifier(LogisticRegression())
    model.fit(encoded(GROUPS.sex), Y, sensitive_features=GROUPS)
    assert model.protected_columns_ == [3, 4]
    assert (model.predict(encoded(GROUPS.sex)) == model.predict(encoded(1 - GROUPS.sex))).all()


@WRAPPERS
@pytest.mark.parametrize("container", ["polars", "Arrow", "dict", "records", "array"])
def test_other_containers_decide_as_pandas_does(kind, container):
    table = X.assign(sex=GROUPS.sex)
    other = {
        "polars": pl.from_pandas(table),
        "Arrow": pa.table(table),
        "dict": table.to_dict("list"),
        "records": table.to_dict("records"),
        "array": table.to_numpy(),
    }[container]
    first = [DictVectorizer(sparse=False, sort=False)] if container == "records" else []
    expected = decided(fitted_once(kind, with_sex=True), table)
    model = kind(make_pipeline(*first, LogisticRegression()))
    assert (decided(model.fit(other, Y, sensitive_features=GROUPS), other) == expected).all()


def test_a_blind_classifier_says_when_x_cannot_serve():
    texts = ["good " * int(3 + merit) + "word" for merit in X.merit]
    model = BlindThresholdClassifier(make_pipeline(CountVectorizer(), LogisticRegression()))
    with pytest.warns(UserWarning, match="guessed from the score alone"):
        model.fit(texts, Y, sensitive_features=GROUPS)
    assert model.score(texts, Y) > 0.5


@BOTH
def test_memorised_scores_get_a_warning_and_no_promise(kind):
    forest = RandomForestClassifier(20, random_state=0)
    with pytest.warns(UserWarning, match="look memorised"):
        model = kind(clone(forest).fit(X, Y)).fit(X, Y, sensitive_features=GROUPS)
    if kind is GroupThresholdClassifier:
        assert np.isnan([model.chance_, model.chance_of_holding(0.8)]).all()
        assert model.frontier_.chance_of_four_fifths.isna().all()
        assert kind(forest).fit(X, Y, sensitive_features=GROUPS).chance_of_holding(0.8) > 0.3


@ALL
@pytest.mark.parametrize("shuffled", ["y", "sensitive_features"])
def test_an_index_in_another_order_is_refused(model, shuffled):
    arguments = {"y": Y, "sensitive_features": GROUPS}
    arguments[shuffled] = arguments[shuffled][::-1]
    with pytest.raises(SkewcastError, match=f"{shuffled} has the index of X in another order"):
        clone(model).fit(X, **arguments)


def test_an_index_in_another_order_is_refused_in_predict_and_inside_a_dict():
    model = GroupThresholdClassifier(LogisticRegression()).fit(X, Y, sensitive_features=GROUPS)
    for groups in (GROUPS[::-1], {"sex": GROUPS.sex[::-1], "age": GROUPS.age[::-1]}):
        with pytest.raises(SkewcastError, match="in another order"):
            model.predict(X, sensitive_features=groups)


@ALL
def test_an_empty_label_is_missing(model):
    with pytest.raises(SkewcastError, match="missing for 500 rows"):
        clone(model).fit(X, Y, sensitive_features=["a", "b", ""] * 500)


@ALL
def test_a_pickle_does_not_grow_with_the_rows(model):
    def size(n):
        features, y, groups = people(n)
        fitted = clone(model).fit(features, y, sensitive_features=groups)
        vars(fitted).pop("confirming_rows_", None)  # These are only positions in X.
        return len(pickle.dumps(fitted))

    assert size(2000) < size(500) + 300


def test_a_pickle_holds_no_name_and_keeps_its_frontier():
    named = X.assign(name=[f"person {i}" for i in range(len(X))])
    model = BlindThresholdClassifier(picking("merit")).fit(named, Y, sensitive_features=GROUPS)
    stored = pickle.dumps(model)
    assert b"person" not in stored
    pd.testing.assert_frame_equal(pickle.loads(stored).frontier_, model.frontier_)


def test_a_search_scores_group_thresholds_that_take_their_groups_from_x():
    table, model = X.join(GROUPS), GroupThresholdClassifier(picking("merit"))
    search = GridSearchCV(model, {"min_ratio": [1, 0.3]}, scoring="f1", cv=2, error_score="raise")
    search.fit(table, Y, sensitive_features=GROUPS)
    kept = {"return_estimator": True, "return_indices": True}
    folds = cross_validate(
        search.best_estimator_, table, Y, cv=2, params={"sensitive_features": GROUPS}, **kept
    )
    by_hand = [
        f1_score(Y[rows], decided(fitted, table.loc[rows], GROUPS.loc[rows]))
        for fitted, rows in zip(folds["estimator"], folds["indices"]["test"], strict=True)
    ]
    assert (search.best_params_, search.best_score_) == ({"min_ratio": 0.3}, np.mean(by_hand))
    with pytest.raises(SkewcastError, match="keep its named columns in X"):
        search.fit(X, Y, sensitive_features=GROUPS)


@BOTH
def test_a_fitted_scorer_survives_clone_and_its_own_refitting(kind):
    scorer = LogisticRegression().fit(X, Y)
    model = kind(scorer, prefit=True).fit(X, Y, sensitive_features=GROUPS)
    before = decided(model, X)
    assert (decided(clone(model).fit(X, Y, sensitive_features=GROUPS), X) == before).all()
    scorer.fit(X, 1 - Y)
    assert (decided(model, X) == before).all()


class PlainScorer:
    def predict_proba(self, X):
        chances = 1 / (1 + np.exp(1 - 2 * np.asarray(X)[:, 0]))
        return np.column_stack([1 - chances, chances])


@BOTH
@pytest.mark.parametrize("case", ["inf", "timedelta", "sparse", "kernel", "plain object"])
def test_what_the_scorer_takes_the_thresholds_take(kind, case):
    scorer, features = {
        "inf": lambda: (HistGradientBoostingClassifier(max_iter=10), X.mask(X > 4, np.inf)),
        "timedelta": lambda: (picking("merit"), X.assign(proxy=pd.to_timedelta(X.proxy, "D"))),
        "sparse": lambda: (LogisticRegression(), sparse.coo_array(X.to_numpy())),
        "kernel": lambda: (SVC(kernel="precomputed", C=0.01), (X @ X.T).to_numpy()),
        "plain object": lambda: (PlainScorer(), X),
    }[case]()
    selected = decided(kind(scorer).fit(features, Y, sensitive_features=GROUPS), features)
    assert parity(selected) > 0.75
    # A kernel holds no features, and from the score alone a blind classifier is fair at any price.
    assert (selected == Y).mean() > (0.52 if case == "kernel" else 0.6)


@BOTH
def test_weights_count_in_the_rates_and_fit_parameters_are_passed_on(kind):
    weights = np.where((GROUPS.sex == 0) & (X.merit > 0), 6.0, 1.0)
    arguments = {"sample_weight": weights, "sensitive_features": GROUPS.sex}
    model = kind(Recording(), 1, selection_share=0.4).fit(X, Y, **arguments, eval_set=["held out"])
    selected = decided(model, X, GROUPS.sex)
    assert model.estimator_.eval_set_ == ["held out"]
    assert parity(selected) < 0.7 < 0.9 < parity(selected, weights)
    assert np.average(selected, weights=weights) == pytest.approx(0.4, abs=0.01)

    expected = LogisticRegression().fit(StandardScaler().fit_transform(X), Y, weights).coef_
    inner = make_pipeline(StandardScaler(), LogisticRegression())
    assert kind(inner).fit(X, Y, **arguments).estimator_[-1].coef_ == pytest.approx(expected)
    with sklearn.config_context(enable_metadata_routing=True):
        inner = LogisticRegression().set_fit_request(sample_weight=True)
        outer = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), kind(inner))
        assert outer.fit(X, Y, **arguments)[-1].estimator_.coef_ == pytest.approx(expected)


def test_the_adversary_learns_from_the_rows_that_weigh_most():
    flipped, weights = Y.where(X.index % 3 == 0, 1 - Y), np.where(X.index % 3 == 0, 20, 1)
    model = EthicalAdversaryClassifier(iterations=2, adversary_weight=0, random_state=0)
    plain = clone(model).fit(X, flipped, sensitive_features=GROUPS)
    weighted = model.fit(X, flipped, weights, sensitive_features=GROUPS)
    assert plain.score(X, Y) < 0.4 < 0.7 < weighted.score(X, Y)


def test_the_decision_function_is_the_score_less_the_groups_threshold():
    model = GroupThresholdClassifier(LogisticRegression()).fit(X, Y, sensitive_features=GROUPS.sex)
    thresholds = model.thresholds_.threshold[GROUPS.sex.astype(str)].to_numpy()
    margins = model.decision_function(X, sensitive_features=GROUPS.sex)
    assert margins == pytest.approx(model.estimator_.decision_function(X) - thresholds)


@ALL
def test_pandas_own_boolean_types_give_the_same_decisions_as_numpys(model):
    wanted = {"favourable": True} if "favourable" in model.get_params() else {}

    def fitted(dtype):
        y = (Y == 1).astype(dtype)
        return clone(model).set_params(**wanted).fit(X, y, sensitive_features=GROUPS)

    expected = decided(fitted(bool), X).tolist()
    for dtype in ("boolean", "bool[pyarrow]", "category"):
        typed = fitted(dtype)
        assert typed.classes_.dtype == bool, dtype
        assert decided(typed, X).tolist() == expected, dtype
