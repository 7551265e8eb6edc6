"""One draw of one mitigation case: what every method is given.

The dataset serves as the population, and training rows are drawn from it with replacement. So a
model's DFR on the whole dataset is its true one. Its accuracy is measured on the rows not drawn.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from skewcast._utils.randomness import stream
from skewcast.adversarial.examples import Examples, encode
from skewcast.adversarial.presets import PRESETS
from skewcast.data.datasets.dataset import Dataset, Rows


def draw_rows(n_rows: int, settings: Mapping[str, Any], repeat: int) -> tuple[Rows, Rows, Rows]:
    """Training, validation and test rows."""
    n_training = min(round(0.7 * n_rows), settings["training_rows"])
    drawn = stream("mitigation", settings["seed"], repeat).integers(
        n_rows, size=n_training * 8 // 7
    )
    return drawn[:n_training], drawn[n_training:], np.setdiff1d(np.arange(n_rows), drawn)


class Case:
    def __init__(
        self, data: Dataset, settings: Mapping[str, Any], repeat: int, *, unaware: bool, quick: bool
    ) -> None:
        """`unaware` keeps the attributes out of the features. `quick` leaves networks out."""
        self.settings = settings
        self.seed = (settings["seed"], repeat)
        self.quick = quick
        self.network = replace(PRESETS["corrected"], **settings["schedule"])
        self.random_state = int(stream("baselines", *self.seed).integers(2**31))
        parts = draw_rows(len(data), settings, repeat)
        attributes = settings["attributes"]
        examples: Examples = encode(data, parts[0], without=attributes if unaware else ())
        self.population = examples.by([data.schema.protected.index(name) for name in attributes])
        self.training, self.validation = (self.population[rows] for rows in parts[:2])
        self.rows = {"validation": parts[1], "test": parts[2], "population": np.arange(len(data))}
