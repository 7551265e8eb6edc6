"""The jobs of the imbalance study."""

from dataclasses import asdict
from typing import Any

from skewcast.config.imbalance import ImbalanceConfig
from skewcast.config.robustness import Variant
from skewcast.imbalance import grid
from skewcast.imbalance.attributes import attributes, roles
from skewcast.imbalance.design import Design
from skewcast.pipeline import plans
from skewcast.pipeline.plans import Gathering, Planner, Task

DATASET_STEPS = ("mutate", "split", "fit", "score")


def imbalance(planner: Planner, settings: ImbalanceConfig) -> Gathering:
    """Its first part is the dataset, and the others are counts."""
    definition = planner.config.datasets[settings.dataset]
    protected = [item.name for item in definition.protected]
    mutated = roles(protected, settings.share_attribute, settings.distribution_attribute)
    attributes(protected, mutated)  # Refuses names that clash.
    seeds = grid.seeds(settings.seeds)
    if settings.jobs == "batched":
        axes = settings.model_dump(include={"distributions", "shares"})
        task = planner.add(
            "grid", _inputs(planner, settings), {"design": _design(settings), **axes}
        )
        parts = [plans.SEED_COUNTS.format(key=task.key, seed=seed) for seed in seeds]
    else:
        task = dataset_step(planner, settings, "score")
        n_classes = definition.attribute(settings.distribution_attribute).n_classes
        parts = [
            plans.DATASET_FOLDER.format(seed=seed, p=p, **mix._asdict()) + "/counts.npz"
            for seed in seeds
            for mix in grid.mixes(settings.distributions, n_classes or 0)
            for p in settings.shares
        ]
    params = {"settings": settings.model_dump(), "fingerprint": task.key}
    config = planner.excerpt({"imbalance"}, [settings.dataset])
    return Gathering("collect", [task.inputs["dataset"], *parts], params, config)


def robustness(planner: Planner) -> Gathering:
    config, variants = planner.config, []
    grids: dict[tuple[str, ...], dict[str, Any]] = {}
    default = config.resolved_imbalance().model_copy(
        update={"seeds": config.robustness.seeds, "jobs": "batched"}
    )
    listed = config.variants()
    if default not in (settings for _, settings in listed):
        listed.insert(0, (Variant("defaults", {}, []), default))
    for variant, settings in listed:
        gathering = imbalance(planner, settings)
        dataset, *paths = parts = tuple(gathering.parts)
        grids.setdefault(parts, {"dataset": dataset, "paths": paths, **gathering.params})
        variants.append(
            {
                "name": variant.name,
                "choices": variant.choices,
                "default": settings == default,
                "settings": settings.model_dump(),
                "grid": list(grids).index(parts),
            }
        )
    params = {"settings": config.robustness.model_dump(), "variants": variants}
    inputs = list(dict.fromkeys(path for parts in grids for path in parts))
    excerpt = planner.excerpt({"imbalance", "robustness"}, [each.dataset for _, each in listed])
    return Gathering("collect_variants", inputs, {**params, "grids": list(grids.values())}, excerpt)


def dataset_step(planner: Planner, settings: ImbalanceConfig, step: str) -> Task:
    """A step of `jobs: per_dataset`, with the fingerprints of the steps before it."""
    earlier = DATASET_STEPS[: DATASET_STEPS.index(step)]
    design = _design(settings)
    if "split" not in earlier:
        del design["classifier"]
    before = {name: dataset_step(planner, settings, name).key for name in earlier}
    return planner.add(step, _inputs(planner, settings), {"design": design, "fingerprints": before})


def _inputs(planner: Planner, settings: ImbalanceConfig) -> dict[str, str]:
    inputs = {"dataset": planner.dataset(planner.config.datasets[settings.dataset])}
    sampler = settings.sampler
    if sampler.name != "smote" or settings.protocol != "mutate_first":
        return inputs
    search = {"k": sampler.neighbors, "distance": sampler.distance}
    task = planner.add(
        "neighbors", inputs, {"attribute": settings.distribution_attribute, **search}
    )
    return {**inputs, "neighbors": plans.NEIGHBORS.format(key=task.key)}


def _design(settings: ImbalanceConfig) -> dict[str, Any]:
    return asdict(Design.of(settings.model_dump()))
