"""KITTI's object labels: one file per image. A row has a class and 14 numbers, of which the 4th to 7th are the box."""

from collections.abc import Iterator, Sequence

from ...core.text import split_lines
from ...core.wording import counted
from ..model import Dataset
from . import FormatSettings
from .pixel_boxes import PixelBoxes
from .text_rows import TextRows, lines_per_image
from .yolo_rows import is_number

TITLE = "KITTI"
PER_IMAGE = True

_NUMBERS = (14, 15)  # the last is a score, which some tools add


def detect(path: str, first_text: str) -> bool:
    for line in split_lines(first_text[:4096])[:20]:
        name, values = _split(line)
        if name and not name.endswith(":") and len(values) in _NUMBERS and all(map(is_number, values)):
            return True
    return False


def _split(line: str) -> tuple[str, list[str]]:
    """Return a row's class, which may be several words, and the fields after it."""
    fields = line.split()
    words = 0
    while words < len(fields) and fields[words][0] not in "-+.0123456789":
        words += 1
    return " ".join(fields[:words]), fields[words:]


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    boxes = PixelBoxes(per_image=True)
    rows = TextRows(boxes)
    for image, number, line in lines_per_image(files, boxes):
        name, values = _split(line)
        if not name and len(values) - 1 in _NUMBERS:  # a class such as 30kmh
            name, *values = values
        if not name or len(values) not in _NUMBERS:
            what = f"The row has {counted(len(line.split()), 'column')}, and is not a row of KITTI."
            boxes.refuse_box(image, boxes.label_path(image), number, what, "Write a class name and 14 numbers.")
        elif name.lower() == "dontcare":
            boxes.leave_out("ignored")
        else:
            rows.add(image, number, name, values[3:7])
    rows.flush()
    yield boxes.finish()
