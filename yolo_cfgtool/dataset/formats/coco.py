"""COCO's JSON: one file for many images."""

import mmap
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress, repeat
from typing import Any, NamedTuple, TypedDict

import msgspec
import numpy as np

from ...core import limits
from ...core.progress import track
from ...core.types import Bools, Floats
from ...core.wording import excerpt
from ..class_names import tidy
from ..model import CROWD, OBJECT, Dataset
from . import FormatSettings
from .json_file import Scalar, load_json
from .pixel_boxes import LARGEST, PixelBoxes, pixels, usable_size
from .shapes import around_turned

TITLE = "COCO"
PER_IMAGE = False

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,99}")
_CHUNK = 2000  # annotations; few enough to stay in the processor's cache
_UNLISTED = -1  # in place of an image's index


# Values are Any, and entries need not be objects, so that one bad entry is named and does not refuse the file.
class Image(TypedDict, total=False):
    """One item of `images`."""

    id: Any
    width: Any
    height: Any
    file_name: Any


class Attributes(msgspec.Struct, gc=False):
    """What CVAT adds to an annotation."""

    occluded: Any = None
    rotation: Any = 0  # in degrees, about the box's centre


class Annotation(msgspec.Struct, gc=False):
    """One item of `annotations`."""

    id: Any = msgspec.UNSET
    image_id: Any = None
    category_id: Any = None
    bbox: tuple[Any, ...] | dict[str, Any] | Scalar = None  # the garbage collector would keep visiting lists
    iscrowd: Any = None
    area: Any = None
    attributes: Attributes | list[Any] | Scalar = None


class CocoFile(msgspec.Struct):
    """The parts that are needed. Outlines, which are most of a file, are never built."""

    images: list[Image | list[Any] | Scalar]
    annotations: list[Annotation | list[Any] | Scalar]
    categories: Any = None


_KEYS = {
    "name",
    *Attributes.__struct_fields__,
    *Image.__annotations__,
    *Annotation.__struct_fields__,
    *CocoFile.__struct_fields__,
}
_EXPECTED = "This has no lists of `images` and `annotations`. Export the labels as COCO, LabelMe or Label Studio JSON."


def detect(path: str, first_text: str) -> bool:
    return first_text.lstrip().startswith("{") and bool(
        re.search(r'"(images|annotations|categories)"\s*:\s*\[', first_text)
    )


class _Extras(NamedTuple):
    """What the annotations tell besides their boxes."""

    is_crowd: Bools  # of each box
    area: Floats
    has_notes: Bools  # of each image: whether any annotation names it


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    for path in files:
        boxes = PixelBoxes(per_image=False)
        ids, extras, names = _parse(path, boxes)
        declared = [name for name in names.values() if name]
        dataset = boxes.finish(declared, [names[key] for key in boxes.used_classes])
        roles = np.where(extras.is_crowd, CROWD, OBJECT).astype(np.int8)
        dataset = dataset.with_boxes(role=roles, area=extras.area)
        dataset = dataset.with_images(ids=ids, is_unlabelled=~extras.has_notes)
        yield replace(dataset, categories={key: tidy(name) for key, name in names.items()})


def _parse(path: str, boxes: PixelBoxes) -> tuple[list[int | str], _Extras, dict[Any, str]]:
    """Add a file's images and boxes. Return the images' ids, the extras, and the name of each category."""
    document = load_json(path, CocoFile, _EXPECTED, _KEYS)
    boxes.more_than_boxes = _more_than_boxes(path)
    indices = _add_images(document, path, boxes)
    extras = _add_annotations(document, indices, path, boxes)
    return list(indices), extras, _category_names(document.categories, boxes.used_classes)


def _add_images(document: CocoFile, path: str, boxes: PixelBoxes) -> dict[int | str, int]:
    """Return the index of each image id."""
    indices: dict[int | str, int] = {}
    for image in document.images:
        first = None
        if isinstance(image, dict) and "id" in image:
            key = id_of(image["id"])
            if key not in indices:
                size = usable_size(image.get("width"), image.get("height"))
                indices[key] = boxes.add_image(path, str(image.get("file_name") or ""), size)
                continue
            first = indices[key]  # boxes under an id that two images share may belong to either
        what = f"The image {excerpt(image)} has no `id` of its own."
        boxes.refuse_file(path, None, what, "Give it one.", image=first)
    return indices


def _add_annotations(document: CocoFile, indices: dict[int | str, int], path: str, boxes: PixelBoxes) -> _Extras:
    has_notes = np.zeros(len(indices) + 1, bool)  # the last stands for the images that are not listed
    crowds = [np.empty(0, bool)]
    areas = [np.empty(0)]
    for start in track(range(0, len(document.annotations), _CHUNK), "Reading labels"):
        chunk = document.annotations[start : start + _CHUNK]
        notes = [note if isinstance(note, Annotation) else Annotation() for note in chunk]
        bboxes = _bboxes([note.bbox for note in notes])
        image_ids = _keys([note.image_id for note in notes])
        images = np.array([*map(indices.get, image_ids, repeat(_UNLISTED))])
        has_notes[images] = True
        is_object = np.array([note.iscrowd not in (1, "1") for note in notes])
        for index in [index for index, note in enumerate(notes) if note.attributes]:
            is_object[index], bboxes[index] = _as_cvat_means(notes[index], bool(is_object[index]), bboxes[index])

        is_readable = np.all(np.abs(bboxes) <= LARGEST, axis=1)
        is_kept = is_readable & (images != _UNLISTED)
        for index in np.flatnonzero(is_object & ~is_kept).tolist():
            image = None if images[index] == _UNLISTED else int(images[index])
            boxes.refuse_box(image, path, None, *_fault(notes[index], start + index + 1, is_readable[index]))
        boxes.leave_out("crowd", int((~is_object & ~is_kept).sum()))

        kept = list(compress(notes, is_kept.tolist()))
        boxes.add_boxes(images[is_kept], _keys([note.category_id for note in kept]), bboxes[is_kept])
        crowds.append(~is_object[is_kept])
        areas.append(np.array([pixels(note.area) for note in kept]))
    return _Extras(is_crowd=np.concatenate(crowds), area=np.concatenate(areas), has_notes=has_notes[:-1])


def _as_cvat_means(note: Annotation, is_object: bool, bbox: Floats) -> tuple[bool, Floats]:
    """CVAT calls every mask a crowd, and writes a rotated box as it was before the rotation."""
    if not isinstance(note.attributes, Attributes) or note.attributes.occluded is None:
        return is_object, bbox
    if not is_object:
        return True, bbox
    x, y, width, height = bbox.tolist()
    left, top, right, bottom = around_turned((x, y, x + width, y + height), pixels(note.attributes.rotation))
    return True, np.array([left, top, right - left, bottom - top])


def _bboxes(values: Sequence[Any]) -> Floats:
    """Return NaN for what is not four numbers."""
    if set(map(type, values)) == {tuple} and set(map(len, values)) == {4}:
        with suppress(TypeError, ValueError, OverflowError):
            return np.fromiter(chain.from_iterable(values), float).reshape(-1, 4)
    return np.array(
        [[*map(pixels, box)] if isinstance(box, tuple) and len(box) == 4 else [np.nan] * 4 for box in values]
    )


def _fault(note: Annotation, number: int, is_readable: bool) -> tuple[str, str]:
    name = f"The annotation with id {excerpt(note.id)}"
    if note.id is msgspec.UNSET:
        name = f"The annotation number {number}"
    if not is_readable:
        bbox: object = note.bbox
        if isinstance(bbox, tuple):
            bbox = list(bbox)
        return f"{name} has the bbox {excerpt(bbox)}.", "Write [x, y, width, height]."
    return f"{name} names the image {excerpt(note.image_id)}, which `images` lacks.", "Add that image."


def _category_names(categories: object, used: Sequence[int | str]) -> dict[int | str, str]:
    """Return the name of each category id, in the order of the ids. It is empty for an id that the list lacks."""
    names: dict[int | str, str] = {}
    if isinstance(categories, list):
        for entry in categories:
            if not isinstance(entry, dict):
                continue
            names[id_of(entry.get("id"))] = ""
            if entry.get("name") is not None:
                names[id_of(entry.get("id"))] = str(entry["name"])
    if not names:
        names = {key: str(key) for key in used if key != "None"}
    names = dict.fromkeys(used, "") | names
    uses = Counter(names.values())
    for key, name in names.items():
        if name and uses[name] > 1:
            names[key] = f"{name} {key}"
    return {key: names[key] for key in sorted(names, key=lambda key: (len(str(key)), str(key)))}


def _keys(values: Sequence[Any]) -> Sequence[int | str]:
    return values if set(map(type, values)) == {int} else [*map(id_of, values)]


def id_of(value: object) -> int | str:
    """Return one spelling for an id, which tools write as 7, 7.0 or "7"."""
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    text = str(value)
    if _WHOLE.fullmatch(text):
        return int(text)
    return text


def _more_than_boxes(path: str) -> str:
    """Look for outlines and keypoints in the file's bytes, since building them would take most of the time."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = max(data.find(b'"annotations"'), 0)
        first = data[start : start + limits.MB]
    if re.search(rb'"keypoints"\s*:\s*\[\s*\d', first):
        return "keypoints"
    return "outlines" if re.search(rb'"segmentation"\s*:\s*(\[\s*\[\s*\d|\{\s*")', first) else ""
