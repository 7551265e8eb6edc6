"""Validate the `adversarial` section of the config, and plan its jobs."""

from itertools import chain, product
from typing import Annotated

from pydantic import Field

from skewcast._utils.validation import (
    Count,
    DistinctList,
    Key,
    Label,
    Section,
    Seed,
    distinct,
    one_of,
    under,
)
from skewcast.adversarial.presets import PRESETS
from skewcast.pipeline.config import Config
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.pipeline.repeats import Case, check_attributes, plan_repeats

Weight = Annotated[float, Field(ge=0)]
AttributeSets = Annotated[list[DistinctList[Label]], Field(min_length=1)]


class ScheduleConfig(Section):
    """How long one iteration trains, and how many points the Feeder adds after it."""

    epochs: Count
    batch_size: Count
    attack_points: Count


class RiskScoreConfig(Section):
    """The score that the paper's two presets train on, and the leaked columns that they use."""

    column: Label
    high_above: float
    leaked: list[Label]


class Settings(Section):
    """The `adversarial` section. The bundled `config.yaml` explains each key."""

    dataset: Key
    preset: Annotated[str, one_of(PRESETS)]
    optimize: AttributeSets
    measure: AttributeSets
    experiments: Annotated[list[ScheduleConfig], Field(min_length=1)]
    repeats: Count
    iterations: Count
    adversary_weight: Weight | None
    tune_surrogate: bool
    seed: Seed
    risk_score: RiskScoreConfig


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    with under("adversarial"):
        cases = trainings(settings, planner.config)
    config = planner.excerpt([settings.dataset], adversarial=settings)
    return plan_repeats(planner, cases, settings, config)


def trainings(settings: Settings, config: Config) -> list[Case]:
    """Return two cases for each experiment: one with the Feeder, and then one without."""
    dataset = config.dataset(settings.dataset)
    for key in ("optimize", "measure"):
        check_attributes(key, chain(*getattr(settings, key)), dataset)
        distinct(list(map("_".join, getattr(settings, key))), f"{key}: ")
    shared = settings.model_dump(exclude={"dataset", "measure", "experiments", "repeats"})
    score = settings.risk_score
    if settings.preset == "corrected":
        shared["risk_score"] = None
    elif score.column in dataset.ignore:
        ignored = [name for name in dataset.ignore if name not in (score.column, *score.leaked)]
        dataset = dataset.model_copy(update={"ignore": ignored})
    else:
        raise ValueError(
            f"preset: {settings.preset} trains on the risk score {score.column!r}, which "
            f"{settings.dataset!r} does not list under ignore. On your own data, use corrected"
        )
    return [
        Case(
            "skewcast.studies.ethical_adversaries.experiment",
            dataset,
            shared | {"schedule": schedule.model_dump(), "feeder": feeder},
            {"experiment": number, "feeder": feeder},
            settings.repeats,
        )
        for (number, schedule), feeder in product(enumerate(settings.experiments, 1), (True, False))
    ]
