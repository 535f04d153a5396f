"""Label files and lists as text."""

import codecs
import json
import os
from collections.abc import Iterator

from ..core import codes
from ..core.errors import LabelError, MissingDataError
from ..core.files import read_bytes
from ..core.problems import Edit, Fix, Problem
from ..core.text import BOM, first_bad_byte, to_bytes

BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decode_text(data: bytes, path: str) -> str:
    """Decode UTF-8, UTF-16 or UTF-32. Other bytes are kept as they are in file names."""
    _refuse_pointer(data, path)
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeError:
        raise LabelError("This is not text. Save it as UTF-8.", path) from None


def decode_first_bytes(data: bytes, path: str) -> str:
    """Decode the start of a file, which may end inside a character."""
    _refuse_pointer(data, path)
    return data.decode(json.detect_encoding(data), "replace")


def _refuse_pointer(data: bytes, path: str) -> None:
    if data.startswith(b"version https://git-lfs"):
        raise MissingDataError("This is a Git LFS pointer, not the data. Run `git lfs pull`.", path)


def read_data(path: str, limit: int) -> bytes:
    """Read a file of a data set. If it does not exist, the data is missing."""
    if not os.path.exists(path):
        raise MissingDataError("This does not exist. Check the path.", path)
    return read_bytes(path, limit, LabelError)


def read_text(path: str, limit: int) -> str:
    """Read and decode a file of a data set."""
    return decode_text(read_data(path, limit), path)


def list_bom(path: str, text: str) -> Problem | None:
    """Report a byte order mark in a list. `text` is its bytes, decoded as UTF-8 with escapes."""
    if not text.startswith((BOM, "\udcff\udcfe", "\udcfe\udcff")):
        return None
    edit = Edit(0, 1, "")
    if not text.startswith(BOM):  # UTF-16, as PowerShell writes it
        edit = Edit(0, len(text), decode_text(to_bytes(text), path))
    fix = Fix("saved as plain UTF-8", (edit,))
    return codes.LIST_BOM.at(path, 1, "The list starts with a byte order mark.", "Save it as plain UTF-8.", fix=fix)


def not_utf_8(path: str, text: str) -> Iterator[Problem]:
    """Report the first byte of a text that is not UTF-8. `text` is decoded with escapes for such bytes."""
    if match := first_bad_byte(text):
        line = text.count("\n", 0, match.start()) + 1
        yield codes.ENCODING.at(path, line, "This is not UTF-8 text.", "Save the file as UTF-8.")
