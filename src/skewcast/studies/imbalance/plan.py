"""The plan of the imbalance study's jobs. Other studies plan their grids with it too."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from skewcast.pipeline.config import invalid
from skewcast.pipeline.fingerprints import own_code
from skewcast.pipeline.planning import Job, Planner, StudyPlan, Task
from skewcast.studies.imbalance import grid
from skewcast.studies.imbalance.attributes import attributes, roles
from skewcast.studies.imbalance.config import ImbalanceConfig, check_imports
from skewcast.studies.imbalance.mutation.samplers import sampler_named
from skewcast.studies.imbalance.variation import Variant, varied

Settings = ImbalanceConfig

_STEPS = ("mutate", "split", "fit", "score")
_DESIGN = {
    *("distribution_attribute", "share_attribute", "further_attributes", "distributions"),
    *("sampler", "positive_share", "protocol", "test_fraction"),
}
"""The keys that decide how a dataset is mutated and split."""


def plan(settings: ImbalanceConfig, planner: Planner) -> StudyPlan:
    complete = varied("imbalance", planner.config, settings.model_dump(), {})
    config = planner.excerpt([settings.dataset], imbalance=settings)
    return first_paper(planner, "imbalance", [Variant("", "imbalance", complete)], config=config)


def first_paper(
    planner: Planner,
    study: str,
    grids: Sequence[Variant],
    collector: str = "one_grid",
    **params: object,
) -> StudyPlan:
    """Plan a study that produces all tables and figures of Mecati et al. (2023).

    They are made from the first of the grids.
    """
    planned = plan_grids(planner, study, grids, collector, **params)
    return replace(planned, dataset_steps=_dataset_steps(planner, grids[0].settings))


def plan_grids(
    planner: Planner, study: str, grids: Sequence[Variant], collector: str, **params: object
) -> StudyPlan:
    """Plan the jobs of several grids.

    `collector` is the name of the function in `collection.py` that merges the jobs' results.
    """
    inputs: dict[str, list[Job]] = {"parts": [], "datasets": []}
    described = []
    for *_, settings in grids:
        runs = []
        for each in (settings, *_control(settings)):
            task = counting(planner, each)
            jobs = _jobs(planner, task, study, each)
            inputs["parts"] += jobs
            runs.append({"fingerprint": task.key, "jobs": len(jobs)})
        inputs["datasets"] += planner[task.needs["dataset"]].jobs()
        measures = list(map(own_code, settings.measures))
        described.append({"runs": runs, "settings": settings.model_dump(), "own_code": measures})
    collector = f"skewcast.studies.imbalance.collection.{collector}"
    params = {"grids": described, **params}
    return StudyPlan(collector, inputs, params, check=partial(try_imports, grids))


def try_imports(grids: Sequence[Variant]) -> None:
    """Raise a config error if a grid's classifier, sampler or measures cannot be used."""
    for _, location, settings in grids:
        try:
            check_imports(settings)
        except ValueError as error:
            raise invalid(f"{location}.{error}") from None


def _control(settings: ImbalanceConfig) -> list[ImbalanceConfig]:
    """Return the settings of the extra grid for the fixed population, if one is needed.

    When the mutation comes before the split, any real row can end up in training. The fixed
    population needs unseen rows, so some seeds are run again with the split first.
    """
    if settings.protocol == "split_first":
        return []
    seeds = min(settings.seeds, settings.control_seeds)
    changes = {"protocol": "split_first", "seeds": seeds, "jobs": "batched"}
    return [settings.model_copy(update=changes)]


def _dataset_steps(planner: Planner, settings: ImbalanceConfig) -> dict[str, Task]:
    """Register the four steps that process a single dataset, and return them by name.

    Each step's settings include the fingerprints of the earlier steps.
    """
    steps: dict[str, Task] = {}
    design = settings.model_dump(include=_DESIGN)
    # A name fully defines each of the paper's distributions, and it is in the dataset's path. They
    # stay out of the fingerprint, so that adding or removing one does not remake other datasets.
    design["distributions"] = [each for each in design["distributions"] if isinstance(each, dict)]
    for step in _STEPS:
        own = {
            "design": design,
            "earlier": {name: task.key for name, task in steps.items()},
            **({"classifier": settings.classifier.model_dump()} if step == "fit" else {}),
        }
        named = {"mutate": [settings.sampler.name], "fit": [settings.classifier.name]}
        steps[step] = planner.add(step, _needs(planner, settings), own, *named.get(step, []))
    return steps


def counting(planner: Planner, settings: ImbalanceConfig) -> Task:
    """Register and return the task whose jobs write a grid's counts."""
    protected = [item.name for item in planner.config.datasets[settings.dataset].protected]
    pair = settings.share_attribute, settings.distribution_attribute
    mutated = roles(protected, *pair, settings.further_attributes)
    attributes(protected, mutated)  # Raises an error if two attributes get the same name.
    if settings.jobs == "per_dataset":
        return _dataset_steps(planner, settings)["score"]
    params = settings.model_dump(include={*_DESIGN, "shares", "classifier"})
    return planner.add(
        "grid", _needs(planner, settings), params, settings.sampler.name, settings.classifier.name
    )


def _jobs(planner: Planner, task: Task, study: str, settings: ImbalanceConfig) -> list[Job]:
    """Return a job for each seed, or for each dataset if the config asks for `per_dataset`."""
    seeds = grid.seeds(settings.seeds)
    if settings.jobs == "batched":
        return task.jobs(seed=seeds)
    mutated = planner.config.datasets[settings.dataset].attribute(settings.distribution_attribute)
    mixes = grid.mixes(settings.model_dump()["distributions"], mutated.n_classes or 0)
    return task.jobs(study=[study], seed=seeds, mix=map(str, mixes), p=settings.shares)


def _needs(planner: Planner, settings: ImbalanceConfig) -> dict[str, str]:
    """Return the keys of a grid's inputs: the dataset and, if shared, SMOTE's neighbours."""
    definition = planner.config.datasets[settings.dataset]
    if settings.predictors:
        definition = definition.model_copy(update={"predictors": settings.predictors})
    needs = {"dataset": planner.dataset(definition)}
    sampler = settings.sampler
    if not sampler_named(sampler.name).shares_neighbors or settings.protocol != "mutate_first":
        return needs
    search = {
        "attribute": settings.distribution_attribute,
        "k": sampler.neighbors,
        "distance": sampler.distance,
    }
    return {**needs, "neighbors": planner.add("neighbors", needs, search).key}
