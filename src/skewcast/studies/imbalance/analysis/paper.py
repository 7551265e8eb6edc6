"""The layout of the tables of Mecati et al. (2023), and the comparison with their numbers.

No other module reads the file of published numbers.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from skewcast._utils.bundled import bundled_config, workflow_root
from skewcast.studies.imbalance.attributes import Roles, roles_in, with_target
from skewcast.studies.imbalance.settings import Record

MEASURES = ["gini", "shannon", "simpson", "imbalance_ratio"]
CRITERIA = ["independence", "separation_tp", "separation_fp", "sufficiency_pp", "sufficiency_pn"]

DIFFERENCES = {9: (7, 8), 12: (10, 11), 14: (6, 13)}
"""The tables of differences. Table 9, for example, is Table 7 minus Table 8."""
CORRELATION_TABLES = (6, 7, 8, 10, 11, 13)
"""The numbers of the tables that hold correlations."""


def correlation_attributes(roles: Roles) -> dict[int, str]:
    """Map the number of each correlation table to the attribute whose balance it is about."""
    plain = {6: roles.intersection, 7: roles.share, 10: roles.distribution}
    combined = {second: with_target(plain[first]) for first, second in DIFFERENCES.values()}
    return dict(sorted((plain | combined).items()))


def captions(roles: Roles, labels: Mapping[str, str]) -> dict[str, str]:
    """Return the caption of each table.

    No caption refers to another table by number, because the numbers will differ in a user's paper.
    """
    texts = {
        "table_01": "The attributes whose balance is measured in the training rows, each with "
        "the attribute whose unfairness is measured in the test rows.",
        "table_02": "The dataset. m is the number of categories of an attribute.",
        "table_03": "The balance measures, where m is the number of groups and f is a group's "
        "share of the rows.",
        "all_attributes": "Spearman correlation of each attribute's balance with unfairness, "
        "for the attribute alone and combined with the target.",
    }
    for number, subject in ((4, "balance"), (5, "unfairness")):
        model = f"the {subject} of {labels[roles.intersection]} on the {subject} of its attributes"
        texts[f"table_{number:02}"] = f"Regression of {model}, in percent."
        texts[f"anova_{number:02}"] = f"Sequential analysis of variance of {model}."
    attributes = {number: labels[name] for number, name in correlation_attributes(roles).items()}
    for number, attribute in attributes.items():
        correlation = f"correlation of the balance of {attribute} with unfairness."
        texts[f"table_{number:02}"] = f"Spearman {correlation}"
        texts[f"p_values_{number:02}"] = (
            f"P-values of the {correlation} They assume that the datasets are independent."
        )
    for number, (plain, _) in DIFFERENCES.items():
        texts[f"table_{number:02}"] = (
            f"The correlation of the balance of {attributes[plain]} with unfairness, minus the "
            "same correlation when the attribute is combined with the target. A positive "
            "difference means that the target helps to detect unfairness."
        )
    return texts


def published() -> pd.DataFrame:
    """Return the numbers of the paper's tables, one per row."""
    return pd.read_csv(workflow_root() / "data" / "published" / "mecati_2023.csv")


def compare(tables: Mapping[str, pd.DataFrame], record: Record) -> pd.DataFrame:
    """Return each published number next to this study's value and their difference.

    The result is empty unless the study mutates the same attributes of the same data as the paper.
    """
    numbers = published()
    roles = roles_in(record)
    slopes = numbers.column[numbers.table == 4].unique()[-2:].tolist()
    same_roles = slopes == [f"c_{name}" for name in roles.singles]
    credit = bundled_config()["datasets"]["credit"]["source"]
    if record["origin"]["sha256"] != credit["sha256"] or not same_roles:
        numbers = numbers.iloc[:0]
    indexed = {name: table.set_index(table.columns[0]) for name, table in tables.items()}
    ours = [
        indexed[f"table_{table:02}"].at[row, column]
        for table, row, column in zip(numbers.table, numbers.row, numbers.column, strict=True)
    ]
    numbers = numbers.assign(ours=np.array(ours, dtype=float))
    return numbers.assign(difference=numbers.ours - numbers.published)


def tolerances(numbers: pd.DataFrame) -> np.ndarray:
    """Return the largest difference at which each published number still counts as reproduced.

    A regression's intercept, `c_0`, is in percent, so it gets a wider tolerance.
    """
    return np.where(numbers.column == "c_0", 0.5, 0.05)


def agreement(replication: pd.DataFrame) -> dict[str, float]:
    """Summarise how closely the correlations in the output of `compare` match the paper's."""
    cells = replication[replication.table.isin(CORRELATION_TABLES)].dropna()
    return {
        "cells": len(cells),
        "correlation": cells.ours.corr(cells.published) if len(cells) > 2 else np.nan,
        "signs_equal": int((np.sign(cells.ours) == np.sign(cells.published)).sum()),
        "mean_absolute_error": cells.difference.abs().mean(),
    }
