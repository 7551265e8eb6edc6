"""Validation of the config's `imbalance` section.

`config.yaml` explains each key and holds its default.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, field_validator, model_validator

from skewcast._utils.errors import listing
from skewcast._utils.own_code import built, imported
from skewcast._utils.validation import Count, DistinctList, Fraction, Key, Label, Section, distinct
from skewcast.data.datasets.definition import MAX_STORED_GROUPS, DatasetConfig
from skewcast.measures.balance import MEASURES
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.parity import UTILITY
from skewcast.storage import migrations
from skewcast.studies.imbalance.attributes import measure_name
from skewcast.studies.imbalance.grid import DISTRIBUTIONS, Identity, mixes
from skewcast.studies.imbalance.mutation.samplers import SAMPLERS

SeedCount = Annotated[Count, Field(le=1000)]

MAX_GROUP_COUNTS = 10_000_000
"""The limit on datasets times groups in a grid with further attributes.

The analysis holds the counts of every group of every dataset in memory.
"""

ImportPath = Annotated[str, Field(pattern=r"^\w+(\.\w+)+$")]

_COLUMNS = {
    *MEASURES,
    *CRITERIA,
    *UTILITY,
    *Identity._fields,
    "attribute",
    "converged",
    "criterion",
}
"""The column names of the study's tables, which a custom balance measure must not reuse."""


class DistributionConfig(Section):
    """A custom distribution, given as the relative size of each category."""

    name: Key
    shares: list[Annotated[float, Field(ge=0)]]
    rotate: bool = True

    @model_validator(mode="after")
    def _new_and_not_empty(self) -> Self:
        if self.name in DISTRIBUTIONS:
            raise ValueError(f"{self.name!r} is the name of one of the paper's distributions")
        if not any(self.shares):
            raise ValueError("shares must not all be 0")
        return self


def _distribution(given: Any) -> Any:
    """Validate a distribution, which is either custom or the name of one in the paper.

    A plain union would report an error for both forms, although the user meant only one.
    """
    if isinstance(given, dict):
        return DistributionConfig.model_validate(given)
    if not (isinstance(given, str) and given in DISTRIBUTIONS):
        raise ValueError(f"should be one of {listing(DISTRIBUTIONS)}, or have a name and shares")
    return given


def _threshold(given: Any) -> Any:
    """Validate a threshold, which is either "base_rate" or a number between 0 and 1."""
    return given if given == "base_rate" else TypeAdapter(Fraction).validate_python(given)


Threshold = Annotated[float | Literal["base_rate"], BeforeValidator(_threshold)]


class SamplerConfig(Section):
    name: str
    parameters: dict[str, Any]
    neighbors: Count
    distance: Literal["heom", "euclidean"]
    per_seed: bool

    @field_validator("name")
    @classmethod
    def _known_or_a_path(cls, name: str) -> str:
        if name not in SAMPLERS and "." not in name:
            raise ValueError(f"should be one of {listing(SAMPLERS)}, or an import path")
        return name

    @model_validator(mode="after")
    def _built_in_has_no_parameters(self) -> Self:
        if self.name in SAMPLERS and self.parameters:
            raise ValueError(
                f"{self.name} takes no parameters; to set any, name a sampler by its import path"
            )
        return self


class ClassifierConfig(Section):
    name: str
    parameters: dict[str, Any]
    protected_as_predictors: bool
    threshold: Threshold

    @model_validator(mode="after")
    def _built_in_has_no_parameters(self) -> Self:
        if self.name == "logistic" and self.parameters:
            raise ValueError(
                "logistic takes no parameters; to set any, name a scikit-learn classifier"
            )
        return self


class ScoringConfig(Section):
    empty_groups: Literal["paper", "in_data", "count", "ignore"] | None
    undefined_rates: Literal["skip", "zero", "missing"]
    extreme_rates: Literal["keep", "skip"]


class ImbalanceConfig(Section):
    """The config's `imbalance` section."""

    dataset: Key
    distribution_attribute: Label
    share_attribute: Label
    further_attributes: list[Label]
    seeds: SeedCount
    shares: DistinctList[Fraction]
    distributions: Annotated[
        list[Annotated[str | DistributionConfig, BeforeValidator(_distribution)]],
        Field(min_length=1),
    ]
    measures: list[ImportPath]
    predictors: DistinctList[Label] | None
    protocol: Literal["mutate_first", "split_first"] | None
    test_fraction: Fraction
    positive_share: Fraction | None
    sampler: SamplerConfig
    classifier: ClassifierConfig
    scoring: ScoringConfig
    control_seeds: SeedCount
    jobs: Literal["batched", "per_dataset"]
    keep_files: bool

    _migrated = model_validator(mode="before")(migrations.imbalance_section)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        distinct([each if isinstance(each, str) else each.name for each in self.distributions])
        if taken := _COLUMNS.intersection(distinct(list(map(measure_name, self.measures)))):
            raise ValueError(f"a measure cannot be called {taken.pop()!r}; rename its function")
        return self

    def resolved(self, dataset: DatasetConfig) -> Self:
        """Check the section against its dataset, and fill in the defaults that depend on it."""
        names = [item.name for item in dataset.protected]
        named = [
            ("distribution_attribute", self.distribution_attribute),
            ("share_attribute", self.share_attribute),
            *(("further_attributes", name) for name in self.further_attributes),
        ]
        keys: dict[str, str] = {}
        for key, name in named:
            if name not in names:
                raise ValueError(
                    f"{key}: {name!r} is not a protected attribute of {self.dataset!r}. "
                    f"Allowed: {listing(names)}"
                )
            if name in keys:
                raise ValueError(f"{key}: must differ from {keys[name]}, which has {name!r}")
            keys[name] = key
        if self.further_attributes:
            self._check_size(dataset)
        mutated = dataset.attribute(self.distribution_attribute)
        if self.jobs == "per_dataset" and mutated.n_classes is None:
            raise ValueError(
                f"jobs: per_dataset needs to know the categories of {mutated.name!r}. List them as "
                f"its classes in datasets.{self.dataset}"
            )
        for each in self.distributions:
            if not isinstance(each, str) and mutated.n_classes not in (None, len(each.shares)):
                raise ValueError(
                    f"distributions: {each.name!r} needs a share for each of the "
                    f"{mutated.n_classes} categories of {mutated.name!r}"
                )
        if mutated.n_classes and not mixes(self.model_dump()["distributions"], mutated.n_classes):
            raise ValueError(
                f"distributions: at least one must give rows to two or more categories of "
                f"{mutated.name!r}"
            )
        # The paper mutates before it splits, and counts empty groups only for single attributes.
        # Both suit a replication but would mislead on a user's data, which gets other defaults.
        own = dataset.bundled is None
        usual = "in_data" if own or self.further_attributes else "paper"
        empty_groups = self.scoring.empty_groups or usual
        return self.model_copy(
            update={
                "protocol": self.protocol or ("split_first" if own else "mutate_first"),
                "scoring": self.scoring.model_copy(update={"empty_groups": empty_groups}),
            }
        )

    def _check_size(self, dataset: DatasetConfig) -> None:
        """Raise an error if a grid with further attributes would be too large to analyse."""
        classes = {item.name: item.n_classes for item in dataset.protected}
        if unknown := [name for name, n in classes.items() if n is None]:
            raise ValueError(
                f"further_attributes: list the classes of {listing(unknown)} in "
                f"datasets.{self.dataset}, so that the size of the grid is known"
            )
        levels = {name: n or 0 for name, n in classes.items()}
        groups = prod(levels.values())
        listed = self.model_dump()["distributions"]
        per_seed = len(mixes(listed, levels[self.distribution_attribute])) * len(self.shares)
        datasets = self.seeds * per_seed
        if groups > MAX_STORED_GROUPS or datasets * groups > MAX_GROUP_COUNTS:
            raise ValueError(
                f"further_attributes: the grid has {datasets:,} datasets of {groups:,} groups "
                f"({' × '.join(map(str, levels.values()))}), or {datasets * groups:,} in all. The "
                f"limits are {MAX_STORED_GROUPS} groups per dataset and {MAX_GROUP_COUNTS:,} in "
                "all. Merge categories, leave an attribute out, or use fewer seeds"
            )


def check_imports(settings: ImbalanceConfig) -> None:
    """Check that the classifier, sampler and measures named by import path can be used."""
    _check_classifier(settings.classifier)
    if (name := settings.sampler.name) not in SAMPLERS:
        with _building("sampler", name, "a sampler like imblearn.over_sampling.ADASYN"):
            sampler = built(
                name,
                settings.sampler.parameters,
                sampling_strategy={},
                random_state=0,
                categorical_features=[],
            )
            if not hasattr(sampler, "fit_resample") or not hasattr(sampler, "sampling_strategy"):
                raise TypeError("it needs fit_resample and sampling_strategy")
    for path in settings.measures:
        with _building("measures", path, "a function from group sizes to a number"):
            float(imported(path)(np.array([3.0, 1.0])))


def _check_classifier(settings: ClassifierConfig) -> None:
    # The built-in logistic regression does not need scikit-learn, which is slow to import.
    if settings.name == "logistic":
        return
    from skewcast.models.classifiers import build_classifier

    allowed = "logistic, or a scikit-learn classifier such as sklearn.naive_bayes.GaussianNB"
    with _building("classifier", settings.name, allowed):
        build_classifier(settings.name, 0, settings.parameters)


@contextmanager
def _building(key: str, path: str, allowed: str) -> Iterator[None]:
    """Turn any failure of a user's code into an error that says what the key allows."""
    try:
        yield
    except Exception as error:  # A user's module can fail in any way.
        cause = error.__cause__ or error
        raise ValueError(f"{key}: cannot build {path!r} ({cause}). Allowed: {allowed}") from error
