"""Gathering the tables of a study's repeats in its stored result."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from skewcast.storage.results import Collected, read_frame


def all_rows(inputs: Any, params: Mapping[str, Any]) -> Collected:
    """All rows with their job's labels. The column `source` points to the record's datasets."""
    parts = []
    sources = []
    for path, labels in zip(inputs.parts, params["labels"], strict=True):
        rows, source = read_frame(path)
        if source not in sources:
            sources.append(source)
        parts.append(rows.assign(**labels, source=sources.index(source)))
    record = {"settings": params["settings"], "sources": sources}
    return Collected(pd.concat(parts, ignore_index=True), record)
