"""What the benchmarks share. Import it first: it limits the numerical libraries to one thread."""

import os
import statistics
import time
from collections.abc import Callable

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def in_turns(rounds: int, **contenders: Callable[[], object]) -> dict[str, float]:
    """Median CPU seconds. Taking turns exposes all contenders to the machine's noise alike."""
    times = [{name: cpu_seconds(work) for name, work in contenders.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in contenders}
