"""Samplers, which grow or shrink each category of the distribution attribute to a size."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skewcast.data.datasets.dataset import Dataset, Rows, concatenate
from skewcast.studies.imbalance.mutation.own_sampler import by_import_path
from skewcast.studies.imbalance.mutation.smote import synthesize
from skewcast.studies.imbalance.mutation.source import Partition, Source
from skewcast.studies.imbalance.settings import Settings, splits_first


class Sampler(NamedTuple):
    """A way to resize categories, with the facts about it that the workflow needs."""

    label: str
    """The sampler's name in messages."""
    resize: Callable[[Partition, Rows, np.random.Generator], Dataset]
    """The function that resamples a partition, given the size wanted for each category."""
    interpolates: bool = False
    """Whether new rows lie between a real row and one of its nearest neighbours."""
    shares_neighbors: bool = False
    """Whether it uses `Partition.neighbors`, which the workflow can find once for all jobs."""


def smote(real: Partition, sizes: Rows, rng: np.random.Generator) -> Dataset:
    """Grow categories by SMOTE, and shrink them by sampling without replacement."""
    parts = []
    for members, neighbors, size in zip(real.classes, real.neighbors, sizes, strict=True):
        if size > len(members):
            parts += [members, synthesize(members, neighbors, size - len(members), rng)]
        else:
            parts.append(members.take(rng.choice(len(members), size, replace=False, shuffle=False)))
    return concatenate(parts)


def smotenc(real: Partition, sizes: Rows, rng: np.random.Generator) -> Dataset:
    """Grow categories with imbalanced-learn's SMOTENC, or by copies where it cannot work."""
    from imblearn.over_sampling import SMOTENC, RandomOverSampler

    n_numeric = real.data.numeric.shape[1]
    nominal = list(range(n_numeric, n_numeric + real.data.codes.shape[1]))

    def grower(n_rows: int, **options: Any) -> Any:
        if n_rows == 1 or not n_numeric:
            return RandomOverSampler(**options)
        return SMOTENC(nominal, k_neighbors=min(real.sampler["neighbors"], n_rows - 1), **options)

    return _with_imblearn(real, sizes, grower, rng)


def copies(real: Partition, sizes: Rows, rng: np.random.Generator) -> Dataset:
    """Grow categories by copying rows at random, and shrink them by dropping rows."""
    from imblearn.over_sampling import RandomOverSampler

    return _with_imblearn(real, sizes, lambda _, **options: RandomOverSampler(**options), rng)


SAMPLERS = {
    "smote": Sampler("SMOTE", smote, interpolates=True, shares_neighbors=True),
    "smotenc": Sampler("SMOTENC", smotenc, interpolates=True),
    "random": Sampler("random sampling", copies),
}
"""The built-in samplers, by their name in the config. docs/code.md explains how to add one."""


def sampler_named(name: str) -> Sampler:
    """Return a built-in sampler, or else treat the name as an import path."""
    return SAMPLERS.get(name) or Sampler(name, by_import_path)


def sampler_notes(source: Source, design: Settings) -> list[str]:
    """Return a note for each way in which the sampler cannot work as configured."""
    sampler = sampler_named(design["sampler"]["name"])
    k = design["sampler"]["neighbors"]
    phrases = [" among the training rows", " among the test rows"] if splits_first(design) else [""]
    notes = []
    if sampler.resize is smotenc and not source.training.schema.numeric:
        notes.append(
            "SMOTENC needs a numeric predictor. There is none, so categories grow by copies."
        )
    if design["sampler"]["distance"] != "heom" and not sampler.shares_neighbors:
        notes.append(f"sampler.distance has no effect on {sampler.label}.")
    if k != 5 and not sampler.interpolates:
        notes.append(f"sampler.neighbors has no effect on {sampler.label}.")
    for real, where in zip(source.partitions, phrases, strict=True):
        labels = real.data.schema.nominal[real.attribute]
        for label, size in zip(labels, map(len, real.classes), strict=True):
            start = f"Class {label!r} of {real.attribute} has"
            if size == 0:
                notes.append(f"{start} no rows{where}, so it stays empty there.")
            elif size == 1:
                notes.append(f"{start} one row{where}, so it grows by copies of that row.")
            elif size <= k and sampler.interpolates:
                notes.append(f"{start} {size} rows{where}, so {sampler.label} uses k = {size - 1}.")
    return notes


def _with_imblearn(
    real: Partition, sizes: Rows, grower: Callable[..., Any], rng: np.random.Generator
) -> Dataset:
    """Resize the categories with imbalanced-learn.

    `grower` builds the over-sampler for a category from its number of rows. Categories that are too
    large are shrunk at random.
    """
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
        # Without this limit, the search for neighbours would use gigabytes of memory.
        with config_context(working_memory=64):
            rows, classes = sampler.fit_resample(rows, classes)
    if smaller := {code: sizes[code] for code in np.flatnonzero(sizes < current)}:
        sampler = RandomUnderSampler(sampling_strategy=smaller, random_state=state)
        rows, classes = sampler.fit_resample(rows, classes)
    numeric, codes = np.hsplit(rows, [data.numeric.shape[1]])
    return Dataset(data.schema, np.ascontiguousarray(numeric), codes.astype(np.int16))
