"""Balance curves, which forecast a gap from a balance measure, and tests of their skill.

*Skill* is the share of a constant forecast's squared error that a curve removes. *Coverage* is the
share of gaps that fall inside the curve's 90% interval.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from skewcast.measures.balance import MEASURES
from skewcast.measures.counts import Floats
from skewcast.measures.criteria import CRITERIA
from skewcast.studies.imbalance.analysis.results import Results, column_of

_BINS = 20
"""The most bins of balance that a curve is learned from."""
_ROWS_PER_BIN = 30
"""The fewest datasets per bin on average, so that a bin's quantiles are not too noisy."""
_SEED_FOLDS = 5
"""The number of cross-validation folds when whole seeds are held out."""


class Curve(NamedTuple):
    """A piecewise linear forecast of the gap from balance: its mean, median and 90% interval.

    All four lines are constrained never to rise with balance. If balance says nothing about the
    gap, the curve is therefore close to a constant.
    """

    balance: Floats
    expected: Floats
    low: Floats
    median: Floats
    high: Floats

    @classmethod
    def learn(cls, balance: Floats, gap: Floats) -> Self:
        """Learn a curve by isotonic regression on the gaps' means and quantiles in each bin."""
        if not len(balance):
            return cls(*np.full((5, 1), np.nan))
        n_bins = int(np.clip(len(balance) // _ROWS_PER_BIN, 1, _BINS))
        edges = np.quantile(balance, np.linspace(0, 1, n_bins + 1)[1:-1])
        bin_of = np.searchsorted(edges, balance)  # Equal values share a bin.
        sizes = np.bincount(bin_of)[np.unique(bin_of)]
        order = np.lexsort((gap, bin_of))
        starts = np.cumsum(sizes) - sizes
        positions = starts + np.outer([0.05, 0.5, 0.95], sizes - 1)
        quantiles = np.interp(positions, np.arange(len(gap)), gap[order])
        centres = np.add.reduceat(balance[order], starts) / sizes
        means = np.add.reduceat(gap[order], starts) / sizes
        falling = [
            isotonic_regression(values, weights=sizes, increasing=False).x
            for values in (means, *quantiles)
        ]
        # The curve is flat from the centres of the outer bins to the lowest and highest balance.
        ends = np.array([balance.min(), *centres, balance.max()])
        return cls(ends, *(np.pad(values, 1, mode="edge") for values in falling))

    def at(self, balance: Floats | float) -> tuple[Floats, Floats, Floats]:
        """Return the expected gap at a balance, and the lower and upper ends of its interval."""
        expected, low, high = (
            np.asarray(np.interp(balance, self.balance, values))
            for values in (self.expected, self.low, self.high)
        )
        return expected, low, high


def pairs(rows: pd.DataFrame, measure: str, column: str) -> tuple[Floats, Floats]:
    """Return the balance and the gap of the datasets in which both are defined."""
    balance, gap = rows[[measure, column]].dropna().to_numpy().T
    return balance, gap


def held_out_skill(rows: pd.DataFrame, measure: str, column: str, by: str) -> tuple[float, float]:
    """Return a curve's cross-validated skill and coverage.

    With `by="distribution"`, each distribution is held out in turn. With `by="seed"`, each fifth of
    the seeds is.
    """
    rows = rows[[measure, column, by]].dropna()
    folds = pd.factorize(rows[by])[0] % (_SEED_FOLDS if by == "seed" else len(rows) + 1)
    balance, gap = pairs(rows, measure, column)
    held_out = (folds == fold for fold in np.unique(folds))
    return _score(((balance[~out], gap[~out]), (balance[out], gap[out])) for out in held_out)


def read_off_curves(study: Results, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the forecast of the study's intersection curves to each row, with its interval.

    `rows` needs the columns `criterion` and `balance`, which is the Gini balance.
    """
    read = np.full((3, len(rows)), np.nan)
    for criterion in CRITERIA:
        curve = Curve.learn(*pairs(study.by_attribute[study.roles.intersection], "gini", criterion))
        chosen = (rows.criterion == criterion).to_numpy()
        read[:, chosen] = curve.at(rows.balance[chosen].to_numpy())
    return rows.assign(balance_curve=read[0], balance_curve_low=read[1], balance_curve_high=read[2])


def curves_table(results: Results) -> pd.DataFrame:
    """Return the points of the curve for every attribute, balance measure and criterion."""
    keys = list(product(results.roles.studied, [*MEASURES, *results.own_measures], CRITERIA))
    curves = [
        pd.DataFrame(Curve.learn(*pairs(results.by_attribute[a], m, c))._asdict())
        for a, m, c in keys
    ]
    table = pd.concat(curves, keys=keys, names=["attribute", "measure", "criterion", "point"])
    return table.reset_index().drop(columns="point")


def skill_table(results: Results) -> pd.DataFrame:
    """Return the cross-validated skill and coverage of every curve."""
    table = []
    for attribute, measure, criterion in product(
        results.roles.studied, [*MEASURES, *results.own_measures], CRITERIA
    ):
        skill = partial(held_out_skill, results.by_attribute[attribute], measure)
        fixed, _ = skill(column_of(criterion, "fixed_population"), "distribution")
        held_out = *skill(criterion, "distribution"), *skill(criterion, "seed")
        table.append((attribute, measure, criterion, *held_out, fixed))
    scores = [f"{name}_{by}s" for by in ("distribution", "seed") for name in ("skill", "coverage")]
    columns = ["attribute", "measure", "criterion", *scores, "skill_fixed_population"]
    return pd.DataFrame(table, columns=columns)


def transfer_table(study: Results, others: Mapping[str, Results]) -> pd.DataFrame:
    """Return the skill and coverage of one study's intersection curves on other studies."""
    own = study.by_attribute[study.roles.intersection]
    rows = []
    for (name, other), columns in product(others.items(), product(MEASURES, CRITERIA)):
        tested = other.by_attribute[other.roles.intersection]
        rows.append((name, *columns, *_score([(pairs(own, *columns), pairs(tested, *columns))])))
    return pd.DataFrame(rows, columns=["dataset", "measure", "criterion", "skill", "coverage"])


def _score(
    folds: Iterable[tuple[tuple[Floats, Floats], tuple[Floats, Floats]]],
) -> tuple[float, float]:
    """Return the skill and coverage over folds of (training, test) pairs of balance and gap.

    The constant forecast that skill is measured against is the mean gap in the training data.
    """
    error = constant_error = covered = count = 0.0
    for (known_balance, known_gap), (balance, gap) in folds:
        if len(known_gap):
            expected, low, high = Curve.learn(known_balance, known_gap).at(balance)
            error += ((gap - expected) ** 2).sum()
            constant_error += ((gap - known_gap.mean()) ** 2).sum()
            covered += ((low <= gap) & (gap <= high)).sum()
            count += len(gap)
    skill = 1 - error / constant_error if constant_error > 1e-20 else np.nan
    return float(skill), float(covered / count if count else np.nan)
