"""Make the paper's Table 1, and a summary of all runs."""

from itertools import combinations

import numpy as np
import pandas as pd

from skewcast._utils.bundled import workflow_root
from skewcast.adversarial.presets import NO_READER
from skewcast.measures.criteria import group_rates
from skewcast.studies.ethical_adversaries.results import Results

CAPTIONS = {
    "table_1": "One group's positive rate divided by another's, before optimisation.",
    "summary": "Means over iterations and repeats, and how many models diverged or were constant.",
}

_MAX_PAIRS = 6
"""The most pairs to list in full. With more, each group is compared only with the highest."""
_METRICS = ["dfr", "dpr", "eo", "accuracy", "f1", "positive_rate", "true_positive_rate"]


def published() -> pd.DataFrame:
    """Return the ratios that the paper prints in its Table 1."""
    return pd.read_csv(workflow_root() / "data" / "published" / "regunath_2021.csv")


def is_replication(results: Results) -> bool:
    """Tell whether the study has the paper's data and groups."""
    pairs = published()
    return set(results.group_names(results.finest)) == {*pairs.numerator, *pairs.denominator}


def pairs_of(results: Results, names: list[str]) -> list[tuple[str, str]]:
    """Return the pairs of groups to compare, each as a numerator and a denominator.

    A replication uses the paper's pairs. Otherwise the numerator is the group with the lower
    positive rate before optimisation.
    """
    if names == results.finest and is_replication(results):
        return list(zip(published().numerator, published().denominator, strict=True))
    initial = results.confusions(names)[results.counts.iteration == NO_READER].sum(axis=0)
    rates = pd.Series(group_rates(initial)["independence"], results.group_names(names))
    ranked = rates.dropna().sort_values(kind="stable").index.tolist()
    if len(ranked) < 2:  # With under two defined rates, every ratio is undefined anyway.
        ranked = rates.index.tolist()
    pairs = list(combinations(ranked, 2))
    return pairs if len(pairs) <= _MAX_PAIRS else [(low, ranked[-1]) for low in ranked[:-1]]


def table_1(results: Results) -> pd.DataFrame:
    """Return the groups' ratios before optimisation in Experiment 1, as means over the repeats."""
    ratios = results.ratios(results.finest, pairs_of(results, results.finest))
    initial = ratios[(ratios.iteration == NO_READER) & (ratios.experiment == 1) & ratios.feeder]
    # All runs of a repeat start from the same network.
    by_pair = initial[initial.optimized == results.joint].groupby(
        ["numerator", "denominator"], sort=False
    )
    return by_pair.ratio.agg(ratio="mean", sd="std").reset_index()


def replication(results: Results) -> pd.DataFrame:
    """Compare Table 1 with the published ratios."""
    numbers = published().merge(
        table_1(results).rename(columns={"ratio": "ours"}).drop(columns="sd")
    )
    return numbers.assign(difference=numbers.ours - numbers.published)


def summary(results: Results) -> pd.DataFrame:
    """Return each run's means over iterations and repeats.

    The network without a Reader has the value "none" in the column `optimized`.
    """
    rows = results.trajectories
    before = rows[(rows.iteration == NO_READER) & (rows.optimized == results.joint) & rows.feeder]
    rows = pd.concat([before.assign(optimized="none", feeder=False), rows[rows.iteration >= 0]])
    runs = rows.assign(constant=np.isin(rows.positive_rate, (0, 1))).groupby(
        ["experiment", "measured", "optimized", "feeder"], sort=False
    )
    table = runs[_METRICS].mean().join(runs[["diverged", "constant"]].sum())
    return table.reset_index().sort_values(["experiment", "measured"], kind="stable")
