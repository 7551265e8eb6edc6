"""`skewcast run`: Snakemake on the bundled workflow, one run at a time, resuming after a crash."""

import errno
import fcntl
import os
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from skewcast.data.bundled import workflow_root
from skewcast.errors import SkewcastError
from skewcast.storage import PARTIAL_SUFFIX

FULL_LOG = "--full-log"
_ONLY_LOOKING = {"-h", "--help", "-n", "-np", "-nq", "--dry-run", "--dryrun"}


def run(arguments: Sequence[str]) -> NoReturn:
    """Become Snakemake, so that signals reach it and the lock lasts exactly as long as it does."""
    if _ONLY_LOOKING.isdisjoint(arguments):
        parser = ArgumentParser(prog="skewcast run", add_help=False, allow_abbrev=False)
        parser.add_argument("-d", "--directory", type=Path, default=Path())
        folder = parser.parse_known_args(arguments)[0].directory
        if lock_folder(folder):
            _clear_after_crash(folder)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(workflow_root() / "Snakefile")]
    passed = [argument for argument in arguments if argument != FULL_LOG]
    plain = {FULL_LOG, "--logger", *_ONLY_LOOKING}
    if sys.stderr.isatty() and plain.isdisjoint(arguments):
        passed += ["--logger", "skewcast"]
    os.execv(sys.executable, [*command, *passed])


def lock_folder(folder: Path) -> bool:
    """Hold a lock until this process ends. False where the file system has no locks.

    Snakemake's lock files outlive a killed run. The kernel's lock does not, so it tells a live run
    from a dead one.
    """
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    lock = os.open(folder / ".snakemake" / "skewcast.lock", os.O_CREAT | os.O_RDWR, 0o666)
    os.set_inheritable(lock, True)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EAGAIN):
            return False
        busy = f"Another run is working in {folder.resolve()}. Wait for it, or stop it."
        raise SkewcastError(busy) from None
    return True


def share_library_with_jobs() -> None:
    """Let jobs import a checkout's library, also in a conda environment that lacks it.

    Snakemake already shows them the folder that an installed skewcast shares with it.
    """
    if (library := workflow_root() / "src").is_dir():
        search_path = [str(library), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))


def _clear_after_crash(folder: Path) -> None:
    shutil.rmtree(folder / ".snakemake" / "locks", ignore_errors=True)
    for partial in (folder / "results").rglob(f".*{PARTIAL_SUFFIX}"):
        partial.unlink(missing_ok=True)
