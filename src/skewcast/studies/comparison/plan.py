"""The `comparison` section. Each of its cases is planned as a study of its own."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from skewcast._utils.bundled import bundled_config
from skewcast._utils.errors import SkewcastError
from skewcast._utils.validation import Section, distinct
from skewcast._utils.yaml_files import in_one_line, nested, overlay
from skewcast.pipeline.config import Config
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.pipeline.registry import case_key
from skewcast.studies.imbalance.plan import first_paper, try_imports
from skewcast.studies.imbalance.variation import ChoiceConfig, Variant, VariantConfig, variants_of

_TAKEN = (
    *("tables", "figures", "figures.json", "cases.npz", "report.html", "findings.txt"),
    *("methods.tex", "measure", "criterion"),
)
"""What else is in results/comparison/, and the columns that stand beside the cases' own."""

_LONGEST_NAME = 60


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


class SweepConfig(ChoiceConfig):
    @field_validator("key")
    @classmethod
    def _can_differ_between_cases(cls, key: str) -> str:
        if key == "keep_files":
            raise ValueError("holds for all cases, so it cannot be swept; set it under imbalance")
        return key

    @field_validator("values")
    @classmethod
    def _values_differ(cls, values: list[Any]) -> list[Any]:
        distinct([_label(values[values.index(value)]) for value in values])  # 1 equals 1.0.
        return values


class Settings(Section):
    cases: list[CaseConfig]
    sweep: SweepConfig | None

    @model_validator(mode="after")
    def _has_cases_whose_names_differ(self) -> Self:
        if not (self.cases or self.sweep):
            raise ValueError("needs at least one of cases, or a sweep")
        # Some file systems do not tell capitals from small letters.
        spelling: dict[str, str] = {}
        distinct([spelling.setdefault(case.name.casefold(), case.name) for case in self.cases])
        return self


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """Plan each case by itself, so that adding a case or a swept value reruns no other."""
    config = planner.config
    swept = list(_swept_cases(settings.sweep, settings.cases)) if settings.sweep else []
    given = [case for case, _ in swept] or settings.cases
    section = "comparison.sweep" if swept else "comparison"
    listed = list(variants_of(section, given, config, config.imbalance.model_dump()))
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
        "swept": {case.name: point for case, point in swept},
        "config": planner.excerpt(datasets, imbalance=config.imbalance, comparison=settings),
    }
    return StudyPlan("skewcast.studies.imbalance.collection.cases", {}, params, cases=cases)


def _swept_cases(
    sweep: SweepConfig, cases: list[CaseConfig]
) -> Iterator[tuple[VariantConfig, dict[str, str]]]:
    """Yield a case for each listed case and each value, with the two labels that it came from.

    The bundled cases are only examples. A config that lists none of its own sweeps `imbalance`.
    """
    examples = [CaseConfig(**each) for each in bundled_config()["comparison"]["cases"]]
    own = [] if cases == examples else cases
    for case, value in product(own or [CaseConfig(name="baseline")], sweep.values):
        prefix = case.name if own else sweep.key.rpartition(".")[2]
        name = _folder_name(f"{prefix} {_label(value)}")
        changes = overlay(case.changes, nested(sweep.key, value))
        point = {"case": case.name, "value": _label(value)}
        yield case.model_copy(update={"name": name, "changes": changes}), point


def _label(value: Any) -> str:
    return value if isinstance(value, str) else in_one_line(value)


def _folder_name(text: str) -> str:
    """Make a text fit for a folder's name. A text that has to change gets a hash as well."""
    safe = re.sub(r"[^\w .+-]+", "_", text).strip(" .+-")
    if safe == text and len(safe) <= _LONGEST_NAME:
        return text
    return f"{safe[: _LONGEST_NAME - 7]}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _check(case: Variant, config: Config) -> None:
    """Refuse at once a case that would fail only after the others have been computed."""
    try_imports([case])
    name = case.settings.dataset
    if (file := config.datasets[name].file) and not Path(file).exists():
        key = case_key(case.name)
        raise SkewcastError(f"{key} needs {file}, of datasets.{name}. It does not exist.")
