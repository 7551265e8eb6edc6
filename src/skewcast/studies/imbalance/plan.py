"""The jobs of the first paper's studies. Each of them is one or more grids."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skewcast.studies.fingerprints import own_code
from skewcast.studies.imbalance import grid
from skewcast.studies.imbalance.attributes import attributes, roles
from skewcast.studies.imbalance.config import ImbalanceConfig
from skewcast.studies.imbalance.mutation.samplers import sampler_named
from skewcast.studies.imbalance.settings import Design, GridSettings
from skewcast.studies.imbalance.variation import Variant
from skewcast.studies.planning import Job, Planner, StudyPlan, Task
from skewcast.studies.registry import case_key

_STEPS = ("mutate", "split", "fit", "score")


def imbalance(planner: Planner) -> StudyPlan:
    settings = planner.config.resolved_imbalance()
    config = planner.excerpt({"imbalance"}, [settings.dataset])
    return first_paper(planner, "imbalance", [settings], config)


def replication(planner: Planner) -> StudyPlan:
    """The fitted reading's grid, and then the plain one's, to set beside it."""
    fitted = planner.config.resolved_replication()
    plain = fitted.model_copy(update={"predictors": None})
    config = planner.excerpt({"replication"}, [fitted.dataset])
    config["imbalance"] = fitted.model_dump(include={"seeds", "control_seeds"})
    return first_paper(planner, "replication", [fitted, plain], config, collector="two_readings")


def robustness(planner: Planner) -> StudyPlan:
    """Variants that differ only in their scoring share a grid."""
    config = planner.config
    default = config.resolved_imbalance().model_copy(
        update={"seeds": config.robustness.seeds, "jobs": "batched"}
    )
    listed = config.variants()
    if default not in (settings for _, settings in listed):
        listed.insert(0, (Variant("defaults", {}, []), default))
    grids: dict[tuple[str, int, int], ImbalanceConfig] = {}
    variants = []
    for variant, settings in listed:
        identity = _counting(planner, settings).key, settings.seeds, settings.control_seeds
        grids.setdefault(identity, settings)
        variants.append(
            {
                "name": variant.name,
                "choices": variant.choices,
                "default": settings == default,
                "settings": settings.model_dump(),
                "grid": list(grids).index(identity),
            }
        )
    return plan_grids(
        planner,
        "robustness",
        list(grids.values()),
        collector="variants",
        settings=config.robustness.model_dump(),
        variants=variants,
        config=planner.excerpt({"imbalance", "robustness"}, [each.dataset for _, each in listed]),
    )


def comparison(planner: Planner) -> StudyPlan:
    """A case's plan knows nothing of the others, so adding one leaves them as they are."""
    listed = planner.config.cases()
    cases = {}
    for case, settings in listed:
        config = planner.excerpt(set(), [settings.dataset]) | {"imbalance": settings.model_dump()}
        # Without changes, its tables are those of `imbalance`, down to their captions.
        name = case.name if any(case.changes) else ""
        key = case_key(case.name)
        cases[key] = first_paper(planner, key, [settings], config, case=name)
    datasets = [planner.config.imbalance.dataset, *(settings.dataset for _, settings in listed)]
    params = {
        "cases": [case.name for case, _ in listed],
        "config": planner.excerpt({"imbalance", "comparison"}, datasets),
    }
    return StudyPlan("skewcast.studies.imbalance.collection.cases", {}, params, cases=cases)


def first_paper(
    planner: Planner,
    study: str,
    grids: Sequence[ImbalanceConfig],
    config: Mapping[str, object],
    collector: str = "one_grid",
    **params: object,
) -> StudyPlan:
    """Plan a study that gets all the paper's tables and figures, for the first of its grids."""
    plan = plan_grids(planner, study, grids, collector, config=config, **params)
    return replace(plan, dataset_steps=_dataset_steps(planner, grids[0]))


def plan_grids(
    planner: Planner, study: str, grids: Sequence[ImbalanceConfig], collector: str, **params: object
) -> StudyPlan:
    """Plan the jobs of some grids. `collector` names a function of `collection.py`."""
    inputs: dict[str, list[Job]] = {"parts": [], "datasets": []}
    described = []
    for settings in grids:
        runs = []
        for each in (settings, *_control(settings)):
            task = _counting(planner, each)
            jobs = _jobs(planner, task, study, each)
            inputs["parts"] += jobs
            runs.append({"fingerprint": task.key, "jobs": len(jobs)})
        inputs["datasets"] += planner[task.needs["dataset"]].jobs()
        described.append(
            {
                "runs": runs,
                "settings": settings.model_dump(),
                "own_code": list(map(own_code, settings.measures)),
            }
        )
    collector = f"skewcast.studies.imbalance.collection.{collector}"
    return StudyPlan(collector, inputs, {"grids": described, **params})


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
    design = settings.model_dump(include=set(Design.__annotations__))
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


def _counting(planner: Planner, settings: ImbalanceConfig) -> Task:
    """The task whose jobs write the grid's counts."""
    protected = [item.name for item in planner.config.datasets[settings.dataset].protected]
    pair = settings.share_attribute, settings.distribution_attribute
    mutated = roles(protected, *pair, settings.further_attributes)
    attributes(protected, mutated)  # Refuses names that clash.
    if settings.jobs == "per_dataset":
        return _dataset_steps(planner, settings)["score"]
    params = settings.model_dump(include=set(GridSettings.__annotations__))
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
