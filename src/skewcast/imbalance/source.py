"""The real rows that a seed's datasets are made from."""

from dataclasses import dataclass

import numpy as np

from skewcast.data.dataset import Dataset, Rows
from skewcast.imbalance.design import Design
from skewcast.imbalance.smote import nearest_neighbors
from skewcast.randomness import stream


class Side:
    """Rows that are mutated together, class by class of the distribution attribute."""

    def __init__(self, data: Dataset, design: Design, neighbors: list[Rows] | None = None) -> None:
        self.data = data
        self.classes = _by_class(data, design.distribution_attribute)
        self._sampler, self._neighbors = design.sampler, neighbors

    @property
    def neighbors(self) -> list[Rows]:
        if self._neighbors is None:
            k, distance = self._sampler["neighbors"], self._sampler["distance"]
            self._neighbors = [nearest_neighbors(rows, k, distance) for rows in self.classes]
        return self._neighbors


@dataclass(frozen=True)
class Source:
    sides: list[Side]
    """One side for all rows, or, when the split comes first, a training and a test side."""
    rare_class: int
    """The class of the share attribute whose share is p."""

    @property
    def training(self) -> Dataset:
        return self.sides[0].data

    @property
    def population(self) -> Dataset:
        """The unmutated rows on which every model is also scored."""
        return self.sides[-1].data


def build_source(
    data: Dataset, design: Design, seed: int, neighbors: list[Rows] | None = None
) -> Source:
    """`neighbors`, from `class_neighbors`, spare the search unless the split comes first."""
    sizes = np.bincount(data.column(design.share_attribute))
    rare_class = int(np.where(sizes > 0, sizes, len(data)).argmin())
    if not design.splits_first:
        return Source([Side(data, design, neighbors)], rare_class)
    held_out = _held_out(data, design, seed)
    sides = [Side(data.take(np.flatnonzero(rows)), design) for rows in (~held_out, held_out)]
    return Source(sides, rare_class)


def class_neighbors(data: Dataset, attribute: str, k: int, distance: str) -> list[Rows]:
    return [nearest_neighbors(members, k, distance) for members in _by_class(data, attribute)]


def small_class_notes(source: Source, design: Design) -> list[str]:
    """Where a class is too small for SMOTE as configured, what is done instead."""
    k, notes = design.sampler["neighbors"], []
    places = [" among the training rows", " among the test rows"] if design.splits_first else [""]
    for side, place in zip(source.sides, places, strict=True):
        labels = side.data.schema.nominal[design.distribution_attribute]
        for label, size in zip(labels, map(len, side.classes), strict=True):
            start = f"Class {label!r} of {design.distribution_attribute} has"
            if size == 0:
                notes.append(f"{start} no rows{place}, so it stays empty there.")
            elif size == 1:
                notes.append(f"{start} one row{place}, so it grows by copies of that row.")
            elif size <= k and design.sampler["name"] != "random":
                notes.append(f"{start} {size} rows{place}, so SMOTE uses k = {size - 1}.")
    return notes


def _held_out(data: Dataset, design: Design, seed: int) -> np.ndarray:
    """A random test set, stratified so that a small class is on both sides wherever it can be."""
    rng = stream("hold out", seed)
    classes = data.column(design.distribution_attribute)
    held_out = np.zeros(len(data), dtype=bool)
    for code in np.unique(classes):
        rows = rng.permutation(np.flatnonzero(classes == code))
        count = min(max(round(design.test_fraction * len(rows)), 1), len(rows) - 1)
        held_out[rows[:count]] = True
    return held_out


def _by_class(data: Dataset, attribute: str) -> list[Dataset]:
    codes = range(len(data.schema.nominal[attribute]))
    return [data.take(np.flatnonzero(data.column(attribute) == code)) for code in codes]
