"""What only AlternativeSearch promises. `tests/test_estimator_contract.py` has the rest."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from support.estimators import Recording, picking, with_a_proxy

from skewcast import AlternativeSearch, SkewcastError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, Y, SEX = with_a_proxy(1800)


@pytest.fixture(autouse=True)
def one_fold(monkeypatch):
    """Validate on one fold instead of three, which takes a third of the fits."""
    monkeypatch.setattr("skewcast.mitigation.alternatives.splitting._MIN_VALIDATION_ROWS", 1)


def searched(estimator, X=X, **fit_params):
    search = AlternativeSearch(estimator, 0.4, random_state=0)
    return search.fit(X, Y, sensitive_features=SEX, **fit_params)


@pytest.mark.parametrize("column", ["sex", "gender"])
def test_a_protected_column_in_x_is_used_by_no_model(column):
    steps = make_column_transformer((OneHotEncoder(), [column]), remainder="passthrough")
    search = searched(make_pipeline(steps, LogisticRegression()), X.assign(**{column: SEX}))
    assert search.protected_columns_ == [column]
    assert column not in list(search.drivers_.column)
    for changed in (X.assign(**{column: "F"}), X.assign(**{column: "M"})):
        assert (search.predict_proba(changed) == search.predict_proba(X)).all()


@pytest.mark.parametrize("case", ["inf", "timedelta", "sparse", "kernel", "text"])
def test_what_the_classifier_takes_the_search_takes(case):
    trees = HistGradientBoostingClassifier(max_iter=5, max_depth=3, max_bins=16)
    estimator, features = {
        "inf": lambda: (trees, X.mask(X > 4, np.inf).mask(X < -3)),
        "timedelta": lambda: (picking("merit"), X.assign(proxy=pd.to_timedelta(X.proxy, "D"))),
        "sparse": lambda: (LogisticRegression(), sparse.coo_array(X.to_numpy())),
        "kernel": lambda: (SVC(kernel="precomputed", C=0.01), (X @ X.T).to_numpy()),
        "text": lambda: (
            make_pipeline(CountVectorizer(), LogisticRegression()),
            ["good " * int(12 + 3 * merit) + "word" for merit in X.merit],
        ),
    }[case]()
    search = searched(estimator, features)
    # With one feature, no weights change the order of the scores.
    has_one_feature = case in ("timedelta", "text")
    assert ("reweighing_outcomes" in set(search.results_.family)) != has_one_feature
    assert "ranked people just as" in str(search.notes_) or not has_one_feature
    assert search.drivers_.empty == (case in ("kernel", "text"))
    assert search.score(features, Y) > 0.75


def test_an_object_that_cannot_be_trained_is_refused():
    with pytest.raises(SkewcastError, match="classifier"):
        searched(object())


def test_a_forest_that_memorises_its_rows_still_selects_the_share_of_new_ones():
    search = searched(RandomForestClassifier(40, min_samples_leaf=2, max_samples=200))
    assert search.predict(with_a_proxy(5000, seed=1)[0]).mean() == pytest.approx(0.4, abs=0.04)


def test_weights_count_in_the_measures_and_fit_parameters_are_passed_on():
    weights = np.where((SEX == "F") & (X.merit > 0), 6.0, 1.0)
    search = searched(Recording(), sample_weight=weights, eval_set=["held out"])
    rows, found = search.confirming_rows_, search.confirmation_.loc["baseline"]
    selected = X.merit[rows] >= found.threshold
    rates = [np.average(selected, weights=weights[rows] * (SEX[rows] == sex)) for sex in "MF"]
    assert search.best_estimator_.estimator_.eval_set_ == ["held out"]
    assert found.ratio == pytest.approx(rates[0] / rates[1])
    assert found.auc == pytest.approx(
        roc_auc_score(Y[rows], X.merit[rows], sample_weight=weights[rows])
    )


def test_groups_reach_it_in_a_pipeline_that_is_cross_validated():
    model = make_pipeline(StandardScaler(), AlternativeSearch(LogisticRegression(), random_state=0))
    with sklearn.config_context(enable_metadata_routing=True):
        params = {"sensitive_features": SEX}
        scores = cross_val_score(model, X, Y, cv=2, scoring="roc_auc", params=params)
    assert scores.min() > 0.85


def test_a_pickle_decides_alike_and_holds_no_name():
    named = X.assign(name=[f"person {i}" for i in range(len(X))])
    search = searched(picking(*X), named)
    stored = pickle.dumps(search)
    assert b"person" not in stored
    assert (pickle.loads(stored).predict(named) == search.predict(named)).all()
