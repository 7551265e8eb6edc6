"""The `alternatives` section. `config.yaml` explains each key."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from skewcast.studies.backtest.config import NamedClassifierConfig
from skewcast.studies.mitigation.config import CaseConfig
from skewcast.validation import Count, Fraction, Key, Label, Section


class DecisionConfig(Section):
    share: Fraction | None = None
    favourable: Literal["positive", "negative"] | None = None


class AlternativesConfig(Section):
    cases: Annotated[list[CaseConfig], Field(min_length=1)] | None
    decisions: dict[Key, DecisionConfig]
    classifiers: dict[Label, NamedClassifierConfig | None]
    max_loss: Annotated[float, Field(ge=0, le=0.5)]
    training_rows: Count
    repeats: Count
    seed: Annotated[int, Field(ge=0)]

    @model_validator(mode="after")
    def _something_to_do(self) -> Self:
        if not any(self.classifiers.values()):
            raise ValueError("classifiers must have at least one")
        return self
