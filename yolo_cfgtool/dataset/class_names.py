"""Reads class names, from a file with one on each line or from a data yaml. A name's place is its id."""

import re
import unicodedata
from typing import Any, NamedTuple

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


def names_in_yaml(root: Any) -> tuple[str, ...] | None:
    """Return `names` as they are spelled, so that a class called `no` or `007` keeps its name. A dict counts from 0."""
    from ..core import safe_yaml

    items = nodes[1].value if (nodes := safe_yaml.entry(root, "names")) else None
    if not isinstance(items, list) or not items:
        return None
    if isinstance(items[0], tuple):
        by_id = {str(key.value): node for key, node in items}
        items = [by_id.get(str(index)) for index in range(len(by_id))]
    if not all(node and isinstance(node.value, str) for node in items):
        return None
    return tuple(tidy(node.value) for node in items)
