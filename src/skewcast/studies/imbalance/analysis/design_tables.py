"""Tables 1 to 3, which describe the attributes, the dataset and the balance measures."""

from math import prod

import pandas as pd

from skewcast.data.datasets.dataset import Schema
from skewcast.reporting.latex import Formula
from skewcast.studies.imbalance.analysis.results import Results
from skewcast.studies.imbalance.attributes import attributes, measure_name, with_target

_FORMULAS = {
    "gini": Formula(
        r"\frac{m}{m-1} \left(1 - \sum_{i=1}^{m} f_i^2\right)", "m / (m - 1) * (1 - sum(f_i^2))"
    ),
    "shannon": Formula(
        r"-\frac{1}{\ln m} \sum_{i=1}^{m} f_i \ln f_i", "sum(-f_i * ln(f_i)) / ln(m)"
    ),
    "simpson": Formula(
        r"\frac{1}{m-1} \left(\frac{1}{\sum_{i=1}^{m} f_i^2} - 1\right)",
        "(1 / sum(f_i^2) - 1) / (m - 1)",
    ),
    "imbalance_ratio": Formula(r"\frac{\min_i f_i}{\max_i f_i}", "min(f_i) / max(f_i)"),
}


def tables(results: Results) -> dict[str, pd.DataFrame]:
    return {
        "table_01": _measurements(results),
        "table_02": _dataset(results),
        "table_03": _measures(results),
    }


def _measurements(results: Results) -> pd.DataFrame:
    """Return Table 1, which pairs each attribute's balance with the unfairness it should detect."""
    schema = Schema(**results.record["schema"])
    levels = schema.levels(schema.protected)
    subsets = attributes(schema.protected, results.roles)
    groups = {
        name: prod(levels[index] for index in subsets[name]) for name in results.roles.studied
    }
    labels = results.labels
    rows = [(labels[name], m, labels[name]) for name, m in groups.items()]
    rows += [(labels[with_target(name)], 2 * m, labels[name]) for name, m in groups.items()]
    return pd.DataFrame(rows, columns=["balance_of", "groups", "unfairness_of"])


def _dataset(results: Results) -> pd.DataFrame:
    """Return Table 2, which describes the dataset."""
    record = results.record
    schema = Schema(**record["schema"])
    predictors = record.get("n_predictors")
    properties = {
        "Dataset": f"{record['settings']['dataset']} ({record['origin']['file']})",
        "Rows": f"{record['origin']['rows']:,}",
        "Predictors": None if predictors is None else f"{predictors:,}",
        "Target": f"{schema.target} (positive: {schema.nominal[schema.target][1]})",
    }
    for name in schema.protected:
        classes = schema.nominal[name]
        properties[f"Protected: {name}"] = f"m = {len(classes)}: {', '.join(classes)}"
    properties["Mutated datasets"] = f"{len(results.by_attribute[results.roles.intersection]):,}"
    return pd.DataFrame(properties.items(), columns=["property", "value"])


def _measures(results: Results) -> pd.DataFrame:
    """Return Table 3, which gives the formula of each balance measure."""
    paths = results.record["settings"]["measures"]
    own = [(measure_name(path), f"The function {path}") for path in paths]
    return pd.DataFrame([*_FORMULAS.items(), *own], columns=["measure", "formula"])
