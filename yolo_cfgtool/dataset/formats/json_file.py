"""Parses the JSON of labelling tools. Only the parts that a format declares are built, and the rest is skipped."""

import json
import mmap
import os
from collections.abc import Container
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from ...core import limits
from ...core.errors import LabelError
from ...core.wording import excerpt
from ..text import read_text

Shape = TypeVar("Shape")

Scalar = str | int | float | bool | None


class OtherShapeError(LabelError):
    """The file is JSON, but not of the format that was expected."""


def load_json(path: str, shape: type[Shape], expected: str, keys: Container[str] | None = None) -> Shape:
    """Parse a file into a shape that msgspec understands.

    Args:
        path: The file.
        shape: The type to build.
        expected: The message for JSON of another shape.
        keys: All keys of that type. They spare memory in a large file that only the slower parser accepts.
    """
    with suppress(OSError, ValueError, msgspec.DecodeError, RecursionError), open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size < limits.MB:
            return msgspec.json.decode(file.read(limits.MB), type=shape)
        if size <= limits.JSON_BYTES:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return msgspec.json.decode(data, type=shape)

    # Python's parser is slower, but it takes the NaN that Python writes, and it tells the line of a mistake.
    def trimmed(entry: dict[str, Any]) -> dict[str, Any]:
        return entry if keys is None else {key: value for key, value in entry.items() if key in keys}

    text = read_text(path, limits.JSON_BYTES)
    try:
        return msgspec.convert(json.loads(text, object_hook=trimmed), shape)
    except json.JSONDecodeError as error:
        raise LabelError(_why_no_json(text, error.pos), path, error.lineno) from None
    except (msgspec.ValidationError, UnicodeError):
        raise OtherShapeError(expected, path) from None
    except (ValueError, RecursionError):
        raise LabelError("This has endless nesting or digits. Check that it is the right file.", path) from None


def _why_no_json(text: str, position: int) -> str:
    rest = text[position : position + 30].strip()
    if not rest or (len(text) - position < 200 and text.count("{") > text.count("}")):
        return "This is empty or cut off. Export it again."
    if rest[0] in "]}" and text[max(position - 200, 0) : position + 1].rstrip("]} \t\r\n").endswith(","):
        return "This has a trailing comma, which JSON does not allow. Delete it."
    return f"This is not valid JSON at {excerpt(rest)}. JSON has no comments, single quotes or text around it."
