"""Which costly files a config asks for, and the settings behind each.

Such a file has a fingerprint, its `key`, in its path. Its rule finds its settings by that key, so
studies and variants that need the same file share it, and results of different settings never mix.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from skewcast.data.bundled import bundled_sha256, file_sha256
from skewcast.data.definition import DatasetConfig
from skewcast.studies.config import Config
from skewcast.studies.fingerprints import code, fingerprint, own_code


class Job(NamedTuple):
    key: str
    wildcards: Mapping[str, object]
    """The values of all its wildcards but the key."""


@dataclass(frozen=True)
class Task:
    """What the jobs with one fingerprint are to do."""

    rule: str
    """The name of their rule, and of its script."""
    key: str
    needs: Mapping[str, str]
    """The keys of the tasks whose outputs they read, by input."""
    settings: Mapping[str, object]
    """Their rule's params."""
    file: str | None = None
    """A user's file that they read."""

    def jobs(self, **values: Iterable[object]) -> list[Job]:
        """One for each combination of the wildcards' values."""
        return [
            Job(self.key, dict(zip(values, each, strict=True)))
            for each in product(*values.values())
        ]


@dataclass(frozen=True)
class StudyPlan:
    """The jobs of a study, and how the rule `collect_study` gathers their results in one file."""

    collector: str
    """The import path of a function from the inputs' files and the params to a `Collected`."""
    inputs: Mapping[str, Sequence[Job]]
    params: Mapping[str, object]
    dataset_steps: Mapping[str, Task] = field(default_factory=dict)
    """Mutate, split, fit and score, for a study that the first paper's rules serve."""
    cases: Mapping[str, "StudyPlan"] = field(default_factory=dict)
    """The studies whose stored files it gathers, by key."""
    refusal: str = ""
    """Why it cannot be computed, if the config suits only the other studies."""

    @cached_property
    def key(self) -> str:
        """The stored file records it, as the proof of what it fits."""
        tasks = {name: sorted({job.key for job in jobs}) for name, jobs in self.inputs.items()}
        collecting = code("collect", modules=(self.collector.rpartition(".")[0],))
        cases = [plan.key for plan in self.cases.values()]
        return fingerprint(collecting, tasks, self.params, *cases)


class Planner:
    """Hands out keys, and remembers the task behind each."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._tasks: dict[str, Task] = {}

    def __getitem__(self, key: str) -> Task:
        return self._tasks[key]

    def add(
        self, rule: str, needs: Mapping[str, str], settings: Mapping[str, object], *own: str
    ) -> Task:
        """Register a task. Its key includes the keys that it needs, and so all that lies upstream.

        `own` are the import paths of a user's code that it runs.
        """
        key = fingerprint(code(rule), needs, settings, list(map(own_code, own)))
        return self._tasks.setdefault(key, Task(rule, key, needs, settings))

    def dataset(self, definition: DatasetConfig) -> str:
        """The key of a prepared dataset. It follows the file's content, not its age."""
        settings = {"definition": definition.model_dump(exclude={"file"})}
        if definition.bundled == "compas":
            fetched = self._reading("compas", definition.file, None, {})
            return self.add("prepare", {"fetched": fetched.key}, settings).key
        bundled = None if definition.file else bundled_sha256(str(definition.bundled))
        return self._reading("prepare", definition.file, bundled, settings).key

    def excerpt(self, sections: set[str], datasets: Iterable[str]) -> dict[str, object]:
        """The part of the config that a study reads, to be stored with its results."""
        used = {name: self.config.datasets[name].model_dump() for name in datasets}
        return {**self.config.model_dump(include=sections), "datasets": used}

    def _reading(
        self, rule: str, file: str | None, bundled: str | None, settings: Mapping[str, object]
    ) -> Task:
        """A task that reads a user's file, or else one with the hash `bundled`."""
        key = fingerprint(code(rule), content_hash(file) if file else bundled, settings)
        return self._tasks.setdefault(key, Task(rule, key, {}, settings, file))


@cache
def content_hash(file: str) -> str:
    """A missing file is reported by the job that needs it, if there is one."""
    return file_sha256(file) if Path(file).is_file() or Path(file).is_dir() else f"missing: {file}"
