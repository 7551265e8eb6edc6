"""Research question 3: does combining an attribute with the target help detect unfairness?"""

import pandas as pd

from skewcast.studies.imbalance.analysis import rq2
from skewcast.studies.imbalance.analysis.paper import DIFFERENCES, correlation_attributes
from skewcast.studies.imbalance.analysis.results import Results
from skewcast.studies.imbalance.attributes import with_target


def tables(results: Results) -> dict[str, pd.DataFrame]:
    """Return Tables 6 to 14: correlations without and with the target, and their differences.

    The paper's tables cover only two attributes and their intersection. The extra table
    `all_attributes` has the same numbers for every attribute, including further ones.
    """
    studied = results.roles.studied
    rho = {}
    p_values = {}
    for attribute in [*studied, *map(with_target, studied)]:
        rho[attribute], p_values[attribute] = rq2.correlations(results, attribute)
    made = {}
    numbered = correlation_attributes(results.roles)
    for number, attribute in numbered.items():
        made[f"table_{number:02}"] = rho[attribute]
        made[f"p_values_{number:02}"] = p_values[attribute]
    for number, (plain, combined) in DIFFERENCES.items():
        made[f"table_{number:02}"] = rho[numbered[plain]] - rho[numbered[combined]]
    pairs = {name: _side_by_side(rho[name], rho[with_target(name)]) for name in studied}
    made["all_attributes"] = pd.concat(pairs, names=["attribute"])
    return {name: table.reset_index() for name, table in made.items()}


def _side_by_side(plain: pd.DataFrame, combined: pd.DataFrame) -> pd.DataFrame:
    """Stack the correlations without and with the target into columns, with their difference."""
    index = pd.MultiIndex.from_product([plain.index, plain.columns], names=["criterion", "measure"])
    columns = {"without_target": plain, "with_target": combined, "difference": plain - combined}
    return pd.DataFrame({name: each.to_numpy().ravel() for name, each in columns.items()}, index)
