"""Slow loops announce themselves here. The library stays silent unless the command line is watching."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Watcher = Callable[[Sequence[Any], str], Iterable[Any]]

WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def track(items: Sequence[T], step: str) -> Iterable[T]:
    """Iterate over items, with a progress bar if the command line is watching."""
    watcher = WATCHER.get()
    return watcher(items, step) if watcher else items
