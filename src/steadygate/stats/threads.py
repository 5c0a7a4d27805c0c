"""Runs independent array jobs in threads, which works because NumPy releases the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import TypeVar

# Each thread holds arrays as long as the table, and memory soon limits them more than cores do.
THREADS = 2
FEWEST_CELLS = 100_000

Result = TypeVar("Result")


def run_all(jobs: Iterable[Callable[[], Result]], cells: int) -> list[Result]:
    """Return the jobs' results in order. Small inputs (few `cells`) run without threads."""
    if cells < FEWEST_CELLS:
        return list(map(call, jobs))
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(call, jobs))
