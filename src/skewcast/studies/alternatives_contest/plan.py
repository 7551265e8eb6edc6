"""Validate the `alternatives` section of the config, and plan its jobs."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from skewcast._utils.errors import SkewcastError
from skewcast._utils.validation import Count, Fraction, Key, Section, Seed, under
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.pipeline.repeats import Case, CaseConfig, Classifiers, check_cases, plan_repeats

_EXPERIMENT = "skewcast.studies.alternatives_contest.experiment"


class DecisionConfig(Section):
    """Which outcome is favourable in one dataset, and the share of people who get it."""

    share: Fraction | None = None
    favourable: Literal["positive", "negative"] | None = None


class Settings(Section):
    """The `alternatives` section. The bundled `config.yaml` explains each key."""

    cases: Annotated[list[CaseConfig], Field(min_length=1)] | None
    decisions: dict[Key, DecisionConfig]
    classifiers: Classifiers
    max_loss: Annotated[float, Field(ge=0, le=0.5)]
    training_rows: Count
    repeats: Count
    seed: Seed


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """Return a plan with a job for each case, classifier and repeat."""
    config = planner.config
    listed = settings.cases or config.mitigation.cases
    check_cases("alternatives" if settings.cases else "mitigation", listed, config)
    shared = settings.model_dump(include={"max_loss", "training_rows", "seed"})
    decisions = {case.dataset: DecisionConfig() for case in listed} | settings.decisions
    for name in (case.dataset for case in listed if not decisions[case.dataset].favourable):
        wanted = {"favourable": config.dataset(name).favourable_outcome}
        decisions[name] = decisions[name].model_copy(update=wanted)
    cases = []
    for case in listed:
        own = shared | decisions[case.dataset].model_dump() | {"attributes": case.attributes}
        dataset = config.dataset(case.dataset)
        cases.append(Case(_EXPERIMENT, dataset, own, {"case": case.name}, settings.repeats))

    def check_favourable() -> None:
        for name in (case.dataset for case in listed if not decisions[case.dataset].favourable):
            raise SkewcastError(
                f"Which outcome of {name!r} would a person want? Set datasets.{name}.favourable "
                "to its label."
            )

    # Record the cases in full, so that an archive does not depend on the `mitigation` section.
    spelled = [case.model_dump(include={"dataset", "attributes"}) for case in listed]
    recorded = settings.model_dump() | {
        "cases": spelled,
        "decisions": {name: each.model_dump() for name, each in decisions.items()},
    }
    with under("alternatives.decisions"):
        excerpt = planner.excerpt(decisions, alternatives=recorded)
    planned = plan_repeats(planner, cases, recorded, excerpt, settings.classifiers, "mitigation")
    return replace(planned, check=check_favourable)
