"""Cfg text as sections and options, each value with its place in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, cast

from lark import Token, Tree

from ..grammars import parser_for
from ..spans import Span

HEAD_KINDS = ("region", "yolo", "Gaussian_yolo")
LONE_CR = re.compile(r"\r(?<!\r\r)\r*(?![\r\n])")

_ALIASES = {
    "avg": "avgpool",
    "conn": "connected",
    "conv": "convolutional",
    "deconv": "deconvolutional",
    "local_avg": "local_avgpool",
    "lrn": "normalization",
    "max": "maxpool",
    "network": "net",
    "silence": "empty",
    "soft": "softmax",
}
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_REAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
# Darknet has no inline comments, but its number parsing stops at them. Items after a `;` still count.
_BEFORE_COMMENT = re.compile(r"[^#;]*(?:;[^#]*,[^#;]*)?")


def squeeze(text: str) -> str:
    """Darknet deletes every blank, even inside keys and numbers."""
    return text.replace(" ", "").replace("\t", "")


def leading_integer(text: str) -> int | None:
    match = _INTEGER.match(squeeze(text))
    return int(match[0]) if match else None


def parse_real(text: str) -> float | None:
    return float(squeeze(text)) if _REAL.fullmatch(squeeze(text)) else None


class Option(NamedTuple):
    """A `key=value` line. `rest` is all that follows the `=`, or None on a line without one."""

    key: str
    rest: str | None
    line: int
    start: int  # of the key
    end: int  # of the line

    @property
    def uncommented(self) -> str:
        match = _BEFORE_COMMENT.match(self.rest or "")
        return match[0] if match else ""

    @property
    def value(self) -> str:
        return self.uncommented.strip(" \t")

    @property
    def comment(self) -> str:
        return (self.rest or "")[len(self.uncommented) :]

    @property
    def span(self) -> Span:
        start = self.end - len((self.rest or "").lstrip(" \t"))
        return Span(start, start + len(self.value))

    def items(self) -> list[tuple[str, Span]]:
        """The value's comma-separated items, without the blanks around them."""
        found, position = [], self.span.start
        for item in self.value.split(",") if self.value else []:
            start = position + len(item) - len(item.lstrip(" \t"))
            found.append((text := item.strip(" \t"), Span(start, start + len(text))))
            position += len(item) + 1
        return found


@dataclass
class Section:
    name: str
    header: str  # the whole line
    line: int
    end: int  # of the header line
    options: list[Option]

    def __post_init__(self) -> None:
        # The first of two keys wins, and darknet drops a line with an empty value.
        kept = (option for option in reversed(self.options) if option.rest is None or squeeze(option.rest))
        self._in_effect = {option.key: option for option in kept}

    def get(self, key: str) -> Option | None:
        """The option that darknet uses. A key without `=` hides later ones and leaves the default."""
        option = self._in_effect.get(key)
        return option if option and option.rest is not None else None

    def place_of(self, key: str) -> Option | None:
        """The line that a new value of `key` belongs on."""
        return self._in_effect.get(key) or next((option for option in self.options if option.key == key), None)

    def line_of(self, key: str) -> int:
        option = self.place_of(key)
        return option.line if option else self.line

    def integer(self, key: str, default: int) -> int:
        option = self.get(key)
        return (leading_integer(option.value) or 0) if option else default

    def real(self, key: str, default: float) -> float:
        option = self.get(key)
        match = _REAL.match(squeeze(option.value)) if option else None
        return float(match[0]) if match else 0.0 if option else default


class Cfg(NamedTuple):
    preamble: list[Option]  # before any section
    sections: list[Section]

    @property
    def layers(self) -> list[Section]:
        return self.sections[1:]


@lru_cache(maxsize=1)  # lint and the rewriter ask again for the text that was just read
def parse(text: str) -> Cfg:
    # Replacements of equal length, so that offsets hold for the original.
    plain = LONE_CR.sub(lambda match: "\n" * len(match[0]), re.sub("^\ufeff", " ", text))
    children = parser_for("darknet", "cfg.lark").parse(plain).children
    preamble = _options(child for child in children if isinstance(child, Token))
    return Cfg(preamble, [_section(child) for child in children if isinstance(child, Tree)])


def _section(tree: Tree[Token]) -> Section:
    tokens = iter(cast("list[Token]", tree.children))
    header = next(tokens)
    name, bracket, _ = squeeze(header)[1:].partition("]")
    name = _ALIASES.get(name, name) if bracket else squeeze(header)
    return Section(name, str(header), header.line or 1, header.end_pos or 0, _options(tokens))


def _options(tokens: Iterator[Token]) -> list[Option]:
    options = []
    for key in tokens:
        last = next(tokens) if key.type == "KEY" else key
        rest = None if last is key else last[1:]
        options.append(Option(squeeze(key), rest, key.line or 1, key.start_pos or 0, last.end_pos or 0))
    return options
