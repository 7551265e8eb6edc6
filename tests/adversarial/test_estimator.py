import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from fairlearn.metrics import demographic_parity_ratio
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from support.configs import loans

from skewcast import EthicalAdversaryClassifier, SkewcastError
from skewcast.adversarial.selection import choose

pytestmark = pytest.mark.filterwarnings("ignore:The model that was kept")
QUICK = {"iterations": 2, "epochs": 10, "random_state": 0}


def biased(n, seed):
    rng = np.random.default_rng(seed)
    groups = pd.DataFrame({"a": rng.choice(["x", "y"], n), "b": rng.choice(["p", "q", "r"], n)})
    merit, favoured = rng.normal(size=n), (groups.a == "x") * 1.0 + (groups.b == "p") * 0.5
    features = np.column_stack([merit, pd.get_dummies(groups)]).astype(float)
    return features, merit + favoured > 0.7, groups


def test_the_reader_makes_a_biased_task_fairer_and_the_model_stays_useful():
    X, y, groups = biased(4000, seed=0)
    new_X, new_y, new_groups = biased(4000, seed=1)
    ratios = {}
    for weight in (0, 2):
        model = EthicalAdversaryClassifier(adversary_weight=weight, iterations=6, random_state=0)
        predicted = model.fit(X, y, sensitive_features=groups).predict(new_X)
        ratios[weight] = demographic_parity_ratio(new_y, predicted, sensitive_features=new_groups)
        assert (predicted == new_y).mean() > 0.75
    assert ratios[0] < 0.4 < 0.7 < ratios[2]


def test_it_works_in_a_pipeline_under_clone_and_after_pickling():
    table = loans()
    encode = make_column_transformer((OneHotEncoder(), ["housing"]), ("passthrough", ["income"]))
    pipeline = Pipeline([("encode", encode), ("model", EthicalAdversaryClassifier(**QUICK))])
    groups = {"model__sensitive_features": table[["gender", "region"]]}
    chances = pipeline.fit(table, table.repaid, **groups).predict_proba(table)
    assert set(pipeline.predict(table)) <= {"yes", "no"}
    assert (pickle.loads(pickle.dumps(pipeline)).predict_proba(table) == chances).all()
    assert (
        clone(pipeline).fit(table, table.repaid, **groups).predict_proba(table) == chances
    ).all()
    other = clone(pipeline).set_params(model__random_state=1).fit(table, table.repaid, **groups)
    assert (other.predict_proba(table) != chances).any()


def test_groups_can_be_routed_through_cross_validation():
    X, y, groups = biased(600, seed=0)
    with sklearn.config_context(enable_metadata_routing=True):
        model = EthicalAdversaryClassifier(**QUICK).set_fit_request(sensitive_features=True)
        assert (
            cross_val_score(model, X, y, cv=2, params={"sensitive_features": groups}).min() > 0.55
        )


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        ({}, None, "sensitive_features is needed"),
        ({}, ["a", None] * 50, "missing for 50 rows"),
        ({}, ["a"] * 100, "must form 2 to"),
        ({"learning_rate": 1e30}, ["a", "b"] * 50, "diverged"),
    ],
)
def test_what_cannot_be_fitted_is_named(options, groups, message):
    X, y, _ = biased(100, seed=0)
    with pytest.raises(SkewcastError, match=message):
        EthicalAdversaryClassifier(**QUICK, **options).fit(X, y, sensitive_features=groups)


@pytest.mark.parametrize(
    ("accuracy", "dfr", "positive_rate", "chosen"),
    [
        ([0.9, 0.8, 0.7], [0.5, 0.81, 0.99], [0.3, 0.3, 0.3], 1),
        ([0.9, 0.8, 0.7], [0.5, 0.6, 0.7], [0.3, 0.3, 0.3], 2),
        ([0.9, 0.55, 0.6], [0.2, 0.9, 1.0], [0.3, 0.3, 0.0], 0),
    ],
)
def test_the_choice_prefers_useful_then_fair_then_accurate(accuracy, dfr, positive_rate, chosen):
    scores = {"accuracy": accuracy, "dfr": dfr, "positive_rate": positive_rate}
    assert choose({**scores, "majority_share": 0.6}) == chosen


def test_a_rare_target_is_learnt_and_some_are_selected():
    rng = np.random.default_rng(0)
    groups, X = rng.choice(8, 4000), rng.standard_t(2, (4000, 6))
    y = rng.logistic(size=4000) < X[:, 0].clip(-3, 3) / 2 - 2.5
    X[:, 1] += groups
    model = EthicalAdversaryClassifier(iterations=2, random_state=0).fit(
        X, y, sensitive_features=groups
    )
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.6
    assert model.threshold_ == pytest.approx(y.mean())
    assert (model.predict(X) == (model.predict_proba(X)[:, 1] > y.mean())).all()
    assert 0.05 < model.predict(X).mean() < 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [({"threshold": 1 - 1e-15}, "is constant"), ({"adversary_weight": 0}, "short of min_dfr")],
)
def test_a_model_that_falls_short_comes_with_a_warning(options, message):
    X, y, groups = biased(600, seed=0)
    with pytest.warns(UserWarning, match=message):
        EthicalAdversaryClassifier(**QUICK, **options).fit(X, y, sensitive_features=groups)
