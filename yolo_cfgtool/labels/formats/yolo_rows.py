"""One YOLO label file, row by row: what each row means, or why it is malformed."""

import math
import re

from ...core.errors import LabelError, MissingDataError
from ...core.rules import Quirk
from ...core.wording import excerpt, place
from ..batch import Batch
from ..text import BOMS, decode, split_lines

Row = tuple[float, float, float, float, float]  # class, centre x, centre y, width, height

LOWEST, HIGHEST = -0.5, 1.5  # a coordinate beyond these is no overhang, but another unit
CLASS_DIGITS = 9


def parse_rows(data: bytes, path: str, batch: Batch) -> list[Row]:
    """What is amiss goes into `batch`."""
    try:
        lines = split_lines(decode(data, path).rstrip())
    except MissingDataError:
        raise
    except LabelError as error:
        batch.errors.append(error)
        return []
    if data.startswith(BOMS) and any(lines):
        batch.quirks.append((Quirk.LABEL_BOM, path))
    rows: list[Row] = []
    polygons = 0
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            if line and rows:
                batch.quirks.append((Quirk.BLANK_ROW, place(path, number)))
            continue
        try:
            class_id, *coordinates = _numbers(fields)
        except ValueError as fault:
            batch.errors.append(LabelError(str(fault), path, number))
            continue
        traits = {
            Quirk.REAL_CLASS: not fields[0].isdigit(),
            Quirk.OUTSIDE: min(coordinates) < 0 or max(coordinates) > 1,
            Quirk.POLYGON: len(coordinates) > 4,
        }
        batch.quirks += [(quirk, place(path, number)) for quirk, applies in traits.items() if applies]
        if len(coordinates) > 4:
            polygons += 1
            coordinates = _extent(coordinates[::2], coordinates[1::2])
        rows.append((class_id, coordinates[0], coordinates[1], coordinates[2], coordinates[3]))
    if 0 < polygons < len(rows):
        batch.quirks.append((Quirk.MIXED_ROWS, path))
    return rows


def _extent(xs: list[float], ys: list[float]) -> list[float]:
    left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
    return [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]


def is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _numbers(fields: list[str]) -> list[float]:
    """Raises ValueError with the cause and the fix."""
    try:
        values = list(map(float, fields))
    except ValueError:
        raise ValueError(_why_not_numbers(fields)) from None
    if len(values) == 6:
        raise ValueError("six columns, as in predictions with a confidence; write `class cx cy w h`")
    if len(values) < 5 or len(values) % 2 == 0:
        raise ValueError(f"{len(values)} columns make no box and no polygon; write `class cx cy w h`")
    if math.isnan(sum(values)):
        raise ValueError("a value is NaN; correct or delete the row")
    if not (values[0].is_integer() and 0 <= values[0] < 10**CLASS_DIGITS):
        raise ValueError(f"class {excerpt(fields[0])} is no whole number from 0; write `class cx cy w h`")
    for extreme in (min(values[1:]), max(values[1:])):
        if not LOWEST <= extreme <= HIGHEST:
            raise ValueError(f"coordinate {extreme:g} is far outside 0..1; divide pixels by the image's size")
    return values


def _why_not_numbers(fields: list[str]) -> str:
    word = next(field for field in fields if not is_number(field))
    if len(fields) >= 5 and re.fullmatch(r"-?\d+,\d+", word):
        return f"{excerpt(word)} has a decimal comma; write a point"
    for mark, name in ((",", "commas"), (";", "semicolons")):
        if mark in word:
            return f"{name} between the values; separate them with spaces"
    if word is fields[0] and len(fields) >= 5 and all(map(is_number, fields[1:])):
        return f"class {excerpt(word)} is a word; write its number"
    return f"{excerpt(word)} is not a number; write `class cx cy w h`"
