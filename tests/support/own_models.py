"""A table of applicants, and the kinds of model that validators train on such tables."""

from collections.abc import Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as with_sampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import LinearSVC

from skewcast.mitigation.alternatives.search import Search


def search_on_one_fold(monkeypatch):
    """Make searches try their candidates on one fold, and return the list that collects them.

    A search does that anyway on a large table. On a small one it uses three folds, which triples
    the number of fits and shows nothing more about how the user's model is handled.
    """
    searches, run = [], Search.run

    def run_on_one_fold(search):
        search.split = search.split._replace(folds=search.split.folds[:1])
        searches.append(search)
        return run(search)

    monkeypatch.setattr(Search, "run", run_on_one_fold)
    return searches


def applicants(n=1500, seed=0):
    """The gap between the sexes runs through `plan`, and through the blanks of `savings`."""
    rng = np.random.default_rng(seed)
    is_woman = rng.random(n) < 0.45
    is_gold = rng.random(n) < np.where(is_woman, 0.25, 0.6)
    has_savings = rng.random(n) < np.where(is_woman, 0.5, 0.85)
    income, debt = rng.lognormal(3.8, 0.3, n).round(1), rng.gamma(2, 5, n).round(2)
    odds = 3 * (np.log(income) - 3.8) - 0.1 * (debt - 10) + 1.2 * is_gold + has_savings - 1.3
    merit = odds + rng.logistic(size=n)
    return pd.DataFrame(
        {
            "sex": np.where(is_woman, "F", "M"),
            "plan": np.where(is_gold, "gold", rng.choice(["basic", "silver"], n)),
            "income": income,
            "debt": debt,
            "savings": np.where(has_savings, rng.gamma(2, 3, n).round(1), np.nan),
            "merit": merit,
        }
    )


class Kind(NamedTuple):
    model: Any
    columns: tuple[str, ...] = ("plan", "income", "debt")
    labels: tuple[Any, Any] = ("denied", "approved")
    """The target's negative and positive label, in that order."""
    base_rate: float = 0.5
    types: Mapping[str, str] = MappingProxyType({})
    """The types that the user gives to columns before training."""

    def table(self, n=1500, seed=0):
        people = applicants(n, seed)
        is_positive = people.merit > people.merit.quantile(1 - self.base_rate)
        return people[["sex", *self.columns]].assign(y=np.array(self.labels)[is_positive * 1])

    def features(self, table):
        return table[list(self.columns)].astype(dict(self.types))

    def fitted(self, table):
        return clone(self.model).fit(self.features(table), table.y)


class DebtToIncome(TransformerMixin, BaseEstimator):
    """A user's own step, which records no column names."""

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X.assign(debt=X.debt / X.income)


def unchanged(X):
    return X


def encoding(labels=None, numbers=None):
    return make_column_transformer(
        (labels or OneHotEncoder(handle_unknown="ignore"), ["plan"]),
        (numbers or StandardScaler(), ["income", "debt"]),
    )


def encoded(classifier=None, **steps):
    last = LogisticRegression() if classifier is None else classifier
    return make_pipeline(encoding(**steps), last)


def selecting(**selector):
    return make_pipeline(
        make_column_transformer(
            (OneHotEncoder(), make_column_selector(**selector)),
            (StandardScaler(), make_column_selector(dtype_include="number")),
        ),
        LogisticRegression(),
    )


def encoding_by(*columns, **options):
    return make_pipeline(
        make_column_transformer((OneHotEncoder(), list(columns)), **options), LogisticRegression()
    )


# With weights, finding the edges of the default 255 bins takes longer than the fit itself.
boosting = partial(
    HistGradientBoostingClassifier, max_iter=8, max_depth=3, max_bins=16, random_state=0
)
NUMBERS = ("income", "debt")
WITH_BLANKS = ("income", "savings")
TWO_MODELS = [("linear", encoded()), ("bayes", encoded(GaussianNB()))]
KINDS = {
    "selector of text": Kind(selecting(dtype_include=[object, "string"])),
    "selector of categories": Kind(selecting(dtype_include="category"), types={"plan": "category"}),
    "remainder": Kind(encoding_by("plan", remainder=StandardScaler())),
    "columns by position": Kind(encoding_by(0, remainder=StandardScaler())),
    "imputer with indicator": Kind(
        make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression()),
        WITH_BLANKS,
    ),
    "native blanks": Kind(boosting(), WITH_BLANKS),
    "native categories": Kind(boosting(), types={"plan": "category"}),
    "balanced weights": Kind(encoded(LogisticRegression(class_weight="balanced")), base_rate=0.1),
    "weights by number": Kind(
        encoded(LogisticRegression(class_weight={0: 4, 1: 1})), labels=(1, 0), base_rate=0.25
    ),
    "weights by text": Kind(encoded(LogisticRegression(class_weight={"denied": 3, "approved": 1}))),
    "SMOTE": Kind(
        with_sampler(encoding(), SMOTE(random_state=0), LogisticRegression()), base_rate=0.1
    ),
    "sampler before the encoder": Kind(
        with_sampler(RandomOverSampler(random_state=0), encoding(), LogisticRegression()),
        base_rate=0.2,
    ),
    "balanced bagging": Kind(
        encoded(
            BalancedBaggingClassifier(
                GaussianNB(), 3, sampler=RandomUnderSampler(random_state=0), random_state=0
            )
        ),
        base_rate=0.2,
    ),
    "log1p": Kind(encoded(numbers=FunctionTransformer(np.log1p))),
    "function before the encoder": Kind(
        make_pipeline(FunctionTransformer(unchanged), encoding(), LogisticRegression())
    ),
    "own step": Kind(make_pipeline(DebtToIncome(), encoding(), LogisticRegression())),
    "target encoder": Kind(encoded(labels=TargetEncoder(cv=KFold(3)))),
    "ordinal encoder": Kind(
        encoded(
            RandomForestClassifier(5, min_samples_leaf=30, random_state=0), labels=OrdinalEncoder()
        )
    ),
    "search": Kind(GridSearchCV(encoded(), {"logisticregression__C": [1]}, cv=2)),
    "calibrator": Kind(CalibratedClassifierCV(encoded(LinearSVC()), cv=2)),
    "no probabilities": Kind(encoded(LinearSVC())),
    "fixed threshold": Kind(FixedThresholdClassifier(encoded(), threshold=0.3)),
    "tuned threshold": Kind(
        TunedThresholdClassifierCV(encoded(), thresholds=20, cv=0.5, random_state=0), base_rate=0.15
    ),
    "voting": Kind(VotingClassifier(TWO_MODELS, voting="soft")),
    "stacking": Kind(StackingClassifier(TWO_MODELS[1:], cv=2)),
    "neighbours": Kind(encoded(KNeighborsClassifier(41))),
    "unscaled numbers": Kind(LogisticRegression(C=1e-4), NUMBERS),
    "boolean labels": Kind(encoded(), labels=(False, True)),
}
