"""The lines of keras-yolo3 and its descendants: `path x1,y1,x2,y2,class x1,y1,x2,y2,class ...`."""

import re
from collections.abc import Iterator, Sequence

from ...core import limits
from ...core.text import split_lines
from ...core.wording import excerpt
from ..model import Dataset
from ..paths import ALL_IMAGE_SUFFIXES
from ..text import read_text
from . import FormatSettings
from .pixel_boxes import PixelBoxes
from .text_rows import TextRows

TITLE = "keras-yolo3"
PER_IMAGE = False

_SUFFIX = "|".join(re.escape(suffix) for suffix in sorted(ALL_IMAGE_SUFFIXES))
_LINE = re.compile(rf'"?(.*(?:{_SUFFIX}))"?(?=\s|$)', re.IGNORECASE)  # a path may hold blanks, and no box a suffix
_FORM = "Write each box as x1,y1,x2,y2,class, without blanks."


def detect(path: str, first_text: str) -> bool:
    return "," in first_text and bool(re.search(rf'(?i)({_SUFFIX})"?[ \t]+(-?[\d.]+, ?){{4}}\d', first_text))


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    for path in files:
        boxes = PixelBoxes(per_image=False)
        rows = TextRows(boxes)
        images = dict[str, int]()
        class_ids = dict[str, int]()
        for number, line in enumerate(map(str.strip, split_lines(read_text(path, limits.LIST_BYTES))), 1):
            if not (match := _LINE.match(line)):
                if line:
                    boxes.refuse_file(
                        path, number, "The line does not start with an image's path.", "Correct or delete it."
                    )
                continue
            if match[1] not in images:
                images[match[1]] = boxes.add_image(path, match[1])
            image = images[match[1]]
            for box in line[match.end() :].replace(", ", ",").split():
                *corners, class_id = box.split(",")
                if class_id not in class_ids and re.fullmatch(r"[0-9]{1,9}(\.0*)?", class_id):
                    class_ids[class_id] = int(float(class_id))
                if len(corners) == 4 and class_id in class_ids:
                    rows.add(image, number, class_ids[class_id], corners)
                else:
                    boxes.refuse_box(image, path, number, f"{excerpt(box)} is not a box with a class id.", _FORM)
        rows.flush()
        yield boxes.finish_numbered()
