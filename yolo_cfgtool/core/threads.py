"""Spreads work that releases the GIL, such as decoding photos and running a model, over the cores."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import TypeVar

from .progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each holds a decoded photo


def count_cores() -> int:
    """Return how many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def count_threads() -> int:
    """Return how many threads are worth starting."""
    return min(count_cores(), _MOST_THREADS)


def map_in_threads(work: Callable[[Item], Result], items: Sequence[Item], step: str) -> Generator[Result, None, None]:
    """Yield the result for each item in order, with a progress bar. Only a few are ever held at once."""
    threads = count_threads()
    pool = ThreadPoolExecutor(threads)
    futures = (pool.submit(copy_context().run, work, item) for item in items)
    try:
        waiting: deque[Future[Result]] = deque(islice(futures, 4 * threads))
        for _ in track(items, step):
            waiting.extend(islice(futures, 1))
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
