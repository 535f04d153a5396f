"""One file while it is being read: its text, the caller's options, and what was found wrong so far."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..core import limits
from ..core.errors import ConfigError
from ..core.files import check_size, read_first_bytes
from ..core.options import ConfigOptions
from ..core.problems import Code, Fix, Problem
from ..core.text import to_bytes, to_text
from ..core.types import Pair, Size
from ..core.wording import counted, option
from ..trainers import TRAINERS
from ..trainers.trainer import Trainer

Family = TypeVar("Family", bound=Trainer)


class UnparsableError(ConfigError):
    """Text that is not a cfg or yaml at all: a `syntax` problem to `lint`."""


class AnchorFreeError(ConfigError):
    """A model that has no anchors to fit: skipped by `lint`.

    Attributes:
        head: The name of its last module, if training can start from this file.
        names: Its class names, which `compare` can still check.
        classes: Their number.
        size: Its input, if that is fixed.
    """

    def __init__(self, message: str, path: str | None = None, line: int | None = None, head: str = "") -> None:
        super().__init__(message, path, line)
        self.head = head
        self.names: tuple[str, ...] | None = None
        self.classes: int | None = None
        self.size: Size | None = None


class Source:
    """`lint` lists all problems; every other use of a config stops at the first refusal among them."""

    def __init__(self, path: str, options: ConfigOptions, content: str | bytes | None = None) -> None:
        """`content` stands in for what is on disk."""
        self.path = path
        self.options = options
        if content is not None:
            self.first_bytes = to_bytes(content) if isinstance(content, str) else content
        self.problems: list[Problem] = []
        self.refusals: list[Problem] = []

    @cached_property
    def first_bytes(self) -> bytes:
        """The start of the file, which is enough to tell what it is."""
        return read_first_bytes(self.path, limits.CONFIG_BYTES + 1, ConfigError)

    @cached_property
    def text(self) -> str:
        return to_text(self.first_bytes[: limits.CONFIG_BYTES])

    def plain_text(self) -> str:
        check_size(len(self.first_bytes), self.path, limits.CONFIG_BYTES, ConfigError)
        if "\0" in self.text:
            raise self.unparsable(1, "This holds NUL bytes, as UTF-16 and binary files do. Save it as UTF-8.")
        return self.text

    def trainer(self, default: Family) -> Family:
        """Return the trainer that the caller named, which must be of the same family as `default`."""
        asked = TRAINERS[self.options.trainer or default.name]
        if type(asked) is not type(default):
            names = " or ".join(
                name for name, trainer in TRAINERS.items() if type(trainer) is type(default) and trainer.has_anchors
            )
            raise ConfigError(
                f"{asked.title} does not read this kind of file. Give {option('trainer')} {names}.", self.path
            )
        if not asked.has_anchors:
            what = f"{asked.title} trains only anchor-free models, and this has anchors."
            raise ConfigError(f"{what} Leave out this file, or {option('trainer')}.", self.path)
        return asked

    def any_trainer(self) -> Trainer:
        """Return the trainer to judge a file by that serves any trainer."""
        return TRAINERS[self.options.trainer or "yolov5"]

    def strides(self, found: Sequence[Pair | float | None]) -> list[Pair | None]:
        """Fill in the caller's strides for those that cannot be traced. One number is the stride along both axes."""
        traced = [stride if isinstance(stride, tuple) else (stride, stride) if stride else None for stride in found]
        if (asked := self.options.strides) is None:
            return traced
        if len(asked) != len(traced) or any(
            known and not np.allclose(known, given, 0.1) for known, given in zip(traced, asked, strict=True)
        ):
            listed = ",".join(f"{known[0]:g}" if known else "?" for known in traced)
            what = f"This has {counted(len(traced), 'head')}, at strides {listed}."
            raise ConfigError(f"{what} Give {option('strides')} one for each, in that order.", self.path)
        return [known or (given, given) for known, given in zip(traced, asked, strict=True)]

    def report(self, kind: Code, line: int | None, what: str, hint: str, fix: Fix | None = None) -> str:
        """Note a problem that reading can work around, and return what is wrong."""
        self.problems.append(kind.on_line(line, what, hint, fix))
        return what

    def refuse(self, kind: Code, line: int | None, what: str, hint: str) -> str:
        """Note a problem after which only `lint` can go on, and return what is wrong."""
        self.refusals.append(kind.on_line(line, what, hint))
        return self.report(kind, line, what, hint)

    def unparsable(self, line: int | None, message: str) -> UnparsableError:
        """Make the error that ends the reading. An earlier refusal is the likelier cause, so it is named instead."""
        if self.refusals:
            line = self.refusals[0].line
            message = self.refusals[0].message
        return UnparsableError(message, self.path, line)

    def limit_shape(self, sides: Sequence[float], classes: Sequence[float], hint: str) -> None:
        """Refuse an input size, a stride or a class count that no model has."""
        are_sizes = all(1 <= side <= limits.PIXELS for side in sides)
        if not (are_sizes and all(0 <= count <= limits.CLASSES for count in classes)):
            raise ConfigError(f"Its input size, strides or class count is out of range. {hint}", self.path)

    def limit_anchors(self, count: int, line: int | None) -> None:
        if count > limits.ANCHORS:
            raise ConfigError(f"{count:,} anchors are over the limit of {limits.ANCHORS}. Use fewer.", self.path, line)


def split_selector(path: str) -> tuple[str, str]:
    """Split FILE:LINE or FILE:NAME. A path that exists is never split."""
    file, _, selector = path.rpartition(":")
    return (file, selector) if selector and not os.path.exists(path) and os.path.isfile(file) else (path, "")
