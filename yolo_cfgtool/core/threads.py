"""Spreads work that releases the GIL, such as decoding photos and running a model, over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import TypeVar

from .progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each holds a decoded photo


def count_threads() -> int:
    """Return how many threads are worth starting."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def map_in_threads(work: Callable[[Item], Result], items: Sequence[Item], step: str) -> Iterator[Result]:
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
