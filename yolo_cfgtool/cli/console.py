"""The only place that prints. Streams are looked up at each call, so callers may redirect them."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TextIO

from ..core.errors import CfgToolError
from ..core.problems import Problem
from ..core.progress import Watcher
from ..core.text import to_text
from ..core.types import Record
from .styles import GitHubStyle, PipeStyle, TerminalStyle

_SLOW_SECONDS = 0.5


class Console:
    """Prints results to stdout, and warnings and errors to stderr, each in the style that suits the stream."""

    def __init__(self, flags: Namespace) -> None:
        self.follow(flags)
        self._said: set[str] = set()
        self._reported = False

    def follow(self, flags: Namespace) -> None:
        """Take the output flags of the next job, which its entry in the project file may set."""
        self.as_json = bool(flags.json)
        self.quiet = bool(flags.quiet)
        self._for_github = flags.output_format == "github"

    def lines(self, lines: Iterable[str]) -> None:
        """Print lines that a program may read, and that are never wrapped."""
        _write(sys.stdout, self._style(sys.stdout).verbatim(lines))

    def prose(self, lines: Iterable[str]) -> None:
        """Print lines for people."""
        _write(sys.stdout, self._style(sys.stdout).prose(lines))

    def report(self, lines: Iterable[str]) -> None:
        """Print lines for people, set apart from the report before them."""
        self.prose(["", *lines] if self._reported else lines)
        self._reported = True

    def problems(self, problems: Sequence[Problem], *, fold: bool = False) -> None:
        """Print problems. With `fold`, only the first few of each code are shown, and the rest are counted."""
        _write(sys.stdout, self._style(sys.stdout).problems(problems, fold))
        self._reported = self._reported or bool(problems)

    def annotate(self, problem: Problem) -> None:
        """Point GitHub at a problem that a report describes in its own words."""
        if self._for_github:
            self.problems([problem])

    def record(self, record: Record) -> None:
        """Print one line of JSON."""
        _write(sys.stdout, [json.dumps(record)])

    def raw(self, data: bytes) -> None:
        """Print bytes that must arrive as they are, whatever the stream's encoding and line endings."""
        if self._for_github or (sys.stdout and sys.stdout.isatty()):  # where a file's text could give commands
            self.lines(to_text(data).replace("\r\n", "\n").expandtabs().split("\n")[:-1])
        elif hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(data)
            sys.stdout.flush()
        else:
            print(to_text(data), end="")

    def warn(self, warnings: Iterable[Problem]) -> None:
        """Print warnings, unless the user wants quiet."""
        for warning in warnings:
            if not self.quiet:
                self._say_once(self._style(sys.stderr).warning(warning))

    def complain(self, problem: Problem) -> None:
        """Name a part of the job that could not be done, while the rest goes on."""
        _write(sys.stderr, self._style(sys.stderr).problems([problem], False))

    def note(self, message: str) -> None:
        """Print a remark, unless the user wants quiet."""
        if not self.quiet:
            self._say_once(self._style(sys.stderr).prose([message]))

    def fail(self, config: str | None, error: CfgToolError) -> None:
        """Print why a job could not be done."""
        for failure in error.fold():
            self._say_once(self._style(sys.stderr).failure(failure))
        if self.as_json:
            self.record({"config": config, "error": error.to_dict()})

    def watcher(self) -> Watcher | None:
        """Return what shows progress bars, if they are wanted."""
        return _bar_when_slow if sys.stderr and sys.stderr.isatty() and not self.quiet else None

    def _style(self, stream: TextIO | None) -> PipeStyle:
        if self._for_github:
            return GitHubStyle()
        if not (stream and stream.isatty()):
            return PipeStyle()
        import shutil

        understands_colour = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
        return TerminalStyle(shutil.get_terminal_size().columns, understands_colour and not os.environ.get("NO_COLOR"))

    def _say_once(self, lines: list[str]) -> None:
        """Print lines unless they were printed before. Several configs share their labels, and so their warnings."""
        if (text := "\n".join(lines)) not in self._said:
            self._said.add(text)
            _write(sys.stderr, lines)


def _write(stream: TextIO | None, lines: Iterable[str]) -> None:
    if stream is None:  # closed by the caller, or a Windows program without a console
        return
    text = "".join(f"{line}\n" for line in lines)
    encoding = stream.encoding or "utf-8"
    with _without_bars(stream):
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()


def _without_bars(stream: TextIO) -> AbstractContextManager[object]:
    """Take a progress bar off the terminal while lines are printed there."""
    if "tqdm" in sys.modules and stream.isatty():
        from tqdm import tqdm

        return tqdm.external_write_mode(stream)
    return nullcontext()


def _bar_when_slow(items: Sequence[Any], step: str) -> Iterable[Any]:
    if len(items) < 2:
        return items
    from tqdm import tqdm

    return tqdm(items, step, leave=False, delay=_SLOW_SECONDS, bar_format="{l_bar}{bar}| {remaining} left")
