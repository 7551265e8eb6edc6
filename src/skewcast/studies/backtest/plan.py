"""Validate the `backtest` section of the config, and plan its jobs."""

from typing import Annotated

from pydantic import Field

from skewcast._utils.bundled import bundled_config
from skewcast._utils.validation import Count, DistinctList, Key, Section, Seed, under
from skewcast.pipeline.planning import Planner, StudyPlan
from skewcast.pipeline.repeats import Case, Classifiers, plan_repeats
from skewcast.studies.imbalance.config import SeedCount
from skewcast.studies.imbalance.plan import plan_grids
from skewcast.studies.imbalance.variation import Variant, varied

_EXPERIMENT = "skewcast.studies.backtest.experiment"
_USUAL_DATASETS = ["credit", "adult", "german", "compas"]

_Rows = Annotated[Count, Field(ge=20)]


class Settings(Section):
    """The `backtest` section. The bundled `config.yaml` explains each key."""

    datasets: DistinctList[Key] | None
    repeats: Count
    samples: Count
    training_rows: Annotated[list[_Rows], Field(min_length=2, max_length=2)]
    test_rows: Count
    classifiers: Classifiers
    curve_seeds: SeedCount
    seed: Seed


def plan(settings: Settings, planner: Planner) -> StudyPlan:
    """Plan the jobs for each dataset and classifier, and the grid behind the balance curves."""
    config = planner.config
    if settings.training_rows != sorted(settings.training_rows):
        raise ValueError("backtest.training_rows: must give the smaller number first")
    names = settings.datasets or config.own_datasets() or _USUAL_DATASETS
    with under("backtest"):
        excerpt = planner.excerpt(names, backtest=settings)
    shared = settings.model_dump(include={"samples", "training_rows", "test_rows", "seed"})
    cases = [
        Case(_EXPERIMENT, config.dataset(name), shared, {"dataset": name}, settings.repeats)
        for name in names
    ]
    samples = plan_repeats(planner, cases, settings, excerpt, settings.classifiers)

    credit = varied(
        "backtest", config, bundled_config()["imbalance"], {"seeds": settings.curve_seeds}
    )
    curves = plan_grids(planner, "backtest", [Variant("", "backtest", credit)], "one_grid")
    inputs = {**curves.inputs, **samples.inputs, "grid": curves.inputs["parts"]}
    params = {**curves.params, **samples.params}
    return StudyPlan("skewcast.studies.backtest.collection.collect", inputs, params)
