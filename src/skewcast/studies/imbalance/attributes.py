"""The attributes whose balance the study measures: single, intersectional, and with the target."""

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
    """The names of the mutated attributes. In the paper: sex, education and sex_education."""

    share: str
    distribution: str
    further: tuple[str, ...]
    intersection: str

    @property
    def singles(self) -> list[str]:
        return [self.share, self.distribution, *self.further]

    @property
    def studied(self) -> list[str]:
        """The attributes in the tables and figures."""
        return [*self.singles, self.intersection]


def with_target(attribute: str) -> str:
    return f"{attribute}_target"


def roles(
    protected: Sequence[str], share: str, distribution: str, further: Sequence[str] = ()
) -> Roles:
    in_order = sorted([share, distribution, *further], key=protected.index)
    return Roles(share, distribution, tuple(further), "_".join(in_order))


def attributes(protected: Sequence[str], mutated: Roles) -> dict[str, tuple[int, ...]]:
    """Each protected attribute, the first two mutated ones, all mutated ones, and all of them.

    Each is given as positions in `protected`.
    """
    combined = ([mutated.share, mutated.distribution], mutated.singles, protected)
    listed = [*([name] for name in protected), *combined]
    subsets = list(dict.fromkeys(tuple(sorted(map(protected.index, each))) for each in listed))
    names = ["_".join(protected[position] for position in subset) for subset in subsets]
    if len({*names, *map(with_target, names)}) < 2 * len(names):
        raise SkewcastError(
            f"Joined by '_' and with '_target', the names {listing(protected)} give two attributes "
            "the same name. Give one of them another `name` in the config."
        )
    return dict(zip(names, subsets, strict=True))


def labels(protected: Sequence[str], mutated: Roles) -> dict[str, str]:
    """How each attribute reads to a person: sex × race for sex_race."""
    plain = {
        name: " × ".join(protected[position] for position in subset)
        for name, subset in attributes(protected, mutated).items()
    }
    return plain | {with_target(name): f"{label} × target" for name, label in plain.items()}


class GroupSizes(NamedTuple):
    attribute: str
    subset: tuple[int, ...]
    sizes: Table
    count_empty: np.ndarray
    """By group: whether it counts if it has no rows."""


def roles_in(record: Record) -> Roles:
    settings = record["settings"]
    mutated = settings["share_attribute"], settings["distribution_attribute"]
    return roles(record["schema"]["protected"], *mutated, settings["further_attributes"])


def group_sizes(counts: Counts, record: Record) -> Iterator[GroupSizes]:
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
    """The values of the config's own measures, by `<measure>/<place in group_sizes>`."""
    return {
        f"{measure_name(path)}/{place}": own_balance(path, each.sizes, each.count_empty)
        for path in record["settings"]["measures"]
        for place, each in enumerate(group_sizes(counts, record))
    }


def measure_name(path: str) -> str:
    return path.rpartition(".")[2]


def own_balance(path: str, sizes: np.ndarray, count_empty: np.ndarray) -> Floats:
    """A user's function of one dataset's group sizes, for each row of `sizes`."""
    function = imported(path)
    values = np.full(len(sizes), np.nan)
    for index, row in enumerate(sizes.astype(float)):
        if len(groups := row[count_empty | (row > 0)]) > 1:
            try:
                values[index] = function(groups)
            except Exception as error:
                raise SkewcastError(f"{path} failed on the sizes {groups}: {error!r}.") from error
    return np.where(np.isfinite(values), values, np.nan)
