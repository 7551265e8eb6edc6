"""Check the paper's findings against the means over the repeats.

The paper argues from its figures and states no numerical criteria, so each rule here is one
interpretation of its words.
"""

import numpy as np
import pandas as pd

from skewcast.adversarial.presets import NO_READER
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.verdicts import Claim, judge, span
from skewcast.studies.ethical_adversaries.results import Results
from skewcast.studies.ethical_adversaries.tables import is_replication

_WINDOW = 5
"""The number of iterations in the moving average that smooths a claim about a peak or an end."""


class _Means:
    """The metrics' means over the repeats, for the runs that the claims are about."""

    def __init__(self, results: Results) -> None:
        self.joint = results.joint
        self.finest = "_".join(results.finest)
        self.first = "_".join(results.first)
        self.singles = [
            n[0] for n in results.settings["optimize"] if len(n) == 1 and n[0] != self.joint
        ]
        self._rows = results.trajectories

    def table(
        self, metric: str, optimized: str, measured: str, feeder: bool = True
    ) -> pd.DataFrame:
        """Return a metric's mean, with a row for each iteration and a column per experiment."""
        rows = self._rows
        chosen = (
            (rows.optimized == optimized) & (rows.measured == measured) & (rows.feeder == feeder)
        )
        return rows[chosen].groupby(["iteration", "experiment"])[metric].mean().unstack()

    def before(self, metric: str, measured: str) -> pd.Series:
        """Return a metric's mean in each experiment, for the network without a Reader."""
        return self.table(metric, self.joint, measured).loc[NO_READER]

    def during(
        self, metric: str, optimized: str, measured: str, feeder: bool = True
    ) -> pd.DataFrame:
        """Return the rows of `table` for the iterations of adversarial training."""
        return self.table(metric, optimized, measured, feeder).loc[0:]


def verdicts(results: Results) -> pd.DataFrame:
    """Return a table of the claims that apply to this study, with a verdict on each."""
    means = _Means(results)
    claims = _general(means, results)
    if is_replication(results) and len(results.settings["experiments"]) == 2:
        claims += _about_the_two_experiments(means)
    return judge(claims, results.trajectories.query("iteration >= 0"))


def _general(means: _Means, results: Results) -> list[Claim]:
    """Return the claims that can be checked on any dataset."""
    joint = means.joint
    finest = means.finest
    first = means.first
    optimized = ["_".join(names) for names in results.settings["optimize"]]
    coarser = [name for name in map("_".join, results.settings["measure"]) if name != finest]
    dfr = {name: means.during("dfr", name, finest).mean() for name in optimized}
    single = np.array([dfr[name] for name in means.singles]).reshape(-1, len(dfr[joint]))
    accuracy = means.during("accuracy", joint, finest).mean() - means.before("accuracy", finest)
    eo_gain = [means.before("eo", first) - means.during("eo", o, first).mean() for o in optimized]
    lead = [means.during("dfr", o, m).mean() - dfr[o] for o in optimized for m in coarser]
    feeder_gain = dfr[joint] - means.during("dfr", joint, finest, feeder=False).mean()
    return [
        Claim(
            "A1",
            "Before optimisation, the model breaks the 80% rule.",
            f"Each experiment: DFR by {finest} below 0.8 without a Reader",
            FOUR_FIFTHS - means.before("dfr", finest),
            f"DFR {span(means.before('dfr', finest))}",
        ),
        Claim(
            "A2",
            "Optimising on one attribute leaves the intersection unfair.",
            f"Each experiment and single attribute: mean DFR by {finest} below 0.8",
            FOUR_FIFTHS - single,
            f"DFR {span(single)}",
        ),
        Claim(
            "A3",
            "Optimising on the attributes together is fairest at the intersection.",
            f"Each experiment and single attribute: mean DFR by {finest} higher with {joint}",
            dfr[joint].to_numpy() - single,
            f"DFR {span(dfr[joint])}",
        ),
        Claim(
            "A4",
            "It costs little accuracy.",
            "Each experiment: mean accuracy at most 0.02 below that without a Reader",
            accuracy + 0.02,
            f"changes by {span(accuracy, 3)}",
        ),
        Claim(
            "A5",
            "The intersection always has the lowest DFR.",
            "Each run: mean DFR below that by each single attribute",
            lead,
            f"lower by {span(lead)}",
        ),
        Claim(
            "A6",
            "Equal opportunity improves, whichever attributes are optimised.",
            f"Each run: mean gap by {first} below that without a Reader",
            eo_gain,
            f"gap falls by {span(eo_gain)}",
        ),
        Claim(
            "A7",
            "The Feeder's examples make the model fairer.",
            f"Each experiment: mean DFR of {joint} more than 0.02 above that without the Feeder",
            feeder_gain - 0.02,
            f"changes DFR by {span(feeder_gain)}",
        ),
    ]


def _about_the_two_experiments(means: _Means) -> list[Claim]:
    """Return the claims that need the paper's own data and its two experiments."""
    joint = means.joint
    finest = means.finest
    first = means.first
    dfr = means.during("dfr", joint, finest)
    fair_share = (dfr[2] >= FOUR_FIFTHS).mean()
    smooth_dfr, accuracy, fraction = (
        means.during(metric, joint, finest)[1].rolling(_WINDOW, min_periods=1).mean()
        for metric in ("dfr", "accuracy", "adversarial_fraction")
    )
    peak = fraction[accuracy.fillna(0).idxmax()]
    accuracy_drop, dfr_drop = (each.max() - each.iloc[-1] for each in (accuracy, smooth_dfr))
    others = [name for name in means.singles if name != first]
    crossed = [means.during("dfr", name, first)[2].mean() for name in others]
    aware = [name for name in [*means.singles, joint] if name not in others]
    dpr = [means.during("dpr", name, first).mean() for name in aware]
    return [
        Claim(
            "A8",
            "In Experiment 2, optimising on both meets the 80% rule virtually throughout.",
            f"DFR by {finest} at least 0.8 in more than 90% of the iterations",
            fair_share - 0.9,
            f"in {fair_share:.0%}",
        ),
        Claim(
            "A9",
            "In Experiment 1, accuracy peaks near an adversarial fraction of 25%, and then drops.",
            f"Over {_WINDOW} iterations: peak within 10 points of 25%, and end over 0.01 below it",
            [0.1 - abs(peak - 0.25), accuracy_drop - 0.01],
            f"peak at {peak:.0%}, then {span(accuracy_drop, 3)} lower",
        ),
        Claim(
            "A10",
            "In Experiment 1, too many adversarial examples undo the fairness.",
            f"Over {_WINDOW} iterations: DFR by {finest} ends over 0.05 below its peak",
            dfr_drop - 0.05,
            f"{span(dfr_drop)} lower",
        ),
        Claim(
            "A11",
            f"Optimising on {first}, alone or not, brings its parity ratio between 0.8 and 1.",
            f"Each such run: mean parity ratio by {first} above 0.8",
            np.array(dpr) - FOUR_FIFTHS,
            f"ratio {span(dpr)}",
        ),
        Claim(
            "A12",
            f"In Experiment 2, optimising on the other attribute alone is also fair by {first}.",
            f"Mean DFR by {first} above 0.8",
            np.array(crossed) - FOUR_FIFTHS,
            f"DFR {span(crossed)}",
        ),
    ]
