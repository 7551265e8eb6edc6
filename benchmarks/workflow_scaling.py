"""The whole imbalance workflow: cores, seeds, rows and idle runs. About 35 minutes.

Name parts to run only those: cores, idle, seeds, rows.
"""

import timing  # noqa: F401  # isort: skip

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from skewcast._utils.bundled import workflow_root

PARTS = {"cores", "idle", "seeds", "rows"}


@contextmanager
def study(**changes: Any) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(
            yaml.safe_dump({"studies": ["imbalance"], **changes})
        )
        yield Path(folder)


def wall_seconds(folder: Path, *arguments: str, cores: int = 2) -> float:
    command = [sys.executable, "-m", "skewcast", "run", *arguments, "--cores", str(cores)]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def jobs(folder: Path) -> pd.DataFrame:
    """Each job's time and memory, from its log."""
    text = "".join(path.read_text() for path in (folder / "logs").rglob("*.log"))
    found = re.findall(r"Finished (\w+) in ([\d.]+) s and (\d+) MB", text)
    return pd.DataFrame(found, columns=["rule", "s", "mb"]).astype({"s": float, "mb": int})


def whole_run(name: str, folder: Path, base: float | None = None) -> float:
    """Returns the CPU seconds of Snakemake and all its jobs."""
    before = sum(os.times()[2:4])
    wall = wall_seconds(folder)
    cpu = sum(os.times()[2:4]) - before
    log = jobs(folder)
    largest = log.loc[log.mb.idxmax()]
    grid = log[log.rule == "grid"].mb.max()
    print(
        f"{name}: {wall:.0f} s, {cpu:.0f} CPU s, {cpu / (base or cpu):.1f} times its base. "
        f"At most {grid} MB on the grid, and {largest.mb} MB in all ({largest.rule})."
    )
    return cpu


def cores() -> None:
    """The grid's jobs for 20 seeds, with Snakemake's own time for them."""
    with study(imbalance={"seeds": 20}) as folder:
        wall_seconds(folder, "--until", "neighbors")
        seconds = []
        for count in (1, 2):
            seconds.append(wall_seconds(folder, "--until", "grid", cores=count))
            shutil.rmtree(folder / "results/cache/counts")
    one, two = seconds
    print(f"The grid: {one:.0f} s on one core and {two:.0f} s on two, a ratio of {one / two:.2f}.")


def idle(folder: Path) -> None:
    with study() as empty:
        nothing = wall_seconds(folder)
        dry = wall_seconds(empty, "--dry-run")
    print(f"A run with nothing to do: {nothing:.1f} s. A dry run: {dry:.1f} s.")


def write_tenfold_credit(path: Path) -> None:
    """Ten copies, with amounts jittered by 10% so that rows stay distinct for SMOTE."""
    table = pd.concat([pd.read_csv(workflow_root() / "data/credit.csv.gz")] * 10, ignore_index=True)
    amounts = table.filter(regex="AMT|LIMIT")
    jitter = np.random.default_rng(0).lognormal(0, 0.1, amounts.shape)
    table.assign(**(amounts * jitter).round()).to_parquet(path)


def rows(folder: Path, base: float) -> None:
    with study(datasets={"credit": {"file": "tenfold.parquet"}}) as large:
        write_tenfold_credit(large / "tenfold.parquet")
        whole_run("Ten times the rows", large, base)
        one = jobs(folder).query("rule == 'grid'").s.median()
        ten = jobs(large).query("rule == 'grid'").s.median()
    print(f"A seed's job takes {ten / one:.1f} times as long.")


def main(parts: set[str]) -> None:
    if unknown := parts - PARTS:
        sys.exit(f"There is no part {unknown.pop()!r}. The parts are {', '.join(sorted(PARTS))}.")
    if "cores" in parts:
        cores()
    if parts == {"cores"}:
        return
    with study() as folder:
        base = whole_run("Default", folder)
        print(jobs(folder).groupby("rule").max().T.to_string())
        if "idle" in parts:
            idle(folder)
        if "rows" in parts:
            rows(folder, base)
    if "seeds" in parts:
        with study(imbalance={"seeds": 500}) as folder:
            whole_run("500 seeds", folder, base)


if __name__ == "__main__":
    main(set(sys.argv[1:]) or PARTS)
