"""COCO's JSON."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress, repeat
from typing import Any

import msgspec
import numpy as np

from ...core.options import LabelOptions
from ...core.progress import track
from ...core.types import Floats
from ...core.wording import excerpt, option
from ..batch import Batch, LabelFiles
from ..images import ImageFinder
from .coco_json import Annotation, load_document
from .pixel_boxes import LARGEST, PixelBoxes, pixels, usable_size

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,99}")
_CHUNK = 2000  # annotations; few enough to stay in the processor's cache
_UNLISTED, _UNSIZED = -1, -2  # in place of an image's index


def read(files: LabelFiles, options: LabelOptions) -> Iterator[Batch]:
    return (_read_file(path, options) for path in files.paths)


def _read_file(path: str, options: LabelOptions) -> Batch:
    document, boxes, headers = load_document(path), PixelBoxes(options), ImageFinder()
    folder, indices = os.path.dirname(path), dict[int | str, int]()
    for image in document.images:
        if not isinstance(image, dict) or "id" not in image or (key := _key(image["id"])) in indices:
            boxes.refuse(f"image {excerpt(image)} has no `id` of its own; give it one", path)
            continue
        file = os.path.join(folder, str(image.get("file_name")))
        size = usable_size(image.get("width"), image.get("height")) or headers.size(file) or options.image_size
        index = boxes.add_image(file, size)
        indices[key] = index if size else _UNSIZED

    for start in track(range(0, len(document.annotations), _CHUNK), "Reading labels"):
        chunk = document.annotations[start : start + _CHUNK]
        notes = [note if isinstance(note, Annotation) else Annotation() for note in chunk]
        bboxes = _bboxes([note.bbox for note in notes])
        owners = np.array([*map(indices.get, _keys([note.image_id for note in notes]), repeat(_UNLISTED))])
        wanted = np.array([note.iscrowd not in (1, "1") for note in notes])
        readable = np.all(np.abs(bboxes) <= LARGEST, axis=1)
        kept = wanted & readable & (owners >= 0)
        for at in np.flatnonzero(wanted & ~kept).tolist():
            boxes.refuse(_fault(notes[at], start + at + 1, readable[at], owners[at]), path)
        categories = _keys([note.category_id for note in compress(notes, kept.tolist())])
        boxes.add_boxes(owners[kept], categories, bboxes[kept])
    return _named(boxes.finish(), document.categories)


def _bboxes(values: Sequence[Any]) -> Floats:
    """NaN for what is not four numbers."""
    if set(map(type, values)) == {tuple} and set(map(len, values)) == {4}:
        with suppress(TypeError, ValueError, OverflowError):
            return np.fromiter(chain.from_iterable(values), float).reshape(-1, 4)
    return np.array(
        [[*map(pixels, own)] if isinstance(own, tuple) and len(own) == 4 else [np.nan] * 4 for own in values]
    )


def _fault(note: Annotation, number: int, is_readable: bool, owner: int) -> str:
    name = (
        f"the annotation number {number}" if note.id is msgspec.UNSET else f"the annotation with id {excerpt(note.id)}"
    )
    if not is_readable:
        bbox = list(note.bbox) if isinstance(note.bbox, tuple) else note.bbox
        return f"{name} has the bbox {excerpt(bbox)}; write [x, y, width, height]"
    if owner == _UNLISTED:
        return f"{name} names the image {excerpt(note.image_id)}, which `images` lacks; add it"
    return f"{name} is on an image with no width and height; pass {option('image_size', 'WxH')}"


def _named(batch: Batch, categories: object) -> Batch:
    """Category ids become their names, which are declared in the order of the ids."""
    listed = [each for each in categories if isinstance(each, dict)] if isinstance(categories, list) else []
    names = {key: key for key in batch.class_names or ()} | {
        str(_key(each.get("id"))): str(each.get("name")) for each in listed
    }
    uses = Counter(names.values())
    names = {key: name if uses[name] == 1 else f"{name} {key}" for key, name in names.items()}
    declared = [names[key] for key in sorted(names, key=lambda key: (len(key), key))]
    return replace(batch, class_names=[names[key] for key in batch.class_names or ()], declared_names=declared)


def _keys(values: Sequence[Any]) -> Sequence[int | str]:
    return values if set(map(type, values)) == {int} else [*map(_key, values)]


def _key(value: object) -> int | str:
    """One spelling for an id, which tools write as 7, 7.0 or "7"."""
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    return int(text) if _WHOLE.fullmatch(text := str(value)) else text
