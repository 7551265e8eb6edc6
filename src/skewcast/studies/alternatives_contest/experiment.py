"""Run one draw of one case, in which every method chooses a model from the same rows.

The rivals train on the rows that skewcast searches. They choose their model by skewcast's rule, on
the rows that skewcast uses to confirm its candidate. All methods therefore have the same rows, the
same baseline and the same limit on the loss of AUC. The rows that were not drawn score the chosen
models.
"""

import logging
import time
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast._utils.splits import apart, shuffled
from skewcast.data.datasets.dataset import Dataset
from skewcast.data.sensitive_features import Groups
from skewcast.data.training import Training
from skewcast.mitigation.alternatives.disparity import Disparity, LargeGroups, Rate
from skewcast.mitigation.alternatives.judging import Judge
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.search import Search
from skewcast.models.classifiers import build_classifier, own_scores, weight_parameter
from skewcast.models.encoding import encoded
from skewcast.studies.alternatives_contest.rivals import RIVALS, Scorer, Task


def run(data: Dataset, settings: Mapping[str, Any], repeat: int) -> pd.DataFrame:
    """Return a row for each method, with its impact ratio and AUC on the rows not drawn."""
    rng = stream("alternatives", settings["seed"], repeat)
    n_drawn = min(settings["training_rows"], round(0.6 * len(data)))
    order = shuffled(np.arange(len(data)), data.persons, rng)
    drawn, others = apart(np.split(order, [n_drawn]), data.persons)
    favourable = int(settings["favourable"] == "positive")
    seed = int(rng.integers(2**31))
    options = Options(
        share=settings["share"], max_loss=settings["max_loss"], favourable=favourable, seed=seed
    )
    classifier = settings["classifier"]
    estimator = build_classifier(classifier["name"], seed, classifier["parameters"])
    if weight_parameter(estimator) != "sample_weight" or not hasattr(estimator, "predict_proba"):
        raise SkewcastError(
            "The rival methods need a classifier that accepts sample_weight and has predict_proba, "
            f"which {estimator!r} does not."
        )

    X = encoded(data)
    y = data.target.astype(np.intp)
    groups = Groups.of(data.to_frame()[settings["attributes"]])
    ones = np.ones(len(data))
    rate = Rate.named("selection_rate", favourable)
    everyone = Disparity(rate, LargeGroups.of(groups, ones, ones > 0), groups.codes, y, ones)
    training = Training(np.arange(2), y, groups, None, data.persons).take(drawn)
    search = Search(estimator, X[drawn], training, options, {})
    if shortfall := search.shortfall():
        raise SkewcastError(shortfall)

    chosen = list(_chosen(search, options))
    scores = [scorer(X[others]) for _, scorer, _ in chosen]
    judge = Judge(everyone, [others], estimator, scores[:1], options)
    rows = []
    for (method, scorer, seconds), each in zip(chosen, scores, strict=True):
        marks = judge.marks([each])
        rows.append(
            {
                "repeat": repeat,
                "method": method,
                "changed": scorer is not chosen[0][1],
                "ratio": marks.ratio,
                "auc": marks.auc,
                "share": options.favoured(marks.share),
                "cpu_seconds": seconds,
            }
        )
    return pd.DataFrame(rows)


def _chosen(search: Search, options: Options) -> Iterator[tuple[str, Scorer, float]]:
    """Yield each method's name, chosen model and CPU seconds, starting with the baseline."""
    started = time.process_time()
    outcome = search.run()
    seconds = time.process_time() - started
    baseline = partial(own_scores, outcome.baseline_model)
    best = partial(own_scores, outcome.tested_model) if outcome.tested else baseline
    yield "baseline", baseline, np.nan
    yield "search", best, seconds
    yield "confirmed_search", best if outcome.confirmed else baseline, seconds

    problem = search.problem
    training, choosing, _ = search.split
    judge = Judge(
        problem.rows, [choosing], problem.estimator, [baseline(problem.X[choosing])], options
    )
    X, threshold = problem.X[training], outcome.baseline["threshold"]
    groups = pd.factorize(problem.rows.codes[training])[0]
    decisions = baseline(X) >= threshold
    task = Task(problem.estimator, X, problem.labels[training], groups, decisions, threshold)
    # Fairlearn logs a warning about the size of its grid whenever there are many groups.
    logging.getLogger("fairlearn").setLevel(logging.ERROR)
    for method, candidates in RIVALS.items():
        started = time.process_time()
        scorers = list(candidates(task))
        helpful = judge.helpful([judge.marks([each(problem.X[choosing])]) for each in scorers])
        yield method, scorers[helpful[0]] if helpful else baseline, time.process_time() - started
