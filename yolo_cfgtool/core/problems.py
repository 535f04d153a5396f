"""The one record for "something is wrong", with its kind and its fix."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning"]
Section = Literal["lint", "audit", "compare", "explain", "evaluate", "warning"]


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


class Code:
    """A kind of problem: one row of the table in `codes`.

    Args:
        name: What users see, and give to `--ignore`.
        section: The command that reports it, or "warning" for what any command may say beside its result.
        level: Its severity, unless a trainer makes it milder or worse. "training" is an error where the config is
            used to train, and else a warning.
    """

    def __init__(self, name: str, section: Section, level: Severity | Literal["training"]) -> None:
        self.name = name
        self.section = section
        self.level = level

    def at(self, path: str, line: int | None, what: str, hint: str = "", fix: Fix | None = None) -> Problem:
        """Report a problem in a file."""
        return Problem(path, line, "error" if self.level == "error" else "warning", self, what, hint, fix)

    def on_line(self, line: int | None, what: str, hint: str = "", fix: Fix | None = None) -> Problem:
        """Report a problem in the config, whose path the command adds."""
        return self.at("", line, what, hint, fix)

    def notice(self, what: str, hint: str = "") -> Problem:
        """Report a problem that has no one place."""
        return self.at("", None, what, hint)


@dataclass(frozen=True, slots=True, repr=False)
class Problem:
    """Something that is wrong, or that the user should know.

    Attributes:
        path: The file. It is empty for a warning about a whole run.
        line: The line in the file, if the problem has one.
        severity: "error" or "warning".
    """

    path: str
    line: int | None
    severity: Severity
    kind: Code
    what: str  # is wrong, and what will happen
    hint: str  # what to do
    fix: Fix | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"Problem({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"

    @property
    def code(self) -> str:
        """The kind of problem, as the manual lists it."""
        return self.kind.name

    @property
    def message(self) -> str:
        """What is wrong, what will happen, and what to do."""
        return f"{self.what} {self.hint}".rstrip()

    @property
    def fixable(self) -> bool:
        """Whether `--fix` removes this problem."""
        return self.fix is not None

    def to_dict(self) -> dict[str, Any]:
        """Return the problem's JSON record."""
        return {key: getattr(self, key) for key in ("path", "line", "severity", "code", "message", "fixable")}

    def is_of(self, *kinds: Code) -> bool:
        """Tell whether the problem has the code of one of these kinds."""
        return any(self.code == kind.name for kind in kinds)

    def located(self, path: str) -> Problem:
        """Return the problem with its file, which is `path` unless it has another."""
        return self if self.path else replace(self, path=path)

    def as_notice(self) -> Problem:
        """Return the problem as a warning beside a result, with its place in its message."""
        where = f"{self.path}:{self.line}: " if self.line else f"{self.path}: "
        return Problem("", None, "warning", self.kind, where + self.what if self.path else self.what, self.hint)
