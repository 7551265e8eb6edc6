"""The `datasets` section: where a table is, and what its columns mean."""

from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from skewcast.validation import DistinctList, Label, Section, distinct

MAX_STORED_GROUPS = 512
"""A study stores the counts of every group for each of its thousands of datasets."""


class ProtectedConfig(Section):
    name: Label
    column: Label
    classes: dict[Label, list[Label]] | None = None
    bands: DistinctList[float] | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_column(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"column": given}
        return {"name": given.get("column"), **given} if isinstance(given, dict) else given

    @field_validator("classes", mode="before")
    @classmethod
    def _values_by_class(cls, given: Any) -> Any:
        if isinstance(given, list) and not any(isinstance(item, list | dict) for item in given):
            given = {value: value for value in distinct(given)}
        if isinstance(given, dict):
            return {name: v if isinstance(v, list) else [v] for name, v in given.items()}
        return given

    @model_validator(mode="after")
    def _one_way_to_form_classes(self) -> Self:
        if self.classes is not None:
            if self.bands:
                raise ValueError("give either classes or bands, not both")
            if len(self.classes) < 2:
                raise ValueError("classes must list at least two")
            distinct([value for values in self.classes.values() for value in values])
        if self.bands and self.bands != sorted(self.bands):
            raise ValueError("bands must be in increasing order")
        return self

    @property
    def n_classes(self) -> int | None:
        """None where only the data can tell."""
        if self.bands:
            return len(self.bands) + 1
        return len(self.classes) if self.classes else None


class ReadConfig(Section):
    sheet: Label | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    names: list[Label] | None = None
    blank: dict[Label, Label] | None = None


class DatasetConfig(Section):
    bundled: Literal["credit", "adult", "german", "compas"] | None = None
    file: str | None = None
    read: ReadConfig = ReadConfig()
    target: Label
    positive: Label
    protected: list[ProtectedConfig]
    categorical: list[Label] = []  # noqa: RUF012 (Pydantic copies defaults)
    ignore: list[Label] = []  # noqa: RUF012
    predictors: list[Label] | None = None
    missing_values: list[Label] = []  # noqa: RUF012
    missing: Literal["impute", "drop", "refuse"] = "impute"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.bundled or self.file):
            raise ValueError("give either file (a path) or bundled (a name)")
        if not self.protected:
            raise ValueError("protected must list at least one column")
        distinct([self.target, *(item.name for item in self.protected)])
        if self.target in (item.column for item in self.protected):
            raise ValueError(f"the target {self.target!r} cannot also be protected")
        return self

    def attribute(self, name: str) -> ProtectedConfig:
        return next(item for item in self.protected if item.name == name)
