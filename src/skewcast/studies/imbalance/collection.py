"""Collectors, which merge the counts from a grid's jobs into a study's stored result.

The imbalance, replication, robustness and comparison studies each name one in their plan.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from skewcast.data.datasets.dataset import load_dataset
from skewcast.storage import versions
from skewcast.storage.results import Collected, check_fingerprint, read_arrays, read_metadata
from skewcast.studies.imbalance.attributes import own_measures
from skewcast.studies.imbalance.counts import Counts, Tally, counts_in, join, with_population_of
from skewcast.studies.imbalance.fitting.classifier import classifier_notes
from skewcast.studies.imbalance.grid import mixes
from skewcast.studies.imbalance.mutation.pools import further_shares, wanted_sizes
from skewcast.studies.imbalance.mutation.samplers import sampler_notes
from skewcast.studies.imbalance.mutation.source import Source, build_source
from skewcast.studies.imbalance.settings import Record, Settings, splits_first


class Grid(NamedTuple):
    """The counts of all datasets of one grid, with their record and any warnings."""

    counts: Counts
    record: Record
    warnings: list[str]


def one_grid(inputs: Any, params: Mapping[str, Any]) -> Collected:
    """Collect the grid of the imbalance study, or of one case of the comparison."""
    (grid,) = gather(inputs.datasets, inputs.parts, params["grids"])
    if name := params.get("case"):
        grid.record["case"] = name
        grid.warnings[:] = [f"{name}: {line}" for line in grid.warnings]
    return _stored(grid)


def two_readings(inputs: Any, params: Mapping[str, Any]) -> Collected:
    """Collect the reading that was fitted to the published numbers, and the plain reading.

    The plain reading's counts are stored under the prefix "plain/".
    """
    fitted, plain = gather(inputs.datasets, inputs.parts, params["grids"])
    arrays, record, _ = _stored(fitted)
    return Collected(arrays | plain.counts.arrays("plain/"), record | {"fitted_to_paper": True})


def variants(inputs: Any, params: Mapping[str, Any]) -> Collected:
    """Collect the grids of the robustness study, each with its index as a prefix."""
    grids = gather(inputs.datasets, inputs.parts, params["grids"])
    arrays: dict[str, np.ndarray] = {}
    for index, grid in enumerate(grids):
        arrays |= grid.counts.arrays(f"{index}/")
    record = {name: params[name] for name in ("settings", "variants")}
    record["grids"] = [grid.record for grid in grids]
    warnings = dict.fromkeys(line for grid in grids for line in grid.warnings)
    return Collected(arrays, record, list(warnings))


def cases(inputs: Any, params: Mapping[str, Any]) -> Collected:
    """Collect the list of a comparison's cases. Each case's counts stay in its own file."""
    records = list(map(read_metadata, inputs.cases))
    used = versions.gathered(record["versions"] for record in records)
    record = {
        "cases": params["cases"],
        "swept": params["swept"],
        "settings": {key: params["config"][key] for key in ("comparison", "imbalance")},
        "sources": [{"origin": record["origin"]} for record in records],
        "versions": {name: " and ".join(each) for name, each in used.items()},
    }
    return Collected({}, record)


def gather(
    datasets: Sequence[str], parts: Sequence[str], grids: Sequence[Mapping[str, Any]]
) -> list[Grid]:
    """Read the counts of several grids.

    `datasets` has the data file of each grid. `parts` has the jobs' output files: all files of the
    first grid, then all files of the second, and so on.
    """
    remaining = iter(parts)
    return [
        _grid(dataset, grid["settings"], *(_counts(remaining, **run) for run in grid["runs"]))
        for dataset, grid in zip(datasets, grids, strict=True)
    ]


def _stored(grid: Grid) -> Collected:
    """Return a grid in the form that is stored, including any custom balance measures."""
    arrays = grid.counts.arrays() | own_measures(grid.counts, grid.record)
    return Collected(arrays, dict(grid.record), grid.warnings)


def _counts(paths: Iterator[str], fingerprint: str, jobs: int) -> Counts:
    """Read and join the next `jobs` files, checking that each has the expected fingerprint."""
    parts = []
    for path in islice(paths, jobs):
        part, metadata = read_arrays(path)
        check_fingerprint(path, metadata, fingerprint)
        parts.append(counts_in(part))
    return join(parts)


def _grid(dataset: str, settings: Settings, counts: Counts, control: Counts | None = None) -> Grid:
    """Add the record and the warnings to a grid's counts.

    `control` holds the counts of the second run for the fixed population, if one was needed.
    """
    if control is not None:
        counts = with_population_of(counts, control)
    data, origin = load_dataset(dataset)
    # The notes depend only on the categories' sizes, so one seed can stand for all.
    source = build_source(data, settings, seed=0)
    warnings = sampler_notes(source, settings) + _growth_notes(source, settings)
    warnings += classifier_notes(settings["classifier"])
    if failed := int((~counts.converged).sum()):
        warnings.append(f"{failed:,} of {len(counts):,} fits did not converge.")
    origin["notes"] += warnings
    schema = data.schema
    unseen = [] if settings["classifier"]["protected_as_predictors"] else schema.protected
    n_predictors = len({*schema.numeric, *schema.nominal} - {schema.target, *unseen})
    record = Record(
        settings=settings,
        schema=vars(schema),
        origin=origin,
        n_predictors=n_predictors,
        in_data=(Tally(data).sizes(np.arange(len(data))) > 0).tolist(),
    )
    return Grid(counts, record, warnings)


def _growth_notes(source: Source, settings: Settings) -> list[str]:
    """Return a note for each category that grows to over five times its real size.

    Sizes are compared in the partition that the test rows come from, since the rates are measured
    there.
    """
    real = source.partitions[-1]
    kind = "test rows" if splits_first(settings) else "rows"
    grid = mixes(settings["distributions"], len(real.classes))
    largest = {real.attribute: np.max([wanted_sizes(real, settings, mix) for mix in grid], axis=0)}
    labels = real.data.schema.nominal
    for name in settings["further_attributes"]:
        shares = np.max(further_shares(len(labels[name])), axis=0)
        largest[name] = np.rint(shares * len(real.data)).astype(int)
    return [
        f"Class {label!r} of {name} is mostly synthetic: its {n_real:,} real {kind} "
        f"become up to {size:,}. Its rates are far less certain than that number suggests."
        for name, sizes in largest.items()
        for code, (label, size) in enumerate(zip(labels[name], sizes, strict=True))
        if size > 5 * (n_real := int((real.data.column(name) == code).sum())) > 0
    ]
