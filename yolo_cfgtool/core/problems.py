"""The one type for "something is wrong", with its rule and its fix."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

Severity = Literal["error", "warning"]
Section = Literal["lint", "audit", "compare", "explain", "warning"]

# What a problem unpacks to, by where it comes from.
_IN_CONFIG = ("line", "severity", "code", "message")
_IN_FILE = ("path", *_IN_CONFIG)
_NOTICE = ("code", "message")


class Edit(NamedTuple):
    """New text for a span of a file's text."""

    start: int
    end: int
    text: str


class Fix(NamedTuple):
    """A change to one file that removes a problem. Its edits refer to the text in which the problem was found."""

    summary: str
    edits: tuple[Edit, ...] = ()
    path: str = ""  # where that is not the problem's own
    action: Literal["edit", "remove", "make-folder"] = "edit"


@dataclass(frozen=True)
class Problem:
    """Something that is wrong, or that the user should know.

    Attributes:
        line: The line in the file, if the problem has one.
        severity: "error" or "warning".
        code: The kind of problem, as the manual lists it.
        message: What is wrong, what will happen, and what to do.
        path: The file. It is empty for a warning about a whole run.
    """

    line: int | None
    severity: str
    code: str
    message: str
    path: str = ""
    hint: str = field(default="", repr=False, compare=False)  # the end of the message, which says what to do
    fix: Fix | None = field(default=None, repr=False, compare=False)
    is_judged: bool = field(default=False, repr=False, compare=False)  # its message says what the trainer does
    spoils_training: bool = field(default=False, repr=False, compare=False)  # a warning that is an error to `audit`
    _fields: tuple[str, ...] = field(default=_IN_CONFIG, repr=False, compare=False)

    @property
    def what(self) -> str:
        """The message without its advice."""
        return self.message.removesuffix(self.hint).rstrip("; ") if self.hint else self.message

    @property
    def fixable(self) -> bool:
        """Whether `--fix` removes this problem."""
        return self.fix is not None

    def to_dict(self) -> dict[str, Any]:
        """Return the problem's JSON record."""
        return self._asdict() if self._fields == _NOTICE else self._asdict() | {"fixable": self.fixable}

    def is_of(self, *rules: Rule) -> bool:
        """Tell whether one of these rules found the problem."""
        return any(self.code == rule.code for rule in rules)

    def located(self, path: str) -> Problem:
        """Return the problem with its file, which is `path` unless it has another."""
        return (
            self if self.path and self._fields is _IN_FILE else replace(self, path=self.path or path, _fields=_IN_FILE)
        )

    def moved(self, path: str) -> Problem:
        """Return the problem with another spelling of its file. This is three times as fast as `replace`."""
        return Problem(
            self.line,
            self.severity,
            self.code,
            self.message,
            path,
            self.hint,
            self.fix,
            self.is_judged,
            False,
            _IN_FILE,
        )

    def in_config(self, path: str) -> Problem:
        """Return the problem as `lint` gives it, with a line in any case."""
        return replace(self, path=path, line=self.line or 1, _fields=_IN_CONFIG)

    def as_notice(self) -> Problem:
        """Return the problem as a warning beside a result, with its place in its message."""
        where = f"{self.path}:{self.line}: " if self.line else f"{self.path}: "
        message = where + self.message if self.path else self.message
        return Problem(None, "warning", self.code, message, hint=self.hint, _fields=_NOTICE)

    def with_outcome(self, sentence: str, severity: Severity) -> Problem:
        """Add what the trainer does about the problem, which settles its severity."""
        message = _joined(f"{self.what} {sentence}".rstrip(), self.hint)
        return replace(self, message=message, severity=severity, is_judged=True)

    def softened(self, unless: bool = False) -> Problem:
        """Make the problem a warning."""
        return self if unless else replace(self, severity="warning", is_judged=True)

    # Programs may treat a problem as a named tuple.

    def _asdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, name) for name in self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def __lt__(self, other: Problem) -> bool:
        return tuple(self) < tuple(other)


class Rule:
    """A kind of problem. It is declared beside the code that finds it, and the manual's page of codes is made of these.

    Args:
        code: What users see, and give to `--ignore`.
        section: The command that reports it, or "warning" for what any command may say beside its result.
        severity: Its usual severity. A trainer can make it milder or worse.
        meaning: A sentence or two for the manual.
        bad: An example of the problem.
        good: The same example, put right.
        fixed: What `--fix` does about it, if anything.
    """

    declared: ClassVar[list[Rule]] = []

    def __init__(
        self, code: str, section: Section, severity: Severity, meaning: str, *, bad: str, good: str, fixed: str = ""
    ) -> None:
        self.code, self.section, self.severity, self.meaning = code, section, severity, meaning
        self.bad, self.good, self.fixed = bad, good, fixed
        Rule.declared.append(self)

    def at(
        self,
        path: str,
        line: int | None,
        what: str,
        hint: str = "",
        *,
        fix: Fix | None = None,
        severity: Severity | None = None,
        spoils_training: bool = False,
    ) -> Problem:
        """Report a problem in a file. A given `severity` holds for every trainer."""
        message, is_judged = _joined(what, hint), severity is not None
        return Problem(
            line, severity or self.severity, self.code, message, path, hint, fix, is_judged, spoils_training, _IN_FILE
        )

    def on_line(self, line: int | None, what: str, hint: str = "", **details: Any) -> Problem:
        """Report a problem in the config. `details` are as for `at`."""
        return self.at("", line, what, hint, **details)

    def notice(self, what: str, hint: str = "") -> Problem:
        """Make a warning that has no one place."""
        return Problem(None, "warning", self.code, _joined(what, hint), hint=hint, _fields=_NOTICE)


def _joined(what: str, hint: str) -> str:
    separator = " " if what.endswith((".", "?")) else "; "
    return f"{what}{separator}{hint}" if hint else what
