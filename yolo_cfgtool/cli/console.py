"""The only place that prints. Streams are looked up at each call, so callers may redirect them."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from ..core.errors import CfgToolError
from ..core.progress import Watcher
from ..core.rules import Notice
from .output.phrases import one_line
from .output.records import Record, error_record

_SLOW_SECONDS = 0.5


class Console:
    def __init__(self, as_json: bool, quiet: bool) -> None:
        self.as_json, self.quiet = as_json, quiet
        self._said: set[str] = set()
        self._reported = False

    def lines(self, lines: Iterable[str]) -> None:
        _write(sys.stdout, lines)

    def report(self, lines: Iterable[str]) -> None:
        """Set apart from the report before it."""
        self.lines([*[""] * self._reported, *lines])
        self._reported = True

    def record(self, record: Record) -> None:
        _write(sys.stdout, [json.dumps(record)])

    def raw(self, data: bytes) -> None:
        """Bytes that must arrive as they are, whatever the console's encoding and line endings."""
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(data)
            sys.stdout.flush()
        else:
            print(data.decode("utf-8", "surrogateescape"), end="")

    def warn(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self.note(f"warning {notice.code}: {notice.message}")

    def note(self, message: str) -> None:
        if not self.quiet:
            self._say_once(message)

    def fail(self, config: str | None, error: CfgToolError) -> None:
        for each in (error, *error.others):
            self._say_once(each.as_line())
        if self.as_json:
            self.record(error_record(config, error))

    def watcher(self) -> Watcher | None:
        return _bar_when_slow if sys.stderr and sys.stderr.isatty() and not self.quiet else None

    def _say_once(self, message: str) -> None:
        """Several configs share their labels, and so what is said about those."""
        if message not in self._said:
            self._said.add(message)
            _write(sys.stderr, [message])


def _write(stream: TextIO | None, lines: Iterable[str]) -> None:
    if stream is None:  # closed by the caller, or a Windows program without a console
        return
    text, encoding = "".join(one_line(line) + "\n" for line in lines), stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def _bar_when_slow(items: Sequence[Any], step: str) -> Iterator[Any]:
    """A quick step does not even import tqdm."""
    slow_from = time.monotonic() + _SLOW_SECONDS
    for done, item in enumerate(items):
        if time.monotonic() >= slow_from:
            from tqdm import tqdm

            layout = "{l_bar}{bar}| {remaining} left"
            with tqdm(items[done:], step, len(items), leave=False, initial=done, bar_format=layout) as bar:
                yield from bar
            return
        yield item
