"""What `forecast` says of a small group in simulations whose truth is known. About 5 minutes."""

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
    private: int = 0
    """The number of features in which only the group varies. They all bear on the outcome."""
    opposed: float = 0
    """The group's log-odds are this much higher, and those of an equally small group lower."""


SETTINGS = {
    "5% of the rows": Setting(150),
    "1% of the rows": Setting(30),
    "20% of the rows": Setting(600),
    "a rare outcome that is common in the group": Setting(150, shift=1.5, intercept=-3),
    "an outcome that is rare in the group": Setting(150, shift=-2, intercept=-1),
    "30 features with heavy tails": Setting(150, features=30, degrees_of_freedom=2.5),
    "30 features in which only the group varies": Setting(150, features=34, private=30),
    "two groups that cancel": Setting(150, opposed=1.2),
}


def forecast(setting: Setting, rng: np.random.Generator) -> dict:
    x = rng.standard_t(setting.degrees_of_freedom, (ROWS, setting.features))
    block = np.arange(ROWS) // setting.members
    members, opposite = block == 0, (block == 1) & bool(setting.opposed)
    x[:, 0] += setting.shift * members
    private = x[:, setting.features - setting.private :]
    private[~members] = 0
    odds = setting.intercept + 1.2 * x[:, 0] + 0.3 * private.sum(axis=1)
    y = rng.random(ROWS) < expit(odds + setting.opposed * members - setting.opposed * opposite)
    groups = np.select([members, opposite], ["few", "opposite"], "many")
    table = pd.DataFrame(x).add_prefix("x").assign(y=y, g=groups)
    result = forecast_fairness(table, "g", target="y").to_dict()
    return result["attributes"][0]["groups"][0]["representation"]


if __name__ == "__main__":
    for name, setting in SETTINGS.items():
        rng = np.random.default_rng(0)
        found = pd.json_normalize([forecast(setting, rng) for _ in range(FILES)])
        print(
            f"{name}: harmed {found.harmed.mean():.1%}, by too few rows "
            f"{(found.cause == 'too few rows').mean():.1%}, not harmed "
            f"{(found.verdict == 'not harmed').mean():.1%}. The mean harm is "
            f"{found['harm.value'].mean():z.4f}, and under 0.006 in "
            f"{(found['harm.value'] < 0.006).mean():.0%} of the files."
        )
