"""Quotes words for the user's shell."""

import os
import re
import shlex
from collections.abc import Iterable


def command_line(words: Iterable[str]) -> str:
    """Join words to a command that the user can paste."""
    return " ".join(map(_windows_word if os.name == "nt" else _posix_word, words))


def _posix_word(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # $'...' keeps a line break or an undecodable byte in a name on one printable line.
    return (
        "$'" + re.sub(r"[^A-Za-z0-9./_-]", lambda m: f"\\x{ord(m[0]):02x}", os.fsencode(word).decode("latin-1")) + "'"
    )


def _windows_word(word: str) -> str:
    """Quote a word for cmd and PowerShell alike. One that they would expand gets PowerShell's single quotes."""
    if re.fullmatch(r"[\w./\\:=-]+", word):
        return word
    if re.search('[$`%!"\u201c-\u201e]', word):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
