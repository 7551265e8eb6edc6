"""Validate the `representation` section of the config, and plan its jobs."""

from typing import Annotated

from pydantic import Field

from skewcast._utils.validation import Count, DistinctList, Key, Label, Section, Seed, under
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.pipeline.repeats import Case, Classifiers, check_attributes, plan_repeats

_Share = Annotated[float, Field(gt=0, lt=1)]
_Group = Annotated[dict[Label, Label], Field(min_length=1)]
_Case = _Group | Annotated[list[_Group], Field(min_length=2)]


class Settings(Section):
    """The `representation` section. The bundled `config.yaml` explains each key."""

    datasets: DistinctList[Key] | None
    validation: list[Key]
    groups: dict[Key, Annotated[list[_Case], Field(min_length=1)] | None]
    shares: DistinctList[_Share]
    small_share: _Share
    training_rows: Annotated[Count, Field(ge=100)]
    test_rows: Annotated[Count, Field(ge=20)]
    classifiers: Classifiers
    repeats: Count
    draws: Count
    slow_draws: Count
    seed: Seed


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """Return a plan with a job for each dataset, classifier and repeat."""
    config = planner.config
    if settings.shares != sorted(settings.shares):
        raise ValueError("representation.shares: must be in increasing order")
    if settings.small_share not in settings.shares[:-1]:
        raise ValueError("representation.small_share: must be one of shares, and not the last")
    listed = [name for name, groups in settings.groups.items() if groups]
    names = settings.datasets or config.own_datasets() or listed
    if not names:
        raise ValueError("representation.datasets: name at least one")
    with under("representation"):
        excerpt = planner.excerpt(names, representation=settings)
    planned = {"datasets", "validation", "groups", "classifiers", "repeats"}
    shared = settings.model_dump(exclude=planned)
    cases = []
    for name in names:
        dataset, groups = config.dataset(name), []
        for entry in settings.groups.get(name) or []:
            together = entry if isinstance(entry, list) else [entry]
            for group in together:
                check_attributes(f"representation.groups.{name}", group, dataset)
            # Skip a case of several groups if the small share already reaches their equal share.
            if len(together) == 1 or settings.small_share < 1 / (len(together) + 1):
                groups.append(entry)
        own = {**shared, "groups": groups or None, "favourable": dataset.favourable_outcome}
        cases.append(
            Case(f"{__package__}.experiment", dataset, own, {"dataset": name}, settings.repeats)
        )
    return plan_repeats(planner, cases, settings, excerpt, settings.classifiers)
