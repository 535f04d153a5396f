"""Commands that a user can paste."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from ...core.wording import format_number


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_windows_word if os.name == "nt" else _posix_word, words))


def flag_words(flags: Mapping[str, object]) -> Iterator[str]:
    """Options, by their Python names, as they are typed. A list is a repeated flag that takes a path."""
    for name, value in flags.items():
        for each in map(as_operand, value) if isinstance(value, list) else [value]:
            if each is not False:
                yield "--" + name.replace("_", "-")
            if isinstance(each, tuple):
                yield ("x" if name.endswith("size") else ",").join(map(format_number, each))
            elif not isinstance(each, bool):
                yield str(each)


def as_operand(path: str) -> str:
    """The path, spelled so that it cannot be taken for a flag."""
    return os.path.join(".", path) if path.startswith("-") else path


def _posix_word(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # $'...' keeps a line break or an undecodable byte in a name on one printable line.
    return (
        "$'" + re.sub(r"[^A-Za-z0-9./_-]", lambda m: f"\\x{ord(m[0]):02x}", os.fsencode(word).decode("latin-1")) + "'"
    )


def _windows_word(word: str) -> str:
    """Double quotes suit cmd and PowerShell alike. What they would expand gets PowerShell's single quotes."""
    if re.fullmatch(r"[\w./\\:=-]+", word):
        return word
    if re.search('[$`%!"\u201c-\u201e]', word):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
