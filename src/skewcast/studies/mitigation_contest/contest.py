"""Compare the methods in pairs on the same draws, and name the winner of each case."""

from collections.abc import Iterator

import pandas as pd

from skewcast.adversarial.selection import choose
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.verdicts import ALL_CASES, paired_sign, paired_verdict
from skewcast.studies.mitigation_contest.comparison import ADVERSARY, CONTESTANTS, fairness_column

_JUDGED = ["true_dfr", "accuracy"]
_PAIR = ["case", "method", "setting", "peer"]
_COLUMNS = [
    *(*_PAIR, "true_dfr", "true_dfr_se", "accuracy", "accuracy_se"),
    *("verdict", "repeats", "failed", "peer_failed", "cpu_seconds", "peer_cpu_seconds"),
    *("own_true_dfr", "peer_true_dfr", "own_accuracy", "peer_accuracy"),
]


def differences(runs: pd.DataFrame, sweep: pd.DataFrame) -> pd.DataFrame:
    """Return the paired differences between each of skewcast's methods and its Fairlearn peer.

    Draws on which either method failed are counted, but left out of the differences.
    """
    if not (pairs := list(_pairs(runs, sweep))):
        return pd.DataFrame(columns=_COLUMNS)
    paired = pd.concat(pairs)
    pooled = paired[paired.method != ADVERSARY].assign(case=ALL_CASES)
    rows = [
        _difference(draws) for _, draws in pd.concat([paired, pooled]).groupby(_PAIR, sort=False)
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _difference(draws: pd.DataFrame) -> dict[str, object]:
    scored = draws.dropna(subset=[*_JUDGED, *(f"{name}_peer" for name in _JUDGED)])
    row = {
        **draws[_PAIR].iloc[0],
        "repeats": len(scored),
        "failed": draws.failed.sum(),
        "peer_failed": draws.failed_peer.sum(),
        "cpu_seconds": draws.cpu_seconds.mean(),
        "peer_cpu_seconds": draws.cpu_seconds_peer.mask(draws.failed_peer).mean(),
    }
    leads = {name: scored[name] - scored[f"{name}_peer"] for name in _JUDGED}
    for name, lead in leads.items():
        row |= {name: lead.mean(), f"{name}_se": lead.sem()}
        row |= {f"own_{name}": scored[name].mean(), f"peer_{name}": scored[f"{name}_peer"].mean()}
    return row | {"verdict": paired_verdict(*leads.values())}


def winners(runs: pd.DataFrame, sweep: pd.DataFrame) -> pd.DataFrame:
    """Return each case's best methods, and compare the ethical adversary with its peer.

    The best method is the most accurate one with a true DFR of 0.8 or more. If no method reaches
    0.8, it is the fairest one.
    """
    rows = []
    for case, methods in sweep[sweep.chosen].groupby("case", sort=False):
        draws = runs[runs.case == case]
        by_method = methods.set_index("method")
        ours = by_method.reindex([ADVERSARY]).iloc[0]
        theirs = by_method.reindex([CONTESTANTS[ADVERSARY].peer]).iloc[0]
        rows.append(
            {
                "case": case,
                "winner": _clear_winner(methods[~methods.needs_group], draws),
                "winner_with_group": _clear_winner(methods[methods.needs_group], draws),
                "adversary_dfr": ours.dfr,
                "adversary_accuracy": ours.accuracy,
                "fairlearn_dfr": theirs.dfr,
                "fairlearn_accuracy": theirs.accuracy,
                "dfr_by_chance": ours.dfr_by_chance,
                "aim_met": bool(ours.dfr >= FOUR_FIFTHS and not ours.accuracy < theirs.accuracy),
            }
        )
    return pd.DataFrame(rows)


def _pairs(runs: pd.DataFrame, sweep: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the runs of each setting of skewcast's methods, joined with the peer's runs."""
    for ours in sweep[sweep.chosen | (sweep.method != ADVERSARY)].itertuples():
        if peer := CONTESTANTS[ours.method].peer:
            draws = runs[runs.case == ours.case]
            mine = draws[(draws.method == ours.method) & (draws.setting == ours.setting)]
            same_draw = ["scorer", "repeat"]
            # If the peer was run at several bounds, use the first.
            theirs = draws[draws.method == peer].drop_duplicates(same_draw)
            yield mine.merge(theirs, on=same_draw, suffixes=("", "_peer")).assign(peer=peer)


def _clear_winner(methods: pd.DataFrame, draws: pd.DataFrame) -> str | None:
    """Return the best method if its lead over every other is statistically significant.

    Each lead is tested in the measure that decided between the two: accuracy or fairness.
    """
    fairness = fairness_column(methods)
    if len(methods) < 2:
        return None
    best = methods.iloc[choose(methods.assign(dfr=methods[fairness]))]

    def values(of: pd.Series, name: str) -> pd.Series:
        own = draws[(draws.method == of.method) & (draws.setting == of.setting)]
        return own.set_index("repeat")[name]

    for _, rival in methods[methods.method != best.method].iterrows():
        is_fair = rival[fairness] >= FOUR_FIFTHS
        is_useless = rival.accuracy <= rival.majority_share
        name = (
            "accuracy" if is_fair or (is_useless and rival[fairness] > best[fairness]) else fairness
        )
        if paired_sign((values(best, name) - values(rival, name)).dropna()) < 1:
            return None
    return str(best.method)
