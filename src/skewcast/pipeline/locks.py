"""Telling whether Snakemake's locks on a folder are those of a run that was killed.

Each run keeps a mark under the kernel's lock, which ends with its process. A run that ends in any
other way removes its mark. Another machine's lock may not show here, so its mark counts as alive.
"""

import atexit
import fcntl
import platform
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

_MARKS = Path(".snakemake", "skewcast.runs")


def mark_run() -> None:
    _MARKS.mkdir(parents=True, exist_ok=True)
    mark = NamedTemporaryFile(dir=_MARKS, prefix=f"{platform.node()}@")  # noqa: SIM115
    atexit.register(mark.close)
    with suppress(OSError):  # A file system without locks.
        fcntl.flock(mark, fcntl.LOCK_EX)


def clear_dead_runs(folder: Path) -> bool:
    """Remove their marks. Says whether there were any, and no other run is alive."""
    marks = list((folder / _MARKS).glob("*"))
    for mark in (folder / _MARKS).glob(f"{platform.node()}@*"):
        with suppress(OSError), mark.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            mark.unlink()
    return bool(marks) and not any(mark.exists() for mark in marks)
