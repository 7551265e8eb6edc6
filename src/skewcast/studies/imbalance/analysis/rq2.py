"""Research question 2: does an intersection's balance correlate with its unfairness?"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from skewcast.studies.imbalance.analysis.paper import CRITERIA
from skewcast.studies.imbalance.analysis.results import Results
from skewcast.studies.imbalance.analysis.smoothing import smooth


def tables(results: Results) -> dict[str, pd.DataFrame]:
    """Return Table 6 and its p-values."""
    rho, p_values = correlations(results, results.roles.intersection)
    return {"table_06": rho.reset_index(), "p_values_06": p_values.reset_index()}


def correlations(results: Results, attribute: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the Spearman correlations of an attribute's balance with its unfairness.

    The result is two tables, the correlations and their p-values, each with a row per criterion and
    a column per balance measure.
    """
    rows = results.by_attribute[attribute]
    measures = results.tabled_measures
    tests = np.array([[spearman(rows[m], rows[c]) for m in measures] for c in CRITERIA])
    index = pd.Index(CRITERIA, name="criterion")
    rho, p_values = (pd.DataFrame(tests[..., part], index, measures) for part in (0, 1))
    return rho, p_values


def trends(results: Results) -> pd.DataFrame:
    """Return the curves of Figure 1: the intersection's smoothed unfairness against balance."""
    rows = results.by_attribute[results.roles.intersection]
    curves = {
        (m, c): smooth(rows[m], rows[c]) for m, c in product(results.tabled_measures, CRITERIA)
    }
    joined = pd.concat(curves, names=["measure", "criterion", "point"])
    renamed = joined.rename(
        columns={"x": "balance", "y": "unfairness", "nearby": "datasets_nearby"}
    )
    return renamed.reset_index().drop(columns="point")


def spearman(x: pd.Series, y: pd.Series) -> tuple[float, float]:
    """Return Spearman's correlation and its p-value, using the rows where both are defined.

    Both are NaN if fewer than three rows remain, or if either variable is constant.
    """
    defined = x.notna() & y.notna()
    x, y = x[defined], y[defined]
    if len(x) < 3 or x.nunique() < 2 or y.nunique() < 2:
        return np.nan, np.nan
    test = spearmanr(x, y)
    return float(test.statistic), float(test.pvalue)
