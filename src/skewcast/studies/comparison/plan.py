"""The `comparison` section. Each of its cases is planned as a study of its own."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from skewcast._utils.errors import SkewcastError
from skewcast._utils.validation import Section, distinct
from skewcast.pipeline.config import Config
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.pipeline.registry import case_key
from skewcast.studies.imbalance.plan import first_paper, try_imports
from skewcast.studies.imbalance.variation import Variant, VariantConfig, variants_of

_TAKEN = (
    *("tables", "figures", "figures.json", "cases.npz", "report.html", "findings.txt"),
    *("methods.tex", "measure", "criterion"),
)
"""What else is in results/comparison/, and the columns that stand beside the cases' own."""


class CaseConfig(VariantConfig):
    @field_validator("name")
    @classmethod
    def _suits_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"\w([\w .+-]{0,58}[\w+])?", name):
            raise ValueError(
                "names a folder, so it should have up to 60 letters and digits, with only spaces "
                "and . + - _ between them"
            )
        if name.casefold() in _TAKEN:
            raise ValueError(
                "is taken by one of the comparison's own files or columns; choose another"
            )
        return name

    @field_validator("changes")
    @classmethod
    def _only_its_own_keys(cls, changes: dict[str, Any]) -> dict[str, Any]:
        if "keep_files" in changes:
            raise ValueError("keep_files holds for all cases; set it under imbalance")
        return changes


class Settings(Section):
    cases: Annotated[list[CaseConfig], Field(min_length=1)]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        # Some file systems do not tell capitals from small letters.
        spelling: dict[str, str] = {}
        distinct([spelling.setdefault(case.name.casefold(), case.name) for case in self.cases])
        return self


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """A case's plan knows nothing of the others, so adding one leaves them as they are."""
    config = planner.config
    listed = list(variants_of("comparison", settings.cases, config, config.imbalance.model_dump()))
    if not listed:
        raise ValueError("comparison.cases: all are only_for_credit, and the data is other")
    cases = {}
    for case in listed:
        key = case_key(case.name)
        excerpt = planner.excerpt([case.settings.dataset], imbalance=case.settings)
        planned = first_paper(planner, key, [case], config=excerpt, case=case.name)
        cases[key] = replace(planned, check=partial(_check, case, config))
    datasets = [config.imbalance.dataset, *(case.settings.dataset for case in listed)]
    params = {
        "cases": [case.name for case in listed],
        "config": planner.excerpt(datasets, imbalance=config.imbalance, comparison=settings),
    }
    return StudyPlan("skewcast.studies.imbalance.collection.cases", {}, params, cases=cases)


def _check(case: Variant, config: Config) -> None:
    """Refuse at once a case that would fail only after the others have been computed."""
    try_imports([case])
    name = case.settings.dataset
    if (file := config.datasets[name].file) and not Path(file).exists():
        key = case_key(case.name)
        raise SkewcastError(f"{key} needs {file}, of datasets.{name}. It does not exist.")
