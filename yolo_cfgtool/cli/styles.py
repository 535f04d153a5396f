"""Problems and reports as lines: for a pipe, for a terminal and for GitHub. Users' text stays text in each."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..core.errors import CfgToolError
from ..core.problems import Problem
from ..core.wording import place

_PLACES_SHOWN = 3
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"error": "1;31", "warning": "1;33", "path": "1"}
# What must stay on one line: a quoted path, a command, a flag with its value, or any other word.
_UNIT = r"""\(?'.*?'(?!\w)\S*|\(?`.*?`\S*|--[\w-]+ (?:'.*?'|\S*[/\\=\d]\S*)\S*|\S+"""
_LONGEST_PATH = 12  # words


def one_line(text: str) -> str:
    """Escape what could start a new line or steer a terminal, as file names and contents may."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


class PipeStyle:
    """One line for each problem, for programs and logs."""

    def verbatim(self, lines: Iterable[str]) -> list[str]:
        return list(map(one_line, lines))

    def prose(self, lines: Iterable[str]) -> list[str]:
        return self.verbatim(lines)

    def warning(self, warning: Problem) -> list[str]:
        return self.prose([f"warning {warning.code}: {warning.message}"])

    def failure(self, error: CfgToolError) -> list[str]:
        return self.prose([error.as_line()])

    def problems(self, problems: Sequence[Problem], fold: bool) -> list[str]:
        lines: list[str] = []
        for shown, more in _folded(problems) if fold else [(problems, "")]:
            lines += map(self._problem, shown)
            if more:
                lines.append(f"    {more}")
        return lines

    def _problem(self, problem: Problem) -> str:
        return one_line(f"{place(problem.path, problem.line)}: {problem.severity} {problem.code}: {problem.message}")


class GitHubStyle(PipeStyle):
    """Workflow commands, which GitHub shows beside the lines of a pull request."""

    def verbatim(self, lines: Iterable[str]) -> list[str]:
        """Keep a line that starts with a user's text from being taken for a command."""
        safe = (one_line(line).replace("##[", "# #[") for line in lines)
        return [re.sub(r"^(\s*)::", r"\1\\::", line) for line in safe]

    def warning(self, warning: Problem) -> list[str]:
        return [self._problem(warning)]

    def failure(self, error: CfgToolError) -> list[str]:
        return [_annotation("error", error.path or "", error.line, "", error.message)]

    def _problem(self, problem: Problem) -> str:
        return _annotation(problem.severity, problem.path, problem.line, problem.code, problem.message)


def _annotation(severity: str, path: str, line: int | None, title: str, message: str) -> str:
    if path and (workspace := os.environ.get("GITHUB_WORKSPACE")):
        path = os.path.realpath(path).removeprefix(os.path.join(os.path.realpath(workspace), ""))
    given = {"file": path.replace(os.sep, "/"), "line": line, "title": title}
    escaped = {
        key: _escaped(str(value)).replace(":", "%3A").replace(",", "%2C") for key, value in given.items() if value
    }
    properties = ",".join(f"{key}={value}" for key, value in escaped.items())
    return f"::{severity} {properties}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return one_line(text).replace("%", "%25")


class TerminalStyle(PipeStyle):
    """Problems grouped by file, with text wrapped and coloured. Paths and commands are never broken."""

    def __init__(self, width: int, has_colour: bool) -> None:
        self._width = max(width, 40)
        self._has_colour = has_colour

    def prose(self, lines: Iterable[str]) -> list[str]:
        wrapped = []
        for line in map(one_line, lines):
            is_laid_out = "  " in line  # a table's row, or an indented command
            wrapped += [line] if is_laid_out or len(line) <= self._width else self._wrap(line, "", "")
        return wrapped

    def warning(self, warning: Problem) -> list[str]:
        first, *rest = self._wrap(one_line(f"warning {warning.code}: {warning.message}"), "", "  ")
        return [first.replace("warning", self._paint("warning", "warning"), 1), *rest]

    def failure(self, error: CfgToolError) -> list[str]:
        if error.path is None:
            return self._wrap(one_line(error.message), "", "")
        heading = self._paint(one_line(place(error.path, error.line)) + ":", "error")
        return [heading, *self._wrap(one_line(error.message), "  ", "  ")]

    def problems(self, problems: Sequence[Problem], fold: bool) -> list[str]:
        groups = list(_folded(problems)) if fold else [(problems, "")]
        by_file = defaultdict(list)
        for problem in (problem for shown, _ in groups for problem in shown):
            by_file[problem.path].append(problem)
        lines = []
        for path, in_file in by_file.items():
            lines += ["", self._paint(one_line(path), "path")]
            for problem in sorted(in_file, key=lambda problem: problem.line or 0):
                where = f"line {problem.line}: " if problem.line else ""
                fixable = " (fixable)" if problem.fixable else ""
                lines.append(f"  {where}{self._paint(problem.severity, problem.severity)} {problem.code}{fixable}")
                lines += self._wrap(one_line(problem.message), "    ", "    ")
        if folded := [more for _, more in groups if more]:
            lines += ["", *self.prose(folded)]
        return lines[1:]

    def _paint(self, text: str, role: str) -> str:
        return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m" if self._has_colour else text

    def _wrap(self, text: str, first_indent: str, indent: str) -> list[str]:
        lines: list[str] = []
        for unit in _units(text):
            if lines and len(lines[-1]) + 1 + len(unit) <= self._width:
                lines[-1] += " " + unit
            else:
                lines.append((indent if lines else first_indent) + unit)
        return lines


def _units(text: str) -> Iterator[str]:
    """Yield the pieces that a text may be broken between.

    Words that make the path of an existing file stay together.
    """
    words = re.findall(_UNIT, text)
    start = 0
    while start < len(words):
        ends = range(min(start + _LONGEST_PATH, len(words)), start + 1, -1)
        end = next((end for end in ends if _is_path(" ".join(words[start:end]))), start + 1)
        yield " ".join(words[start:end])
        start = end


def _is_path(text: str) -> bool:
    return os.path.exists(re.sub(r"^\(|(:\d+)?[).,:]*$", "", text))


def _folded(problems: Iterable[Problem]) -> Iterator[tuple[Sequence[Problem], str]]:
    """Yield the first few problems of each code, errors first, with a sentence that counts the rest."""
    groups = defaultdict(list)
    for problem in sorted(problems, key=lambda problem: problem.severity):
        groups[problem.severity, problem.code].append(problem)
    for (_, code), group in groups.items():
        hidden = len(group) - _PLACES_SHOWN
        yield group[:_PLACES_SHOWN], f"There are {hidden:,} more of {code}. --json lists all." if hidden > 0 else ""
