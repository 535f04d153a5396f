"""Slow loops announce themselves here. The library stays silent unless the command line is watching."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Watcher = Callable[[Sequence[Any], str], Iterable[Any]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def track(items: Sequence[T], step: str) -> Iterable[T]:
    watcher = _watcher.get()
    return watcher(items, step) if watcher else items


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
