"""One YOLO label file, row by row: what each row means, or why it is malformed."""

from __future__ import annotations

import math
import re

from ..errors import LabelError, excerpt
from .dataset import Collector, Misread
from .text import BOMS, decode, split_lines

Row = tuple[float, float, float, float, float]  # class, centre x, centre y, width, height

LOWEST, HIGHEST = -0.5, 1.5  # a coordinate beyond these is no overhang, but another unit
CLASS_DIGITS = 9

_BOM = Misread(
    ("cfg", "yaml"), "label file", "with a byte order mark: the trainer finds no boxes there; save as plain UTF-8"
)
_REAL_CLASS = Misread(("cfg",), "row", "with a class like 0.0: darknet shifts every field after it; write 0")
_POLYGON = Misread(("cfg",), "polygon", "in the labels: darknet takes the first four numbers for a box; write boxes")
_MIXED = Misread(("yaml",), "file", "with both boxes and polygons: YOLOv5 takes each box for two points; use one kind")
_OUTSIDE = Misread(("yaml",), "row", "with a coordinate outside 0..1: YOLOv5 discards the image; clip them")
_BLANKS = Misread(("yaml",), "line", "of only blanks between rows: YOLOv5 discards the image; delete them")


def parse_rows(data: bytes, path: str, collector: Collector) -> list[Row]:
    try:
        lines = split_lines(decode(data, path).rstrip())
    except LabelError as error:
        collector.bad(error)
        return []
    if data.startswith(BOMS) and any(lines):
        collector.misread(_BOM, path)
    rows: list[Row] = []
    polygons = 0
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            if line and rows:
                collector.misread(_BLANKS, path, number)
            continue
        try:
            class_id, *coordinates = _numbers(fields)
        except ValueError as fault:
            collector.bad(LabelError(str(fault), path, number))
            continue
        if not fields[0].isdigit():
            collector.misread(_REAL_CLASS, path, number)
        if min(coordinates) < 0 or max(coordinates) > 1:
            collector.misread(_OUTSIDE, path, number)
        if len(coordinates) > 4:
            collector.misread(_POLYGON, path, number)
            polygons += 1
            coordinates = _extent(coordinates[::2], coordinates[1::2])
        rows.append((class_id, coordinates[0], coordinates[1], coordinates[2], coordinates[3]))
    if 0 < polygons < len(rows):
        collector.misread(_MIXED, path)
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
