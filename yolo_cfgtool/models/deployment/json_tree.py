"""JSON values that know their place in the text."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

from lark import Token, Transformer
from lark.exceptions import UnexpectedInput

from ...core.errors import ConfigError
from ...core.problems import Edit
from ...core.spans import Span, relist, renumber
from ...core.wording import excerpt
from ..grammars import parser_for
from ..source import Source


class ShapeError(Exception):
    """A value is missing or of another type. Its arguments are what was expected, and the line."""


@dataclass(frozen=True, eq=False, repr=False)
class JsonValue:
    """A JSON value with its place in the text."""

    value: Any  # a dict or list of nodes, or a scalar
    span: Span
    line: int

    def __getitem__(self, key: str) -> JsonValue:
        if (found := self.get(key)) is None:
            raise ShapeError(f"`{key}`", self.line)
        return found

    def get(self, key: str) -> JsonValue | None:
        """Return the value of a key, or None if it is missing or null."""
        found = self.value.get(key) if isinstance(self.value, dict) else None
        return found if found and found.value is not None else None

    def number_at(self, key: str) -> float | None:
        return found.number if (found := self.get(key)) else None

    def texts_at(self, key: str) -> list[str] | None:
        return [item.typed(str, "a text") for item in found.items] if (found := self.get(key)) else None

    def numbers_at(self, key: str) -> list[float]:
        return found.numbers if (found := self.get(key)) else []

    def typed(self, kind: type, name: str) -> Any:
        if not isinstance(self.value, kind):
            raise ShapeError(name, self.line)
        return self.value

    @property
    def items(self) -> list[JsonValue]:
        return list(self.typed(list, "a list"))

    @property
    def number(self) -> float:
        return float(self.typed(float, "a number"))

    @property
    def numbers(self) -> list[float]:
        return [item.number for item in self.items]

    def set_to(self, text: str, value: float | Sequence[float] | None) -> list[Edit]:
        """Make the edits that give this number or list a new value."""
        if value is None:
            return []
        if isinstance(value, Sequence):
            return relist(text, [item.span for item in self.items], self.numbers, value)
        return renumber([self.span], [self.number], [value])


class _JsonBuilder(Transformer[Token, JsonValue]):
    def scalar(self, children: list[Any]) -> JsonValue:
        return _node(json.loads(children[0], parse_int=float), children)

    def array(self, children: list[Any]) -> JsonValue:
        return _node(children[1:-1:2], children)

    def object(self, children: list[Any]) -> JsonValue:
        return _node(dict(zip(map(json.loads, children[1:-1:4]), children[3::4], strict=True)), children)


def _node(value: Any, tokens: list[Any]) -> JsonValue:
    return JsonValue(value, Span(tokens[0].start_pos, tokens[-1].end_pos), tokens[0].line)


_BUILDER = _JsonBuilder()


def parse_json(text: str, path: str) -> JsonValue:
    """Parse a text, or raise ConfigError."""
    try:
        return cast("JsonValue", parser_for("deployment", "json.lark", transformer=_BUILDER).parse(text))
    except UnexpectedInput as error:
        at = excerpt(text[error.pos_in_stream or 0 :][:30].strip())
        message = f"This is not valid JSON at {at}. JSON has no comments, single quotes or trailing commas."
        raise ConfigError(message, path, error.line if error.line > 0 else None) from None


@contextmanager
def reading_json(source: Source) -> Iterator[JsonValue]:
    """Parse a file, and turn a ShapeError of the caller into a ConfigError."""
    try:
        yield parse_json(source.plain_text(), source.path)
    except ShapeError as error:
        raise ConfigError(f"This place needs {error.args[0]}. Correct the file.", source.path, error.args[1]) from None
