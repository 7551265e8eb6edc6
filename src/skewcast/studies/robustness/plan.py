"""The config's `robustness` section, and the plan that runs a grid for each variant."""

from functools import reduce
from itertools import product
from typing import Annotated, Any

from pydantic import BeforeValidator

from skewcast._utils.validation import Section, distinct, under
from skewcast._utils.yaml_files import nested, overlay
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.storage import migrations
from skewcast.studies.imbalance.config import SeedCount
from skewcast.studies.imbalance.plan import counting, plan_grids
from skewcast.studies.imbalance.variation import (
    ChoiceConfig,
    Variant,
    VariantConfig,
    variants_of,
    varied,
)

_BATCHED = {"jobs": "batched"}


class Settings(Section):
    """The config's `robustness` section."""

    seeds: SeedCount
    choices: list[ChoiceConfig]
    variants: Annotated[list[VariantConfig], BeforeValidator(migrations.robustness_variants)]


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """Plan the grids of all variants.

    Variants that differ only in their scoring share a grid, because scoring needs no new fits.
    """
    config = planner.config
    keys = [choice.key for choice in settings.choices]
    choices = {}
    listed = []
    for values in product(*(choice.values for choice in settings.choices)):
        chosen = dict(zip(keys, values, strict=True))
        name = ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in chosen.items())
        choices[name] = chosen
        changes: dict[str, Any] = reduce(overlay, map(nested, keys, values), {})
        listed.append(VariantConfig(name=name or "defaults", changes=changes))
    listed += settings.variants
    with under("robustness"):
        distinct([each.name for each in listed], "variants: ")
    batched = [each.model_copy(update={"changes": each.changes | _BATCHED}) for each in listed]
    base = config.imbalance.model_dump() | {"seeds": settings.seeds}
    default = varied("imbalance", config, base, _BATCHED)
    variants = list(variants_of("robustness", batched, config, base))
    if default not in (each.settings for each in variants):
        variants.insert(0, Variant("defaults", "imbalance", default))

    grids: dict[tuple[str, int, int], Variant] = {}
    described = []
    for variant in variants:
        own = variant.settings
        identity = counting(planner, own).key, own.seeds, own.control_seeds
        grids.setdefault(identity, variant)
        described.append(
            {
                "name": variant.name,
                "choices": choices.get(variant.name, {}),
                "default": own == default,
                "settings": own.model_dump(),
                "grid": list(grids).index(identity),
            }
        )
    datasets = [each.settings.dataset for each in variants]
    params = {
        "settings": settings.model_dump(),
        "variants": described,
        "config": planner.excerpt(datasets, imbalance=config.imbalance, robustness=settings),
    }
    return plan_grids(planner, "robustness", list(grids.values()), "variants", **params)
