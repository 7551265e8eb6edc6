"""The jobs of the first paper's grid. The studies that vary it plan theirs with these too."""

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
    """Plan a study that gets all the paper's tables and figures, for the first of its grids."""
    planned = plan_grids(planner, study, grids, collector, **params)
    return replace(planned, dataset_steps=_dataset_steps(planner, grids[0].settings))


def plan_grids(
    planner: Planner, study: str, grids: Sequence[Variant], collector: str, **params: object
) -> StudyPlan:
    """Plan the jobs of some grids. `collector` names a function of `collection.py`."""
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
    for _, place, settings in grids:
        try:
            check_imports(settings)
        except ValueError as error:
            raise invalid(f"{place}.{error}") from None


def _control(settings: ImbalanceConfig) -> list[ImbalanceConfig]:
    """Mutating first trains on every real row, so the fixed population needs a grid of its own."""
    if settings.protocol == "split_first":
        return []
    seeds = min(settings.seeds, settings.control_seeds)
    changes = {"protocol": "split_first", "seeds": seeds, "jobs": "batched"}
    return [settings.model_copy(update=changes)]


def _dataset_steps(planner: Planner, settings: ImbalanceConfig) -> dict[str, Task]:
    """The four steps on one dataset. Each knows the fingerprints of those before it."""
    steps: dict[str, Task] = {}
    design = settings.model_dump(include=_DESIGN)
    # The paper's are known by name, so that choosing among them remakes no dataset.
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
    """The task whose jobs write the grid's counts."""
    protected = [item.name for item in planner.config.datasets[settings.dataset].protected]
    pair = settings.share_attribute, settings.distribution_attribute
    mutated = roles(protected, *pair, settings.further_attributes)
    attributes(protected, mutated)  # Refuses names that clash.
    if settings.jobs == "per_dataset":
        return _dataset_steps(planner, settings)["score"]
    params = settings.model_dump(include={*_DESIGN, "shares", "classifier"})
    return planner.add(
        "grid", _needs(planner, settings), params, settings.sampler.name, settings.classifier.name
    )


def _jobs(planner: Planner, task: Task, study: str, settings: ImbalanceConfig) -> list[Job]:
    seeds = grid.seeds(settings.seeds)
    if settings.jobs == "batched":
        return task.jobs(seed=seeds)
    mutated = planner.config.datasets[settings.dataset].attribute(settings.distribution_attribute)
    mixes = grid.mixes(settings.model_dump()["distributions"], mutated.n_classes or 0)
    return task.jobs(study=[study], seed=seeds, mix=map(str, mixes), p=settings.shares)


def _needs(planner: Planner, settings: ImbalanceConfig) -> dict[str, str]:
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
