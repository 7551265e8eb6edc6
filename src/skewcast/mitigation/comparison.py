"""From the stored counts of the mitigation study to its tables."""

import numpy as np
import pandas as pd

from skewcast.adversarial.analysis.results import Results
from skewcast.adversarial.method.selection import DECIDING, choose, scores_of
from skewcast.measures.parity import FOUR_FIFTHS, differential_fairness_ratio
from skewcast.mitigation.methods import METHODS
from skewcast.randomness import stream
from skewcast.storage import Metadata

ADVERSARY = "ethical_adversary"
FAIRLEARN = [key for key, method in METHODS.items() if method.from_fairlearn]
PAPER_TEXT = "paper_text"
CAPTIONS = {
    "winners": "The ethical adversary against Fairlearn's best method, on the test rows.",
    "comparison": "Each method at the setting chosen on validation rows: test means over repeats.",
    "sweep": "Every method and setting: means over the repeats.",
}

_SCORES = ["accuracy", "f1", "positive_rate", "dfr"]


def runs(counts: pd.DataFrame) -> pd.DataFrame:
    """The metrics of each case, method, setting and repeat, on test and on validation rows."""
    keys = ["case", "method", "setting", "adversary_weight", "repeat", "iteration", "failed"]
    parts = []
    for _, rows in counts[counts.case != PAPER_TEXT].groupby("case", sort=False):
        validation, test = (
            np.stack(rows[part].tolist()).reshape(len(rows), -1, 2, 2)
            for part in ("validation", "test")
        )
        checked = pd.DataFrame(scores_of(validation))[DECIDING].add_prefix("validation_")
        ceilings = [_dfr_by_chance(confusion) for confusion in test]
        tested = rows[keys].reset_index(drop=True).assign(**scores_of(test), dfr_by_chance=ceilings)
        parts.append(tested.join(checked))
    return pd.concat(parts, ignore_index=True).astype({"failed": bool})


def sweep(runs: pd.DataFrame) -> pd.DataFrame:
    """Means over the repeats. `chosen` marks each method's best setting on the validation rows."""
    settings = runs.groupby(["case", "method", "setting"], sort=False)
    validation = [f"validation_{name}" for name in DECIDING]
    table = settings[
        ["adversary_weight", *_SCORES, "majority_share", "dfr_by_chance", *validation]
    ].mean()
    table = table.join(settings[["accuracy", "dfr"]].std().add_suffix("_sd"))
    table = table.join(settings.failed.sum()).reset_index().assign(chosen=False)
    for _, rows in table.dropna(subset="accuracy").groupby(["case", "method"]):
        best = choose(rows[validation].set_axis(DECIDING, axis=1))
        table.loc[rows.index[best], "chosen"] = True
    return table


def comparison(sweep: pd.DataFrame) -> pd.DataFrame:
    """Each method at its chosen setting."""
    columns = ["case", "method", "setting", *_SCORES, "accuracy_sd", "dfr_sd", "failed"]
    return sweep.loc[sweep.chosen, columns]


def winners(sweep: pd.DataFrame) -> pd.DataFrame:
    """For each case, the adversary against Fairlearn's best, and the best of all, on test rows.

    The best is the most accurate method with a DFR of 0.8 or more, or else the fairest.
    """
    rows = []
    for case, methods in sweep[sweep.chosen].groupby("case", sort=False):
        ours, theirs = (_best(methods[methods.method.isin(m)]) for m in ([ADVERSARY], FAIRLEARN))
        rows.append(
            {
                "case": case,
                "winner": _best(methods).method,
                "adversary_dfr": ours.dfr,
                "adversary_accuracy": ours.accuracy,
                "fairlearn_dfr": theirs.dfr,
                "fairlearn_accuracy": theirs.accuracy,
                "dfr_by_chance": ours.dfr_by_chance,
                "aim_met": bool(ours.dfr >= FOUR_FIFTHS and not ours.accuracy < theirs.accuracy),
            }
        )
    return pd.DataFrame(rows)


def paper_text(counts: pd.DataFrame, record: Metadata) -> pd.DataFrame:
    """The trajectory of the printed settings. It has no rows if the config left that run out."""
    rows = counts[counts.case == PAPER_TEXT]
    if rows.empty:
        return pd.DataFrame(columns=["iteration", "diverged", *_SCORES])
    columns = ["optimized", "repeat", "iteration", "adversarial_fraction", "diverged", "test"]
    run = (
        rows[columns].astype({"iteration": int, "diverged": bool}).assign(experiment=1, feeder=True)
    )
    source = record["sources"][rows.source.iloc[0]]
    return Results(run, record["settings"]["paper_text"], source, record["versions"]).trajectories


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """With the methods under their labels."""
    labels = {key: method.label for key, method in METHODS.items()}
    return table.replace({"method": labels, "winner": labels})


def _best(methods: pd.DataFrame) -> pd.Series:
    if methods.empty:
        return pd.Series(np.nan, methods.columns)
    return methods.iloc[choose(methods)]


def _dfr_by_chance(confusion: np.ndarray) -> float:
    """The mean DFR of a model that selects as often but ignores the groups: below 1, by noise."""
    sizes = confusion.sum(axis=(1, 2))
    if not sizes.any():
        return np.nan
    rate = confusion[..., 1].sum() / sizes.sum()
    selected = stream("dfr by chance").binomial(sizes, rate, (200, len(sizes)))
    drawn = np.zeros((*selected.shape, 2, 2))
    drawn[..., 0, 0], drawn[..., 0, 1] = sizes - selected, selected
    return float(differential_fairness_ratio(drawn).mean())
