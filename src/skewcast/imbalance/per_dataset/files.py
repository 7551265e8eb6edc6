"""One dataset's files, which a user can open, and the steps `mutate` and `split` that make them.

Each file records a fingerprint of the settings and code behind it. A step checks its inputs'
fingerprints, so files of different settings cannot mix even if Snakemake's own records are lost.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from skewcast.data.dataset import Dataset
from skewcast.imbalance.design import Design
from skewcast.imbalance.grid import Identity, Mix
from skewcast.imbalance.mutation import pools
from skewcast.imbalance.mutation.source import Source
from skewcast.storage import check_fingerprint, read_frame, write_frame


@dataclass(frozen=True)
class DatasetFiles:
    folder: Path
    identity: Identity
    source: Source
    design: Design
    fingerprints: dict[str, str]
    """By step."""

    def read(self, name: str, step: str) -> pd.DataFrame:
        path = self.folder / f"{name}.parquet"
        frame, metadata = read_frame(path)
        check_fingerprint(path, metadata, self.fingerprints[step])
        return frame

    def read_dataset(self, name: str, step: str) -> Dataset:
        return Dataset.from_frame(self.read(name, step), self.source.training.schema)

    def write(self, name: str, frame: pd.DataFrame, step: str) -> None:
        metadata = {"fingerprint": self.fingerprints[step], **self.identity._asdict()}
        write_frame(self.folder / f"{name}.parquet", frame, metadata)


def mutate(files: DatasetFiles) -> None:
    seed, distribution, permutation, _ = files.identity
    pool = pools.make_pool(files.source, files.design, seed, Mix(distribution, permutation))
    mutated = pool.data.take(pools.mutate(pool, files.identity))
    files.write("mutated", mutated.to_frame(), "mutate")


def split(files: DatasetFiles) -> None:
    data = files.read_dataset("mutated", "mutate")
    pool = pools.pool_of(data, files.source, files.design)
    parts = pools.split(np.arange(len(data)), pool, files.design, files.identity)
    files.write("training", data.take(parts.training).to_frame(), "split")
    files.write("test", data.take(parts.test).to_frame(), "split")
