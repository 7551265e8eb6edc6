"""The attributes whose balance the study measures.

They are the protected columns, some of their intersections, and each of these combined with the
target.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skewcast._utils.errors import SkewcastError, listing
from skewcast._utils.own_code import imported
from skewcast.data.datasets.dataset import Schema
from skewcast.measures.counts import Floats, regroup
from skewcast.studies.imbalance.counts import Counts, Table
from skewcast.studies.imbalance.settings import Record


class Roles(NamedTuple):
    """The names of the mutated attributes and of their intersection.

    In the paper, `share` is sex, `distribution` is education, `further` is empty and `intersection`
    is sex_education.
    """

    share: str
    distribution: str
    further: tuple[str, ...]
    intersection: str

    @property
    def singles(self) -> list[str]:
        """The mutated attributes, without their intersection."""
        return [self.share, self.distribution, *self.further]

    @property
    def studied(self) -> list[str]:
        """The attributes that the tables and figures show: the singles and their intersection."""
        return [*self.singles, self.intersection]


def with_target(attribute: str) -> str:
    """Return the name of an attribute's combination with the target."""
    return f"{attribute}_target"


def roles(
    protected: Sequence[str], share: str, distribution: str, further: Sequence[str] = ()
) -> Roles:
    """Return the roles, naming the intersection by its columns in the order of `protected`."""
    in_order = sorted([share, distribution, *further], key=protected.index)
    return Roles(share, distribution, tuple(further), "_".join(in_order))


def attributes(protected: Sequence[str], mutated: Roles) -> dict[str, tuple[int, ...]]:
    """Map the name of each measured attribute to the indices of its columns in `protected`.

    The attributes are each protected column, the intersection of the share and distribution
    attributes, the intersection of all mutated columns, and the intersection of all columns.
    """
    combined = ([mutated.share, mutated.distribution], mutated.singles, protected)
    listed = [*([name] for name in protected), *combined]
    subsets = list(dict.fromkeys(tuple(sorted(map(protected.index, each))) for each in listed))
    names = ["_".join(protected[position] for position in subset) for subset in subsets]
    if len({*names, *map(with_target, names)}) < 2 * len(names):
        raise SkewcastError(
            f"The attribute names {listing(protected)} clash. Joining them with '_' or adding "
            "'_target' gives two attributes the same name. Give one of them another `name` in the "
            "config."
        )
    return dict(zip(names, subsets, strict=True))


def labels(protected: Sequence[str], mutated: Roles) -> dict[str, str]:
    """Map each attribute's name to its display name, such as "sex × race" for sex_race."""
    plain = {
        name: " × ".join(protected[position] for position in subset)
        for name, subset in attributes(protected, mutated).items()
    }
    return plain | {with_target(name): f"{label} × target" for name, label in plain.items()}


class GroupSizes(NamedTuple):
    """The sizes of one attribute's groups in the training rows of every dataset."""

    attribute: str
    subset: tuple[int, ...]
    """The indices of the attribute's columns among the protected columns."""
    sizes: Table
    """The number of rows, of shape (n_datasets, n_groups)."""
    count_empty: np.ndarray
    """For each group, whether it counts towards a balance measure when it has no rows."""


def roles_in(record: Record) -> Roles:
    """Return the roles of the attributes in a stored study."""
    settings = record["settings"]
    mutated = settings["share_attribute"], settings["distribution_attribute"]
    return roles(record["schema"]["protected"], *mutated, settings["further_attributes"])


def group_sizes(counts: Counts, record: Record) -> Iterator[GroupSizes]:
    """Yield the group sizes of each attribute, first without the target and then with it."""
    schema = Schema(**record["schema"])
    levels = schema.levels(schema.protected)
    convention = record["settings"]["scoring"]["empty_groups"]
    counted = np.full_like(counts.training[:1], convention == "count")
    if convention == "in_data":
        counted[0] = record["in_data"]
    for name, subset in attributes(schema.protected, roles_in(record)).items():
        training, (cells,) = (regroup(each, levels, subset) for each in (counts.training, counted))
        as_in_paper = convention == "paper" and len(subset) == 1
        yield GroupSizes(name, subset, training.sum(axis=-1), cells.any(axis=-1) | as_in_paper)
        with_outcomes = training.reshape(len(counts), -1)
        yield GroupSizes(with_target(name), subset, with_outcomes, cells.ravel() > 0)


def own_measures(counts: Counts, record: Record) -> dict[str, Floats]:
    """Compute the custom balance measures that the config names.

    The values are stored with the counts, so that an archive can be analysed without the user's
    code. Each key is `<measure>/<index>`, where the index is the attribute's position in the output
    of `group_sizes`.
    """
    return {
        f"{measure_name(path)}/{index}": own_balance(path, each.sizes, each.count_empty)
        for path in record["settings"]["measures"]
        for index, each in enumerate(group_sizes(counts, record))
    }


def measure_name(path: str) -> str:
    """Return the name of a custom balance measure, which is the last part of its import path."""
    return path.rpartition(".")[2]


def own_balance(path: str, sizes: np.ndarray, count_empty: np.ndarray) -> Floats:
    """Apply a custom balance measure to each dataset's group sizes.

    The value is NaN if a dataset has fewer than two groups, or if the result is not finite.
    """
    function = imported(path)
    values = np.full(len(sizes), np.nan)
    for index, row in enumerate(sizes.astype(float)):
        if len(groups := row[count_empty | (row > 0)]) > 1:
            try:
                values[index] = function(groups)
            except Exception as error:
                raise SkewcastError(
                    f"{path} failed on the group sizes {groups}: {error!r}."
                ) from error
    return np.where(np.isfinite(values), values, np.nan)
