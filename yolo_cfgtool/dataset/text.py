"""Label files and lists as text."""

import codecs
import json
import os
import re

from ..core.errors import LabelError, MissingDataError
from ..core.files import read_bytes
from ..core.rules import Fault, Finding

BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_LINE_END = re.compile(r"\r\n|\r|\n")


def decode_text(data: bytes, path: str) -> str:
    if data.startswith(b"version https://git-lfs"):
        raise MissingDataError("is a Git LFS pointer, not the data; run `git lfs pull`", path)
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeError:
        raise LabelError("is not text; save it as UTF-8", path) from None


def read_text(path: str, limit: int) -> str:
    if not os.path.exists(path):
        raise MissingDataError("does not exist; check the path", path)
    return decode_text(read_bytes(path, limit, LabelError), path)


def split_lines(text: str) -> list[str]:
    # Not splitlines(), which also breaks at characters that a file name may hold.
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def list_bom(path: str) -> Finding:
    return Finding(Fault.LIST_BOM, "the list starts with a byte order mark", "save it as plain UTF-8", 1, path)
