"""The jobs of the contest of searches: some for each case and classifier."""

from skewcast.studies.alternatives.config import DecisionConfig
from skewcast.studies.planning import Planner, StudyPlan


def alternatives(planner: Planner) -> StudyPlan:
    config = planner.config
    settings = config.alternatives
    cases = settings.cases or config.mitigation.cases
    shared = settings.model_dump(include={"max_loss", "training_rows", "seed"})
    classifiers = {label: each for label, each in settings.classifiers.items() if each}
    jobs = []
    labels = []
    refusal = ""
    for case in cases:
        needs = {"dataset": planner.dataset(config.datasets[case.dataset])}
        decision = settings.decisions.get(case.dataset, DecisionConfig()).model_dump()
        if decision["favourable"] is None:
            refusal = (
                f"Would a person want the positive outcome of {case.dataset!r}? Set "
                f"alternatives.decisions.{case.dataset}.favourable to positive or negative."
            )
        for label, classifier in classifiers.items():
            own = {"attributes": case.attributes, "classifier": classifier.model_dump()}
            task = planner.add("alternatives_run", needs, shared | decision | own, classifier.name)
            jobs += task.jobs(repeat=range(settings.repeats))
            labels += [{"case": case.name, "classifier": label}] * settings.repeats
    # The cases are spelled out, so that an archive does not depend on `mitigation`.
    listed = [case.model_dump(include={"dataset", "attributes"}) for case in cases]
    recorded = settings.model_dump() | {"cases": listed}
    datasets = [*(case.dataset for case in cases), *settings.decisions]
    excerpt = planner.excerpt(set(), datasets) | {"alternatives": recorded}
    params = {"settings": recorded, "labels": labels, "config": excerpt}
    return StudyPlan("skewcast.studies.runs.collect", {"parts": jobs}, params, refusal=refusal)
