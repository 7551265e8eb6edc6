import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sklearn
from fairlearn.metrics import demographic_parity_ratio
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version
from scipy.stats import norm
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support.configs import loans

from skewcast import BlindThresholdClassifier, GroupThresholdClassifier, SkewcastError
from skewcast.data.sensitive_features import Groups
from skewcast.mitigation.thresholds.aim import ParityConstraint, dfr_of
from skewcast.mitigation.thresholds.by_group import GroupFit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BOTH = pytest.mark.parametrize("kind", [GroupThresholdClassifier, BlindThresholdClassifier])


def biased(n, seed, base=0.0):
    """The second feature is a proxy of the group."""
    rng = np.random.default_rng(seed)
    groups = pd.DataFrame(
        {"a": rng.choice(["x", "y"], n), "b": rng.choice([1, 2], n, p=[0.7, 0.3])}
    )
    X = rng.normal(size=(n, 3)) + np.outer(groups.a == "x", [1, 3, 0])
    return X, np.where(rng.logistic(size=n) < base + 2 * X[:, 0] - 1, "yes", "no"), groups


def predicted(model, X, groups):
    last = model[-1] if isinstance(model, Pipeline) else model
    needed = {"sensitive_features": groups} if isinstance(last, GroupThresholdClassifier) else {}
    return model.predict(X, **needed) == "yes"


@BOTH
@pytest.mark.parametrize(
    "scorer", [LogisticRegression(), RandomForestClassifier(20, random_state=0)]
)
def test_the_ratio_holds_on_new_people_and_the_model_stays_useful(kind, scorer):
    (X, y, groups), (new_X, new_y, new_groups) = biased(4000, 0), biased(8000, 1)
    plain = clone(scorer).fit(X, y).predict(new_X) == "yes"
    fair = predicted(kind(scorer).fit(X, y, sensitive_features=groups), new_X, new_groups)
    before, after = (
        demographic_parity_ratio(plain, p, sensitive_features=new_groups) for p in (plain, fair)
    )
    assert before < 0.55 < 0.8 < after
    assert (fair == (new_y == "yes")).mean() > 0.68


@pytest.fixture(scope="class")  # Hypothesis refuses a fixture with the scope of a function.
def no_frontier():
    """Skip the search for other ratios, which is most of the time of a fit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("skewcast.mitigation.thresholds.by_group.FRONTIER", [])
        yield


def test_the_rates_are_the_best_of_all_that_meet_the_ratio():
    rng, codes = np.random.default_rng(0), np.repeat([0, 1], 2500)
    scores = rng.normal(size=5000) + codes
    target = (scores > 0.5) * 1.0
    fit = GroupFit(scores, target, Groups.of(codes), ParityConstraint(0.8, 0.5, None))
    rates = np.array(list(product(np.linspace(0, 1, 501), repeat=2)))
    accuracy = 1 - np.abs(rates - [target[:2500].mean(), target[2500:].mean()]).mean(axis=1)
    decided = scores > fit.thresholds.for_rows(Groups.of(codes))
    assert (decided == target).mean() == pytest.approx(
        accuracy[dfr_of(rates) >= 0.8].max(), abs=0.002
    )
    assert fit.frontier.accuracy.round(3).is_monotonic_decreasing
    assert (fit.frontier.dfr >= fit.frontier.min_ratio - 1e-9).all()


@pytest.mark.parametrize(("n", "confidence"), [(100, None), (400, None), (2000, 0.9)])
@pytest.mark.usefixtures("no_frontier")
def test_the_stated_probability_is_how_often_the_ratio_holds(n, confidence):
    rng, shifts, stated, held = np.random.default_rng(0), np.array([0, 0.5, 1]), [], []
    for _ in range(40):
        scores = rng.normal(size=3 * n) + np.repeat(shifts, n)
        aim = ParityConstraint(0.8 if confidence else 0.95, 0.5, None)
        fit = GroupFit(
            scores,
            1.0 * (scores + rng.normal(size=3 * n) > 0.5),
            Groups.of(np.repeat([0, 1, 2], n)),
            aim,
            confidence,
        )
        stated.append(fit.chance(0.8))
        held.append(dfr_of(norm.sf(list(fit.thresholds.cuts.values()), shifts)) >= 0.8)
    assert np.mean(stated) == pytest.approx(np.mean(held), abs=0.15)
    assert np.mean(stated) >= (confidence or 0)


@BOTH
def test_a_rare_target_a_cost_and_a_held_share(kind):
    X, y, groups = biased(3000, 0, base=-4.5)

    def share(**options):
        model = kind(LogisticRegression(), **options).fit(X, y, sensitive_features=groups)
        return predicted(model, X, groups).mean()

    assert 0 < share(threshold=0.4) < share() < 0.5
    assert share(selection_share=0.2, favourable="yes") == pytest.approx(0.2, abs=0.01)


@BOTH
def test_pipelines_clones_pickles_routing_and_fitted_scorers(kind):
    table = loans()
    groups, y = table[["gender", "region"]], table.repaid
    encode = make_column_transformer(
        (OneHotEncoder(), ["housing", "gender"]), (StandardScaler(), ["income"])
    )
    outer = Pipeline([("encode", encode), ("model", kind(LogisticRegression()))])
    decided = predicted(outer.fit(table, y, model__sensitive_features=groups), table, groups)
    for copy in (
        pickle.loads(pickle.dumps(outer)),
        clone(outer).fit(table, y, model__sensitive_features=groups),
    ):
        assert (predicted(copy, table, groups) == decided).all()
    assert outer[-1].frontier_.accuracy.iloc[0] > outer[-1].frontier_.accuracy.iloc[-1]
    with sklearn.config_context(enable_metadata_routing=True):
        routed = clone(outer).fit(table, y, sensitive_features=groups)
        assert (predicted(routed, table, groups) == decided).all()
        if Version(sklearn.__version__) >= Version("1.8"):  # It routes nothing to the score before.
            scores = cross_val_score(outer, table, y, cv=2, params={"sensitive_features": groups})
            assert scores.mean() > 0.6
    fitted = make_pipeline(encode, LogisticRegression()).fit(table[:100], y[:100])
    weights = fitted[-1].coef_.copy()
    inner = kind(fitted).fit(table, y, sensitive_features=groups)
    assert (inner.estimator_[-1].coef_ == weights).all()
    # Without gender and region, these features say next to nothing about the groups.
    least = 0.65 if kind is GroupThresholdClassifier else 0.55
    assert (predicted(inner, table, groups) == (y == "yes")).mean() > least


def test_tiny_groups_are_named_and_unseen_ones_get_a_threshold_from_their_categories():
    X, y, groups = biased(3000, 0)
    groups.loc[:2, "b"], y[:3] = 3, "no"
    with pytest.warns(UserWarning, match=r"'[xy] × 3'.* too small"):
        model = GroupThresholdClassifier(LogisticRegression()).fit(X, y, sensitive_features=groups)
    with pytest.warns(UserWarning, match="'[xy] × 9'.* no threshold of their own"):
        decided = predicted(model, X, groups.assign(b=9))
    assert demographic_parity_ratio(decided, decided, sensitive_features=groups.a) > 0.8
    assert (predicted(model, X, groups.astype({"b": float})) == predicted(model, X, groups)).all()


def test_tied_scores_are_decided_alike_and_a_ratio_out_of_reach_gets_a_warning():
    X, y, groups = biased(3000, 0)
    with pytest.warns(UserWarning, match="Tied scores allow a ratio of only"):
        model = GroupThresholdClassifier(DecisionTreeClassifier(max_depth=2).fit(X, y), 1).fit(
            X, y, sensitive_features=groups.a
        )
    shares = pd.Series(predicted(model, X, groups.a)).groupby(groups.a).mean()
    assert shares.to_dict() == pytest.approx(model.thresholds_.selection_rate.to_dict())
    assert 0 < shares.min() <= shares.max() < 1


@pytest.mark.usefixtures("no_frontier")
@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(-3, 3), st.booleans()), max_size=40),
    st.floats(0, 1),
    st.sampled_from([None, 0.3]),
)
def test_any_groups_and_scores_get_finite_thresholds_no_less_fair_than_one(rows, ratio, share):
    groups, scores, target = np.transpose([(0, 1, 1), (0, 0, 0), (1, 0, 0), *rows])
    fit = GroupFit(
        scores * 1.0, target * 1.0, Groups.of(groups), ParityConstraint(ratio, 0.5, share)
    )
    assert np.isfinite(list(fit.thresholds.cuts.values())).all()
    assert 0 <= fit.chance(0.8) <= 1
    before, after = (
        pd.Series(selected).groupby(groups).mean()
        for selected in (scores >= fit.common, scores > fit.thresholds.for_rows(Groups.of(groups)))
    )
    for old, new in ((before, after), (1 - before, 1 - after)):
        assert new.min() * old.max() >= old.min() * new.max() - 1e-9


@BOTH
@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        ({}, None, "sensitive_features is needed"),
        ({}, ["a", None] * 50, "missing for 50 rows"),
        ({}, ["a"] * 100, "must form 2 to"),
        ({}, ["a", "b"], "inconsistent numbers"),
        ({"min_ratio": 2}, ["a", "b"] * 50, "from 0 to 1"),
        (
            {"threshold": 0.3, "selection_share": 0.3, "favourable": "yes"},
            ["a", "b"] * 50,
            "not both",
        ),
    ],
)
def test_bad_input_is_named(kind, options, groups, message):
    with pytest.raises(SkewcastError, match=message):
        kind(LogisticRegression(), **options).fit(*biased(100, 0)[:2], sensitive_features=groups)
