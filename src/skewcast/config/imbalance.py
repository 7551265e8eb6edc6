"""The `imbalance` section. `config.yaml` explains each key and holds its default."""

from importlib import import_module
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from skewcast.data.definition import DatasetConfig
from skewcast.errors import listing
from skewcast.imbalance.grid import DISTRIBUTIONS
from skewcast.imbalance.mutation.samplers import SAMPLERS
from skewcast.validation import Count, DistinctList, Fraction, Key, Label, Section, one_of

Distribution = Annotated[str, one_of(DISTRIBUTIONS)]
SeedCount = Annotated[Count, Field(le=1000)]

_KNOWN_CLASSIFIERS = (
    "logistic",
    "sklearn.ensemble.HistGradientBoostingClassifier",
    "sklearn.naive_bayes.GaussianNB",
)
"""Those of the default config. Checking them would add scikit-learn's import to every start."""


class SamplerConfig(Section):
    name: Annotated[str, one_of(SAMPLERS)]
    neighbors: Count
    distance: Literal["heom", "euclidean"]
    per_seed: bool


class ClassifierConfig(Section):
    name: str
    parameters: dict[str, Any]
    protected_as_predictors: bool
    threshold: Fraction

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.name == "logistic" and self.parameters:
            raise ValueError("logistic takes no parameters; name a scikit-learn classifier")
        if self.name in _KNOWN_CLASSIFIERS and not self.parameters:
            return self
        from sklearn.base import is_classifier

        module, _, name = self.name.rpartition(".")
        try:
            factory = getattr(import_module(module), name)
            if not (isinstance(factory, type) and hasattr(factory, "get_params")):
                raise TypeError("it is not an estimator")
            estimator: Any = factory(**self.parameters)
            if not is_classifier(estimator):
                raise TypeError("it is not a classifier")
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise ValueError(
                f"cannot build {self.name!r} ({error}). Allowed: logistic, or the import path of a "
                "scikit-learn classifier, such as sklearn.naive_bayes.GaussianNB"
            ) from error
        return self


class ScoringConfig(Section):
    empty_groups: Literal["paper", "count", "ignore"] | None
    undefined_rates: Literal["skip", "zero", "missing"]


class ImbalanceConfig(Section):
    dataset: Key
    distribution_attribute: Label
    share_attribute: Label
    seeds: SeedCount
    shares: DistinctList[Fraction]
    distributions: DistinctList[Distribution]
    protocol: Literal["mutate_first", "split_first"] | None
    test_fraction: Fraction
    positive_share: Fraction | None
    sampler: SamplerConfig
    classifier: ClassifierConfig
    scoring: ScoringConfig
    bootstrap: Annotated[Count, Field(le=10_000)]
    jobs: Literal["batched", "per_dataset"]

    def resolved(self, dataset: DatasetConfig) -> Self:
        """Check the section against its dataset, and settle the keys that depend on it."""
        names = [item.name for item in dataset.protected]
        for key in ("distribution_attribute", "share_attribute"):
            if getattr(self, key) not in names:
                raise ValueError(
                    f"{key}: {getattr(self, key)!r} is not a protected attribute of "
                    f"{self.dataset!r}. Allowed: {listing(names)}"
                )
        if self.distribution_attribute == self.share_attribute:
            raise ValueError("share_attribute: must differ from distribution_attribute")
        mutated = dataset.attribute(self.distribution_attribute)
        if self.jobs == "per_dataset" and mutated.n_classes is None:
            raise ValueError(
                f"jobs: per_dataset needs the classes of {mutated.name!r} listed in its dataset"
            )
        # The paper's two quirks suit a replication. They would mislead on anyone's own data.
        own = dataset.bundled is None
        empty_groups = self.scoring.empty_groups or ("count" if own else "paper")
        return self.model_copy(
            update={
                "protocol": self.protocol or ("split_first" if own else "mutate_first"),
                "scoring": self.scoring.model_copy(update={"empty_groups": empty_groups}),
            }
        )
