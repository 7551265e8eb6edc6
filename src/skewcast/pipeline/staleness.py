"""Whether a file with a fixed path still fits the config, judged by what the file itself records.

Snakemake's own records do not survive an archive or a copy, and without them only a newer input
makes it run a job again. So such a job has `TRIGGER` as an input, which is made newer than an
outdated file, and is otherwise marked as ancient.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from skewcast._utils.errors import SkewcastError
from skewcast.pipeline.config import validate
from skewcast.pipeline.planning import StudyPlan, content_hash
from skewcast.storage.files import write_text
from skewcast.storage.results import Metadata, read_metadata
from skewcast.storage.sharing import origins_in, shareable

TRIGGER = Path(".snakemake", "skewcast.trigger")


def make_trigger_newer_than(outdated: Path | None) -> None:
    if not TRIGGER.exists() or (outdated and TRIGGER.stat().st_mtime <= outdated.stat().st_mtime):
        rewrite_trigger()


def rewrite_trigger() -> None:
    """Snakemake passes over a touched input whose content is the same."""
    write_text(TRIGGER, str(time.time_ns()))


def outdated_study(stored: Path, plan: StudyPlan) -> Path | None:
    """A study's stored result if it does not fit `plan`, or the folder from which it is gone."""
    if not stored.exists():
        return stored.parent if stored.parent.exists() else None
    record = _record_of(stored)
    if record is None or record.get("plan") == plan.key:
        return None
    # Someone who has only the archive cannot refit, so for them equal settings have to do.
    lacks_data = any(not Path(file).exists() for file in _data_files(plan).values())
    return None if lacks_data and not changed_settings(stored, plan) else stored


def outdated_file(path: Path, fingerprint: str) -> Path | None:
    """One of a single dataset's files, if it was made with another fingerprint."""
    record = _record_of(path)
    return None if record is None or record.get("fingerprint") == fingerprint else path


def changed_settings(stored: Path, plan: StudyPlan) -> list[str]:
    """What the config says differently from the one that the stored result was made with."""
    record = _record_of(stored)
    if record is None or record.get("plan") == plan.key:
        return []
    changes = list(_differences(shareable(plan.params["config"]), _completed(record["config"]), ()))
    if plan.cases:  # Each answers for its own data.
        return changes
    hashes = {origin["sha256"] for origin in origins_in(record)}
    for name, file in _data_files(plan).items():
        if Path(file).exists() and content_hash(file) not in hashes:
            changes.append(f"the file of datasets.{name} has other content")
    return changes


def _record_of(path: Path) -> Metadata | None:
    """A file that cannot be read is reported by the job that needs it, and is not overwritten."""
    try:
        return read_metadata(path)
    except SkewcastError:
        return None


def _data_files(plan: StudyPlan) -> dict[str, str]:
    config: Any = plan.params["config"]
    return {name: each["file"] for name, each in config["datasets"].items() if each["file"]}


def _completed(recorded: Mapping[str, Any]) -> Any:
    """A key that the record lacks counts as being at its default."""
    with suppress(SkewcastError):
        return shareable(validate(recorded).model_dump(mode="json"))
    return recorded


def _differences(now: Any, then: Any, path: tuple[str, ...]) -> Iterator[str]:
    """`then` may have sections that the study does not read. Parameters are compared whole."""
    if isinstance(now, dict) and isinstance(then, dict) and path[-1:] != ("parameters",):
        for key, value in now.items():
            yield from _differences(value, then.get(key), (*path, key))
    elif now != then:
        values = f"was {then!r} and is now {now!r}"
        yield f"{'.'.join(path)} {values if len(values) < 120 else 'has changed'}"
