"""The settings that decide what a grid job computes.

They mirror the config as plain data: Snakemake tracks nothing else, and importing Pydantic would
cost each job as much as fifty fits. `config.yaml` explains each key.
"""

from typing import Any, Literal, NotRequired, TypedDict

from skewcast.data.dataset import Origin, SchemaFields
from skewcast.studies.imbalance.grid import OwnDistribution


class SamplerSettings(TypedDict):
    name: str
    parameters: dict[str, Any]
    neighbors: int
    distance: str
    per_seed: bool


class ClassifierSettings(TypedDict):
    name: str
    parameters: dict[str, Any]
    protected_as_predictors: bool
    threshold: float | Literal["base_rate"]


class Design(TypedDict):
    """How a dataset is mutated and split."""

    distribution_attribute: str
    share_attribute: str
    further_attributes: list[str]
    """Results of earlier releases lack it."""
    protocol: str
    test_fraction: float
    positive_share: float | None
    sampler: SamplerSettings
    distributions: list[str | OwnDistribution]


class GridSettings(Design):
    classifier: ClassifierSettings
    shares: list[float]


class ScoringSettings(TypedDict):
    empty_groups: str
    undefined_rates: Literal["skip", "zero", "missing"]
    extreme_rates: NotRequired[Literal["keep", "skip"]]


class StudySettings(GridSettings):
    """The config's whole `imbalance` section."""

    dataset: str
    seeds: int
    scoring: ScoringSettings
    control_seeds: NotRequired[int]
    measures: NotRequired[list[str]]


class Record(TypedDict):
    """What is stored beside a grid's counts."""

    settings: StudySettings
    schema: SchemaFields
    origin: Origin
    n_predictors: NotRequired[int]
    in_data: NotRequired[list[list[bool]]]
    """By group and target: whether the real data has such rows."""
    versions: NotRequired[dict[str, str]]
    fitted_to_paper: NotRequired[bool]
    case: NotRequired[str]


def splits_first(design: Design) -> bool:
    return design["protocol"] == "split_first"


def population_was_seen(settings: StudySettings) -> bool:
    """Results without `control_seeds` that mutated first scored the rows that they trained on."""
    return not splits_first(settings) and "control_seeds" not in settings
