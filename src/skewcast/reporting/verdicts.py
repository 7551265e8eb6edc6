"""Verdicts on a paper's claims, and on whether one method does better than another."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skewcast.measures.parity import UTILITY, near_constant
from skewcast.measures.uncertainty import student_margin

IDLE = (
    "The classifiers decide nothing: they do hardly better than a constant prediction or a random "
    "guess. Such a model looks fair only because it tells nobody apart, so it supports no claim."
)
ALL_CASES = "all cases together"
_MIN_SKILL = 0.02
"""The least by which the true-positive rate must exceed the positive rate, on average.

The two rates are equal for a classifier that is constant or guesses at random.
"""


class Claim(NamedTuple):
    """A claim from a paper, with the results of the checks that test it."""

    key: str
    statement: str
    rule: str
    """What each check requires, in words."""
    margins: ArrayLike
    """One number for each check: positive if the check passes, and NaN if it cannot be made."""
    evidence: str = ""


def judge(claims: list[Claim], models: pd.DataFrame) -> pd.DataFrame:
    """Return a table with the verdict on each claim.

    A claim holds if all its checks pass, and partly holds if at least half of them pass. `models`
    has one row for each classifier, with the columns in `UTILITY`. If the classifiers do hardly
    better than guessing, every verdict is "undefined".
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
    """Format the range of the defined values, as in "0.12 to 0.40", for a claim's evidence."""
    numbers = np.asarray(values, dtype=float).ravel()
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return "undefined"
    ends = dict.fromkeys(f"{end:.{digits}f}" for end in (numbers.min(), numbers.max()))
    return " to ".join(ends).replace("-", "−")


def usefulness(models: pd.DataFrame, remedy: str = "") -> list[str]:
    """Describe how well a study's classifiers predict, with a warning if they are of little use.

    `models` has one row for each classifier, with the columns in `UTILITY`. `remedy` is advice that
    is appended to the warning.
    """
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
    """Return whether the classifiers do hardly better than guessing, on average."""
    return bool((models.true_positive_rate - models.positive_rate).mean() < _MIN_SKILL)


def paired_sign(gaps: pd.Series) -> int:
    """Return the sign of the mean gap if a paired t-test at 5% finds it significant, or else 0."""
    is_significant = len(gaps) > 1 and abs(gaps.mean()) > student_margin(gaps.sem(), len(gaps) - 1)
    return int(np.sign(gaps.mean())) if is_significant else 0


def paired_verdict(*gaps: pd.Series) -> str:
    """Return whether a method is better or worse than its peer on one or more measures.

    Each argument has the method's lead over the peer in one measure, for each random draw. The
    verdict is "trade-off" if the method is significantly better in one measure and worse in
    another.
    """
    signs = set(map(paired_sign, gaps))
    if len(gaps[0]) < 2:
        return "undefined"
    return "trade-off" if signs == {1, -1} else ("within noise", "better", "worse")[sum(signs)]
