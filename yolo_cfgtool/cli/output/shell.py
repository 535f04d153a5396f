"""Commands that a user can paste."""

import os
from collections.abc import Iterator, Mapping

from ...core.wording import format_number


def flag_words(flags: Mapping[str, object]) -> Iterator[str]:
    """Spell options as flags. A list becomes a repeated flag that takes a path."""
    for name, value in flags.items():
        for item in map(as_operand, value) if isinstance(value, list) else [value]:
            if item is not False and item is not None:
                yield "--" + name.replace("_", "-")
            if isinstance(item, tuple):
                yield ("x" if name.endswith("size") else ",").join(map(format_number, item))
            elif not isinstance(item, bool | None):
                yield str(item)


def as_operand(path: str) -> str:
    """Spell a path so that it cannot be taken for a flag."""
    return os.path.join(".", path) if path.startswith("-") else path
