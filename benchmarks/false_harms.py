"""How often `forecast` calls a group harmed that follows the others' rule. About 2 minutes."""

import timing  # noqa: F401  # isort: skip

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from skewcast import forecast_fairness

ROWS, FILES = 3000, 200


class Setting(NamedTuple):
    members: int
    features: int = 4
    shift: float = 0
    intercept: float = 0
    degrees_of_freedom: float = 100


SETTINGS = {
    "5% of the rows": Setting(150),
    "1% of the rows": Setting(30),
    "20% of the rows": Setting(600),
    "a rare outcome that is common in the group": Setting(150, shift=1.5, intercept=-3),
    "an outcome that is rare in the group": Setting(150, shift=-2, intercept=-1),
    "30 features with heavy tails": Setting(150, features=30, degrees_of_freedom=2.5),
}


def is_called_harmed(setting: Setting, rng: np.random.Generator) -> bool:
    x = rng.standard_t(setting.degrees_of_freedom, (ROWS, setting.features))
    members = np.arange(ROWS) < setting.members
    x[:, 0] += setting.shift * members
    y = rng.random(ROWS) < expit(setting.intercept + 1.2 * x[:, 0])
    table = pd.DataFrame(x).add_prefix("x").assign(y=y, g=np.where(members, "few", "many"))
    few, _ = forecast_fairness(table, "g", target="y").to_dict()["attributes"][0]["groups"]
    return few["representation"]["harmed"]


if __name__ == "__main__":
    for name, setting in SETTINGS.items():
        rng = np.random.default_rng(0)
        print(f"{name}: {np.mean([is_called_harmed(setting, rng) for _ in range(FILES)]):.1%}")
