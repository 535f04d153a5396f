"""One file while it is being read: its text, the caller's options, and what was found wrong so far."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from ..core import limits
from ..core.errors import ConfigError
from ..core.files import check_size, read_opening
from ..core.rules import Finding, Rule
from ..core.types import Pair
from ..core.wording import counted, option
from ..trainers import TRAINERS
from ..trainers.trainer import Trainer
from .model import Config, ConfigOptions

Family = TypeVar("Family", bound=Trainer)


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
    def opening(self) -> bytes:
        """Enough to tell what a file of any size is."""
        return read_opening(self.path, limits.CONFIG_BYTES + 1, ConfigError)

    @cached_property
    def text(self) -> str:
        return self.opening[: limits.CONFIG_BYTES].decode("utf-8", "surrogateescape")

    def plain_text(self) -> str:
        check_size(len(self.opening), self.path, limits.CONFIG_BYTES, ConfigError)
        if "\0" in self.text:
            raise self.unparsable(1, "holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8")
        return self.text

    def not_one_of(self, kinds: str) -> Config:
        self.plain_text()
        raise ConfigError(f"holds no anchors that this tool knows; give {kinds}", self.path)

    def trainer(self, default: Family) -> Family:
        """Return the trainer that the caller named, which must be of the same family as `default`."""
        asked = TRAINERS[self.options.trainer or default.name]
        if asked.family != default.family:
            names = " or ".join(name for name, trainer in TRAINERS.items() if trainer.family == default.family)
            raise ConfigError(f"is no file of {asked.title}; give {option('trainer')} {names}", self.path)
        return cast("Family", asked)

    def strides(self, traced: Sequence[Pair | None]) -> list[Pair | None]:
        """The caller's strides fill in for those that cannot be traced."""
        if (asked := self.options.strides) is None:
            return list(traced)
        if len(asked) != len(traced) or any(
            own and not np.allclose(own, each, 0.1) for own, each in zip(traced, asked, strict=True)
        ):
            found = ",".join(f"{own[0]:g}" if own else "?" for own in traced)
            what = f"has {counted(len(traced), 'head')}, at strides {found}"
            raise ConfigError(f"{what}; give {option('strides')} one for each, in that order", self.path)
        return [own or (each, each) for own, each in zip(traced, asked, strict=True)]

    def report(self, rule: Rule, line: int | None, what: str, fix: str, **grade: Any) -> str:
        self.findings.append(Finding(rule, what, fix, line, **grade))
        return what

    def refuse(self, rule: Rule, line: int | None, what: str, fix: str) -> str:
        self.refusals.append(Finding(rule, what, fix, line))
        return self.report(rule, line, what, fix, severity="error")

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
