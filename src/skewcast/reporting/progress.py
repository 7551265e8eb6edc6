"""A progress bar for slow work. It appears only in a terminal, and is erased when the work ends."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
R = TypeVar("R")


def tracked(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield the items while showing a progress bar."""
    console = Console(stderr=True, force_jupyter=False)
    hidden = not console.is_terminal
    yield from track(items, description, total, console=console, transient=True, disable=hidden)


def in_parallel(work: Callable[[T], R], items: Sequence[T], description: str) -> list[R]:
    """Apply `work` to each item on a pool of threads, with a progress bar.

    Threads save time only if the work is mostly NumPy code that releases the GIL.
    """
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        return list(tracked(pool.map(work, items), len(items), description))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
