"""How often a user's fitted model is refused as unlike its copy. About 5 minutes.

A model that was trained on other rows of the same population should pass. One that was trained in
a way that its pickle does not record should be refused.
"""

import timing  # noqa: F401  # isort: skip

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from skewcast import SkewcastError
from skewcast.data.datasets.preparation import prepare_file
from skewcast.data.user_table import UserTable
from skewcast.pipeline.config import validate
from skewcast.tools.training.copy_check import check_copy

DRAWS = 10
SIZES = (500, 4000)
MODELS = {
    "logistic": LogisticRegression(max_iter=1000),
    "tree": DecisionTreeClassifier(max_depth=5),
    "forest": RandomForestClassifier(30),
    "boosting": HistGradientBoostingClassifier(max_iter=30),
}


def main() -> None:
    refusals = []
    for name in ("adult", "credit"):
        data, _ = prepare_file(validate().datasets[name])
        people = data.to_frame().assign(y=data.target)
        for (kind, last), size, draw in product(MODELS.items(), SIZES, range(DRAWS)):
            rows = people.sample(2 * size, random_state=draw, ignore_index=True)
            estimator = make_pipeline(StandardScaler(), clone(last).set_params(random_state=draw))
            for how, refused in trials(estimator, rows, data.schema.numeric):
                refusals.append({"trained": how, "rows": size, "model": kind, "refused": refused})
    table = pd.DataFrame(refusals).pivot_table("refused", ["trained", "rows"], "model", sort=False)
    print(table.to_string(float_format="{:.0%}".format))


def trials(estimator: Any, rows: pd.DataFrame, numeric: list[str]) -> Iterator[tuple[str, bool]]:
    """The first half of the rows is the user's file."""
    file, others = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    X, y = file[numeric], file.y.to_numpy()
    part = file.sample(frac=0.7, random_state=0)
    weighting = {f"{estimator.steps[-1][0]}__sample_weight": 1 + 2 * y}
    models = {
        "on 70% of the file": clone(estimator).fit(part[numeric], part.y),
        "on another sample": clone(estimator).fit(others[numeric], others.y),
        "with weights of 3": clone(estimator).fit(X, y, **weighting),
        "after SMOTE": clone(estimator).fit(*SMOTE(random_state=0).fit_resample(X, y)),
    }
    copy = clone(estimator).fit(X, y)
    for how, model in models.items():
        try:
            check_copy(model, X, copy, X, np.asarray(y), [file.sex], UserTable(file))
        except SkewcastError:
            yield how, True
        else:
            yield how, False


if __name__ == "__main__":
    main()
