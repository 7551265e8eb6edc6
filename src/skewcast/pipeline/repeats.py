"""Plan a study that runs an experiment for every case, classifier and repeat.

The rule `run_repeat` calls `run(data, settings, repeat)` in the study's module `experiment`. The
stored result holds all the rows that those calls return, each labelled with its case and
classifier.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field
from pydantic_core import to_jsonable_python

from skewcast._utils.errors import listing
from skewcast._utils.validation import DistinctList, Key, Label, Section, under
from skewcast.data.datasets.definition import DatasetConfig
from skewcast.pipeline.config import Config
from skewcast.pipeline.planning import Planner, StudyPlan


class CaseConfig(Section):
    """A case in the config: a dataset, and the protected attributes that form its groups."""

    dataset: Key
    attributes: DistinctList[Label]

    @property
    def name(self) -> str:
        return f"{self.dataset}: {' × '.join(self.attributes)}"


class ClassifierConfig(Section):
    name: str
    parameters: dict[str, Any] = Field(default={})


def _not_all_null(listed: dict[str, Any]) -> dict[str, Any]:
    if not any(listed.values()):
        raise ValueError("must have at least one")
    return listed


Classifiers = Annotated[dict[Label, ClassifierConfig | None], AfterValidator(_not_all_null)]
"""A study's classifiers by display name. Setting a default one to null leaves it out."""


class Case(NamedTuple):
    """One dataset and one set of settings, on which an experiment is repeated."""

    experiment: str
    """The import path of the module whose function `run` does one repeat."""
    dataset: DatasetConfig
    settings: Mapping[str, object]
    labels: Mapping[str, object]
    """The columns that are added to the case's rows in the stored result, with their values."""
    repeats: int


def plan_repeats(
    planner: Planner,
    cases: Iterable[Case],
    settings: object,
    config: Mapping[str, object],
    classifiers: Mapping[str, ClassifierConfig | None] | None = None,
    environment: str = "environment",
) -> StudyPlan:
    """Return a plan with one job for each case, classifier and repeat.

    Both `settings` and `config` are stored with the result. The study's page shows `settings`, and
    its archive gets `config`.
    """
    jobs = []
    labels = []
    listed = {label: each for label, each in (classifiers or {}).items() if each}
    for case, label in product(cases, listed or [""]):
        own = (
            {**case.settings, "classifier": listed[label].model_dump()} if label else case.settings
        )
        named = [case.experiment, *([listed[label].name] if label else [])]
        needs = {"dataset": planner.dataset(case.dataset)}
        run = {"experiment": case.experiment, "settings": own}
        task = planner.add("run_repeat", needs, run, *named, environment=environment)
        jobs += task.jobs(repeat=range(case.repeats))
        labels += [{**case.labels, "classifier": label} if label else case.labels] * case.repeats
    params = {"settings": to_jsonable_python(settings), "labels": labels, "config": config}
    return StudyPlan("skewcast.pipeline.collecting.all_rows", {"parts": jobs}, params)


def check_cases(section: str, cases: Sequence[CaseConfig], config: Config) -> None:
    """Raise a ValueError if a case is listed twice or names an unknown dataset or attribute."""
    if len({case.name for case in cases}) < len(cases):
        raise ValueError(f"{section}.cases: lists a dataset with the same attributes twice")
    for index, case in enumerate(cases):
        with under(f"{section}.cases.{index}"):
            check_attributes("attributes", case.attributes, config.dataset(case.dataset))


def check_attributes(key: str, names: Iterable[str], dataset: DatasetConfig) -> None:
    known = [item.name for item in dataset.protected]
    if unknown := [name for name in names if name not in known]:
        raise ValueError(
            f"{key}: {unknown[0]!r} is not a protected attribute of the dataset. "
            f"Allowed: {listing(known)}"
        )
