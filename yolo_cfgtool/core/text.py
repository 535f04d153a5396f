"""Bytes to text and back. Bytes that are not UTF-8 survive the round trip, as they do in file names."""

import re

BOM = "\ufeff"

_LINE_END = re.compile(r"\r\n|\r|\n")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def to_text(data: bytes) -> str:
    """Decode as trainers see a file: a byte order mark is part of the first line."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    """Undo `to_text`."""
    return text.encode("utf-8", "surrogateescape")


def first_bad_byte(text: str) -> re.Match[str] | None:
    """Find where a text first held a byte that is not UTF-8."""
    return _ESCAPED_BYTE.search(text)


def split_lines(text: str) -> list[str]:
    """Split at line breaks. `splitlines` also breaks at characters that a file name may hold."""
    return _LINE_END.split(text) if "\r" in text else text.split("\n")
