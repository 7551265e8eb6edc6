"""The files of a single dataset, and the steps `mutate` and `split` that write them.

Each file records a fingerprint of the settings and code that produced it, and each step checks the
fingerprints of its inputs. Files from different settings therefore cannot be mixed, even if
Snakemake's own metadata is lost.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.datasets.dataset import Dataset
from skewcast.storage.results import check_fingerprint
from skewcast.studies.imbalance.grid import DISTRIBUTIONS, Identity, Mix, mixes, name_of
from skewcast.studies.imbalance.mutation import pools
from skewcast.studies.imbalance.mutation.source import Source, load_source
from skewcast.studies.imbalance.per_dataset.parquet import read_columns, write_columns
from skewcast.studies.imbalance.settings import Settings

Labels = dict[str, list[str]]
"""The categories of each nominal column, in the order of their integer codes."""


class DatasetFiles(NamedTuple):
    """A reader and writer for the Parquet files in one dataset's folder."""

    folder: Path
    identity: Identity
    source: Source
    design: Settings
    fingerprints: dict[str, str]
    """The current fingerprint of each step, by the step's name."""

    def read(self, name: str, step: str, labels: Labels) -> dict[str, np.ndarray]:
        """Read a file's columns, checking that the current version of `step` wrote it."""
        path = self.folder / f"{name}.parquet"
        columns, metadata = read_columns(path, labels)
        check_fingerprint(path, metadata, self.fingerprints[step])
        return columns

    def write(self, name: str, columns: dict[str, np.ndarray], step: str, labels: Labels) -> None:
        """Write columns to a file, with the dataset's identity and the fingerprint of `step`."""
        metadata = {"fingerprint": self.fingerprints[step], **self.identity._asdict()}
        write_columns(self.folder / f"{name}.parquet", columns, labels, metadata)

    def read_dataset(self, name: str, step: str) -> Dataset:
        schema = self.source.training.schema
        columns = self.read(name, step, schema.nominal)
        codes = np.column_stack([columns[each] for each in schema.nominal])
        numeric = np.reshape([columns[each] for each in schema.numeric], (-1, len(codes)))
        return Dataset(schema, np.ascontiguousarray(numeric.T), codes)

    def write_dataset(self, name: str, data: Dataset, step: str) -> None:
        names = [*data.schema.numeric, *data.schema.nominal]
        columns = dict(zip(names, [*data.numeric.T, *data.codes.T], strict=True))
        self.write(name, columns, step, data.schema.nominal)


def dataset_files(snakemake: Any) -> DatasetFiles:
    """Return the files of the dataset that a Snakemake job's wildcards identify."""
    design = snakemake.params.settings["design"]
    path = snakemake.wildcards
    source = load_source(snakemake.input, design, int(path.seed))
    distribution, _, permutation = path.mix.rpartition("_")
    listed = {name_of(each): each for each in [*DISTRIBUTIONS, *design["distributions"]]}
    if distribution not in listed:
        raise SkewcastError(f"There is no distribution {distribution!r}. Known: {listing(listed)}.")
    known = mixes([listed[distribution]], len(source.partitions[0].classes))
    if Mix(distribution, int(permutation)) not in known:
        raise SkewcastError(f"{distribution} has only the permutations 0 to {len(known) - 1}.")
    identity = Identity(int(path.seed), distribution, int(permutation), float(path.p))
    folder = Path(snakemake.output[0]).parent
    return DatasetFiles(folder, identity, source, design, snakemake.params.fingerprints)


def mutate(files: DatasetFiles) -> None:
    """Make the mutated dataset, and write it to mutated.parquet."""
    seed, distribution, permutation, _ = files.identity
    pool = pools.make_pool(files.source, files.design, seed, Mix(distribution, permutation))
    mutated = pool.data.take(pools.mutate(pool, files.identity))
    files.write_dataset("mutated", mutated, "mutate")


def split(files: DatasetFiles) -> None:
    """Split the mutated dataset into training.parquet and test.parquet."""
    data = files.read_dataset("mutated", "mutate")
    pool = pools.pool_of(data, files.source, files.design)
    parts = pools.split(np.arange(len(data)), pool, files.design, files.identity)
    files.write_dataset("training", data.take(parts.training), "split")
    files.write_dataset("test", data.take(parts.test), "split")
