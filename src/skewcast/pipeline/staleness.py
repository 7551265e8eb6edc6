"""Decide whether a file with a fixed path still matches the config, from the file's own record.

Snakemake's records do not survive an archive or a copy, and without them it reruns a job only if an
input is newer than the output. Jobs with a fixed output path therefore take the file `TRIGGER` as
an input. If the output is outdated, the trigger is made newer than it. Otherwise the trigger is
marked as `ancient`, which makes Snakemake ignore its time.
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
    """Give the trigger new content, because Snakemake ignores an input that was only touched."""
    write_text(TRIGGER, str(time.time_ns()))


def outdated_study(stored: Path, plan: StudyPlan) -> Path | None:
    """Return the path that the trigger must be newer than, or None if no rerun must be forced.

    The path is the stored result if that does not match `plan`, or the study's folder if the stored
    result has been deleted from it.
    """
    if not stored.exists():
        return stored.parent if stored.parent.exists() else None
    record = _record_of(stored)
    if record is None or record.get("plan") == plan.key:
        return None
    # A user who has the archive but not the data cannot refit. For that user, a result with the
    # same settings counts as current, even if the code has changed.
    lacks_data = any(not Path(file).exists() for file in _data_files(plan).values())
    return None if lacks_data and not changed_settings(stored, plan) else stored


def outdated_file(path: Path, fingerprint: str) -> Path | None:
    """Return the path of a per-dataset file if it records another fingerprint, or else None."""
    record = _record_of(path)
    return None if record is None or record.get("fingerprint") == fingerprint else path


def changed_settings(stored: Path, plan: StudyPlan) -> list[str]:
    """Describe each difference between the current config and the one behind a stored result."""
    record = _record_of(stored)
    if record is None or record.get("plan") == plan.key:
        return []
    changes = list(_differences(shareable(plan.params["config"]), _completed(record["config"]), ()))
    if plan.cases:  # Each case checks its own data files.
        return changes
    hashes = {origin["sha256"] for origin in origins_in(record)}
    for name, file in _data_files(plan).items():
        if Path(file).exists() and content_hash(file) not in hashes:
            changes.append(f"the content of the file of datasets.{name} has changed")
    return changes


def _record_of(path: Path) -> Metadata | None:
    """Return a file's record, or None if it cannot be read.

    An unreadable file does not count as outdated, so it is not overwritten. The job that needs it
    reports the damage.
    """
    try:
        return read_metadata(path)
    except SkewcastError:
        return None


def _data_files(plan: StudyPlan) -> dict[str, str]:
    config: Any = plan.params["config"]
    return {name: each["file"] for name, each in config["datasets"].items() if each["file"]}


def _completed(recorded: Mapping[str, Any]) -> Any:
    """Return a recorded config with the defaults filled in for the keys that it lacks."""
    with suppress(SkewcastError):
        return shareable(validate(recorded).model_dump(mode="json"))
    return recorded


def _differences(now: Any, then: Any, path: tuple[str, ...]) -> Iterator[str]:
    """Yield a phrase for each key of `now` that has another value in `then`.

    Keys that only `then` has are ignored, because it may have sections that the study does not
    read. A mapping of `parameters` is compared as a whole, so that a removed parameter is noticed.
    """
    if isinstance(now, dict) and isinstance(then, dict) and path[-1:] != ("parameters",):
        for key, value in now.items():
            yield from _differences(value, then.get(key), (*path, key))
    elif now != then:
        values = f"was {then!r} and is now {now!r}"
        yield f"{'.'.join(path)} {values if len(values) < 120 else 'has changed'}"
