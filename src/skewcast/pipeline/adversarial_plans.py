"""The jobs of the adversarial and mitigation studies."""

from itertools import product
from typing import Any

from skewcast.config.adversarial import AdversarialConfig, ScheduleConfig
from skewcast.pipeline import plans
from skewcast.pipeline.plans import Gathering, Planner


def adversarial(planner: Planner) -> Gathering:
    settings, parts, labels = planner.config.adversarial, [], []
    for (number, schedule), feeder in product(enumerate(settings.experiments, 1), (True, False)):
        key = _run(planner, settings, schedule, feeder)
        for repeat in range(settings.repeats):
            parts.append(plans.ADVERSARIAL_RUN.format(key=key, repeat=repeat))
            labels.append({"experiment": number, "feeder": feeder})
    params = {"settings": settings.model_dump(), "labels": labels}
    return Gathering(
        "collect_runs", parts, params, planner.excerpt({"adversarial"}, [settings.dataset])
    )


def mitigation(planner: Planner) -> Gathering:
    settings, parts, labels = planner.config.mitigation, [], []
    shared = settings.model_dump(exclude={"cases", "repeats", "paper_text"})
    for case in settings.cases:
        inputs = {"dataset": planner.dataset(planner.config.datasets[case.dataset])}
        task = planner.add("mitigation_run", inputs, shared | case.model_dump(exclude={"dataset"}))
        for repeat in range(settings.repeats):
            parts.append(plans.MITIGATION_RUN.format(key=task.key, repeat=repeat))
            labels.append({"case": case.name})
    recorded = settings.model_dump()
    if printed := planner.config.paper_text():
        key = _run(planner, printed, printed.experiments[0], feeder=True)
        parts.append(plans.ADVERSARIAL_RUN.format(key=key, repeat=0))
        labels.append({"case": "paper_text"})
        recorded["paper_text"] = printed.model_dump()
    datasets = [each.dataset for each in (*settings.cases, printed) if each]
    params = {"settings": recorded, "labels": labels}
    return Gathering("collect_runs", parts, params, planner.excerpt({"mitigation"}, datasets))


def _run(
    planner: Planner, settings: AdversarialConfig, schedule: ScheduleConfig, feeder: bool
) -> str:
    definition = planner.config.datasets[settings.dataset]
    run: dict[str, Any] = settings.model_dump(
        exclude={"dataset", "measure", "experiments", "repeats"}
    )
    if settings.preset == "corrected":
        run["risk_score"] = None
    else:
        wanted = [settings.risk_score.column, *settings.risk_score.leaked]
        ignored = [name for name in definition.ignore if name not in wanted]
        definition = definition.model_copy(update={"ignore": ignored})
    run |= {"schedule": schedule.model_dump(), "feeder": feeder}
    return planner.add("adversarial_run", {"dataset": planner.dataset(definition)}, run).key
