"""Pascal VOC: one XML file per image."""

import math
import os
from collections.abc import Iterator

from lxml import etree

from ...core import limits
from ...core.errors import LabelError
from ...core.options import LabelOptions
from ...core.progress import track
from ...core.wording import excerpt, option
from ..batch import Batch, LabelFiles
from ..images import ImageFinder
from ..layout import stem_of
from ..text import read_text
from .pixel_boxes import PixelBoxes, pixels, usable_size

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(files: LabelFiles, options: LabelOptions) -> Iterator[Batch]:
    # The text is decoded already, whatever its declaration says.
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    boxes, headers = PixelBoxes(options), ImageFinder()
    for path, repeats in track(list(zip(files.paths, files.repeats, strict=True)), "Reading labels"):
        if boxes.batch.errors:  # which may end the run, so it should not wait for the other files
            yield boxes.finish()
            boxes = PixelBoxes(options)
        text = read_text(path, limits.LABEL_BYTES).lstrip()
        try:
            root = etree.fromstring(text.encode("utf-8", "backslashreplace"), parser)
        except etree.XMLSyntaxError as error:
            message = "is not well-formed XML; close every tag, and write & as &amp;"
            boxes.refuse(message if text else "is empty; export it again", path, error.lineno)
            continue
        if root.tag.rpartition("}")[2].lower() == "annotation":
            _read_annotation(root, path, repeats, boxes, headers)
        elif files.sift:
            boxes.batch.others.append(path)
        else:
            boxes.refuse("has no <annotation> at its root; export the labels as Pascal VOC", path)
    yield boxes.finish()


def _read_annotation(root: etree._Element, path: str, repeats: int, boxes: PixelBoxes, headers: ImageFinder) -> None:
    objects = root.findall("{*}object")  # not their <part>s
    width, height = (_number(root.find(f"{{*}}size/{{*}}{side}")) for side in ("width", "height"))
    name = (root.findtext("{*}filename") or "").strip().replace("\\", "/").rpartition("/")[2]
    named = os.path.join(os.path.dirname(path), stem_of(name) + ".xml")
    size = usable_size(width, height) or headers.size(path) or headers.size(named) or boxes.options.image_size
    if size is None and objects:
        boxes.refuse(f"has no usable <size>, and its image is not on disk; pass {option('image_size', 'WxH')}", path)
        return
    image = boxes.add_image(path, size, repeats)
    if name and stem_of(name) != stem_of(os.path.basename(path)):
        boxes.batch.image_names[image] = name
    for thing in objects:
        corners = [thing.find(f"{{*}}bndbox/{{*}}{corner}") for corner in _CORNERS]
        left, top, right, bottom = values = [_number(corner) for corner in corners]
        if faults := [index for index, value in enumerate(values) if math.isnan(value)]:
            boxes.batch.errors.append(_corner_error(thing, corners[faults[0]], _CORNERS[faults[0]], path))
        elif boxes.options.skip_difficult and (thing.findtext("{*}difficult") or "").strip().lower() in ("1", "true"):
            boxes.batch.difficult += repeats
        else:
            boxes.add_box(image, (thing.findtext("{*}name") or "").strip(), left, top, right - left, bottom - top)


def _number(element: etree._Element | None) -> float:
    """NaN for anything but one plain number. An entity, which is never expanded, is a child."""
    return pixels(element.text) if element is not None and not len(element) else math.nan


def _corner_error(thing: etree._Element, corner: etree._Element | None, name: str, path: str) -> LabelError:
    if corner is None:
        message = f"an object has no <{name}> in a <bndbox>; give it a box"
    else:
        message = f"<{name}> holds {excerpt(corner.text or '')}, which is no plain number; write pixels, with a point"
    return LabelError(message, path, getattr(thing if corner is None else corner, "sourceline", None))
