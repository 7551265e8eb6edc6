"""Tabulate each method's gain over the baseline, and skewcast's lead over each rival."""

from itertools import product

import pandas as pd

from skewcast.reporting.verdicts import ALL_CASES, paired_verdict

OURS = {"search": "skewcast, best candidate", "confirmed_search": "skewcast, if confirmed"}
RIVALS = {
    "reweighing": "plain reweighing",
    "grid_search": "GridSearch",
    "exponentiated_gradient": "ExponentiatedGradient",
}
CAPTIONS = {
    "gains": "The mean gain in the lowest impact ratio and the mean loss of AUC, on the rows that "
    "were not drawn. Changed is the share of draws in which a method chose a model other than the "
    "baseline.",
    "differences": "skewcast's gain and loss of AUC minus those of a rival, on the same draws. The "
    "verdict is about the gain, and comes from a paired t-test at the 5% level.",
}
_SETTING = ["classifier", "case"]


def gains(draws: pd.DataFrame) -> pd.DataFrame:
    """Return each method's mean gain in the lowest impact ratio, and its mean loss of AUC."""
    by_method = _against_baseline(draws).groupby([*_SETTING, "method"], sort=False)
    return by_method.agg(
        baseline_ratio=("baseline_ratio", "mean"),
        gain=("gain", "mean"),
        gain_se=("gain", "sem"),
        auc_loss=("auc_loss", "mean"),
        changed=("changed", "mean"),
        cpu_seconds=("cpu_seconds", "mean"),
    ).reset_index()


def differences(draws: pd.DataFrame) -> pd.DataFrame:
    """Return the paired differences between skewcast and each rival, with a verdict on each."""
    rows = []
    for (classifier, case), own in _against_baseline(draws).groupby(_SETTING, sort=False):
        gain, loss = (
            own.pivot(index="draw", columns="method", values=name) for name in ("gain", "auc_loss")
        )
        for method, rival in product(OURS, RIVALS):
            lead = (gain[method] - gain[rival]).dropna()
            rows.append(
                {
                    "classifier": classifier,
                    "case": case,
                    "method": method,
                    "peer": rival,
                    "gain": lead.mean(),
                    "gain_se": lead.sem(),
                    "auc_loss": (loss[method] - loss[rival]).mean(),
                    "verdict": paired_verdict(lead),
                }
            )
    return pd.DataFrame(rows)


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Replace the methods' keys in a table with their display names."""
    return table.replace(dict.fromkeys(["method", "peer"], OURS | RIVALS))


def _against_baseline(draws: pd.DataFrame) -> pd.DataFrame:
    """Add each method's gain and loss of AUC against the baseline of the same draw.

    Every row is returned twice: once under its own case, and once under `ALL_CASES`.
    """
    draws = draws.assign(draw=draws.groupby([*_SETTING, "repeat"]).ngroup())
    baseline = draws[draws.method == "baseline"].set_index("draw").loc[draws.draw]
    baseline = baseline.set_axis(draws.index)
    rows = draws.assign(
        baseline_ratio=baseline.ratio,
        gain=draws.ratio - baseline.ratio,
        auc_loss=baseline.auc - draws.auc,
    )[draws.method != "baseline"]
    return pd.concat([rows.assign(case=ALL_CASES), rows])
