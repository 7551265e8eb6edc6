"""Draw skewed samples of one dataset, forecast their gaps, and then measure the real gaps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from skewcast._utils.randomness import stream
from skewcast._utils.splits import apart, shuffled
from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.data.disaggregation import Attribute, disaggregate
from skewcast.data.people import People
from skewcast.measures.balance import gini
from skewcast.measures.criteria import unfairness
from skewcast.measures.parity import UTILITY, utility
from skewcast.models.classifiers import build_classifier, probabilities
from skewcast.models.crossfit import FOLDS
from skewcast.models.encoding import encoded
from skewcast.tools.forecast.expectation import PlannedAudit, forecast_entry
from skewcast.tools.forecast.trial import Trial

_MOST_USED = 0.6
"""The largest share of a dataset in one sample, since a sample of all rows cannot be skewed."""
_RAREST_WEIGHT = 0.1
"""The lowest sampling weight that a category can get. The highest is 1."""


def run(data: Dataset, settings: Mapping[str, Any], repeat: int) -> pd.DataFrame:
    """Return a row for each sample and criterion, for the intersection of all attributes."""
    chosen = settings["classifier"]
    rows = []
    for sample in range(repeat * settings["samples"], (repeat + 1) * settings["samples"]):
        parts = skewed_sample(data, settings, stream("backtest", settings["seed"], sample))
        if np.bincount(data.target[parts[0]], minlength=2).min() >= FOLDS:
            estimator = build_classifier(chosen["name"], sample, chosen["parameters"])
            rows += [{"sample": sample, **row} for row in _scored(data, *parts, estimator, sample)]
    return pd.DataFrame(rows)


def skewed_sample(
    data: Dataset, settings: Mapping[str, Any], rng: np.random.Generator
) -> tuple[Rows, Rows]:
    """Draw training and test rows, with a random sampling weight for each protected category.

    Sorting by the log weights plus Gumbel noise draws a weighted sample without replacement. No
    person is among both the training rows and the test rows.
    """
    order = (
        rng.gumbel(size=len(data))
        if data.persons is None
        else rng.gumbel(size=data.persons.max() + 1)[data.persons]
    )
    for name in data.schema.protected:
        log_weights = rng.uniform(np.log(_RAREST_WEIGHT), 0, len(data.schema.nominal[name]))
        order += log_weights[data.column(name)]
    sizes = np.array(
        [np.exp(rng.uniform(*np.log(settings["training_rows"]))), settings["test_rows"]]
    )
    n_training, n_test = (sizes * min(1, _MOST_USED * len(data) / sizes.sum())).astype(int)
    used = shuffled(np.argsort(-order)[: n_training + n_test], data.persons, rng)
    training, test = apart(np.split(used, [n_training]), data.persons)
    return training, test


def _scored(
    data: Dataset, training: Rows, test: Rows, estimator: Any, seed: int
) -> list[dict[str, object]]:
    """Forecast each gap from the training rows, and measure it on the test rows."""
    trial = Trial(estimator, data.take(training), seed)
    intersection = _intersection(trial.data, trial.cells())
    forecast = forecast_entry(intersection, PlannedAudit(len(test), seed=seed))["forecast"]
    counts = intersection.people.reshape(-1, 2, 2)
    model = clone(estimator).fit(encoded(trial.data), trial.data.target)
    scores = probabilities(model, encoded(data.take(test), trial.data))
    cells = 2 * data.target[test] + (scores > trial.plain.threshold)
    tested = _intersection(data.take(test), cells).people.reshape(-1, 2, 2)
    common: dict[str, object] = {
        "training_rows": len(training),
        "balance": float(gini(counts.sum(axis=(1, 2)), count_empty=False)),
        **{name: float(utility(tested)[name]) for name in UTILITY},
    }
    measured, cross_validated = unfairness(tested), unfairness(counts)
    return [
        {
            "criterion": key,
            "measured": float(measured[key]),
            "cross_validation": float(cross_validated[key]),
            "forecast": gap["expected"],
            "forecast_low": gap["low"],
            "forecast_high": gap["high"],
            **common,
        }
        for key, gap in forecast.items()
    ]


def _intersection(data: Dataset, cells: np.ndarray) -> Attribute:
    return disaggregate(People.in_dataset(data), cells, 4)[-1]
