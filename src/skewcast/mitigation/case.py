"""One split of one mitigation case: what every method is given."""

from dataclasses import replace
from typing import TypedDict

from skewcast.adversarial.method.examples import Examples, encode, split_rows
from skewcast.adversarial.method.presets import PRESETS
from skewcast.adversarial.settings import Schedule
from skewcast.data.dataset import Dataset
from skewcast.randomness import stream


class CaseSettings(TypedDict):
    """`config.yaml` explains each key, under `mitigation`."""

    attributes: list[str]
    learning_rate: float
    adversary_weights: list[float]
    parity_bounds: list[float]
    iterations: int
    schedule: Schedule
    seed: int


class Case:
    def __init__(
        self, data: Dataset, settings: CaseSettings, repeat: int, *, unaware: bool = False
    ) -> None:
        """With `unaware`, the case's protected attributes are not among the features."""
        self.settings, self.seed = settings, (settings["seed"], repeat)
        self.network = replace(PRESETS["corrected"], **settings["schedule"])
        self.random_state = int(stream("baselines", *self.seed).integers(2**31))
        parts, attributes = split_rows(len(data), *self.seed), settings["attributes"]
        examples: Examples = encode(data, parts[0], without=attributes if unaware else ())
        examples = examples.by([data.schema.protected.index(name) for name in attributes])
        self.training, self.validation, self.test = (examples[rows] for rows in parts)
