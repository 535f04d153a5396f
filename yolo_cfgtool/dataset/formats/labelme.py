"""LabelMe's JSON: one file per image. The image that it may embed is skipped, and never decoded."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ...core.errors import LabelError, MissingDataError
from ...core.progress import track
from ...core.wording import excerpt
from ..model import Dataset
from ..reading import Reading
from . import read_start
from .json_file import OtherShapeError, load_json
from .pixel_boxes import PixelBoxes, usable_size
from .shapes import around_ellipse, around_points, is_box

TITLE = "LabelMe"
PER_IMAGE = True

# The shapes that have an area, with the fewest points that each needs. A mask's points are the corners of its box.
_AREAS = {"rectangle": 2, "mask": 2, "circle": 2, "polygon": 3, "oriented_rectangle": 3, "rotation": 3}
_NO_AREAS = ("point", "points", "line", "linestrip")
_NO_OBJECTS = ("__ignore__", "_background_")  # as LabelMe's own converters treat them


class Shape(msgspec.Struct):
    label: Any = None
    points: Any = None
    shape_type: Any = None  # older versions have no such key
    group_id: Any = None


class Document(msgspec.Struct, rename="camel"):
    shapes: list[Shape]
    image_path: Any = None
    image_width: Any = None
    image_height: Any = None


def detect(path: str, opening: str) -> bool:
    return opening.lstrip().startswith("{") and bool(re.search(r'"(shapes"\s*:\s*\[|imageData"\s*:)', opening))


def read(files: Sequence[str], reading: Reading, in_folder: bool) -> Iterator[Dataset]:
    boxes = PixelBoxes(reading, per_image=True)
    for path in track(files, "Reading labels"):
        try:
            document = load_json(path, Document, "This has no list of LabelMe's `shapes`. Save it again in LabelMe.")
        except MissingDataError:
            raise
        except LabelError as error:
            if in_folder and isinstance(error, OtherShapeError) and not detect(path, read_start(path)):
                reading.other_files.append(path)
            else:
                boxes.refuse_file(path, error.line, error.message)
            continue
        size = usable_size(document.image_width, document.image_height)
        _add_shapes(document.shapes, boxes.add_image(path, str(document.image_path or ""), size), path, boxes)
    yield boxes.finish()


def _add_shapes(shapes: Sequence[Shape], image: int, path: str, boxes: PixelBoxes) -> None:
    objects: dict[object, tuple[str, Sequence[float]]] = {}
    for number, shape in enumerate(shapes, 1):
        has_two_points = isinstance(shape.points, list) and len(shape.points) == 2
        kind = str(shape.shape_type or ("rectangle" if has_two_points else "polygon")).strip().lower()
        if kind in _NO_AREAS or shape.label in _NO_OBJECTS:
            boxes.leave_out("ignored")
            continue
        corners = around_points(shape.points)
        if kind not in _AREAS:
            what = f"Shape {number} has the unknown type {excerpt(kind)}."
            boxes.refuse_box(image, path, None, what, "Draw it as a rectangle or a polygon.")
        elif not is_box(corners) or len(shape.points) < _AREAS[kind]:
            what = f"Shape {number}, a {kind}, has the points {excerpt(shape.points)}."
            boxes.refuse_box(image, path, None, what, "Draw it again.")
        elif shape.label is None or not str(shape.label).strip():
            boxes.refuse_box(image, path, None, f"Shape {number} has no label.", "Give it one.")
        else:
            if kind == "circle":
                (x, y), on_rim = ([float(value) for value in point] for point in shape.points[:2])
                radius = math.dist((x, y), on_rim)
                corners = around_ellipse(x, y, radius, radius)
            # Polygons of one label and group are the visible pieces of one object.
            is_piece = kind == "polygon" and shape.group_id is not None
            key = (str(shape.label), str(shape.group_id)) if is_piece else number
            if key in objects:
                _, other = objects[key]
                corners = around_points([corners[:2], corners[2:], other[:2], other[2:]])
            objects[key] = str(shape.label), corners
    for name, corners in objects.values():
        boxes.add_box(image, name, corners)
