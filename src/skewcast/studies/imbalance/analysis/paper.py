"""What the paper's tables cover, and its numbers beside ours. Nothing else reads those numbers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from skewcast._utils.bundled import bundled_config, workflow_root
from skewcast.studies.imbalance.attributes import Roles, roles_in, with_target
from skewcast.studies.imbalance.settings import Record

MEASURES = ["gini", "shannon", "simpson", "imbalance_ratio"]
CRITERIA = ["independence", "separation_tp", "separation_fp", "sufficiency_pp", "sufficiency_pn"]

DIFFERENCES = {9: (7, 8), 12: (10, 11), 14: (6, 13)}
"""Each of these tables is one correlation table minus another."""
CORRELATION_TABLES = (6, 7, 8, 10, 11, 13)


def correlation_attributes(roles: Roles) -> dict[int, str]:
    """The attribute whose balance each correlation table is about."""
    plain = {6: roles.intersection, 7: roles.share, 10: roles.distribution}
    combined = {second: with_target(plain[first]) for first, second in DIFFERENCES.values()}
    return dict(sorted((plain | combined).items()))


def captions(roles: Roles, labels: Mapping[str, str]) -> dict[str, str]:
    """None names another table by its number, which would be wrong in a reader's own paper."""
    texts = {
        "table_01": "Each attribute whose balance is measured in the training rows, and the one "
        "whose unfairness is measured in the test rows.",
        "table_02": "The dataset. m is the number of an attribute's classes.",
        "table_03": "The balance measures, for m groups that each have a share f of the rows.",
        "all_attributes": "Spearman correlation of each attribute's balance with unfairness, "
        "without the target and with it.",
    }
    for number, subject in ((4, "balance"), (5, "unfairness")):
        model = f"the {subject} of {labels[roles.intersection]} on that of its attributes"
        texts[f"table_{number:02}"] = f"Regression of {model}, in percent."
        texts[f"anova_{number:02}"] = f"Sequential analysis of variance of {model}."
    attributes = {number: labels[name] for number, name in correlation_attributes(roles).items()}
    for number, attribute in attributes.items():
        correlation = f"correlation of the balance of {attribute} with unfairness."
        texts[f"table_{number:02}"] = f"Spearman {correlation}"
        texts[f"p_values_{number:02}"] = (
            f"P-values of the {correlation} They take the datasets as independent."
        )
    for number, (plain, _) in DIFFERENCES.items():
        texts[f"table_{number:02}"] = (
            f"The correlation of the balance of {attributes[plain]} with unfairness, without the "
            "target minus with it. Where this is positive, the target helps to detect unfairness."
        )
    return texts


def published() -> pd.DataFrame:
    return pd.read_csv(workflow_root() / "data" / "published" / "mecati_2023.csv")


def compare(tables: Mapping[str, pd.DataFrame], record: Record) -> pd.DataFrame:
    """A row for each published number, or no rows if the study is not on the paper's data."""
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


def agreement(replication: pd.DataFrame) -> dict[str, float]:
    """How near the correlation tables come to the paper's."""
    cells = replication[replication.table.isin(CORRELATION_TABLES)].dropna()
    return {
        "cells": len(cells),
        "correlation": cells.ours.corr(cells.published) if len(cells) > 2 else np.nan,
        "signs_equal": int((np.sign(cells.ours) == np.sign(cells.published)).sum()),
        "mean_absolute_error": cells.difference.abs().mean(),
    }
