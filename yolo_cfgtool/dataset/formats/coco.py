"""COCO's JSON: one file for many images."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, repeat
from typing import Any, TypedDict

import msgspec
import numpy as np

from ...core.progress import track
from ...core.types import Floats
from ...core.wording import excerpt
from ..model import Dataset
from ..reading import Reading
from .json_file import Scalar, load_json
from .pixel_boxes import LARGEST, PixelBoxes, pixels, usable_size

TITLE = "COCO"
PER_IMAGE = False

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,99}")
_CHUNK = 2000  # annotations; few enough to stay in the processor's cache
_UNLISTED = -1  # in place of an image's index


# Values are Any, and entries need not be objects, so that one bad entry is named and does not refuse the file.
class Image(TypedDict, total=False):
    id: Any
    width: Any
    height: Any
    file_name: Any


class Annotation(msgspec.Struct, gc=False):
    id: Any = msgspec.UNSET
    image_id: Any = None
    category_id: Any = None
    bbox: tuple[Any, ...] | dict[str, Any] | Scalar = None  # the garbage collector would keep visiting lists
    iscrowd: Any = None


class Document(msgspec.Struct):
    """The parts that are needed. Outlines, which are most of a file, are never built."""

    images: list[Image | list[Any] | Scalar]
    annotations: list[Annotation | list[Any] | Scalar]
    categories: Any = None


_KEYS = {"name", *Image.__annotations__, *Annotation.__struct_fields__, *Document.__struct_fields__}
_EXPECTED = "This has no lists of `images` and `annotations`. Export the labels as COCO, LabelMe or Label Studio JSON."


def detect(path: str, opening: str) -> bool:
    return opening.lstrip().startswith("{") and bool(re.search(r'"(images|annotations|categories)"\s*:\s*\[', opening))


def read(files: Sequence[str], reading: Reading, in_folder: bool) -> Iterator[Dataset]:
    for path in files:
        document = load_json(path, Document, _EXPECTED, _KEYS)
        boxes = PixelBoxes(reading, per_image=False)
        _add_annotations(document, _add_images(document, path, boxes), path, boxes)
        names = _category_names(document.categories, boxes.used_classes)
        del document
        yield boxes.finish(list(names.values()), [names[key] for key in boxes.used_classes])


def _add_images(document: Document, path: str, boxes: PixelBoxes) -> dict[int | str, int]:
    """Return the index of each image id."""
    indices: dict[int | str, int] = {}
    for image in document.images:
        if not isinstance(image, dict) or "id" not in image or (key := _key(image["id"])) in indices:
            what = f"The image {excerpt(image)} has no `id` of its own."
            # Boxes under an id that two images share may belong to either.
            first = indices.get(_key(image.get("id"))) if isinstance(image, dict) else None
            boxes.refuse_file(path, None, what, "Give it one.", image=first)
        else:
            size = usable_size(image.get("width"), image.get("height"))
            indices[key] = boxes.add_image(path, str(image.get("file_name") or ""), size)
    return indices


def _add_annotations(document: Document, indices: dict[int | str, int], path: str, boxes: PixelBoxes) -> None:
    for start in track(range(0, len(document.annotations), _CHUNK), "Reading labels"):
        chunk = document.annotations[start : start + _CHUNK]
        notes = [note if isinstance(note, Annotation) else Annotation() for note in chunk]
        bboxes = _bboxes([note.bbox for note in notes])
        images = np.array([*map(indices.get, _keys([note.image_id for note in notes]), repeat(_UNLISTED))])
        is_object = np.array([note.iscrowd not in (1, "1") for note in notes])
        is_readable = np.all(np.abs(bboxes) <= LARGEST, axis=1)
        kept = is_object & is_readable & (images != _UNLISTED)
        for index in np.flatnonzero(is_object & ~kept).tolist():
            image = None if images[index] == _UNLISTED else int(images[index])
            boxes.refuse_box(image, path, None, *_fault(notes[index], start + index + 1, is_readable[index]))
        boxes.leave_out("crowd", int((~is_object).sum()))
        categories = _keys([note.category_id for note in compress(notes, kept.tolist())])
        boxes.add_boxes(images[kept], categories, bboxes[kept])


def _bboxes(values: Sequence[Any]) -> Floats:
    """Return NaN for what is not four numbers."""
    if set(map(type, values)) == {tuple} and set(map(len, values)) == {4}:
        with suppress(TypeError, ValueError, OverflowError):
            return np.fromiter(chain.from_iterable(values), float).reshape(-1, 4)
    return np.array(
        [[*map(pixels, box)] if isinstance(box, tuple) and len(box) == 4 else [np.nan] * 4 for box in values]
    )


def _fault(note: Annotation, number: int, is_readable: bool) -> tuple[str, str]:
    name = (
        f"The annotation number {number}" if note.id is msgspec.UNSET else f"The annotation with id {excerpt(note.id)}"
    )
    if not is_readable:
        bbox = list(note.bbox) if isinstance(note.bbox, tuple) else note.bbox
        return f"{name} has the bbox {excerpt(bbox)}.", "Write [x, y, width, height]."
    return f"{name} names the image {excerpt(note.image_id)}, which `images` lacks.", "Add that image."


def _category_names(categories: object, used: Sequence[int | str]) -> dict[int | str, str]:
    """Return the name of each category id, in the order of the ids. A name that two ids share gets its id added."""
    listed = [entry for entry in categories if isinstance(entry, dict)] if isinstance(categories, list) else []
    names = {key: str(key) for key in used} | {_key(entry.get("id")): str(entry.get("name")) for entry in listed}
    uses = Counter(names.values())
    ordered = sorted(names, key=lambda key: (len(str(key)), str(key)))
    return {key: names[key] if uses[names[key]] == 1 else f"{names[key]} {key}" for key in ordered}


def _keys(values: Sequence[Any]) -> Sequence[int | str]:
    return values if set(map(type, values)) == {int} else [*map(_key, values)]


def _key(value: object) -> int | str:
    """Return one spelling for an id, which tools write as 7, 7.0 or "7"."""
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    return int(text) if _WHOLE.fullmatch(text := str(value)) else text
