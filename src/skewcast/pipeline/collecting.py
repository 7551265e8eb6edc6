"""Gather the tables of a study's repeats into its stored result."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from skewcast.storage.results import Collected, read_frame


def all_rows(inputs: Any, params: Mapping[str, Any]) -> Collected:
    """Concatenate the rows of all jobs, and add each job's labels as columns.

    The added column `source` is the index of the row's dataset in the record's `sources`.
    """
    parts = []
    sources = []
    for path, labels in zip(inputs.parts, params["labels"], strict=True):
        rows, source = read_frame(path)
        if source not in sources:
            sources.append(source)
        parts.append(rows.assign(**labels, source=sources.index(source)))
    record = {"settings": params["settings"], "sources": sources}
    return Collected(pd.concat(parts, ignore_index=True), record)
