"""Find out whether Snakemake's locks on a folder were left by a run that was killed.

Each run creates a marker file and holds a kernel lock on it, which is released when the process
ends. A run removes its marker unless it is killed, so an unlocked marker belongs to a dead run. A
lock that another machine holds may not be visible here, so other machines' markers always count as
alive.
"""

import atexit
import fcntl
import platform
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

_MARKS = Path(".snakemake", "skewcast.runs")


def mark_run() -> None:
    """Create and lock this run's marker file, which is removed at exit."""
    _MARKS.mkdir(parents=True, exist_ok=True)
    mark = NamedTemporaryFile(dir=_MARKS, prefix=f"{platform.node()}@")  # noqa: SIM115
    atexit.register(mark.close)
    with suppress(OSError):  # Some file systems do not support locks.
        fcntl.flock(mark, fcntl.LOCK_EX)


def clear_dead_runs(folder: Path) -> bool:
    """Remove the markers of killed runs, and tell whether the folder can be unlocked.

    That is the case if there was at least one such marker and no other run is alive.
    """
    marks = list((folder / _MARKS).glob("*"))
    for mark in (folder / _MARKS).glob(f"{platform.node()}@*"):
        with suppress(OSError), mark.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            mark.unlink()
    return bool(marks) and not any(mark.exists() for mark in marks)
