"""The setup that all scripts share: logging, error messages and the record of versions."""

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
"""The environment variable that tells jobs not to print to the terminal.

The progress display sets it, because it shows the notes and failures from the jobs' logs itself.
"""


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send a script's output to its rule's log, and show a failure in the terminal too."""
    started = time.perf_counter()
    path = Path(snakemake.log[0])
    # Snakemake limits the threads of BLAS and OpenMP, but not those of an estimator with n_jobs=-1.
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
        # Skip the garbage collection at exit, which takes a tenth of a short job's time.
        gc.freeze()


def tell(notes: Iterable[str]) -> None:
    """Show notes in the terminal as well as in the log."""
    for note in notes:
        print(f"skewcast: {note}")
        if LOGS_ARE_SHOWN not in os.environ:
            print(f"skewcast: {note}", file=sys.__stderr__)


def software_of(parts: Iterable[str]) -> dict[str, str]:
    """Return the library versions that computed a study's partial results.

    The user is told if the results were computed with different versions of one library.
    """
    used = versions.gathered(map(written_with, parts))
    names = {name: " and ".join(each) for name, each in used.items()}
    if mixed := [f"{name} {names[name]}" for name, each in used.items() if len(each) > 1]:
        advice = "To recompute all of them with the installed versions, run with --forceall."
        tell([f"This study's parts were computed with {', '.join(mixed)}. {advice}"])
    return names


def _peak_memory() -> str:
    """Return the job's peak memory as the end of a log line, or an empty string outside Linux.

    `getrusage` would report Snakemake's peak, which a job inherits.
    """
    status = Path("/proc/self/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return f" and {int(found[1]) // 1024} MB" if found else ""
