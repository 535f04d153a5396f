"""Cfg text as sections and options, each value with its place in the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from lark import Token

from ...core.model import Head
from ...core.spans import Span
from ...trainers.darknet.dialects import Dialect
from ..grammars import parser_for

LONE_CR = re.compile(r"\r(?<!\r\r)\r*(?![\r\n])")

LIST_KEYS = ("anchors", "counters_per_class", "from", "layers", "mask", "scales", "seq_scales", "steps")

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


def squeeze(text: str) -> str:
    """Delete every blank, as darknet does even inside keys and numbers."""
    return text.replace(" ", "").replace("\t", "")


class Item(NamedTuple):
    """What stands between two commas, without the blanks around it."""

    text: str
    span: Span
    number: str  # that it starts with, if any

    @property
    def is_number(self) -> bool:
        return bool(self.number) and self.number == self.text

    @property
    def real(self) -> float:
        return float(squeeze(self.number) or 0)

    @property
    def integer(self) -> int:
        """The value as C's atoi reads it, which stops at a point or an exponent."""
        return int(re.split("[.eE]", squeeze(self.number))[0][:18].rstrip("+-") or 0)


class CfgEntry:
    """A line with a key. Unless it is `bare`, an `=` and a value follow."""

    def __init__(self, line: Token) -> None:
        key, equals, value = line.partition("=")
        if not key:
            key, equals = str(line), ""
        self.key = squeeze(key)
        self.line = line.line or 1
        self.end = line.end_pos or 0
        self.bare = not equals
        self.empty = bool(equals) and not squeeze(value)
        self._offset = (line.start_pos or 0) + len(key)  # of the tokens in the file
        self._tokens: Sequence[Token] = ()
        if equals:
            self._tokens = _parse_value(equals + value)
            self.end = self._offset + (self._tokens[-1].end_pos or 0)
        self._before_comment = list(takewhile(lambda token: token.type != "COMMENT", self._tokens))
        self.comment = "".join(self._tokens[len(self._before_comment) :])

    def items(self, *, past_comment: bool = False) -> list[Item]:
        """Split the value at its commas. `past_comment` is for lists in which darknet counts a comment's commas too."""
        items: list[Item] = []
        for token in self._tokens if past_comment else self._before_comment:
            start = self._offset + (token.start_pos or 0)
            end = start + len(token)
            if token.type in ("EQUALS", "COMMA"):
                items.append(Item("", Span(end, end), ""))
            elif items[-1].text:
                text, span, number = items[-1]
                items[-1] = Item(text + " " * (start - span.end) + token, Span(span.start, end), number)
            elif token.type == "NUMBER":
                items[-1] = Item(str(token), Span(start, end), str(token))
            else:
                items[-1] = Item(str(token), Span(start, end), "")
        return items

    @property
    def value(self) -> str:
        return ",".join(item.text for item in self.items())

    @property
    def word(self) -> str:
        """The value as darknet compares it with a name. A comment is part of it."""
        return squeeze("".join(self._tokens[1:]))


@dataclass
class Section:
    """One section, with the options that its fork reads."""

    name: str
    header: str  # the whole line
    line: int
    end: int  # of the header line
    options: list[CfgEntry]
    dialect: Dialect = field(default_factory=Dialect)

    def __post_init__(self) -> None:
        # The first of two keys wins, and darknet drops a line with an empty value.
        kept = (
            option for option in reversed(self.options) if not (option.empty or (option.bare and self.dialect.strict))
        )
        self._in_effect = {option.key: option for option in kept if self.reads(option.key)}

    def reads(self, key: str) -> bool:
        """Tell whether the fork reads a key here. In a section that the fork lacks, every key is read."""
        return key in self.dialect.keys.get(self.name, (key,))

    def get(self, key: str) -> CfgEntry | None:
        """Return the option that the fork uses. A key without `=` hides later ones, and leaves the default."""
        option = self._in_effect.get(key)
        return option if option and not option.bare else None

    def items(self, key: str, *, past_comment: bool = False) -> list[Item]:
        """Return a key's list, as the fork splits it."""
        option = self.get(key)
        if option is None or not self.dialect.strict:
            return option.items(past_comment=past_comment) if option else []
        runs = [
            (item.span.start, run) for item in option.items() for run in re.finditer(r"-?[0-9]*\.?[0-9]+\.?", item.text)
        ]
        return [Item(run[0], Span(start + run.start(), start + run.end()), run[0]) for start, run in runs]

    def place_of(self, key: str) -> CfgEntry | None:
        """Return the option that a new value of `key` belongs in."""
        return self._in_effect.get(key) or next((option for option in self.options if option.key == key), None)

    def line_of(self, key: str) -> int:
        option = self.place_of(key)
        return option.line if option else self.line

    def integer(self, key: str, default: int) -> int:
        option = self.get(key)
        return option.items()[0].integer if option else default

    def flag(self, key: str) -> bool:
        return self.integer(key, 0) != 0

    def real(self, key: str, default: float) -> float:
        option = self.get(key)
        return option.items()[0].real if option else default

    def word(self, key: str, default: str = "") -> str:
        option = self.get(key)
        return default if option is None else option.value if self.dialect.strict else option.word


class Cfg(NamedTuple):
    """A parsed cfg."""

    preamble: list[CfgEntry]  # before any section
    sections: list[Section]

    @property
    def net(self) -> Section:
        return self.sections[0]

    @property
    def layers(self) -> list[Section]:
        return self.sections[1:]

    def section_of(self, head: Head) -> Section:
        return self.layers[head.layer or 0]

    def before(self, head: Head) -> Section:
        return self.sections[head.layer or 0]  # sections run one ahead of layers, because of [net]

    def feeding_convolution(self, head: Head) -> Section | None:
        """Return the convolution whose filters make the head's channels, if the layer before it is one."""
        before = self.before(head)
        return before if before.name == "convolutional" and not self.section_of(head).place_of("from") else None


def parse(text: str, dialect: Dialect) -> Cfg:
    """Parse a cfg's text as one fork reads it."""
    # Replacements of equal length, so that offsets hold for the original.
    plain = LONE_CR.sub(lambda match: "\n" * len(match[0]), re.sub("^\ufeff", " ", text))
    plain = re.sub(r"\A[ \t]*[#;][^\r\n]*", lambda match: " " * len(match[0]), plain)
    cfg = Cfg([], [])
    for child in _parse(plain, "start"):
        if isinstance(child, Token):
            cfg.preamble.append(CfgEntry(child))
        else:
            cfg.sections.append(_make_section(child.children, dialect))
    return cfg


def _make_section(lines: list[Token], dialect: Dialect) -> Section:
    header = lines[0]
    name = squeeze(header)
    if "]" in name:
        name = name[1 : name.index("]")]
    return Section(
        name=_ALIASES.get(name, name),
        header=str(header),
        line=header.line or 1,
        end=header.end_pos or 0,
        options=[CfgEntry(line) for line in lines[1:]],
        dialect=dialect,
    )


@lru_cache(maxsize=256)
def _parse_value(text: str) -> Sequence[Token]:
    return _parse(text, "value")


def _parse(text: str, rule: str) -> list[Any]:
    return parser_for("darknet", "cfg.lark", rules=("start", "value")).parse(text, rule).children
