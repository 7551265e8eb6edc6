"""Correlations under the two controls, with confidence intervals from a jackknife.

The *fair classifier* (`fair_null`) shows the correlation that sampling noise alone produces. The
*fixed population* (`fixed_population`) shows the correlation that remains when a seed's models are
all scored on the same unseen rows.
"""

from collections import defaultdict
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewcast.measures.balance import MEASURES
from skewcast.measures.contrasts import Bounded
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.parity import UTILITY
from skewcast.measures.uncertainty import student_margin
from skewcast.reporting.verdicts import decide_nothing
from skewcast.studies.imbalance.analysis import paper, rq2
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results, column_of
from skewcast.studies.imbalance.attributes import with_target


def controls(results: Results) -> pd.DataFrame:
    """Return the Spearman correlations of balance with unfairness, with 95% intervals.

    There is a row for each attribute, balance measure and criterion. It has the observed
    correlation and the correlation under each control.
    """
    frames = results.by_attribute
    seeds = frames[results.roles.intersection].seed.to_numpy()
    rows = []
    measures = [*MEASURES, *results.own_measures]
    gaps = [column_of(criterion, kind) for kind, criterion in product(OUTCOMES, CRITERIA)]
    for plain in (name for name in frames if with_target(name) in frames):
        # An attribute and its combination with the target have the same unfairness.
        pair = (plain, with_target(plain))
        balance = np.hstack([frames[name][measures] for name in pair])
        found = spearman_by_seeds(balance, frames[plain][gaps].to_numpy(), seeds)
        rho, low, high = np.clip(found.bounded(), -1, 1).reshape(
            3, -1, len(OUTCOMES), len(CRITERIA)
        )
        for (i, (name, measure)), (j, criterion) in product(
            enumerate(product(pair, measures)), enumerate(CRITERIA)
        ):
            row: dict[str, object] = {"attribute": name, "measure": measure, "criterion": criterion}
            row.update(zip(OUTCOMES, rho[i, :, j], strict=True))
            for k, kind in enumerate(OUTCOMES):
                row[f"{kind}_low"], row[f"{kind}_high"] = low[i, k, j], high[i, k, j]
            rows.append(row)
    return pd.DataFrame(rows)


class Jackknifed(NamedTuple):
    """Estimates with their jackknife errors, from leaving out one seed at a time.

    Whole seeds are left out because the datasets of one seed share their synthetic rows. Unlike a
    bootstrap, a jackknife with Student's t keeps its coverage with only a few seeds. A single seed
    gives no interval.
    """

    value: Floats
    errors: dict[int, Any]
    """Each seed's contribution to the error. The squares add up to the variance."""
    n_seeds: np.ndarray
    """The number of seeds behind each estimate, which sets the degrees of freedom."""

    def bounded(self) -> Bounded:
        """Return the estimates with their 95% confidence intervals."""
        variance = sum(np.square(each) for each in self.errors.values())
        half = student_margin(np.sqrt(variance), self.n_seeds - 1)
        return Bounded(self.value, self.value - half, self.value + half)

    def less(self, other: "Jackknifed") -> "Jackknifed":
        """Subtract another study's estimates, pairing the seeds so that shared errors cancel.

        The difference gets no interval with only two seeds. Its width would then depend on a single
        number, which is close to 0 whenever the two seeds happen to agree.
        """
        seeds = sorted({*self.errors, *other.errors})
        errors = {seed: self.errors.get(seed, 0.0) - other.errors.get(seed, 0.0) for seed in seeds}
        n_seeds = np.minimum(self.n_seeds, other.n_seeds)
        return Jackknifed(self.value - other.value, errors, np.where(n_seeds > 2, n_seeds, 1))

    def mean(self) -> "Jackknifed":
        """Return the mean of the estimates that are not NaN, with its jackknife errors."""
        defined = ~np.isnan(self.value)
        count = defined.sum() or np.nan
        errors = {seed: each[defined].sum() / count for seed, each in self.errors.items()}
        n_seeds = self.n_seeds[defined].min(initial=len(errors))
        return Jackknifed(self.value[defined].sum() / count, errors, n_seeds)


def spearman_by_seeds(x: Floats, y: Floats, seeds: np.ndarray) -> Jackknifed:
    """Return Spearman's correlation of each column of x with each column of y.

    `seeds` gives the seed of each row, for the jackknife. Each pair of columns uses the rows in
    which neither is NaN.
    """
    shape = x.shape[1], y.shape[1]
    errors = {seed: np.zeros(shape) for seed in np.unique(seeds).tolist()}
    found = Jackknifed(np.full(shape, np.nan), errors, np.zeros(shape))
    for x_columns, y_columns in product(_by_missing_rows(x), _by_missing_rows(y)):
        defined = ~np.isnan(x[:, x_columns[0]]) & ~np.isnan(y[:, y_columns[0]])
        if defined.sum() < 3:
            continue
        columns = np.hstack([x[defined][:, x_columns], y[defined][:, y_columns]])
        # Sort once here, so that the ranks without each seed can be found by counting.
        orders = np.array([np.unique(column, return_inverse=True)[1] for column in columns.T])
        own = seeds[defined]
        cells = np.ix_(x_columns, y_columns)
        found.value[cells] = _spearman(orders, len(x_columns))
        found.n_seeds[cells] = n = len(distinct := np.unique(own).tolist())
        if n > 1:
            without = np.array([_spearman(orders[:, own != s], len(x_columns)) for s in distinct])
            for seed, error in zip(distinct, without - without.mean(axis=0), strict=True):
                errors[seed][cells] = error * np.sqrt((n - 1) / n)
    return found


def _by_missing_rows(values: Floats) -> list[list[int]]:
    """Group the indices of columns that are NaN in the same rows, to rank them together."""
    groups = defaultdict(list)
    for index, column in enumerate(values.T):
        groups[np.isnan(column).tobytes()].append(index)
    return list(groups.values())


def _spearman(orders: np.ndarray, n_first: int) -> Floats:
    """Correlate each of the first `n_first` variables with each of the remaining ones.

    `orders` has a row per variable, in which each value is replaced by its index among the sorted
    distinct values. Tied values get their average rank.
    """
    ranks = np.empty(orders.shape)
    for row, order in zip(ranks, orders, strict=True):
        tied = np.bincount(order)
        row[:] = (np.cumsum(tied) - (tied + len(order)) / 2)[order]
    spread = np.linalg.norm(ranks, axis=1)
    return ratio(ranks[:n_first] @ ranks[n_first:].T, np.outer(spread[:n_first], spread[n_first:]))


def summary_of(results: Results) -> dict[str, float]:
    """Summarise a study in one row of a table.

    The row has the classifiers' mean performance and the mean correlation of Table 6, both as
    observed and under each control.
    """
    rows = results.by_attribute[results.roles.intersection]
    summary: dict[str, float] = {"datasets": len(rows), "unconverged": int((~rows.converged).sum())}
    summary |= rows[UTILITY].mean().to_dict()
    summary["decides_nothing"] = decide_nothing(rows)
    summary["population_was_seen"] = results.population_was_seen
    for kind in OUTCOMES:
        cells = product(paper.MEASURES, paper.CRITERIA)
        rho = pd.Series([rq2.spearman(rows[m], rows[column_of(c, kind)])[0] for m, c in cells])
        summary[kind] = rho.mean()
        if kind == "observed":
            summary |= {"observed_lowest": rho.min(), "observed_highest": rho.max()}
    return summary
