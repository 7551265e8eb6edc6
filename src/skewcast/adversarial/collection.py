"""Storing the counts of training jobs, and gathering them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from skewcast.data.dataset import Dataset
from skewcast.storage import read_frame


def describe(data: Dataset, origin: dict[str, Any], score_column: str | None) -> dict[str, Any]:
    """What the tables and figures need to know about a dataset, without any of its rows."""
    schema = data.schema
    if score_column:
        scores = data.numeric[:, schema.numeric.index(score_column)]
        values, codes = np.unique(scores.round(), return_inverse=True)
        labels = [f"{value:g}" for value in values]
    else:
        labels, codes = schema.nominal[schema.target], data.target.astype(np.intp)
    counts = {
        name: {
            label: np.bincount(codes[data.column(name) == code], minlength=len(labels)).tolist()
            for code, label in enumerate(schema.nominal[name])
        }
        for name in schema.protected
    }
    distribution = {"column": score_column or schema.target, "values": labels, "counts": counts}
    return {"schema": asdict(schema), "origin": origin, "distribution": distribution}


def collect(
    paths: Sequence[str], labels: Sequence[dict[str, Any]]
) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """All rows with their job's labels, and the datasets, to which the column `source` points."""
    parts, sources = [], []
    for path, label in zip(paths, labels, strict=True):
        rows, source = read_frame(path)
        if source not in sources:
            sources.append(source)
        parts.append(rows.assign(**label, source=sources.index(source)))
    return pd.concat(parts, ignore_index=True), sources
