"""Gather the forecasts of all samples, and add what the credit data's balance curves predict."""

from collections.abc import Mapping
from typing import Any

from skewcast.pipeline.collecting import all_rows
from skewcast.storage.results import Collected
from skewcast.studies.imbalance.analysis.balance_curves import read_off_curves
from skewcast.studies.imbalance.analysis.results import Results, balance_and_unfairness
from skewcast.studies.imbalance.collection import gather


def collect(inputs: Any, params: Mapping[str, Any]) -> Collected:
    forecasts, record, _ = all_rows(inputs, params)
    (grid,) = gather(inputs.datasets, inputs.grid, params["grids"])
    study = Results(balance_and_unfairness(grid.counts, grid.record, controls=False), grid.record)
    return Collected(read_off_curves(study, forecasts), record)
