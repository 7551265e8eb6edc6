"""The paper's Tables 4 to 14, under its numbering, and the curves of its Figure 1."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from skewcast.imbalance.attributes import Roles, with_target
from skewcast.imbalance.results import Results
from skewcast.imbalance.smoothing import smooth
from skewcast.measures.balance import MEASURES
from skewcast.measures.unfairness import CRITERIA

DIFFERENCES = {9: (7, 8), 12: (10, 11), 14: (6, 13)}
"""Each of these tables is one correlation table minus another."""


def correlation_attributes(roles: Roles) -> dict[int, str]:
    """The attribute whose balance each correlation table is about."""
    plain = {6: roles.both, 7: roles.share, 10: roles.distribution}
    combined = {second: with_target(plain[first]) for first, second in DIFFERENCES.values()}
    return dict(sorted((plain | combined).items()))


def paper_tables(results: Results) -> dict[str, pd.DataFrame]:
    """`table_04` to `table_14`, with `anova_NN` for a regression and `p_values_NN` otherwise."""
    tables = {}
    for number, label, names in ((4, "measure", list(MEASURES)), (5, "criterion", CRITERIA)):
        fits = [_regression(results, name) for name in names]
        summaries = [{label: name, **fit[0]} for name, fit in zip(names, fits, strict=True)]
        anova = pd.concat([fit[1] for fit in fits], keys=names, names=[label, "term"])
        tables[f"table_{number:02}"] = pd.DataFrame(summaries)
        tables[f"anova_{number:02}"] = anova.reset_index()
    for number, attribute in correlation_attributes(results.roles).items():
        rows = results.by_attribute[attribute]
        tests = np.array([[spearman(rows[m], rows[c]) for m in MEASURES] for c in CRITERIA])
        tables[f"table_{number:02}"] = _by_criterion(tests[..., 0])
        tables[f"p_values_{number:02}"] = _by_criterion(tests[..., 1])
    for number, pair in DIFFERENCES.items():
        plain, combined = (tables[f"table_{n:02}"][list(MEASURES)].to_numpy() for n in pair)
        tables[f"table_{number:02}"] = _by_criterion(plain - combined)
    return dict(sorted(tables.items()))


def trends(results: Results) -> pd.DataFrame:
    """The smoothed unfairness of the intersection against its balance."""
    rows = results.by_attribute[results.roles.both]
    curves = {(m, c): smooth(rows[m], rows[c]) for m, c in product(MEASURES, CRITERIA)}
    joined = pd.concat(curves, names=["measure", "criterion", "point"])
    renamed = joined.rename(columns={"x": "balance", "y": "unfairness"})
    return renamed.reset_index().drop(columns="point")


def spearman(x: pd.Series, y: pd.Series) -> tuple[float, float]:
    """The correlation and its p-value over the rows where both are defined."""
    defined = x.notna() & y.notna()
    x, y = x[defined], y[defined]
    if len(x) < 3 or x.nunique() < 2 or y.nunique() < 2:
        return np.nan, np.nan
    test = spearmanr(x, y)
    return float(test.statistic), float(test.pvalue)


def _by_criterion(values: np.ndarray) -> pd.DataFrame:
    index = pd.Index(CRITERIA, name="criterion")
    return pd.DataFrame(values, index=index, columns=list(MEASURES)).reset_index()


def _regression(results: Results, column: str) -> tuple[dict[str, float], pd.DataFrame]:
    """The intersection's value on its two attributes' values, in percent as in the paper."""
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    roles = results.roles
    values = {
        role: 100 * results.by_attribute[name][column] for role, name in roles._asdict().items()
    }
    data = pd.DataFrame(values).dropna()
    names = ["adjusted_r2", "p_value", "c_0", f"c_{roles.share}", f"c_{roles.distribution}"]
    terms = [roles.share, roles.distribution, "residual"]
    anova_columns = ["df", "sum_of_squares", "mean_square", "f", "p_value"]
    estimates, anova = [np.nan] * len(names), np.full((len(terms), len(anova_columns)), np.nan)
    if len(data) > 3 and np.linalg.matrix_rank(data[["share", "distribution"]].assign(one=1)) == 3:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # A constant outcome gives NaN.
            model = ols("both ~ share + distribution", data).fit()
            estimates = [model.rsquared_adj, model.f_pvalue, *model.params]
            anova = anova_lm(model).to_numpy()
    summary = {**dict(zip(names, estimates, strict=True)), "datasets": len(data)}
    return summary, pd.DataFrame(anova, index=terms, columns=anova_columns)
