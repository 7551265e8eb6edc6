"""The `mitigation` section. `config.yaml` explains each key."""

from typing import Annotated

from pydantic import Field

from skewcast.studies.adversarial.config import ScheduleConfig, Weight
from skewcast.validation import Count, DistinctList, Fraction, Key, Label, Section


class CaseConfig(Section):
    dataset: Key
    attributes: DistinctList[Label]

    @property
    def name(self) -> str:
        return f"{self.dataset}: {' × '.join(self.attributes)}"


class AdversaryCaseConfig(CaseConfig):
    learning_rate: Fraction = 0.01


class PaperTextConfig(Section):
    dataset: Key
    attributes: DistinctList[Label]
    iterations: Count
    schedule: ScheduleConfig


class MitigationConfig(Section):
    cases: Annotated[list[AdversaryCaseConfig], Field(min_length=1)]
    adversary_weights: DistinctList[Weight]
    parity_bounds: DistinctList[Fraction]
    min_ratios: DistinctList[Annotated[float, Field(ge=0, le=1)]]
    training_rows: Annotated[Count, Field(ge=20)]
    quick_draws: Annotated[int, Field(ge=0, le=100)]
    repeats: Count
    iterations: Count
    schedule: ScheduleConfig
    seed: Annotated[int, Field(ge=0)]
    paper_text: PaperTextConfig | None
