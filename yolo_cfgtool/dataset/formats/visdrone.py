"""VisDrone's detection labels: one file per image, with rows of `x,y,w,h,score,category,truncation,occlusion`."""

import re
from collections.abc import Iterator, Sequence

from ...core.wording import excerpt
from ..model import Dataset
from . import FormatSettings
from .pixel_boxes import PixelBoxes
from .text_rows import TextRows, lines_per_image

TITLE = "VisDrone"
PER_IMAGE = True

_NAMES = ("pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle", "awning-tricycle", "bus", "motor")
_CATEGORIES = {str(number): name for number, name in enumerate(_NAMES, 1)}
_NOT_EVALUATED = ("0", "11")  # ignored regions, and "others"


def detect(path: str, first_text: str) -> bool:
    return bool(
        re.search(
            r"(?m)^ *(-?[\d.]+, ?){4}[01], ?(\d|1[01]), ?[0-2], ?[0-2],?\s*$", first_text[:4096].replace("\r", "\n")
        )
    )


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    boxes = PixelBoxes(per_image=True)
    rows = TextRows(boxes, are_corners=False)
    for image, number, line in lines_per_image(files, boxes):
        fields = line.replace(", ", ",").removesuffix(",").split(",")
        if len(fields) != 8:
            hint = "Write x,y,width,height,score,category,truncation,occlusion."
            boxes.refuse_box(image, boxes.label_path(image), number, f"{excerpt(line)} is not a row of VisDrone.", hint)
        elif fields[4] == "0" or fields[5] in _NOT_EVALUATED:
            boxes.leave_out("ignored")
        elif fields[5] in _CATEGORIES:
            rows.add(image, number, _CATEGORIES[fields[5]], fields[:4])
        else:
            what = f"VisDrone has no category {excerpt(fields[5])}."
            boxes.refuse_box(image, boxes.label_path(image), number, what, "Write a number from 0 to 11.")
    rows.flush()
    yield boxes.finish(_NAMES)
