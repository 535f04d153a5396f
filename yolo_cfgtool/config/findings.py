"""What a reader finds wrong on its way through a config."""

from __future__ import annotations

from .. import limits
from ..errors import ConfigError
from ..model import Problem


class Findings:
    """`lint` lists all problems; every other use of a config stops at the first refusal among them."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.problems: list[Problem] = []
        self.refusals: list[Problem] = []

    def warn(self, line: int, code: str, message: str) -> None:
        self.problems.append(Problem(line, "warning", code, message))

    def error(self, line: int, code: str, message: str) -> str:
        self.problems.append(Problem(line, "error", code, message))
        return message

    def refuse(self, line: int, code: str, message: str, severity: str = "error") -> str:
        self.problems.append(Problem(line, severity, code, message))
        self.refusals.append(self.problems[-1])
        return message

    def raise_refusal(self) -> None:
        if self.refusals:
            raise ConfigError(self.refusals[0].message, self.path, self.refusals[0].line)

    def unparsable(self, line: int | None, message: str) -> UnparsableError:
        """The error that ends the reading. An earlier refusal is the likelier cause, and is named instead."""
        if self.refusals:
            line, _, _, message = self.refusals[0]
        return UnparsableError(message, self.path, line)

    def limit_anchors(self, count: int, line: int) -> None:
        if count > limits.ANCHORS:
            raise ConfigError(f"{count:,} anchors are over the limit of {limits.ANCHORS}; use fewer", self.path, line)


class UnparsableError(ConfigError):
    """Text that is no cfg or yaml at all: a `syntax` problem to `lint`."""


class AnchorFreeError(ConfigError):
    """A model that has no anchors to fit: passed over by `lint`."""
