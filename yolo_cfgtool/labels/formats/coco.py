"""COCO's JSON."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ...core import limits
from ...core.errors import LabelError
from ...core.options import LabelOptions
from ...core.progress import track
from ...core.wording import excerpt, option
from ..batch import Batch, LabelFiles
from ..images import ImageFinder
from ..text import read_text
from .pixel_boxes import PixelBoxes, pixels

_NEEDED = (
    "categories",
    "name",
    "images",
    "annotations",
    "id",
    "image_id",
    "category_id",
    "bbox",
    "iscrowd",
    "width",
    "height",
    "file_name",
)


def read(files: LabelFiles, options: LabelOptions) -> Iterator[Batch]:
    return (_read_file(path, options) for path in files.paths)


def _read_file(path: str, options: LabelOptions) -> Batch:
    document, boxes, headers = _load(path), PixelBoxes(options), ImageFinder()
    images: dict[str, tuple[int, bool]] = {}  # by id: its index, and whether its size is known
    for image in document["images"]:
        if not isinstance(image, dict) or "id" not in image or _key(image["id"]) in images:
            boxes.refuse(f"image {excerpt(image)} has no `id` of its own; give it one", path)
            continue
        file = os.path.join(os.path.dirname(path), str(image.get("file_name")))
        size = boxes.size_of((pixels(image.get("width")), pixels(image.get("height"))), partial(headers.size, file))
        images[_key(image["id"])] = boxes.add_image(file, size), size is not None

    for position, note in enumerate(track(document["annotations"], "Reading labels")):
        note = note if isinstance(note, dict) else {}
        if note.get("iscrowd") in (1, "1"):
            continue
        bbox, owner = note.get("bbox"), images.get(_key(note.get("image_id")))
        values = list(map(pixels, bbox)) if isinstance(bbox, list) else []
        if len(values) != 4 or math.isnan(sum(values)):
            fault = f"has the bbox {excerpt(bbox)}; write [x, y, width, height]"
        elif owner is None:
            fault = f"names the image {excerpt(note.get('image_id'))}, which `images` lacks; add it"
        elif not owner[1]:
            fault = f"is on an image with no width and height; pass {option('image_size', 'WxH')}"
        else:
            boxes.add_box(owner[0], _key(note.get("category_id")), *values)
            continue
        name = f"with id {excerpt(note['id'])}" if "id" in note else f"number {position + 1}"
        boxes.refuse(f"the annotation {name} {fault}", path)
    return _named(boxes.finish(), document.get("categories"))


def _named(batch: Batch, categories: object) -> Batch:
    """Category ids become their names, which are declared in the order of the ids."""
    listed = [each for each in categories if isinstance(each, dict)] if isinstance(categories, list) else []
    names = {key: key for key in batch.class_names or ()} | {
        _key(each.get("id")): str(each.get("name")) for each in listed
    }
    uses = Counter(names.values())
    names = {key: name if uses[name] == 1 else f"{name} {key}" for key, name in names.items()}
    declared = [names[key] for key in sorted(names, key=lambda key: (len(key), key))]
    return replace(batch, class_names=[names[key] for key in batch.class_names or ()], declared_names=declared)


def _load(path: str) -> dict[str, list[Any]]:
    text = read_text(path, limits.COCO_BYTES)
    try:
        # Dropping outlines as they are parsed keeps memory near the size of the file.
        document = json.loads(text, object_hook=lambda entry: {key: entry[key] for key in _NEEDED if key in entry})
    except json.JSONDecodeError as error:
        raise LabelError(_why_no_json(text, error.pos), path, error.lineno) from None
    except (ValueError, RecursionError):
        raise LabelError("has endless nesting or digits; check that this is the right file", path) from None
    if isinstance(document, dict) and all(isinstance(document.get(key), list) for key in ("images", "annotations")):
        return document
    if re.search(r'"shapes"\s*:', text) and '"imagePath"' in text:
        raise LabelError(
            "is a LabelMe file, which is not read; export the labels as COCO JSON, Pascal VOC or YOLO txt", path
        )
    raise LabelError("has no lists of `images` and `annotations`; export the labels as COCO JSON", path)


def _why_no_json(text: str, position: int) -> str:
    rest = text[position : position + 30].strip()
    if not rest:
        return "is empty or cut off; export it again"
    if rest[0] in "]}," and text[max(position - 200, 0) : position + 1].rstrip("]} \t\r\n").endswith(","):
        return "has a trailing comma, which JSON does not allow; delete it"
    return f"is not valid JSON at {excerpt(rest)}; JSON has no comments, single quotes or text around it"


def _key(value: object) -> str:
    """One spelling for an id, which tools write as 7, 7.0 or "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
