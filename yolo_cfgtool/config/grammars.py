"""Loads the .lark files that lie beside the code."""

from __future__ import annotations

import functools
import os

from lark import Lark


@functools.cache
def parser_for(*path: str) -> Lark:
    # No lark cache: it is a pickle in the shared temp folder, and building takes only milliseconds.
    with open(os.path.join(os.path.dirname(__file__), *path), encoding="utf-8") as grammar:
        return Lark(grammar.read(), parser="lalr", maybe_placeholders=False)
