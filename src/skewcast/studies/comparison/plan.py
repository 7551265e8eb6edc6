"""The config's `comparison` section, and the plan that runs each case as a separate study."""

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
"""Names that a case cannot have.

They would clash with a file or folder in results/comparison/, or with another column in the tables
that have one column per case.
"""

_LONGEST_NAME = 60
"""The maximum length of a case's name, which becomes the name of a folder."""


class CaseConfig(VariantConfig):
    """One case of the comparison: a name, and changes to the `imbalance` section."""

    @field_validator("name")
    @classmethod
    def _suits_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"\w([\w .+-]{0,58}[\w+])?", name):
            raise ValueError(
                "names a folder, so it should be at most 60 characters long and consist of letters "
                "and digits, with only spaces and . + - _ between them"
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
            raise ValueError("keep_files is the same for all cases; set it under imbalance")
        return changes


class SweepConfig(ChoiceConfig):
    """A key of the `imbalance` section, and the values at which to run the study."""

    @field_validator("key")
    @classmethod
    def _can_differ_between_cases(cls, key: str) -> str:
        if key == "keep_files":
            raise ValueError(
                "is the same for all cases, so it cannot be swept; set it under imbalance"
            )
        return key

    @field_validator("values")
    @classmethod
    def _values_differ(cls, values: list[Any]) -> list[Any]:
        # Equal values such as 1 and 1.0 get the same label, so that they count as repeats.
        distinct([_label(values[values.index(value)]) for value in values])
        return values


class Settings(Section):
    """The config's `comparison` section."""

    cases: list[CaseConfig]
    sweep: SweepConfig | None

    @model_validator(mode="after")
    def _has_cases_whose_names_differ(self) -> Self:
        if not (self.cases or self.sweep):
            raise ValueError("needs at least one entry in cases, or a sweep")
        # The names become folders, and some file systems are case-insensitive.
        spelling: dict[str, str] = {}
        distinct([spelling.setdefault(case.name.casefold(), case.name) for case in self.cases])
        return self


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """Plan each case separately, so that adding a case or a swept value reruns no other case."""
    config = planner.config
    swept = list(_swept_cases(settings.sweep, settings.cases)) if settings.sweep else []
    given = [case for case, _ in swept] or settings.cases
    section = "comparison.sweep" if swept else "comparison"
    listed = list(variants_of(section, given, config, config.imbalance.model_dump()))
    if not listed:
        raise ValueError(
            "comparison.cases: every case has only_for_credit set, but imbalance does not use the "
            "credit data, so there is nothing to compare"
        )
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
    """Yield a case for each combination of a listed case and a swept value.

    Each comes with the name of the listed case and the text of the value, which label its rows in
    the sweep's table. The default config's cases are only examples, so if the user lists no other
    cases, the sweep varies the `imbalance` section itself.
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
    """Return a swept value as text."""
    return value if isinstance(value, str) else in_one_line(value)


def _folder_name(text: str) -> str:
    """Turn a text into a valid folder name.

    If the text has to be changed, a hash is appended so that different texts keep different names.
    """
    safe = re.sub(r"[^\w .+-]+", "_", text).strip(" .+-")
    if safe == text and len(safe) <= _LONGEST_NAME:
        return text
    return f"{safe[: _LONGEST_NAME - 7]}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _check(case: Variant, config: Config) -> None:
    """Raise an error if a case's code or data file is missing.

    Without this check, the case might fail only after the other cases had been computed.
    """
    try_imports([case])
    name = case.settings.dataset
    if (file := config.datasets[name].file) and not Path(file).exists():
        key = case_key(case.name)
        raise SkewcastError(
            f"{key} needs {file}, the file of datasets.{name}, but it does not exist."
        )
