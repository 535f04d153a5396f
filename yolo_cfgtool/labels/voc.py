"""Pascal VOC: one XML file per image, and lists of their ids."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Mapping

from lxml import etree

from .. import limits
from ..errors import LabelError, MissingDataError, excerpt
from ..progress import track
from .dataset import Collector
from .images import ImageSizes
from .layout import stem_of
from .pixel_boxes import PixelBoxes, pixels
from .text import read_text, split_lines

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_id_list(text: str, path: str, annotations: str, collector: Collector) -> None:
    files: Counter[str] = Counter()
    for line in map(str.strip, split_lines(text)):
        # A class's own list flags each id: 1 present, 0 only difficult, -1 absent.
        *before, flag = line.rsplit(None, 1) or [""]
        flagged = bool(before) and flag in ("-1", "0", "1") and not os.path.exists(_file_of(annotations, line))
        if line and not (flagged and flag == "-1"):
            files[_file_of(annotations, before[0] if flagged else line)] += 1
    absent = [file for file in files if not os.path.exists(file)]
    if 2 * len(absent) > len(files):
        what = f"{len(absent):,} of {len(files):,} ids have no XML file, such as {absent[0]}"
        raise MissingDataError(f"{what}; fetch the data or correct the list", path)
    collector.add_unlabelled(absent, [files.pop(file) for file in absent])
    read_files(files, collector)


def _file_of(annotations: str, image_id: str) -> str:
    return os.path.join(annotations, image_id + ".xml")


def read_files(repeats: Mapping[str, int], collector: Collector, *, others: list[str] | None = None) -> None:
    """If `others` is given, XML files that are no annotation are put there instead of being an error."""
    # The text is decoded already, whatever its declaration says.
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    boxes, headers = PixelBoxes(collector), ImageSizes()
    for path in track(list(repeats), "Reading labels"):
        text = read_text(path, limits.LABEL_BYTES).lstrip()
        try:
            root = etree.fromstring(text.encode("utf-8", "backslashreplace"), parser)
        except etree.XMLSyntaxError as error:
            message = "is not well-formed XML; close every tag, and write & as &amp;"
            collector.bad(LabelError(message if text else "is empty; export it again", path, error.lineno))
            continue
        if root.tag.rpartition("}")[2].lower() == "annotation":
            _read_annotation(root, path, repeats[path], boxes, headers, collector)
        elif others is None:
            collector.bad(LabelError("has no <annotation> at its root; export the labels as Pascal VOC", path))
        else:
            others.append(path)
    boxes.hand_over()


def _read_annotation(
    root: etree._Element, path: str, repeats: int, boxes: PixelBoxes, headers: ImageSizes, collector: Collector
) -> None:
    objects = root.findall("{*}object")  # not their <part>s
    width, height = (_number(root.find(f"{{*}}size/{{*}}{side}")) for side in ("width", "height"))
    name = (root.findtext("{*}filename") or "").strip().replace("\\", "/").rpartition("/")[2]
    named = os.path.join(os.path.dirname(path), stem_of(name) + ".xml")
    size = boxes.size_of((width, height), lambda: headers.of(path) or headers.of(named))
    if size is None and objects:
        collector.bad(LabelError("has no usable <size>, and its image is not on disk; pass --image-size WxH", path))
        return
    image = boxes.add_image(path, size, repeats)
    for thing in objects:
        corners = [thing.find(f"{{*}}bndbox/{{*}}{corner}") for corner in _CORNERS]
        left, top, right, bottom = values = [_number(corner) for corner in corners]
        if faults := [index for index, value in enumerate(values) if math.isnan(value)]:
            collector.bad(_corner_error(thing, corners[faults[0]], _CORNERS[faults[0]], path))
        elif collector.skip_difficult and (thing.findtext("{*}difficult") or "").strip().lower() in ("1", "true"):
            collector.skipped["difficult"] += repeats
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
