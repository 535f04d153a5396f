"""Loads the .lark files that lie beside the code."""

import functools
import os
from typing import Any

from lark import Lark, Token, Transformer


@functools.cache
def parser_for(
    *path: str, transformer: Transformer[Token, Any] | None = None, rules: tuple[str, ...] = ("start",)
) -> Lark:
    """Build the parser for a grammar at some path below this package. Parsing may start at any of `rules`."""
    # No lark cache: it is a pickle in the shared temp folder, and building takes only milliseconds.
    return Lark(_grammar(path), parser="lalr", maybe_placeholders=False, transformer=transformer, start=list(rules))


@functools.cache
def lexer_for(*path: str) -> Lark:
    """Build only the lexer for such a grammar."""
    return Lark(_grammar(path), parser=None, lexer="basic")


def _grammar(path: tuple[str, ...]) -> str:
    with open(os.path.join(os.path.dirname(__file__), *path), encoding="utf-8") as grammar:
        return grammar.read()
