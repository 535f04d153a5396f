"""One file while it is being read: its text, the caller's options, and what was found wrong so far."""

from functools import cached_property

from ..core import limits
from ..core.errors import ConfigError
from ..core.files import read_bytes
from ..core.options import ConfigOptions
from ..core.rules import Finding, Rule


class UnparsableError(ConfigError):
    """Text that is no cfg or yaml at all: a `syntax` problem to `lint`."""


class AnchorFreeError(ConfigError):
    """A model that has no anchors to fit: passed over by `lint`."""


class Source:
    """`lint` lists all findings; every other use of a config stops at the first refusal among them."""

    def __init__(self, path: str, options: ConfigOptions) -> None:
        self.path, self.options = path, options
        self.findings: list[Finding] = []
        self.refusals: list[Finding] = []

    @cached_property
    def text(self) -> str:
        return read_bytes(self.path, limits.CONFIG_BYTES, ConfigError).decode("utf-8", "surrogateescape")

    def plain_text(self) -> str:
        if "\0" in self.text:
            raise self.unparsable(1, "holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8")
        return self.text

    def report(self, rule: Rule, line: int | None, what: str, fix: str) -> str:
        self.findings.append(Finding(rule, what, fix, line))
        return what

    def refuse(self, rule: Rule, line: int | None, what: str, fix: str) -> str:
        self.refusals.append(Finding(rule, what, fix, line))
        return self.report(rule, line, what, fix)

    def unparsable(self, line: int | None, message: str) -> UnparsableError:
        """The error that ends the reading. An earlier refusal is the likelier cause, and is named instead."""
        if self.refusals:
            line, message = self.refusals[0].line, self.refusals[0].message
        return UnparsableError(message, self.path, line)

    def limit_anchors(self, count: int, line: int | None) -> None:
        if count > limits.ANCHORS:
            raise ConfigError(f"{count:,} anchors are over the limit of {limits.ANCHORS}; use fewer", self.path, line)


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
