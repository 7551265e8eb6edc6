"""What every script does around its work: keep a log, fail clearly, and record what it made."""

import platform
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from skewcast import __version__
from skewcast.errors import SkewcastError
from skewcast.storage import write_text

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "statsmodels", "fairlearn")


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send output to the rule's log. A failure also goes to the terminal."""
    started, path = time.perf_counter(), Path(snakemake.log[0])
    try:
        with path.open("w", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
            yield
            print(f"Finished {snakemake.rule} in {time.perf_counter() - started:.2f} s.")
    except Exception as error:
        expected = isinstance(error, SkewcastError | OSError)
        message = f"skewcast: {error}\n" if expected else traceback.format_exc()
        with suppress(OSError), path.open("a", encoding="utf-8") as log:
            log.write(message)
        sys.exit(f"\n{message}")


def tell(notes: list[str]) -> None:
    """Show notes in the terminal as well as in the log."""
    for note in notes:
        print(note)
        print(f"skewcast: {note}", file=sys.__stderr__)


def stamp(path: str) -> None:
    """Mark a study's stored results as those of one fingerprint, and of no other."""
    for other in Path(path).parent.glob("*"):
        other.unlink()
    write_text(path, "")


def versions() -> dict[str, str]:
    from importlib.metadata import version

    own = {"skewcast": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}
