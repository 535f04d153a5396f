"""Reads class names from a file with one on each line. A name's place is its id."""

import re
import unicodedata
from typing import NamedTuple

from ..core.text import BOM, split_lines

NO_CLASSES = ("__ignore__", "_background_")  # LabelMe's, which its own converters pass over


class ClassNames(NamedTuple):
    """Class names in the order of their ids, and the file that gives them. A blank line gives an empty name."""

    names: tuple[str, ...]
    path: str


def tidy(name: str) -> str:
    """Remove the blanks around a name, and write its accents in one way, as macOS has its own."""
    return unicodedata.normalize("NFC", name.strip())


def names_in_text(text: str) -> tuple[str, ...]:
    """Return the name on each line. The lines may start with their ids."""
    lines = [tidy(line) for line in split_lines(text.removeprefix(BOM).rstrip())]
    if are_numbered(lines):
        return tuple(line.split(None, 1)[1] for line in lines)
    return tuple(lines) if any(lines) else ()


def are_numbered(lines: list[str]) -> bool:
    """Tell whether each line starts with its own id."""
    return all(re.match(rf"{index}:?\s+\S", line) for index, line in enumerate(lines))
