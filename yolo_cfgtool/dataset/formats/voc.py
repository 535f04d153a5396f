"""Pascal VOC: one XML file per image."""

import math
import re
from collections.abc import Iterator, Sequence

from lxml import etree

from ...core.errors import LabelError
from ...core.progress import track
from ...core.wording import excerpt
from ..model import Dataset
from . import FormatSettings
from .pixel_boxes import PixelBoxes, pixels, usable_size
from .shapes import around_rectangle, around_turned
from .xml import line_of, new_parser, parse_xml, read_xml

TITLE = "Pascal VOC"
PER_IMAGE = True

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_ROTATED = ("cx", "cy", "w", "h", "angle")  # of roLabelImg


def detect(path: str, first_text: str) -> bool:
    return bool(re.search(r"<(\w+:)?annotation[\s>]", first_text, re.IGNORECASE))


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    parser = new_parser()
    boxes = PixelBoxes(per_image=True)
    for path in track(files, "Reading labels"):
        try:
            root = parse_xml(read_xml(path), path, parser)
        except LabelError as error:
            boxes.refuse_unreadable(path, error)
            continue
        if root.tag.rpartition("}")[2].lower() == "annotation":
            _read_annotation(root, path, boxes, settings.skip_difficult)
        else:
            boxes.skip_file(path, "The XML has no <annotation> at its root. Export it as Pascal VOC.")
    yield boxes.finish()


def _read_annotation(root: etree._Element, path: str, boxes: PixelBoxes, skips_difficult: bool) -> None:
    parts = _index_children(root)
    sides = _index_children(parts.get("size"))
    size = usable_size(_number(sides.get("width")), _number(sides.get("height")))
    image = boxes.add_image(path, _text(parts.get("filename")), size)
    if "object" not in parts:
        stray = next(root.iter("{*}bndbox", "{*}robndbox", "{*}xmin", "{*}Object"), None)
        if stray is not None:
            what = "A box stands outside any <object> of the <annotation>."
            boxes.refuse_box(image, path, line_of(stray), what, "Export the label as Pascal VOC.")
    for thing in root.iterchildren("{*}object"):  # not their <part>s
        parts = _index_children(thing)
        is_rotated = "robndbox" in parts
        parent, tags = ("robndbox", _ROTATED) if is_rotated else ("bndbox", _CORNERS)
        elements = list(map(_index_children(parts.get(parent)).get, tags))
        values = list(map(_number, elements))
        if math.isnan(sum(values)):
            index = [math.isnan(value) for value in values].index(True)
            _refuse_corner(boxes, image, path, thing, elements[index], tags[index])
            continue
        is_difficult = skips_difficult and _text(parts.get("difficult")).lower() in ("1", "true")
        has_repeats = len(parts) < len(thing)
        if has_repeats and len(thing.findall("{*}bndbox")) > 1 and not is_difficult:
            boxes.refuse_box(image, path, line_of(thing), "An object has several boxes.", "Give each its own <object>.")
            continue
        if is_rotated:
            x, y, width, height, radians = values
            corners = around_rectangle(x, y, width, height, math.degrees(radians))
        else:
            corners = around_turned(values, _rotation(thing) if "attributes" in parts else 0)
        boxes.add_box(image, _text(parts.get("name")), corners, line_of(thing))
        if is_difficult:
            boxes.mark_difficult()


def _index_children(element: etree._Element | None) -> dict[str, etree._Element]:
    """Return the first child of each name, in any namespace. One pass is several times faster than a `find` each."""
    if element is None:
        return {}
    return {child.tag.rpartition("}")[2]: child for child in element.iterchildren(etree.Element, reversed=True)}


def _rotation(thing: etree._Element) -> float:
    """Return the degrees by which CVAT has turned a box. It writes them as an attribute."""
    for attribute in thing.iterfind("{*}attributes/{*}attribute"):
        if attribute.findtext("{*}name") == "rotation":
            return _number(attribute.find("{*}value"))
    return 0


def _text(element: etree._Element | None) -> str:
    return "" if element is None else (element.text or "").strip()


def _number(element: etree._Element | None) -> float:
    """Return NaN for anything but one plain number. An entity, which is never expanded, is a child."""
    return pixels(element.text) if element is not None and not len(element) else math.nan


def _refuse_corner(
    boxes: PixelBoxes, image: int, path: str, thing: etree._Element, corner: etree._Element | None, tag: str
) -> None:
    if corner is None:
        boxes.refuse_box(image, path, line_of(thing), f"An object has no <{tag}> in a <bndbox>.", "Give it a box.")
    else:
        what = f"<{tag}> holds {excerpt(corner.text or '')}, which is not a plain number."
        boxes.refuse_box(image, path, line_of(corner), what, "Write pixels, with a point before the decimals.")
