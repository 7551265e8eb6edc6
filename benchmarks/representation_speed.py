"""The logistic part of `representation`, beside a plain scikit-learn loop. About a minute.

The loop makes the same fits, and scores them. It leaves out SMOTE's rows and the forecasts' sums.
To compare the whole target with the default run, give this the argument `whole`: about 10 minutes.
"""

from timing import in_turns  # isort: skip

import resource
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, confusion_matrix, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from skewcast.data.datasets.dataset import Dataset
from skewcast.data.datasets.preparation import prepare_file
from skewcast.models.encoding import encoded, encoder_for
from skewcast.pipeline.config import validate
from skewcast.studies.representation.experiment import run
from skewcast.studies.representation.sampling import cases_in, draw_rows

CONFIG = validate()
DRAWS = 3


def plain_loop(data: Dataset, settings: dict, *, encode_once: bool) -> None:
    table, y = data.to_frame()[data.schema.predictors], data.target
    model = LogisticRegression(max_iter=1000)
    X = pd.DataFrame(encoded(data)) if encode_once else table
    model = model if encode_once else make_pipeline(encoder_for(table), model)
    (case,) = cases_in(data, settings["groups"])
    shares, small = settings["shares"], settings["small_share"]
    for seed in range(DRAWS):
        draw = draw_rows(case, settings, np.random.default_rng(seed))
        for share in [*shares, *[small] * 5]:  # The last five stand for the remedies.
            rows = np.concatenate(draw.training(share))
            model.fit(X.iloc[rows], y[rows])
            for test in draw.tests:
                chances = model.predict_proba(X.iloc[test])[:, 1]
                brier_score_loss(y[test], chances)
                confusion_matrix(y[test], chances > 0.5)
            roc_auc_score(y[test], chances)
        for share in {small, shares[seed]}:
            rows = np.concatenate(draw.training(share))
            for folds in (5, 5, 3):  # Without weights, with them, and for the variance.
                cross_val_predict(model, X.iloc[rows], y[rows], cv=folds, method="predict_proba")


def logistic_part() -> None:
    for name in ("adult", "credit"):
        data, _ = prepare_file(CONFIG.datasets[name])
        settings = CONFIG.representation.model_dump()
        settings |= {"groups": settings["groups"][name][:1], "draws": DRAWS, "favourable": None}
        settings["classifier"] = settings["classifiers"]["logistic"]
        ours, plain, bare = in_turns(
            3,
            ours=partial(run, data, settings, 0),
            plain=partial(plain_loop, data, settings, encode_once=False),
            bare=partial(plain_loop, data, settings, encode_once=True),
        ).values()
        print(
            f"{name}: {ours / DRAWS:.3f} s a draw. A loop over a Pipeline takes {plain / ours:.1f} "
            f"times as long, and one over features that are encoded once {bare / ours:.1f} times"
        )


def whole_target() -> None:
    seconds = [0.0]
    for target in ("all", "representation"):
        with TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "skewcast", "run", target, "--cores", "2"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    default, study = np.diff(seconds)
    print(f"The default run {default:.0f} s, this {study:.0f} s, ratio {study / default:.2f}")


if __name__ == "__main__":
    whole_target() if sys.argv[1:] == ["whole"] else logistic_part()
