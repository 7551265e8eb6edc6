"""The audit command on wide files, with many groups, and past its limits. About 5 minutes."""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 10_000
MEMORY_CAP = 3 * 10**9
OUTCOMES = ["--target", "y", "--prediction", "p"]


def people(rows: int, *classes: int, unfair: bool = True) -> pd.DataFrame:
    """Every attribute shifts the rates, so that no test can stop for want of a gap."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"g{i}": rng.integers(n, size=rows) for i, n in enumerate(classes)})
    chance = 0.3 + 0.06 * unfair * (table % 2).sum(axis=1)
    return table.assign(y=rng.binomial(1, chance), p=rng.binomial(1, chance))


def timed(*arguments: object, expect: int = 0, rounds: int = 1) -> float:
    """The least wall time of a command, under the memory cap."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "skewcast", *map(str, arguments)],
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        )
        times.append(time.perf_counter() - started)
        if done.returncode != expect or b"memory" in done.stderr:
            raise RuntimeError(done.stderr.decode())
    return min(times)


def audit(folder: Path, table: pd.DataFrame, **options: int) -> float:
    table.to_csv(folder / "people.csv", index=False)
    protected = [name for name in table if name.startswith("g")]
    return timed("audit", folder / "people.csv", "--protected", *protected, *OUTCOMES, **options)


def with_periods(folder: Path, columns: int) -> tuple[float, float]:
    """An audit of a score, and the same with 12 periods and a page."""
    table = people(50_000, *[2] * columns).drop(columns="p")
    rng = np.random.default_rng(1)
    table["score"] = (0.3 * table.y + 0.7 * rng.random(len(table))).round(4)
    table["month"] = rng.integers(1, 13, len(table))
    table.to_csv(folder / "people.csv", index=False)
    plain = ["audit", folder / "people.csv", "--protected", *table.columns[:columns]]
    plain += ["--target", "y", "--score", "score", "--threshold", "0.5"]
    return timed(*plain), timed(*plain, "--period", "month", "--html", folder / "page.html")


def refusals(folder: Path) -> dict[str, float]:
    (folder / "large.gz").write_bytes(gzip.compress(b"0,0\n" * 25_000_000) * 40)
    table = people(ROWS, 2, 4, *[100] * 30, unfair=False)
    table.astype(str).radd("level ").assign(y=table.y).to_csv(folder / "levels.csv", index=False)
    study = ["--data", folder / "levels.csv", "--target", "y", "--protected", "g0", "g1"]
    return {
        "4 GB unpacked": timed(
            "audit", folder / "large.gz", "--protected", "g", *OUTCOMES, expect=2
        ),
        "3,000 features": timed("init", folder / "study", *study, expect=2),
        "8,000 groups": audit(folder, people(ROWS, 20, 20, 20), expect=2),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        narrow = people(ROWS, 2, 4)
        unused = pd.DataFrame(np.random.default_rng(1).random((ROWS, 1500)).round(3))
        base = audit(folder, narrow, rounds=3)
        print(f"Two protected columns: {base:.1f} s")
        for label, table in {
            "with 1,500 unused columns": narrow.join(unused.add_prefix("x")),
            "six columns, 240 groups, fair": people(ROWS, 2, 2, 2, 2, 3, 5, unfair=False),
            "six columns, 240 groups, unfair": people(ROWS, 2, 2, 2, 2, 3, 5),
        }.items():
            seconds = audit(folder, table, rounds=3)
            print(f"{label}: {seconds:.1f} s, ratio {seconds / base:.1f}")
        for unfair in (False, True):
            seconds = audit(folder, people(200_000, 2, 4, 5, 5, 5, 5, unfair=unfair))
            print(f"six columns, 5,000 groups, {'unfair' if unfair else 'fair'}: {seconds:.0f} s")
        for columns in (2, 4, 5, 6):
            plain, seconds = with_periods(folder, columns)
            print(
                f"{columns} columns, periods, a page: {seconds:.1f} s, ratio {seconds / plain:.1f}"
            )
        for label, seconds in refusals(folder).items():
            print(f"Refusing {label}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
