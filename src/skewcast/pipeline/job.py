"""What every script does around its work: keep a log, fail clearly, and record what it made."""

import gc
import os
import re
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from skewcast._utils.errors import SkewcastError
from skewcast.storage import versions
from skewcast.storage.results import written_with

LOGS_ARE_SHOWN = "SKEWCAST_LOGS_ARE_SHOWN"
"""Set by the progress display, which shows notes and failures from the jobs' logs itself."""


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send output to the rule's log. A failure also goes to the terminal."""
    started = time.perf_counter()
    path = Path(snakemake.log[0])
    # Snakemake limits BLAS and OpenMP. This limits an estimator that was given n_jobs=-1.
    os.environ["LOKY_MAX_CPU_COUNT"] = str(snakemake.threads)
    try:
        with path.open("w", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
            yield
            seconds = time.perf_counter() - started
            print(f"Finished {snakemake.rule} in {seconds:.2f} s{_peak_memory()}.")
    except Exception as error:
        expected = isinstance(error, SkewcastError | OSError)
        message = f"skewcast: {error}\n" if expected else traceback.format_exc()
        with suppress(OSError), path.open("a", encoding="utf-8") as log:
            log.write(message)
        sys.exit(1 if LOGS_ARE_SHOWN in os.environ else f"\n{message}")
    finally:
        gc.freeze()  # Collecting the libraries' objects at exit takes a tenth of a short job.


def tell(notes: Iterable[str]) -> None:
    """Show notes in the terminal as well as in the log."""
    for note in notes:
        print(f"skewcast: {note}")
        if LOGS_ARE_SHOWN not in os.environ:
            print(f"skewcast: {note}", file=sys.__stderr__)


def software_of(parts: Iterable[str]) -> dict[str, str]:
    """The versions that computed a study's parts."""
    used = versions.gathered(map(written_with, parts))
    names = {name: " and ".join(each) for name, each in used.items()}
    if mixed := [f"{name} {names[name]}" for name, each in used.items() if len(each) > 1]:
        advice = "To compute all of them with today's, run with --forceall."
        tell([f"This study's parts were computed with {', '.join(mixed)}. {advice}"])
    return names


def _peak_memory() -> str:
    """The job's peak memory, on Linux. `getrusage` would give Snakemake's, which a job inherits."""
    status = Path("/proc/self/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return f" and {int(found[1]) // 1024} MB" if found else ""
