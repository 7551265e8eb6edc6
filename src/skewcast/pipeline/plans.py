"""Which files a config asks for, and the settings behind each.

A costly file is named by its fingerprint. Its rule finds its settings by that name, so studies
and variants that need the same file share it, and results of different settings never mix.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from skewcast.config.imbalance import ImbalanceConfig
from skewcast.config.schema import Config
from skewcast.data.bundled import bundled_sha256, file_sha256
from skewcast.imbalance import grid
from skewcast.imbalance.attributes import attributes, roles
from skewcast.imbalance.design import Design
from skewcast.pipeline.fingerprints import code, fingerprint

DATASET = "results/cache/datasets/{key}.npz"
NEIGHBORS = "results/cache/neighbors/{key}.npz"
SEED_COUNTS = "results/cache/counts/{key}/seed_{seed}.npz"
DATASET_FOLDER = "results/imbalance/datasets/seed_{seed}/{distribution}_{permutation}/p_{p}"
STAMP = "results/cache/stamps/{study}/{key}"

DATASET_STEPS = ("mutate", "split", "fit", "score")


@dataclass(frozen=True)
class Task:
    """The inputs and settings of the jobs that have one fingerprint."""

    key: str
    inputs: dict[str, str]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Gathering(Task):
    """A job that stores the results of many others."""

    parts: list[str]
    parts_key: str


class Planner:
    """Hands out paths, and remembers the task behind each."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._tasks: dict[str, Task] = {}
        self._datasets: dict[str, str] = {}

    def __getitem__(self, key: str) -> Task:
        return self._tasks[key]

    def add(self, script: str, inputs: dict[str, str], settings: dict[str, Any]) -> Task:
        """Inputs are named by their fingerprints, so the new one covers all that lies upstream."""
        key = fingerprint(code(script), inputs, settings)
        return self._tasks.setdefault(key, Task(key, inputs, settings))

    def dataset(self, name: str) -> str:
        """The path of a prepared dataset. It follows the file's content, not its place or age."""
        if name not in self._datasets:
            definition, inputs = self.config.datasets[name], {}
            if definition.file is None:
                content = bundled_sha256(str(definition.bundled))
            elif Path(definition.file).is_file():
                content, inputs = file_sha256(definition.file), {"file": definition.file}
            else:
                content, inputs = "missing", {"file": definition.file}
            settings = definition.model_dump(exclude={"file"})
            key = fingerprint(code("prepare"), content, settings)
            self._tasks[key] = Task(key, inputs, settings)
            self._datasets[name] = DATASET.format(key=key)
        return self._datasets[name]

    def imbalance(self, settings: ImbalanceConfig) -> Gathering:
        """The job that gathers the counts of a whole grid."""
        protected = [item.name for item in self.config.datasets[settings.dataset].protected]
        mutated = roles(protected, settings.share_attribute, settings.distribution_attribute)
        attributes(protected, mutated)  # Refuses names that clash.
        seeds = grid.seeds(settings.seeds)
        if settings.jobs == "batched":
            task = self._grid(settings)
            parts = [SEED_COUNTS.format(key=task.key, seed=seed) for seed in seeds]
        else:
            task = self.dataset_step(settings, "score")
            parts = [f"{folder}/counts.npz" for folder in self._dataset_folders(settings, seeds)]
        inputs, recorded = {"dataset": self.dataset(settings.dataset)}, settings.model_dump()
        key = fingerprint(code("collect"), task.key, recorded)
        return Gathering(key, inputs, recorded, parts, task.key)

    def dataset_step(self, settings: ImbalanceConfig, step: str) -> Task:
        """A step of `jobs: per_dataset`, with the fingerprints of the steps before it."""
        earlier = DATASET_STEPS[: DATASET_STEPS.index(step)]
        design = _design(settings)
        if "split" not in earlier:
            del design["classifier"]
        before = {name: self.dataset_step(settings, name).key for name in earlier}
        inputs = self._grid_inputs(settings)
        return self.add(step, inputs, {"design": design, "fingerprints": before})

    def _grid(self, settings: ImbalanceConfig) -> Task:
        axes = settings.model_dump(include={"distributions", "shares"})
        return self.add("grid", self._grid_inputs(settings), {"design": _design(settings), **axes})

    def _grid_inputs(self, settings: ImbalanceConfig) -> dict[str, str]:
        inputs, sampler = {"dataset": self.dataset(settings.dataset)}, settings.sampler
        if sampler.name == "smote" and settings.protocol == "mutate_first":
            search = {"k": sampler.neighbors, "distance": sampler.distance}
            task = self.add(
                "neighbors", inputs, {"attribute": settings.distribution_attribute, **search}
            )
            return {**inputs, "neighbors": NEIGHBORS.format(key=task.key)}
        return inputs

    def _dataset_folders(self, settings: ImbalanceConfig, seeds: list[int]) -> list[str]:
        mutated = self.config.datasets[settings.dataset].attribute(settings.distribution_attribute)
        return [
            DATASET_FOLDER.format(seed=seed, p=p, **mix._asdict())
            for seed in seeds
            for mix in grid.mixes(settings.distributions, mutated.n_classes or 0)
            for p in settings.shares
        ]


def _design(settings: ImbalanceConfig) -> dict[str, Any]:
    return settings.model_dump(include={field.name for field in fields(Design)})
