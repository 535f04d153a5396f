"""Cuts a text into tokens. Comments are left out, and strings are cut up too, since anchors may stand inside one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..grammars import lexer_for

_DEEPEST_STRING = 2
_DIGITS = re.compile(r"[0-9]*\.?[0-9]*(?:[eE][+-]?[0-9]+)?")


class Token(NamedTuple):
    """One token. Its kinds are those of tokens.lark, but a STRING opens a string, and a QUOTE closes it."""

    kind: str
    text: str
    start: int
    line: int

    @property
    def digits(self) -> str:
        """A number without its suffix."""
        match = _DIGITS.match(self.text)
        return match[0] if match else ""

    @property
    def value(self) -> float:
        return float(self.digits)

    @property
    def is_integer(self) -> bool:
        """Whether a number is written as an integer, so that its variable may be unable to hold a fraction."""
        return self.digits.isdigit() and not re.search("[fFdDhm]", self.text)


def tokens_of(text: str, start: int = 0, line: int = 1, depth: int = 0) -> Iterator[Token]:
    """Yield the tokens of a text that begins at this offset and line."""
    previous = "NEWLINE"
    for found in lexer_for("text", "tokens.lark").lex(text):
        token = Token(found.type, found.value, start + (found.start_pos or 0), line + (found.line or 1) - 1)
        if token.kind == "STRING":
            quote = token.text[:3] if token.text[:3] in ('"""', "'''") else token.text[0]
            content = token.text[len(quote) :].removesuffix(quote)
            is_docstring = len(quote) == 3 and previous == "NEWLINE"
            if not is_docstring and depth < _DEEPEST_STRING:
                yield token._replace(text=content)
                yield from tokens_of(content, token.start + len(quote), token.line, depth + 1)
                yield token._replace(kind="QUOTE", text=quote)
        elif token.kind != "COMMENT":
            yield token
        previous = token.kind
