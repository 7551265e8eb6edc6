"""The types of a grid's settings, and of the record that is stored with its counts."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from skewcast.data.datasets.dataset import Origin

Settings = Mapping[str, Any]
"""The config's `imbalance` section as plain data, after `config.py` has validated it.

Jobs get plain data for two reasons. Snakemake detects changes only in plain values, and importing
Pydantic would cost each job as much time as fifty fits.
"""


class Record(TypedDict):
    """The metadata that is stored with a grid's counts."""

    settings: Settings
    schema: dict[str, Any]
    """The fields of the dataset's `Schema`."""
    origin: Origin
    n_predictors: NotRequired[int]
    """The number of columns that the classifier learns from. Old results lack it."""
    in_data: list[list[bool]]
    """For each group and each label of the target, whether the real data has such rows."""
    fitted_to_paper: NotRequired[bool]
    """True for the reading that was fitted to the published numbers, and otherwise absent."""
    case: NotRequired[str]
    """The name of the case, if the grid belongs to the comparison study."""


def splits_first(design: Settings) -> bool:
    """Return whether the real rows are split into training and test rows before the mutation."""
    return bool(design["protocol"] == "split_first")
