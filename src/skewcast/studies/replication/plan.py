"""The `replication` section is changes to the bundled `imbalance` section."""

from typing import Any

from skewcast._utils.bundled import bundled_config
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.studies.imbalance.plan import first_paper
from skewcast.studies.imbalance.variation import Variant, varied

Settings = dict[str, Any]


def plan(changes: Settings, planner: Planner) -> StudyPlan:
    """The fitted reading's grid, and then the plain one's, to set beside it."""
    seeds = planner.config.imbalance.model_dump(include={"seeds", "control_seeds"})
    base = bundled_config()["imbalance"] | seeds
    fitted = varied("replication", planner.config, base, changes | {"jobs": "batched"})
    plain = fitted.model_copy(update={"predictors": None})
    grids = [Variant("", "replication", each) for each in (fitted, plain)]
    config = planner.excerpt([fitted.dataset], replication=changes, imbalance=seeds)
    return first_paper(planner, "replication", grids, "two_readings", config=config)
