"""The settings behind a grid, and the record that is stored with its counts."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from skewcast.data.datasets.dataset import Origin

Settings = Mapping[str, Any]
"""Keys of the config's `imbalance` section as plain data, once `config.py` has checked them.

Snakemake tracks nothing else, and importing Pydantic would cost each job as much as fifty fits.
"""


class Record(TypedDict):
    settings: Settings
    schema: dict[str, Any]
    origin: Origin
    n_predictors: NotRequired[int]
    in_data: list[list[bool]]
    """By group and target: whether the real data has such rows."""
    fitted_to_paper: NotRequired[bool]
    case: NotRequired[str]


def splits_first(design: Settings) -> bool:
    return bool(design["protocol"] == "split_first")
