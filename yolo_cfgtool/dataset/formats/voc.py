"""Pascal VOC: one XML file per image."""

import math
import re
from collections.abc import Iterator, Sequence

from lxml import etree

from ...core.errors import LabelError
from ...core.progress import track
from ...core.wording import excerpt
from ..model import Dataset
from ..reading import Reading
from .pixel_boxes import PixelBoxes, pixels, usable_size
from .xml import line_of, new_parser, parse_xml, read_xml

TITLE = "Pascal VOC"
PER_IMAGE = True

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def detect(path: str, opening: str) -> bool:
    return bool(re.search(r"<(\w+:)?annotation[\s>]", opening, re.IGNORECASE))


def read(files: Sequence[str], reading: Reading, in_folder: bool) -> Iterator[Dataset]:
    parser, boxes = new_parser(), PixelBoxes(reading, per_image=True)
    for path in track(files, "Reading labels"):
        data = read_xml(path)
        try:
            root = parse_xml(data, path, parser)
        except LabelError as error:
            boxes.refuse_file(path, error.line, error.message)
            continue
        if root.tag.rpartition("}")[2].lower() == "annotation":
            _read_annotation(root, path, boxes)
        elif in_folder:
            reading.other_files.append(path)
        else:
            boxes.refuse_file(path, None, "The XML has no <annotation> at its root.", "Export it as Pascal VOC.")
    yield boxes.finish()


def _read_annotation(root: etree._Element, path: str, boxes: PixelBoxes) -> None:
    size = usable_size(_number(root.find("{*}size/{*}width")), _number(root.find("{*}size/{*}height")))
    image = boxes.add_image(path, (root.findtext("{*}filename") or "").strip(), size)
    for thing in root.findall("{*}object"):  # not their <part>s
        elements = [thing.find(f"{{*}}bndbox/{{*}}{corner}") for corner in _CORNERS]
        corners = [_number(element) for element in elements]
        name = (thing.findtext("{*}name") or "").strip()
        if math.isnan(sum(corners)):
            index = [math.isnan(corner) for corner in corners].index(True)
            _refuse_corner(boxes, image, path, thing, elements[index], _CORNERS[index])
        elif boxes.reading.options.skip_difficult and _is_difficult(thing):
            boxes.leave_out("difficult")
        else:
            boxes.add_box(image, name, corners, line_of(thing))


def _is_difficult(thing: etree._Element) -> bool:
    return (thing.findtext("{*}difficult") or "").strip().lower() in ("1", "true")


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
