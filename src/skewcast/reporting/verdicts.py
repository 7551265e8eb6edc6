"""Turning the checks behind a claim into a verdict."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skewcast.measures.parity import UTILITY, near_constant
from skewcast.measures.uncertainty import student_margin

IDLE = (
    "The classifiers decide nothing: they do hardly better than a constant or a lottery. Such a "
    "model looks fair because it does nothing, so it bears out no claim."
)
ALL_CASES = "all cases together"
_LEAST_SKILL = 0.02


class Claim(NamedTuple):
    key: str
    statement: str
    rule: str
    """What each check asks, in words."""
    margins: ArrayLike
    """One number for each check: positive if it passes, NaN if it cannot be made."""
    evidence: str = ""


def judge(claims: list[Claim], models: pd.DataFrame) -> pd.DataFrame:
    """A claim holds if all its checks pass, and partly holds if at least half of them do.

    `models` has a row of `UTILITY` for each classifier. If they decide nothing, no check counts.
    """
    rows = []
    is_idle = decide_nothing(models)
    for claim in claims:
        margins = np.asarray([] if is_idle else claim.margins, dtype=float).ravel()
        checks = int((~np.isnan(margins)).sum())
        passed = int((margins > 0).sum())
        if checks == 0:
            verdict = "undefined"
        elif passed == checks:
            verdict = "holds"
        else:
            verdict = "partly holds" if 2 * passed >= checks else "does not hold"
        rows.append(
            {
                "claim": claim.key,
                "statement": claim.statement,
                "verdict": verdict,
                "passed": passed,
                "checks": checks,
                "rule": claim.rule,
                "evidence": "The classifiers decide nothing." if is_idle else claim.evidence,
            }
        )
    return pd.DataFrame(rows)


def span(values: ArrayLike, digits: int = 2) -> str:
    """The range of the defined values, for a claim's evidence."""
    numbers = np.asarray(values, dtype=float).ravel()
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return "undefined"
    ends = dict.fromkeys(f"{end:.{digits}f}" for end in (numbers.min(), numbers.max()))
    return " to ".join(ends).replace("-", "−")


def usefulness(models: pd.DataFrame, remedy: str = "") -> list[str]:
    """Findings on a study's classifiers, from a row of `UTILITY` for each."""
    models = models.dropna(subset="accuracy")
    accuracy, found, positive = models[UTILITY].mean()
    lines = [
        f"On average the classifiers have an accuracy of {accuracy:.1%}, find {found:.1%} of the "
        f"positives, and call {positive:.1%} of the rows positive."
    ]
    constant = near_constant(models.true_positive_rate, models.positive_rate)
    if decide_nothing(models):
        lines.append(f"WARNING: {IDLE} {remedy}".strip())
    elif (share := constant.sum() / max(len(models), 1)) > 0.25:
        lines.append(
            f"WARNING: {share:.0%} of the classifiers are near constant: they find under 10% of "
            "the positives, or call over 95% of the rows positive. Their small gaps are no sign of "
            f"fairness. {remedy}".strip()
        )
    return lines if len(models) else []


def decide_nothing(models: pd.DataFrame) -> bool:
    """Whether, on average, a positive is hardly more often called positive than anyone is."""
    return bool((models.true_positive_rate - models.positive_rate).mean() < _LEAST_SKILL)


def paired_sign(gaps: pd.Series) -> int:
    """1 or -1 where a paired t-test at 5% finds a difference, and otherwise 0."""
    beyond_noise = len(gaps) > 1 and abs(gaps.mean()) > student_margin(gaps.sem(), len(gaps) - 1)
    return int(np.sign(gaps.mean())) if beyond_noise else 0


def paired_verdict(*gaps: pd.Series) -> str:
    """On a method's leads over its peer in one or more measures, draw by draw."""
    signs = set(map(paired_sign, gaps))
    if len(gaps[0]) < 2:
        return "undefined"
    return "trade-off" if signs == {1, -1} else ("within noise", "better", "worse")[sum(signs)]
