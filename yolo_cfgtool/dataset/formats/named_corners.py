"""Rows of a class name and two corners in pixels, with one file per image, as downloaders of Open Images write them."""

from collections.abc import Iterator, Sequence

from ...core.text import split_lines
from ...core.wording import counted
from ..model import Dataset
from . import FormatSettings
from .pixel_boxes import PixelBoxes
from .text_rows import TextRows, lines_per_image
from .yolo_rows import is_number

TITLE = "name and corners"
PER_IMAGE = True


def detect(path: str, first_text: str) -> bool:
    name, *values = split_lines(first_text[:4096].strip())[0].rsplit(None, 4) or [""]
    if len(values) < 4 or not all(map(is_number, values)) or is_number(name.split()[-1]):
        return False
    left, top, right, bottom = map(float, values)
    is_in_pixels = max(right, bottom) > 2  # else it is a YOLO row with a name for its id
    return is_in_pixels and left < right and top < bottom and "." not in name


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    boxes = PixelBoxes(per_image=True)
    rows = TextRows(boxes)
    for image, number, line in lines_per_image(files, boxes):
        name, *values = line.rsplit(None, 4)
        if len(values) == 4 and not is_number(name.split()[-1]):
            rows.add(image, number, name, values)
        else:
            what = f"The row has {counted(len(line.split()), 'column')}, and not a name with four numbers."
            boxes.refuse_box(image, boxes.label_path(image), number, what, "Write `name left top right bottom`.")
    rows.flush()
    yield boxes.finish()
