"""A whole study in one row, to set beside others."""

from itertools import product

import pandas as pd

from skewcast.measures.parity import UTILITY
from skewcast.reporting.verdicts import decide_nothing
from skewcast.studies.imbalance.analysis import rq2
from skewcast.studies.imbalance.analysis.paper import CRITERIA, MEASURES
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results, column_of


def summary_of(results: Results) -> dict[str, float]:
    """The classifiers' mean quality, and the mean of Table 6 with those of its controls."""
    rows = results.by_attribute[results.roles.intersection]
    summary: dict[str, float] = {"datasets": len(rows), "unconverged": int((~rows.converged).sum())}
    summary |= rows[UTILITY].mean().to_dict()
    summary["decides_nothing"] = decide_nothing(rows)
    summary["population_was_seen"] = results.population_was_seen
    for kind in OUTCOMES:
        cells = product(MEASURES, CRITERIA)
        rho = pd.Series([rq2.spearman(rows[m], rows[column_of(c, kind)])[0] for m, c in cells])
        summary[kind] = rho.mean()
        if kind == "observed":
            summary |= {"observed_lowest": rho.min(), "observed_highest": rho.max()}
    return summary
