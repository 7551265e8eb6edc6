"""Named changes to the `imbalance` section, as `robustness` and `comparison` list them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import Field, ValidationError

from skewcast._utils.validation import Label, Section, described, under
from skewcast._utils.yaml_files import overlay
from skewcast.pipeline.config import Config
from skewcast.studies.imbalance.config import ImbalanceConfig


class VariantConfig(Section):
    name: Label
    changes: dict[str, Any] = {}
    only_for_credit: bool = False


class ChoiceConfig(Section):
    """One key of `imbalance`, with dots between its levels, and the values to try for it."""

    key: Label
    values: Annotated[list[Any], Field(min_length=1)]


class Variant(NamedTuple):
    name: str
    place: str
    """Where its settings stand in the config, for a message about them."""
    settings: ImbalanceConfig


def variants_of(
    section: str, listed: Iterable[VariantConfig], config: Config, base: dict[str, Any]
) -> Iterator[Variant]:
    """Those that suit the data of `imbalance`, each with its complete settings."""
    for each in listed:
        if config.is_on_credit_data or not each.only_for_credit:
            place = f"{section}, in {each.name!r}: imbalance"
            yield Variant(each.name, place, varied(place, config, base, each.changes))


def varied(
    place: str, config: Config, base: dict[str, Any], changes: dict[str, Any]
) -> ImbalanceConfig:
    """A variant inherits neither another class's parameters, nor another dataset's columns."""
    for key in ("classifier", "sampler"):
        if isinstance(changes.get(key), dict) and "name" in changes[key]:
            base = {**base, key: {**base[key], "parameters": {}}}
    if changes.get("dataset", base["dataset"]) != base["dataset"]:
        general = [each for each in base["distributions"] if isinstance(each, str)]
        reset: dict[str, Any] = {"predictors": None, "further_attributes": []}
        base = {**base, **reset, "distributions": general or ["balance"]}
    with under(place):
        try:
            changed = ImbalanceConfig(**overlay(base, changes))
        except ValidationError as error:
            raise ValueError(described(error.errors()[0])) from None
        return changed.resolved(config.dataset(changed.dataset))
