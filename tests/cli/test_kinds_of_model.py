"""Whatever the shape of a user's model, skewcast reports on the decisions of that model."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from support.commands import skewcast
from support.own_models import KINDS, search_on_one_fold

from skewcast import forecast_fairness
from skewcast.models.crossfit import stratified_folds

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def rates_by_sex(is_selected, table):
    return pd.Series(is_selected, table.index).groupby(table.sex).mean()


@pytest.mark.parametrize("name", KINDS)
def test_predict_forecast_and_alternatives_follow_the_model(name, monkeypatch):
    kind = KINDS[name]
    table, positive = kind.table(), kind.labels[1]
    model, X = kind.fitted(table), kind.features(table)
    table.to_csv("people.csv", index=False)
    joblib.dump(model, "own.pkl")
    arguments = "people.csv --model own.pkl --json --protected sex --target y"
    arguments += f" --positive {positive} --favourable {positive}"

    done = skewcast("predict own.pkl people.csv --output out.parquet")
    assert done.code == 0, done.error
    assert pd.read_parquet("out.parquet").decision.tolist() == model.predict(X).tolist()

    folds = PredefinedSplit(stratified_folds((table.y == positive).to_numpy(), seed=0))
    selected = cross_val_predict(model, X, table.y, cv=folds) == positive  # It fits clones.
    forecast = skewcast(f"forecast {arguments}").json
    assert forecast["model"]["positive_rate"] == pytest.approx(selected.mean())
    assert forecast["model"]["accuracy"] == pytest.approx(
        np.mean(selected == (table.y == positive))
    )
    assert forecast["model"]["predictors"] == list(X)
    (by_sex,) = forecast["attributes"]
    expected = {g["values"][0]: g["rates"]["selection_rate"]["expected"] for g in by_sex["groups"]}
    assert expected == pytest.approx(rates_by_sex(selected, table).to_dict(), abs=0.01)

    keywords = {"target": "y", "positive": positive, "favourable": positive}
    calls = [(clone(model), table.astype(dict(kind.types)))]
    # A fitted model takes the command's path, unless a file and a DataFrame can differ in type.
    if kind.types or table.isna().any(axis=None) or not isinstance(positive, str):
        calls.append((model, table))
    for classifier, frame in calls:
        in_python = forecast_fairness(frame, "sex", classifier=classifier, **keywords).to_dict()
        assert in_python["model"] == forecast["model"]
        assert in_python["attributes"] == forecast["attributes"]

    searches = search_on_one_fold(monkeypatch)
    found = skewcast(f"alternatives {arguments} --save kept.pkl").json
    (search,) = searches
    training, confirming = (table.iloc[search.order[rows]] for rows in search.split[:2])
    selected = kind.fitted(training).predict(kind.features(confirming)) == positive
    rates = rates_by_sex(selected, confirming)
    assert found["baseline"]["share"] == pytest.approx(selected.mean(), abs=0.005)
    assert found["baseline"]["ratio"]["value"] == pytest.approx(rates.min() / rates.max(), abs=0.01)
    baseline, *others = found["candidates"]
    assert {"dropping", "reweighing_outcomes"} <= {each["family"] for each in others}
    marks = ("auc", "smoothed_ratio")
    assert all(any(each[mark] != baseline[mark] for mark in marks) for each in others)
    assert "failed" not in str(found["notes"])

    assert skewcast("predict kept.pkl people.csv --output out.parquet").code == 0
    share = np.mean(pd.read_parquet("out.parquet").decision == positive)
    assert share == pytest.approx(found["chosen"]["share"], abs=0.05)
