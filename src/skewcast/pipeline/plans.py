"""Which costly files a config asks for, and the settings behind each.

Such a file is named by its fingerprint. Its rule finds its settings by that name, so studies and
variants that need the same file share it, and results of different settings never mix.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from skewcast.config.datasets import DatasetConfig
from skewcast.config.schema import Config
from skewcast.data.bundled import bundled_sha256, file_sha256
from skewcast.pipeline.fingerprints import code, fingerprint

STORED = {
    "imbalance": "results/imbalance/counts.npz",
    "robustness": "results/robustness/counts.npz",
    "adversarial": "results/adversarial/counts.parquet",
    "mitigation": "results/mitigation/counts.parquet",
}
"""Each study's costly result. All its tables and figures derive from this one file."""

COMPAS = "results/cache/compas/{key}.parquet"
DATASET = "results/cache/datasets/{key}.npz"
NEIGHBORS = "results/cache/neighbors/{key}.npz"
SEED_COUNTS = "results/cache/counts/{key}/seed_{seed}.npz"
ADVERSARIAL_RUN = "results/cache/adversarial/{key}/repeat_{repeat}.parquet"
MITIGATION_RUN = "results/cache/mitigation/{key}/repeat_{repeat}.parquet"
STAMP = "results/cache/stamps/{study}/{key}"
DATASET_FOLDER = "results/imbalance/datasets/seed_{seed}/{distribution}_{permutation}/p_{p}"


@dataclass(frozen=True)
class Task:
    """The inputs and settings of the jobs that have one fingerprint."""

    key: str
    inputs: dict[str, str]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Gathering:
    """The job that stores a study: the results of many others, in one file."""

    script: str
    parts: list[str]
    params: dict[str, Any]
    config: dict[str, Any]

    @property
    def key(self) -> str:
        return fingerprint(code(self.script), self.parts, self.params, self.config)


class Planner:
    """Hands out paths, and remembers the task behind each."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._tasks: dict[str, Task] = {}

    def __getitem__(self, key: str) -> Task:
        return self._tasks[key]

    def add(self, script: str, inputs: dict[str, str], settings: dict[str, Any]) -> Task:
        """Inputs are named by their fingerprints, so the new one covers all that lies upstream."""
        key = fingerprint(code(script), inputs, settings)
        return self._tasks.setdefault(key, Task(key, inputs, settings))

    def dataset(self, definition: DatasetConfig) -> str:
        """The path of a prepared dataset. It follows the file's content, not its age."""
        settings = definition.model_dump(exclude={"file"})
        if definition.bundled == "compas":
            fetched = self._reading("compas", definition.file, None, {})
            task = self.add("prepare", {"fetched": COMPAS.format(key=fetched.key)}, settings)
        else:
            bundled = None if definition.file else bundled_sha256(str(definition.bundled))
            task = self._reading("prepare", definition.file, bundled, settings)
        return DATASET.format(key=task.key)

    def excerpt(self, sections: set[str], datasets: Iterable[str]) -> dict[str, Any]:
        """The part of the config that a study reads, to be stored with its results."""
        used = {name: self.config.datasets[name].model_dump() for name in datasets}
        return {**self.config.model_dump(include=sections), "datasets": used}

    def _reading(
        self, script: str, file: str | None, bundled: str | None, settings: dict[str, Any]
    ) -> Task:
        """A task that reads a user's file, or else one with the hash `bundled`."""
        key = fingerprint(code(script), _content(file) if file else bundled, settings)
        return self._tasks.setdefault(key, Task(key, {"file": file} if file else {}, settings))


@cache
def _content(file: str) -> str:
    """Snakemake reports a missing file, and only if a job needs it."""
    return file_sha256(file) if Path(file).is_file() else f"missing: {file}"
