"""Which costly files a config asks for, and the settings behind each.

Such a file has a fingerprint, its `key`, in its path. Its rule finds its settings by that key, so
studies and variants that need the same file share it, and results of different settings never mix.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from skewcast._utils.errors import SkewcastError
from skewcast.data.datasets.definition import DatasetConfig
from skewcast.pipeline.config import Config, invalid
from skewcast.pipeline.fingerprints import code, fingerprint, own_code
from skewcast.pipeline.registry import STUDIES
from skewcast.storage.files import file_sha256


class Job(NamedTuple):
    key: str
    wildcards: Mapping[str, object]
    """The values of all its wildcards but the key."""


class Task(NamedTuple):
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
    environment: str = "environment"
    """Its conda environment, under envs/."""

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
    check: Callable[[], None] = field(default=lambda: None)
    """Refuses what keeps it from being computed, although a stored result could be used."""

    @cached_property
    def key(self) -> str:
        """The stored file records it, as the proof of what it fits."""
        tasks = {name: sorted({job.key for job in jobs}) for name, jobs in self.inputs.items()}
        collecting = code("collect", modules=(self.collector.rpartition(".")[0],))
        cases = [plan.key for plan in self.cases.values()]
        return fingerprint(collecting, tasks, self.params, *cases)


class Planner:
    """Plans a study when it is first asked for, and remembers the task behind each key."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._plans: dict[str, StudyPlan] = {}
        self._tasks: dict[str, Task] = {}

    def plan(self, study: str) -> StudyPlan:
        key, is_case, _ = study.partition("/")
        if key not in self._plans:
            plan = import_module(f"{STUDIES[key].package}.plan").plan
            try:
                self._plans[key] = plan(getattr(self.config, key), self)
            except ValueError as error:
                raise invalid(error) from None
        if is_case and study not in self._plans[key].cases:
            raise SkewcastError(f"{study} is not among the config's {key}.cases.")
        return self._plans[key].cases[study] if is_case else self._plans[key]

    def __getitem__(self, key: str) -> Task:
        """A job on a cluster knows only its key, and not the study that asked for it."""
        for study in STUDIES:
            if key not in self._tasks:
                with suppress(SkewcastError):
                    self.plan(study)
        return self._tasks[key]

    def add(
        self,
        rule: str,
        needs: Mapping[str, str],
        settings: Mapping[str, object],
        *named: str,
        environment: str = "environment",
    ) -> Task:
        """Register a task. Its key includes the keys that it needs, and so all that lies upstream.

        `named` are the import paths of code that its script runs: a user's, or an experiment.
        """
        key = fingerprint(code(rule, modules=named), needs, settings, list(map(own_code, named)))
        return self._tasks.setdefault(key, Task(rule, key, needs, settings, None, environment))

    def dataset(self, definition: DatasetConfig) -> str:
        """The key of a prepared dataset. It follows the file's content, not its age."""
        file = definition.file
        settings = definition.model_dump(exclude={"file": True, "source": {"credit"}})
        key = fingerprint(code("prepare"), file and content_hash(file), settings)
        return self._tasks.setdefault(key, Task("prepare", key, {}, settings, file)).key

    def excerpt(self, datasets: Iterable[str], **sections: object) -> dict[str, object]:
        """The part of the config that a study reads, to be stored with its results."""
        used = {name: self.config.dataset(name) for name in datasets}
        return dict(to_jsonable_python({**sections, "datasets": used}))


@cache
def content_hash(file: str) -> str:
    """A missing file is reported by the job that needs it, if there is one."""
    return file_sha256(file) if Path(file).is_file() or Path(file).is_dir() else f"missing: {file}"
