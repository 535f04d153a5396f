"""A .txt file may be a label, a list, class names or prose. Its content says which; its name only breaks ties."""

import os
import re

from ...core.text import split_lines
from ..paths import IMAGE_SUFFIXES, parts_of, suffix_of
from ..text import decode_text
from .yolo_rows import is_number

_FIRST_CHARACTERS = 4096  # characters that are enough to tell
_ROW_START = re.compile(rb"[0-9]+ 0?\.[0-9]+ ")
_COMPANION = re.compile(
    r"(\w*classes|labels|names|readme.*|(train|trainval|val|valid|test)\d*)\.(txt|csv)", re.IGNORECASE
)


def lists_files(text: str) -> bool:
    """Tell whether a text's first line names an image or a label."""
    first_line = split_lines(text[:_FIRST_CHARACTERS].lstrip())[0]
    return suffix_of(first_line.strip().strip('"')) in (*IMAGE_SUFFIXES, ".txt")


def holds_rows(text: str) -> bool:
    """Tell whether a text holds label rows, sound or not."""
    for line in [] if lists_files(text) else split_lines(text[:_FIRST_CHARACTERS]):
        fields = re.split(r"[\s,;]+", line.strip())
        numbers = sum(is_number(field.strip("\"'[]()")) for field in fields)
        if numbers >= 3 and 2 * numbers > len(fields):
            return True
    return False


def is_companion(path: str) -> bool:
    """Tell whether a file has one of the names that labelling tools give their lists and notes."""
    return bool(_COMPANION.fullmatch(os.path.basename(path)))


def is_label(data: bytes, path: str) -> bool:
    """Tell whether a file in a folder is a label. An empty one is, and so is anything in a folder named `labels`."""
    if _ROW_START.match(data) or holds_rows(text := decode_text(data, path)):
        return True
    if is_companion(path) or lists_files(text):
        return False
    return not text.strip() or "labels" in parts_of(path)[-3:-1]
