"""The `comparison` section."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from skewcast.studies.imbalance.variation import VariantConfig
from skewcast.validation import Section, distinct

_TAKEN = (
    *("tables", "figures", "figures.json", "cases.npz", "report.html", "findings.txt"),
    *("measure", "criterion"),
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


class ComparisonConfig(Section):
    cases: Annotated[list[CaseConfig], Field(min_length=1)]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        # Some file systems do not tell capitals from small letters.
        spelling: dict[str, str] = {}
        distinct([spelling.setdefault(case.name.casefold(), case.name) for case in self.cases])
        return self
