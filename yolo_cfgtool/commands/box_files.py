"""Reads the boxes that a user's post-processor wrote."""

import re

import numpy as np

from ..core import limits
from ..core.errors import TensorError
from ..core.files import read_bytes
from ..core.options import BoxFormat
from ..core.text import split_lines
from ..core.types import Floats, Size
from ..core.wording import excerpt, option
from ..dataset.formats.yolo_rows import is_number
from ..dataset.text import decode_text

_COLUMNS: dict[BoxFormat, str] = {
    "cxcywh": "cx cy w h score class",
    "xyxy": "x1 y1 x2 y2 score class",
    "yolo": "class cx cy w h score",
}


def read_boxes(path: str, box_format: BoxFormat, image: Size) -> Floats:
    """Return rows of centre, size, score and class, in pixels of the image."""
    rows = _read_rows(path, box_format)
    if not len(rows):
        return rows
    are_shares = (rows[:, 0] % 1 == 0).all() and (np.abs(rows[:, 1:]) <= 1.5).all()
    are_corners = (rows[:, 2:4] >= rows[:, :2]).all()
    if are_shares and box_format != "yolo":
        raise other_layout(path, box_format, "yolo")
    if box_format == "yolo" and not are_shares:
        raise other_layout(path, box_format, "xyxy" if are_corners else "cxcywh")
    if box_format == "xyxy" and not are_corners:
        raise other_layout(path, box_format, "cxcywh")
    if box_format == "yolo":  # detect.py rounds to whole pixels first, which six digits blur
        return np.column_stack([(rows[:, 1:5] * np.tile(image, 2)).round(2), rows[:, 5], rows[:, 0]])
    if box_format == "xyxy":
        return np.column_stack([(rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2], rows[:, 4:]])
    return rows


def other_layout(path: str, stated: BoxFormat, likely: BoxFormat) -> TensorError:
    """Make the error for a file whose columns are not the stated ones."""
    what = f"These rows look like `{_COLUMNS[likely]}`, and not like `{_COLUMNS[stated]}`."
    return TensorError(f"{what} Pass {option('box_format', likely)}.", path)


def _read_rows(path: str, box_format: BoxFormat) -> Floats:
    rows: list[list[float]] = []
    text = decode_text(read_bytes(path, limits.LABEL_BYTES, TensorError), path)
    for number, line in enumerate(split_lines(text), 1):
        fields = re.sub(r"#.*|[,;\[\]()\"]", " ", line).split()
        if len(fields) == 6 and all(map(is_number, fields)):
            rows.append(list(map(float, fields)))
        elif fields and (rows or any(map(is_number, fields))):  # words before the first row are a header
            hint = f"Write `{_COLUMNS[box_format]}`, with points in decimals."
            if len(fields) == 5:
                hint += f" For detect.py, add --save-conf there, and pass {option('box_format', 'yolo')} here."
            raise TensorError(f"{excerpt(line)} is not a box. {hint}", path, number)
    return np.array(rows).reshape(-1, 6)
