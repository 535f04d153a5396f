"""The parts of a COCO file that are needed. Outlines, which are most of it, are skipped and never built."""

import json
import mmap
import os
import re
from contextlib import suppress
from typing import Any, TypedDict

import msgspec

from ...core import limits
from ...core.errors import LabelError
from ...core.wording import excerpt
from ..text import read_text

# Values are Any, and entries need not be objects, so that one bad entry is named and does not refuse the file.
_Scalar = str | int | float | bool | None


class Image(TypedDict, total=False):
    id: Any
    width: Any
    height: Any
    file_name: Any


class Annotation(msgspec.Struct, gc=False):
    id: Any = msgspec.UNSET
    image_id: Any = None
    category_id: Any = None
    bbox: tuple[Any, ...] | dict[str, Any] | _Scalar = None  # the garbage collector would keep visiting lists
    iscrowd: Any = None


class Document(msgspec.Struct):
    images: list[Image | list[Any] | _Scalar]
    annotations: list[Annotation | list[Any] | _Scalar]
    categories: Any = None


_KEYS = {"name", *Image.__annotations__, *Annotation.__struct_fields__, *Document.__struct_fields__}


def load_document(path: str) -> Document:
    with suppress(OSError, ValueError, msgspec.DecodeError, RecursionError):
        if 0 < os.path.getsize(path) <= limits.COCO_BYTES:
            with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return msgspec.json.decode(data, type=Document)
    return _load_leniently(read_text(path, limits.COCO_BYTES), path)


def _load_leniently(text: str, path: str) -> Document:
    """Python's parser is slower, but takes the NaN that Python writes, and tells the line of a fault."""
    try:
        parsed = json.loads(text, object_hook=lambda entry: {key: entry[key] for key in entry if key in _KEYS})
        return msgspec.convert(parsed, Document)
    except json.JSONDecodeError as error:
        raise LabelError(_why_no_json(text, error.pos), path, error.lineno) from None
    except (msgspec.ValidationError, UnicodeError):
        raise LabelError(_why_no_coco(text), path) from None
    except (ValueError, RecursionError):
        raise LabelError("has endless nesting or digits; check that this is the right file", path) from None


def _why_no_coco(text: str) -> str:
    if re.search(r'"shapes"\s*:', text) and '"imagePath"' in text:
        return "is a LabelMe file, which is not read; export the labels as COCO JSON, Pascal VOC or YOLO txt"
    return "has no lists of `images` and `annotations`; export the labels as COCO JSON"


def _why_no_json(text: str, position: int) -> str:
    rest = text[position : position + 30].strip()
    if not rest:
        return "is empty or cut off; export it again"
    if rest[0] in "]}," and text[max(position - 200, 0) : position + 1].rstrip("]} \t\r\n").endswith(","):
        return "has a trailing comma, which JSON does not allow; delete it"
    return f"is not valid JSON at {excerpt(rest)}; JSON has no comments, single quotes or text around it"
