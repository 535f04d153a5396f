"""Fills the templates that lie beside this file. Every value is escaped, unless it is the result of a template."""

import functools
import html
import re
from collections.abc import Iterable
from importlib.resources import files
from string import Template


class Markup(str):
    """Text that is HTML already."""


def read(name: str) -> Markup:
    """Return one of our own files."""
    return Markup(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def fill(template: str, /, **values: object) -> Markup:
    """Fill `page`, or one of the parts in parts.html."""
    return Markup(_templates()[template].substitute({key: _escaped(value) for key, value in values.items()}))


def joined(parts: Iterable[Markup]) -> Markup:
    return Markup("".join(parts))


@functools.cache
def _templates() -> dict[str, Template]:
    pieces = re.split(r"<!-- (\w+) -->", read("parts.html"))[1:]
    parts = {name: Template(text.strip()) for name, text in zip(pieces[::2], pieces[1::2], strict=True)}
    return parts | {"page": Template(read("page.html"))}


def _escaped(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return value if isinstance(value, Markup) else html.escape(str(value))
