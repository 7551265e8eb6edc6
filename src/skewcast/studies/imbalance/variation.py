"""Variants of the `imbalance` section, which the robustness and comparison studies list."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import Field, ValidationError

from skewcast._utils.validation import Label, Section, described, under
from skewcast._utils.yaml_files import overlay
from skewcast.pipeline.config import Config
from skewcast.studies.imbalance.config import ImbalanceConfig


class VariantConfig(Section):
    """A named set of changes to the `imbalance` section, as the config gives it."""

    name: Label
    changes: dict[str, Any] = {}
    only_for_credit: bool = False
    """Whether to skip the variant when `imbalance` does not use the paper's credit data."""


class ChoiceConfig(Section):
    """A key of the `imbalance` section, and the values to try for it.

    A nested key is written with dots, as in `sampler.distance`.
    """

    key: Label
    values: Annotated[list[Any], Field(min_length=1)]


class Variant(NamedTuple):
    """A variant with its complete, validated settings."""

    name: str
    location: str
    """Where the settings are in the config, for use in error messages."""
    settings: ImbalanceConfig


def variants_of(
    section: str, listed: Iterable[VariantConfig], config: Config, base: dict[str, Any]
) -> Iterator[Variant]:
    """Yield the complete settings of each listed variant that applies to the config's data."""
    for each in listed:
        if config.is_on_credit_data or not each.only_for_credit:
            location = f"{section}, in {each.name!r}: imbalance"
            yield Variant(each.name, location, varied(location, config, base, each.changes))


def varied(
    location: str, config: Config, base: dict[str, Any], changes: dict[str, Any]
) -> ImbalanceConfig:
    """Apply changes to the base settings, and validate the result.

    A new classifier or sampler does not inherit the old one's parameters. A new dataset does not
    inherit the predictors, further attributes or custom distributions, which describe the old
    dataset's columns.
    """
    for key in ("classifier", "sampler"):
        if isinstance(changes.get(key), dict) and "name" in changes[key]:
            base = {**base, key: {**base[key], "parameters": {}}}
    if changes.get("dataset", base["dataset"]) != base["dataset"]:
        general = [each for each in base["distributions"] if isinstance(each, str)]
        reset: dict[str, Any] = {"predictors": None, "further_attributes": []}
        base = {**base, **reset, "distributions": general or ["balance"]}
    with under(location):
        try:
            changed = ImbalanceConfig(**overlay(base, changes))
        except ValidationError as error:
            raise ValueError(described(error.errors()[0])) from None
        return changed.resolved(config.dataset(changed.dataset))
