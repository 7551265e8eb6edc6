"""Compare group thresholds with ThresholdOptimizer for equal opportunity, on the same draws."""

import numpy as np
import pandas as pd

from skewcast.adversarial.selection import scores_at
from skewcast.measures.counts import ratio
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.verdicts import ALL_CASES

METHODS = "group_thresholds_opportunity", "threshold_optimizer_opportunity"
CAPTION = (
    "Group thresholds for equal opportunity, and their lead over ThresholdOptimizer with standard "
    "errors, on the draws where both gave a model. The ratio divides the lowest true-positive rate "
    "of the favourable outcome by the highest, on the whole population and on the test rows. The "
    "last two columns give the probability of a true ratio of 0.8 that the thresholds stated, and "
    "how often they reached it."
)

_JUDGED = ["true_ratio", "test_ratio", "accuracy"]
_COLUMNS = [
    *("case", "setting", "repeats", "peer_failed", "true_ratio", "accuracy"),
    *(f"{name}_{part}" for name in _JUDGED for part in ("lead", "se")),
    *("stated_chance", "held"),
]


def table(counts: pd.DataFrame) -> pd.DataFrame:
    """Return the paired comparison for each case and setting.

    The table is empty if the stored result has no runs for equal opportunity.
    """
    cases = counts[counts.method.isin(METHODS)].groupby("case", sort=False)
    if not cases.ngroups:
        return pd.DataFrame(columns=_COLUMNS)
    runs = pd.concat([_scored(rows) for _, rows in cases])
    ours, theirs = (runs[runs.method == method] for method in METHODS)
    paired = ours.merge(theirs, on=["case", "repeat"], suffixes=("", "_peer"))
    paired = pd.concat([paired, paired.assign(case=ALL_CASES)])
    settings = paired.groupby(["case", "setting"], sort=False)
    return pd.DataFrame([_difference(draws) for _, draws in settings], columns=_COLUMNS)


def _scored(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the ratio of true-positive rates and the accuracy for each run of one case."""
    favourable = int(rows.favourable.iloc[0])
    test, population = (
        np.stack(rows[part].tolist()).reshape(len(rows), -1, 2, 2)
        for part in ("test", "population")
    )

    def lowest_ratio(confusion: np.ndarray) -> np.ndarray:
        favourable_outcomes = confusion[:, :, favourable]
        rates = ratio(favourable_outcomes[..., favourable], favourable_outcomes.sum(axis=-1))
        return ratio(np.fmin.reduce(rates, axis=1), np.fmax.reduce(rates, axis=1))

    return rows[["case", "method", "setting", "repeat", "failed", "stated_chance"]].assign(
        true_ratio=lowest_ratio(population),
        test_ratio=lowest_ratio(test),
        accuracy=scores_at(test, 1 / rows.threshold.iloc[0] - 1)["accuracy"],
    )


def _difference(draws: pd.DataFrame) -> dict[str, object]:
    both = draws.dropna(subset=["true_ratio", "true_ratio_peer"])
    row = {
        **draws[["case", "setting"]].iloc[0],
        **both[["true_ratio", "accuracy"]].mean(),
        "repeats": len(both),
        "peer_failed": int(draws.failed_peer.sum()),
        "stated_chance": draws.stated_chance.mean(),
        "held": (draws.true_ratio >= FOUR_FIFTHS).mean(),
    }
    for name in _JUDGED:
        lead = both[name] - both[f"{name}_peer"]
        row |= {f"{name}_lead": lead.mean(), f"{name}_se": lead.sem()}
    return row
