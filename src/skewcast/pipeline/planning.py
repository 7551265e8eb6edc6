"""Work out which costly files a config asks for, and the settings behind each of them.

A costly file has a fingerprint, called its `key`, in its path, and its rule looks up the settings
by that key. Studies and variants that need the same file therefore share it, and results of
different settings never mix.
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
    """One run of a task's rule, such as one seed or one repeat."""

    key: str
    wildcards: Mapping[str, object]
    """The values of the rule's wildcards, other than `key`."""


class Task(NamedTuple):
    """The rule, inputs and settings that all jobs with one key have in common."""

    rule: str
    """The name of the rule, which is also the name of its script."""
    key: str
    needs: Mapping[str, str]
    """For each named input of the rule, the key of the task that makes it."""
    settings: Mapping[str, object]
    """The values that the rule receives as params."""
    file: str | None = None
    """The path of the user's data file that the jobs read, if there is one."""
    environment: str = "environment"
    """The name of the conda environment, which is a file in envs/."""

    def jobs(self, **values: Iterable[object]) -> list[Job]:
        """Return a job for each combination of the given wildcard values."""
        return [
            Job(self.key, dict(zip(values, each, strict=True)))
            for each in product(*values.values())
        ]


@dataclass(frozen=True)
class StudyPlan:
    """The jobs of a study, and how the rule `collect_study` gathers their results in one file."""

    collector: str
    """The import path of a function that makes a `Collected` from the inputs and params."""
    inputs: Mapping[str, Sequence[Job]]
    params: Mapping[str, object]
    dataset_steps: Mapping[str, Task] = field(default_factory=dict)
    """The tasks mutate, split, fit and score, if the study uses the first paper's rules."""
    cases: Mapping[str, "StudyPlan"] = field(default_factory=dict)
    """The plans of the studies whose stored results this study gathers, by study name."""
    check: Callable[[], None] = field(default=lambda: None)
    """A function that raises an error if the study cannot be computed.

    It is called only before computing, so that an existing stored result stays usable.
    """

    @cached_property
    def key(self) -> str:
        """The fingerprint of the plan, which the stored result records to show what made it."""
        tasks = {name: sorted({job.key for job in jobs}) for name, jobs in self.inputs.items()}
        collecting = code("collect", modules=(self.collector.rpartition(".")[0],))
        cases = [plan.key for plan in self.cases.values()]
        return fingerprint(collecting, tasks, self.params, *cases)


class Planner:
    """Plan each study when it is first asked for, and remember the task behind each key."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._plans: dict[str, StudyPlan] = {}
        self._tasks: dict[str, Task] = {}

    def plan(self, study: str) -> StudyPlan:
        """Return the plan of a study, or of a comparison case named `comparison/<name>`."""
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
        """Return the task with this key, planning one study after another until it is found.

        A job on a cluster knows only its key, and not the study that asked for it.
        """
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
        """Register a task and return it.

        The task's key covers the keys in `needs`, and through them everything upstream. `named`
        holds the import paths of code that the script loads at run time, such as a user's
        classifier or a study's experiment.
        """
        key = fingerprint(code(rule, modules=named), needs, settings, list(map(own_code, named)))
        return self._tasks.setdefault(key, Task(rule, key, needs, settings, None, environment))

    def dataset(self, definition: DatasetConfig) -> str:
        """Register the task that prepares a dataset, and return its key.

        The key depends on the content of the data file, and not on its path or modification time.
        """
        file = definition.file
        settings = definition.model_dump(exclude={"file": True, "source": {"credit"}})
        key = fingerprint(code("prepare"), file and content_hash(file), settings)
        return self._tasks.setdefault(key, Task("prepare", key, {}, settings, file)).key

    def excerpt(self, datasets: Iterable[str], **sections: object) -> dict[str, object]:
        """Return the part of the config that a study reads, to be stored with its results."""
        used = {name: self.config.dataset(name) for name in datasets}
        return dict(to_jsonable_python({**sections, "datasets": used}))


@cache
def content_hash(file: str) -> str:
    """Return the hash of a data file or folder, or a placeholder if it is missing.

    A missing file is no error yet, because a stored result may make it unnecessary. Any job that
    needs the file reports it.
    """
    return file_sha256(file) if Path(file).is_file() or Path(file).is_dir() else f"missing: {file}"
