"""The `robustness` section: variants of the `imbalance` section."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from skewcast.studies.imbalance.config import SeedCount
from skewcast.studies.imbalance.variation import Variant, VariantConfig
from skewcast.validation import Section, distinct

_ON_OTHER_DATA = ("Adult", "COMPAS", "German Credit")


class ChoiceConfig(Section):
    key: str
    values: Annotated[list[Any], Field(min_length=1)]


class RobustnessConfig(Section):
    seeds: SeedCount
    choices: list[ChoiceConfig]
    variants: list[VariantConfig]

    @field_validator("variants")
    @classmethod
    def _migrated(cls, variants: list[VariantConfig]) -> list[VariantConfig]:
        """Configs from `init` can hold the three variants on other data, not marked as such."""
        copied = [
            each
            for each in variants
            if each.name in _ON_OTHER_DATA and "only_for_credit" not in each.model_fields_set
        ]
        if len(copied) < len(_ON_OTHER_DATA):
            return variants
        marked = {"only_for_credit": True}
        return [each.model_copy(update=marked) if each in copied else each for each in variants]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        distinct([variant.name for variant in self.all_variants()])
        return self

    def all_variants(self) -> Iterator[Variant]:
        """Every combination of the choices, then the single variants."""
        keys = [choice.key for choice in self.choices]
        for values in product(*(choice.values for choice in self.choices)):
            choices = dict(zip(keys, values, strict=True))
            name = ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in choices.items())
            yield Variant(name or "defaults", choices, [_nested(*item) for item in choices.items()])
        for variant in self.variants:
            yield variant.variant()


def _nested(dotted_key: str, value: Any) -> dict[str, Any]:
    key, _, rest = dotted_key.partition(".")
    return {key: _nested(rest, value) if rest else value}
