"""The ways to bring each class of the distribution attribute to its size."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skewcast.data.datasets.dataset import Dataset, Rows, concatenate
from skewcast.studies.imbalance.mutation.own_sampler import by_import_path
from skewcast.studies.imbalance.mutation.smote import synthesize
from skewcast.studies.imbalance.mutation.source import Partition, Source
from skewcast.studies.imbalance.settings import Settings, splits_first


class Sampler(NamedTuple):
    label: str
    resize: Callable[[Partition, Rows, np.random.Generator], Dataset]
    """Makes the new rows, from the real ones and each class's wanted size."""
    interpolates: bool = False
    """Whether it makes new rows between a row and its `sampler.neighbors` nearest."""
    shares_neighbors: bool = False
    """Whether it reads `Partition.neighbors`, which the workflow then finds once for all jobs."""


def smote(real: Partition, sizes: Rows, rng: np.random.Generator) -> Dataset:
    parts = []
    for members, neighbors, size in zip(real.classes, real.neighbors, sizes, strict=True):
        if size > len(members):
            parts += [members, synthesize(members, neighbors, size - len(members), rng)]
        else:
            parts.append(members.take(rng.choice(len(members), size, replace=False, shuffle=False)))
    return concatenate(parts)


def smotenc(real: Partition, sizes: Rows, rng: np.random.Generator) -> Dataset:
    from imblearn.over_sampling import SMOTENC, RandomOverSampler

    n_numeric = real.data.numeric.shape[1]
    nominal = list(range(n_numeric, n_numeric + real.data.codes.shape[1]))

    def grower(n_rows: int, **options: Any) -> Any:
        if n_rows == 1 or not n_numeric:
            return RandomOverSampler(**options)
        return SMOTENC(nominal, k_neighbors=min(real.sampler["neighbors"], n_rows - 1), **options)

    return _with_imblearn(real, sizes, grower, rng)


def copies(real: Partition, sizes: Rows, rng: np.random.Generator) -> Dataset:
    from imblearn.over_sampling import RandomOverSampler

    return _with_imblearn(real, sizes, lambda _, **options: RandomOverSampler(**options), rng)


SAMPLERS = {
    "smote": Sampler("SMOTE", smote, interpolates=True, shares_neighbors=True),
    "smotenc": Sampler("SMOTENC", smotenc, interpolates=True),
    "random": Sampler("random sampling", copies),
}
"""The one list of samplers. docs/code.md says how to add one."""


def sampler_named(name: str) -> Sampler:
    return SAMPLERS.get(name) or Sampler(name, by_import_path)


def sampler_notes(source: Source, design: Settings) -> list[str]:
    """Say what is done instead, wherever the sampler cannot work as configured."""
    sampler = sampler_named(design["sampler"]["name"])
    k = design["sampler"]["neighbors"]
    places = [" among the training rows", " among the test rows"] if splits_first(design) else [""]
    notes = []
    if sampler.resize is smotenc and not source.training.schema.numeric:
        notes.append("SMOTENC needs a numeric predictor. There is none, so classes grow by copies.")
    if design["sampler"]["distance"] != "heom" and not sampler.shares_neighbors:
        notes.append(f"sampler.distance has no effect on {sampler.label}.")
    if k != 5 and not sampler.interpolates:
        notes.append(f"sampler.neighbors has no effect on {sampler.label}.")
    for real, place in zip(source.partitions, places, strict=True):
        labels = real.data.schema.nominal[real.attribute]
        for label, size in zip(labels, map(len, real.classes), strict=True):
            start = f"Class {label!r} of {real.attribute} has"
            if size == 0:
                notes.append(f"{start} no rows{place}, so it stays empty there.")
            elif size == 1:
                notes.append(f"{start} one row{place}, so it grows by copies of that row.")
            elif size <= k and sampler.interpolates:
                notes.append(f"{start} {size} rows{place}, so {sampler.label} uses k = {size - 1}.")
    return notes


def _with_imblearn(
    real: Partition, sizes: Rows, grower: Callable[..., Any], rng: np.random.Generator
) -> Dataset:
    """Shrink classes at random, and grow each with the over-sampler that `grower` builds for it."""
    from imblearn.under_sampling import RandomUnderSampler
    from sklearn import config_context

    data = real.data
    state = int(rng.integers(2**31))
    rows = np.hstack([data.numeric, data.codes])
    classes = data.column(real.attribute)
    current = np.bincount(classes, minlength=len(sizes))
    for code in np.flatnonzero(sizes > current):
        sampler = grower(
            int(current[code]), sampling_strategy={code: sizes[code]}, random_state=state
        )
        with config_context(working_memory=64):  # The neighbour search would take gigabytes.
            rows, classes = sampler.fit_resample(rows, classes)
    if smaller := {code: sizes[code] for code in np.flatnonzero(sizes < current)}:
        sampler = RandomUnderSampler(sampling_strategy=smaller, random_state=state)
        rows, classes = sampler.fit_resample(rows, classes)
    numeric, codes = np.hsplit(rows, [data.numeric.shape[1]])
    return Dataset(data.schema, np.ascontiguousarray(numeric), codes.astype(np.int16))
