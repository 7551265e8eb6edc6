"""The plan for the reading that was fitted to the paper's published numbers.

The config's `replication` section holds changes to the default `imbalance` section. Only the
numbers of seeds are taken from the user's own `imbalance` section.
"""

from typing import Any

from skewcast._utils.bundled import bundled_config
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.studies.imbalance.plan import first_paper
from skewcast.studies.imbalance.variation import Variant, varied

Settings = dict[str, Any]


def plan(changes: Settings, planner: Planner) -> StudyPlan:
    """Plan the grid of the fitted reading, and a grid with all predictors to compare it with."""
    seeds = planner.config.imbalance.model_dump(include={"seeds", "control_seeds"})
    base = bundled_config()["imbalance"] | seeds
    fitted = varied("replication", planner.config, base, changes | {"jobs": "batched"})
    plain = fitted.model_copy(update={"predictors": None})
    grids = [Variant("", "replication", each) for each in (fitted, plain)]
    config = planner.excerpt([fitted.dataset], replication=changes, imbalance=seeds)
    return first_paper(planner, "replication", grids, "two_readings", config=config)
