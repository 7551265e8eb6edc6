"""Validate the `mitigation` section of the config, and plan its jobs."""

from typing import Annotated

from pydantic import Field

from skewcast._utils.validation import Count, DistinctList, Fraction, Section, Seed, under
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.pipeline.repeats import Case, CaseConfig, check_cases, plan_repeats
from skewcast.studies.ethical_adversaries import plan as adversarial

_EXPERIMENT = "skewcast.studies.mitigation_contest.experiment"


class AdversaryCaseConfig(CaseConfig):
    learning_rate: Fraction = 0.01


class PaperTextConfig(CaseConfig):
    iterations: Count
    schedule: adversarial.ScheduleConfig


class Settings(Section):
    """The `mitigation` section. The bundled `config.yaml` explains each key."""

    cases: Annotated[list[AdversaryCaseConfig], Field(min_length=1)]
    adversary_weights: DistinctList[adversarial.Weight]
    parity_bounds: DistinctList[Fraction]
    min_ratios: DistinctList[Annotated[float, Field(ge=0, le=1)]]
    training_rows: Annotated[Count, Field(ge=20)]
    quick_draws: Annotated[int, Field(ge=0, le=100)]
    repeats: Count
    iterations: Count
    schedule: adversarial.ScheduleConfig
    seed: Seed
    paper_text: PaperTextConfig | None


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """Plan a job for each case and repeat, and the optional run of the paper's printed settings."""
    config = planner.config
    check_cases("mitigation", settings.cases, config)
    shared = settings.model_dump(exclude={"cases", "repeats", "paper_text"})
    recorded = settings.model_dump()
    datasets = [case.dataset for case in settings.cases]
    cases = []
    for case in settings.cases:
        own = shared | case.model_dump(exclude={"dataset"})
        dataset = config.dataset(case.dataset)
        own["favourable"] = dataset.favourable_outcome
        cases.append(Case(_EXPERIMENT, dataset, own, {"case": case.name}, settings.repeats))
    if run := settings.paper_text:
        printed = adversarial.Settings(
            dataset=run.dataset,
            preset="paper_text",
            optimize=[run.attributes],
            measure=[run.attributes],
            experiments=[run.schedule],
            repeats=1,
            iterations=run.iterations,
            adversary_weight=None,
            tune_surrogate=False,
            seed=settings.seed,
            risk_score=config.adversarial.risk_score,
        )
        with under("mitigation.paper_text"):
            with_feeder, _ = adversarial.trainings(printed, config)
        cases.append(with_feeder._replace(labels={"case": "paper_text"}))
        recorded["paper_text"] = printed
        datasets.append(run.dataset)
    excerpt = planner.excerpt(datasets, mitigation=settings)
    return plan_repeats(planner, cases, recorded, excerpt, environment="mitigation")
