"""Small tables and classifiers, for the tests of estimators."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def people(n=1500):
    rng = np.random.default_rng(0)
    groups = pd.DataFrame({"sex": rng.integers(2, size=n), "age": rng.integers(2, size=n)})
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["merit", "proxy", "noise"])
    X += np.outer(groups.sex, [1, 2.5, 0])
    return X, pd.Series(rng.logistic(size=n) < 2 * X.merit - 1).astype(int), groups


X, Y, GROUPS = people()


def with_a_proxy(n=3000, seed=0, shift=2.5):
    """Return X, y and sex, where women have worse outcomes.

    The column `proxy` is higher for women by `shift`, and says nothing else about the outcome.
    """
    rng = np.random.default_rng(seed)
    sex = pd.Series(rng.choice(["F", "M"], n), name="sex")
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["merit", "noise", "proxy"])
    y = rng.logistic(size=n) < 2.5 * X.merit - 0.9 * (sex == "F")
    return X.assign(proxy=X.proxy + shift * (sex == "F")), y.astype(int), sex


def picking(*columns):
    """Return a logistic regression that uses only the named columns."""
    return make_pipeline(make_column_transformer(("passthrough", [*columns])), LogisticRegression())


class Recording(ClassifierMixin, BaseEstimator):
    """A classifier that scores by the first column, and records the `eval_set` that it got."""

    def fit(self, X, y, sample_weight=None, eval_set=None):
        assert len(sample_weight) == len(y)
        self.classes_, self.eval_set_ = np.unique(y), eval_set
        return self

    def decision_function(self, X):
        return np.asarray(X)[:, 0]
