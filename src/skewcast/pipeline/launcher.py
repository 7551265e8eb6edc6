"""Implement `skewcast run`, which starts Snakemake on the workflow and resumes after a crash."""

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
_READ_ONLY_FLAGS = [
    *("--help", "--version", "--dry-run", "--dryrun", "--lint", "--summary", "--detailed-summary"),
    *("--dag", "--rulegraph", "--filegraph", "--d3dag", "--print-compilation", "--report"),
]
"""Snakemake's flags that run no job, so that locks and partial files must be left alone."""


def run(arguments: Sequence[str]) -> NoReturn:
    """Clean up after any killed run, and then replace this process with Snakemake.

    Replacing the process lets signals such as Ctrl-C reach Snakemake directly.
    """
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
    """Yield the arguments, with dotted config keys rewritten in Snakemake's nested form.

    Snakemake accepts `--config imbalance={seeds: 4}`, but not `--config imbalance.seeds=4`.
    """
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
    """Tell whether an argument makes Snakemake inspect the workflow without running any job.

    Snakemake accepts abbreviated long flags and combined short flags, so both are recognised.
    """
    if argument.startswith("--"):
        name = argument.partition("=")[0]
        return len(name) > 3 and (
            name.startswith("--list") or any(f.startswith(name) for f in _READ_ONLY_FLAGS)
        )
    return bool(re.match(r"-[pkfFre]*[nhvlSD]", argument))


def share_library_with_jobs() -> None:
    """Let jobs import a checkout's library, even in a conda environment that lacks skewcast.

    An installed skewcast needs no help, because Snakemake adds the folder in which both are
    installed to the jobs' import path.
    """
    if (library := workflow_root() / "src").is_dir():
        search_path = [str(library), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))


def drop_default_rate_limit(workflow: Any) -> None:
    """Remove Snakemake's default limit of 100 jobs a second from a local run.

    Local jobs never reach that rate, but the limit is costly. With any limit, every finished job
    leaves behind a timer that wakes the scheduler each second for the rest of the run. A thousand
    such timers fill a core, and no option turns them off.
    """
    limit = getattr(workflow.scheduler, "job_rate_limiter", None)
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
