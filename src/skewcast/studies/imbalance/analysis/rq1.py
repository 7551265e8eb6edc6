"""Research question 1: how well do single attributes explain their intersection?

The intersection's balance and unfairness are each regressed on those of its attributes.
"""

import warnings

import numpy as np
import pandas as pd
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from skewcast.studies.imbalance.analysis.paper import CRITERIA
from skewcast.studies.imbalance.analysis.results import Results


def tables(results: Results) -> dict[str, pd.DataFrame]:
    """Return Tables 4 (balance) and 5 (unfairness), each with its analysis of variance."""
    made = {}
    for number, label, names in (
        (4, "measure", results.tabled_measures),
        (5, "criterion", CRITERIA),
    ):
        fits = [_regression(results, name) for name in names]
        summaries = [{label: name, **fit[0]} for name, fit in zip(names, fits, strict=True)]
        anova = pd.concat([fit[1] for fit in fits], keys=names, names=[label, "term"])
        made[f"table_{number:02}"] = pd.DataFrame(summaries)
        made[f"anova_{number:02}"] = anova.reset_index().astype({"df": "Int64"})
    return made


def _regression(results: Results, column: str) -> tuple[dict[str, float], pd.DataFrame]:
    """Regress the intersection's value in a column on the single attributes' values.

    Values are in percent, as in the paper. Returns a summary of the fit and the analysis of
    variance, with NaN for the estimates if the data cannot determine them.
    """
    roles = results.roles
    # The formula uses x0, x1, ..., because a user's column names may not be valid in a formula.
    slopes = [f"x{index}" for index in range(len(roles.singles))]
    values = {
        term: 100 * results.by_attribute[name][column]
        for term, name in zip([*slopes, "y"], roles.studied, strict=True)
    }
    data = pd.DataFrame(values).dropna()
    names = ["adjusted_r2", "p_value", "c_0", *(f"c_{name}" for name in roles.singles)]
    terms = [*roles.singles, "residual"]
    anova_columns = ["df", "sum_of_squares", "mean_square", "f", "p_value"]
    estimates = [np.nan] * len(names)
    anova = np.full((len(terms), len(anova_columns)), np.nan)
    design = data[slopes].assign(one=1)
    if len(data) > len(terms) and np.linalg.matrix_rank(design) == len(terms):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # A constant outcome gives NaN.
            model = ols(f"y ~ {' + '.join(slopes)}", data).fit()
            estimates = [model.rsquared_adj, model.f_pvalue, *model.params]
            anova = anova_lm(model).to_numpy()
    summary = {**dict(zip(names, estimates, strict=True)), "datasets": len(data)}
    return summary, pd.DataFrame(anova, index=terms, columns=anova_columns)
