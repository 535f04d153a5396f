"""Commands that a user can paste."""

import os
from collections.abc import Iterator, Mapping

from ...core.wording import format_number


def flag_words(flags: Mapping[str, object]) -> Iterator[str]:
    """Options, by their Python names, as they are typed. A list is a repeated flag that takes a path."""
    for name, value in flags.items():
        for each in map(as_operand, value) if isinstance(value, list) else [value]:
            if each is not False and each is not None:
                yield "--" + name.replace("_", "-")
            if isinstance(each, tuple):
                yield ("x" if name.endswith("size") else ",").join(map(format_number, each))
            elif not isinstance(each, bool | None):
                yield str(each)


def as_operand(path: str) -> str:
    """The path, spelled so that it cannot be taken for a flag."""
    return os.path.join(".", path) if path.startswith("-") else path
