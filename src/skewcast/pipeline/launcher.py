"""`skewcast run`: Snakemake on the bundled workflow, resuming after a crash."""

import os
import re
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from skewcast._utils.bundled import snakefile, workflow_root
from skewcast.pipeline.locks import clear_dead_runs

FULL_LOG = "--full-log"
_LOOKING = [
    *("--help", "--version", "--dry-run", "--dryrun", "--lint", "--summary", "--detailed-summary"),
    *("--dag", "--rulegraph", "--filegraph", "--d3dag", "--print-compilation", "--report"),
]


def run(arguments: Sequence[str]) -> NoReturn:
    """Become Snakemake, so that signals reach it."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile()]
    passed = [argument for argument in _with_nested_config(arguments) if argument != FULL_LOG]
    if not any(map(only_looks, arguments)):
        parser = ArgumentParser(prog="skewcast run", add_help=False, allow_abbrev=False)
        parser.add_argument("-d", "--directory", type=Path, default=Path())
        folder = parser.parse_known_args(arguments)[0].directory
        if clear_dead_runs(folder):
            subprocess.run([*command, "--unlock", *passed], capture_output=True, check=False)
            for half_written in folder.glob("results/**/.*.partial"):
                half_written.unlink()
        if sys.stderr.isatty() and {FULL_LOG, "--logger"}.isdisjoint(arguments):
            passed += ["--logger", "skewcast"]
    os.execv(sys.executable, [*command, *passed])


def _with_nested_config(arguments: Sequence[str]) -> Iterator[str]:
    """Snakemake takes `--config imbalance={seeds: 4}`, but not `--config imbalance.seeds=4`."""
    flag = ""
    for argument in arguments:
        flag = argument if argument.startswith("-") else flag
        dotted = re.fullmatch(r"(--config=)?(\w+(?:\.[\w -]+)+)=(.*)", argument, re.DOTALL)
        if dotted and (dotted[1] or flag in ("--config", "-C")):
            section, *keys = dotted[2].split(".")
            value = "".join(f"{{{key}: " for key in keys) + dotted[3] + "}" * len(keys)
            argument = f"{dotted[1] or ''}{section}={value}"
        yield argument


def only_looks(argument: str) -> bool:
    """Snakemake takes abbreviations, and short flags in one word."""
    if argument.startswith("--"):
        name = argument.partition("=")[0]
        return len(name) > 3 and (
            name.startswith("--list") or any(f.startswith(name) for f in _LOOKING)
        )
    return bool(re.match(r"-[pkfFre]*[nhvlSD]", argument))


def share_library_with_jobs() -> None:
    """Let jobs import a checkout's library, also in a conda environment that lacks it.

    Snakemake already shows them the folder that an installed skewcast shares with it.
    """
    if (library := workflow_root() / "src").is_dir():
        search_path = [str(library), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))


def drop_default_rate_limit(workflow: Any) -> None:
    """Local jobs never reach Snakemake's default of 100 a second, but the limit is costly.

    With any limit, every finished job leaves behind a timer that wakes the scheduler each second
    for the rest of the run. A thousand of those fill a core, and no option turns them off.
    """
    limit = getattr(workflow.scheduler, "job_rate_limiter", None)
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
