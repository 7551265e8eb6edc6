"""Compute the mitigation study's metrics from its stored counts, and average them over draws.

DFR stands for differential fairness ratio. The true DFR is measured on the whole dataset.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils.randomness import stream
from skewcast.adversarial.selection import DECIDING, choose, scores_at
from skewcast.measures.criteria import group_rates
from skewcast.measures.parity import FOUR_FIFTHS, differential_fairness_ratio
from skewcast.mitigation.thresholds.aim import dfr_of
from skewcast.storage.results import Metadata
from skewcast.studies.ethical_adversaries.results import Results
from skewcast.studies.mitigation_contest import opportunity


class Contestant(NamedTuple):
    """How a method is named in the results, and which method it is compared with."""

    name: str
    randomised: bool = False
    peer: str | None = None
    """The key of the Fairlearn method that this method is compared with, if there is one."""

    @property
    def label(self) -> str:
        return f"{self.name} (randomised)" if self.randomised else self.name


CONTESTANTS = {
    "unmitigated": Contestant("No mitigation"),
    "threshold_optimizer": Contestant("ThresholdOptimizer", randomised=True),
    "group_thresholds": Contestant("Group thresholds", peer="threshold_optimizer"),
    "unaware": Contestant("Protected columns dropped"),
    "reweighting": Contestant("Reweighing"),
    "exponentiated_gradient": Contestant("ExponentiatedGradient", randomised=True),
    "blind_thresholds": Contestant("Blind thresholds", peer="exponentiated_gradient"),
    "ethical_adversary": Contestant("Ethical adversary", peer="exponentiated_gradient"),
}
ADVERSARY = "ethical_adversary"
PAPER_TEXT = "paper_text"
CAPTIONS = {
    "winners": (
        "The best method that decides without knowing the group, and the best that uses the group. "
        "A winner is named only if its lead is statistically significant. The other columns "
        "compare the ethical adversary with ExponentiatedGradient on the test rows."
    ),
    "differences": "Each of skewcast's methods minus its Fairlearn peer, with standard errors. The "
    "peer is ThresholdOptimizer for a method that uses the group, and ExponentiatedGradient "
    "otherwise. Both use the same kind of model and the same draws. Draws on which either failed "
    "are counted separately.",
    "holding": "The probability of a true DFR of 0.8 or more that the group thresholds stated, and "
    "how often they reached it.",
    "comparison": "Each method at the setting that was chosen on the validation rows. Means are "
    "over the draws on which all the compared methods gave a model. Failures are counted over all "
    "draws.",
    "sweep": "Every method at every setting. Means are over the draws on which all the compared "
    "methods gave a model.",
}

_DETAILS = r"^(validation|own|peer)_|_(sd|rate|share|weight|seconds)$|^(f1|randomised|needs_group)$"
"""A pattern for the columns that are left out of the LaTeX tables, so that they fit a page."""
_SCORES = ["accuracy", "f1", "positive_rate", "dfr", "true_dfr", "true_positive_rate"]


def runs(counts: pd.DataFrame) -> pd.DataFrame:
    """Return the metrics of each case, method, setting and draw."""
    keys = ["case", "method", "setting", "adversary_weight", "repeat", "iteration", "failed"]
    keys += ["needs_group", "stated_chance", "cpu_seconds", "scorer"]
    parts = []
    is_for_parity = (counts.case != PAPER_TEXT) & ~counts.method.isin(opportunity.METHODS)
    for _, rows in counts[is_for_parity].groupby("case", sort=False):
        validation, test, population = (
            np.stack(rows[part].tolist()).reshape(len(rows), -1, 2, 2)
            for part in ("validation", "test", "population")
        )
        weight = 1 / rows.threshold.iloc[0] - 1
        checked = pd.DataFrame(scores_at(validation, weight))[DECIDING].add_prefix("validation_")
        ceilings = [_dfr_by_chance(confusion) for confusion in test]
        tested = rows[keys].reset_index(drop=True).assign(**scores_at(test, weight))
        parts.append(
            tested.assign(dfr_by_chance=ceilings, true_dfr=_true_dfr(population)).join(checked)
        )
    return pd.concat(parts, ignore_index=True).astype({"failed": bool, "needs_group": bool})


def sweep(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each setting's means over the draws that it shares with its rivals.

    `chosen` marks each method's best setting on the validation rows, and `on_front` the settings
    on its Pareto front of accuracy and fairness.
    """
    keys = ["case", "method", "setting"]
    is_shared = _is_shared(runs)
    every_draw = runs.assign(shared=is_shared).groupby(keys, sort=False)
    settings = runs[is_shared].groupby(keys, sort=False)
    validation = [f"validation_{name}" for name in DECIDING]
    means = ["adversary_weight", *_SCORES, "majority_share", "dfr_by_chance", "cpu_seconds"]
    table = settings[[*means, *validation]].mean()
    table = table.join(settings[["accuracy", "dfr", "true_dfr"]].std().add_suffix("_sd"))
    table = table.reindex(every_draw.size().index).assign(
        failed=every_draw.failed.sum(),
        repeats=every_draw.size(),
        needs_group=every_draw.needs_group.first(),
        shared_draws=every_draw.shared.sum(),
    )
    table = table.reset_index().assign(chosen=False, on_front=False)
    for _, rows in table.dropna(subset="accuracy").groupby(["case", "method"]):
        best = choose(rows[validation].set_axis(DECIDING, axis=1))
        table.loc[rows.index[best], "chosen"] = True
        table.loc[rows.index, "on_front"] = on_front(rows[["accuracy", fairness_column(table)]])
    return table


def on_front(scores: pd.DataFrame) -> np.ndarray:
    """Mark each row unless another is higher in one score and no lower in any."""
    own, other = scores.to_numpy()[:, None], scores.to_numpy()[None]
    is_dominated = ((other >= own).all(axis=2) & (other > own).any(axis=2)).any(axis=1)
    return np.asarray(~is_dominated & scores.notna().all(axis=1))


def fairness_column(table: pd.DataFrame) -> str:
    """Return the column to judge fairness by: the true DFR, or else the DFR on the test rows.

    Results that an earlier release stored have no counts for the whole population.
    """
    return "true_dfr" if table.true_dfr.notna().any() else "dfr"


def comparison(sweep: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `sweep` that hold each method's chosen setting."""
    columns = ["case", "method", "setting", *_SCORES, "accuracy_sd", "dfr_sd", "failed"]
    table = sweep.loc[
        sweep.chosen, [*columns, "repeats", "cpu_seconds", "needs_group", "shared_draws"]
    ]
    return table.assign(randomised=[CONTESTANTS[key].randomised for key in table.method])


def holding(runs: pd.DataFrame) -> pd.DataFrame:
    """Compare the stated probability of a true DFR of 0.8 with how often it was reached."""
    stated = runs.dropna(subset="stated_chance").assign(
        held=lambda rows: rows.true_dfr >= FOUR_FIFTHS
    )
    settings = stated.groupby(["case", "setting"], sort=False)
    return settings[["stated_chance", "held"]].mean().assign(repeats=settings.size()).reset_index()


def paper_text(counts: pd.DataFrame, record: Metadata) -> pd.DataFrame:
    """Return the metrics by iteration of the run with the paper's printed settings.

    The table is empty if the config left that run out.
    """
    rows = counts[counts.case == PAPER_TEXT]
    if rows.empty:
        return pd.DataFrame(columns=["iteration", "diverged", *_SCORES])
    columns = ["optimized", "repeat", "iteration", "adversarial_fraction", "diverged", "test"]
    run = (
        rows[columns].astype({"iteration": int, "diverged": bool}).assign(experiment=1, feeder=True)
    )
    source = record["sources"][rows.source.iloc[0]]
    return Results(run, record["settings"]["paper_text"], source).trajectories


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Replace the methods' keys in a table with their display names."""
    labels = {key: method.label for key, method in CONTESTANTS.items()}
    return table.replace(dict.fromkeys(["method", "peer", "winner", "winner_with_group"], labels))


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with display names, and only the columns that fit on a printed page."""
    return labelled(table[[name for name in table if not re.search(_DETAILS, name)]])


def _is_shared(runs: pd.DataFrame) -> pd.Series:
    """Mark the runs on draws where all rival settings gave a model, so that means are comparable.

    Two settings are rivals if they have the same case and either both need the group or neither
    does. A setting that failed on every common draw is not counted as a rival, and gets no means.
    """
    shared = pd.Series(False, runs.index)
    for _, rivals in runs.groupby(["case", "needs_group"]):
        failed = rivals.pivot(index="repeat", columns=["method", "setting"], values="failed")
        failed = failed.dropna().astype(bool)
        failed = failed.loc[:, ~failed.all()]
        draws = failed.index[~failed.any(axis=1)]
        shared[rivals.index] = rivals.repeat.isin(draws) & ~rivals.failed
    return shared


def _true_dfr(population: np.ndarray) -> np.ndarray:
    """Return the DFR of the population's exact selection rates, without smoothing.

    The DFR of a constant model is undefined, and is counted as 0.
    """
    rates = group_rates(population)["independence"]
    present = ~np.isnan(rates).all(axis=0)
    if not present.any():
        return np.full(len(rates), np.nan)
    return np.where(np.isnan(rates).all(axis=1), np.nan, np.nan_to_num(dfr_of(rates[:, present])))


def _dfr_by_chance(confusion: np.ndarray) -> float:
    """Return the mean DFR of a model that selects at the same overall rate, but at random.

    Such a model is fair, yet sampling noise keeps its measured DFR below 1.
    """
    sizes = confusion.sum(axis=(1, 2)).round().astype(int)
    if not sizes.any():
        return np.nan
    rate = confusion[..., 1].sum() / sizes.sum()
    selected = stream("dfr by chance").binomial(sizes, rate, (200, len(sizes)))
    drawn = np.zeros((*selected.shape, 2, 2))
    drawn[..., 0, 0] = sizes - selected
    drawn[..., 0, 1] = selected
    return float(differential_fairness_ratio(drawn).mean())
