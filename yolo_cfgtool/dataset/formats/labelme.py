"""LabelMe's JSON: one file per image. The image that it may embed is skipped, and never decoded."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ...core.errors import LabelError
from ...core.progress import track
from ...core.wording import excerpt
from ..class_names import NO_CLASSES
from ..model import Dataset
from . import FormatSettings, read_first_text
from .json_file import OtherShapeError, load_json
from .pixel_boxes import PixelBoxes, usable_size
from .shapes import around_ellipse, around_points, is_box

TITLE = "LabelMe"
PER_IMAGE = True

# The shapes that have an area, with the fewest points that each needs. A mask's points are the corners of its box.
_AREAS = {"rectangle": 2, "mask": 2, "circle": 2, "polygon": 3, "oriented_rectangle": 3}
_AREAS |= {"rotation": 3, "quadrilateral": 3, "cuboid": 3}  # of X-AnyLabeling
_NO_AREAS = ("point", "points", "line", "linestrip")


class DrawnShape(msgspec.Struct):
    """One item of `shapes`."""

    label: Any = None
    points: Any = None
    shape_type: Any = None  # older versions have no such key
    group_id: Any = None


class LabelMeFile(msgspec.Struct, rename="camel"):
    """The parts of a file that are needed. An embedded image is skipped."""

    shapes: list[DrawnShape]
    image_path: Any = None
    image_width: Any = None
    image_height: Any = None


def detect(path: str, first_text: str) -> bool:
    return first_text.lstrip().startswith("{") and bool(re.search(r'"(shapes"\s*:\s*\[|imageData"\s*:)', first_text))


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    boxes = PixelBoxes(per_image=True)
    for path in track(files, "Reading labels"):
        try:
            document = load_json(path, LabelMeFile, "This has no list of LabelMe's `shapes`. Save it again in LabelMe.")
        except LabelError as error:
            if isinstance(error, OtherShapeError) and not detect(path, read_first_text(path)):
                boxes.skip_file(path, error.message)
            else:
                boxes.refuse_unreadable(path, error)
            continue
        size = usable_size(document.image_width, document.image_height)
        _add_shapes(document.shapes, boxes.add_image(path, str(document.image_path or ""), size), path, boxes)
    yield boxes.finish()


def _add_shapes(shapes: Sequence[DrawnShape], image: int, path: str, boxes: PixelBoxes) -> None:
    for number, shape in enumerate(shapes, 1):
        kind = _kind_of(shape)
        if kind in _NO_AREAS or shape.label in NO_CLASSES:
            boxes.leave_out("ignored")
            continue
        corners = around_points(shape.points)
        if kind != "rectangle":
            boxes.more_than_boxes = "outlines"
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
            if shape.group_id is None:
                boxes.add_box(image, str(shape.label), corners)
            else:
                boxes.add_piece(image, str(shape.label), str(shape.group_id), corners, kind == "rectangle")


def _kind_of(shape: DrawnShape) -> str:
    """Return a shape's type. Old versions of LabelMe state none."""
    has_two_points = isinstance(shape.points, list) and len(shape.points) == 2
    return str(shape.shape_type or ("rectangle" if has_two_points else "polygon")).strip().lower()
