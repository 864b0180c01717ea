"""Sharing a kernel's rows among the cores. The result does not depend on how many there are."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

MAX_THREADS = 4
STEPS_PER_PART = 4_000_000
"""About ten milliseconds. Smaller parts only take a stream's other threads off their cores."""


def in_parts(work: Callable[[slice], object], count: int, steps: int) -> None:
    """Call `work` with slices that cover range(count). `steps` is the whole of its inner loop."""
    threads = min(numba.config.NUMBA_NUM_THREADS, MAX_THREADS)
    parts = min(steps // STEPS_PER_PART, 2 * threads)  # some take longer than others
    if min(threads, parts) < 2:
        work(slice(0, count))
        return
    bounds = [count * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(threads, "part") as pool:
        list(pool.map(work, itertools.starmap(slice, itertools.pairwise(bounds))))
