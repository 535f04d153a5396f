"""One YOLO label file, row by row: what each row means, or why it is malformed."""

import math
import re
from collections.abc import Sequence

from ...core import codes
from ...core.errors import LabelError, MissingDataError
from ...core.problems import Code, Problem
from ...core.text import split_lines
from ...core.types import Pair
from ...core.wording import counted, excerpt
from ..text import BOMS, decode_text
from .yolo_compatibility import incompatibility_problems

Row = tuple[float, float, float, float, float]  # class, centre x, centre y, width, height

LOWEST, HIGHEST = -0.5, 1.5  # a coordinate beyond these is not an overhang, but another unit
CLASS_DIGITS = 9

ONE = 1 + 2**-24  # trainers compare in single precision


_WRITE_A_ROW = "Write `class cx cy w h`."


class _BadRowError(ValueError):
    """Its arguments are what is wrong, and what to do."""


def parse_rows(data: bytes, path: str, problems: list[Problem], with_fixes: bool = False) -> dict[int, Row]:
    """Return the rows of a label file by line number, and add what is wrong with it to `problems`."""
    try:
        lines = split_lines(decode_text(data, path).rstrip())
    except MissingDataError:
        raise
    except LabelError as error:
        problems.append(codes.BAD_ROW.at(path, None, error.message))
        return {}
    rows, oddities = _rows_of(lines, path, problems)
    if data.startswith(BOMS) and any(lines):
        oddities.insert(0, (codes.LABEL_BOM, 1))
    polygons = [line for kind, line in oddities if kind is codes.POLYGON]
    if 0 < len(polygons) < len(rows):
        oddities.append((codes.MIXED_ROWS, polygons[0]))
    if oddities:
        problems += incompatibility_problems(oddities, data, path, with_fixes)
    return rows


def _rows_of(lines: list[str], path: str, problems: list[Problem]) -> tuple[dict[int, Row], list[tuple[Code, int]]]:
    """Return the rows by line number, and what some trainer would mind on which line."""
    rows: dict[int, Row] = {}
    oddities: list[tuple[Code, int]] = []
    seen = set()
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            if rows:
                oddities.append((codes.BLANK_LINE if line else codes.EMPTY_LINE, number))
            continue
        try:
            class_id, *values = _numbers(fields)
        except _BadRowError as error:
            problems.append(codes.BAD_ROW.at(path, number, *error.args))
            continue
        box = extent(values[::2], values[1::2]) if len(values) > 4 else values
        row = rows[number] = class_id, box[0], box[1], box[2], box[3]
        findings = {
            codes.REAL_CLASS: not fields[0].isdigit(),
            codes.POLYGON: len(values) > 4,
            codes.OUTSIDE: min(box) < 0 or max(box) > ONE,
            codes.EMPTY_BOX: min(box[2:]) <= 0,
            codes.DUPLICATE_ROW: row in seen,
        }
        oddities += [(kind, number) for kind, is_found in findings.items() if is_found]
        seen.add(row)
    return rows, oddities


def extent(xs: Sequence[float], ys: Sequence[float]) -> list[float]:
    """Return the centre and size of the box around some points."""
    left = min(xs)
    right = max(xs)
    top = min(ys)
    bottom = max(ys)
    return [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]


def is_number(field: str) -> bool:
    """Tell whether a field of a row is a number."""
    try:
        float(field)
    except ValueError:
        return False
    return True


def _numbers(fields: list[str]) -> list[float]:
    try:
        values = list(map(float, fields))
    except ValueError:
        raise _why_not_numbers(fields) from None
    if len(values) == 6:
        raise _BadRowError("The row has six columns, as predictions with a confidence do.", _WRITE_A_ROW)
    if len(values) > 8 and _has_keypoints(values):
        what = "The row is a box with keypoints or landmarks, which trainers take for a polygon."
        raise _BadRowError(what, "Keep the first five columns.")
    if len(values) < 5 or len(values) % 2 == 0:
        raise _BadRowError(
            f"The row has {counted(len(values), 'column')}, which is not a box or polygon.", _WRITE_A_ROW
        )
    if math.isnan(sum(values)):
        raise _BadRowError("A value is NaN.", "Correct or delete the row.")
    if not (values[0].is_integer() and 0 <= values[0] < 10**CLASS_DIGITS):
        raise _BadRowError(f"The class {excerpt(fields[0])} is not a whole number from 0 up.", _WRITE_A_ROW)
    for extreme in (min(values[1:]), max(values[1:])):
        if not LOWEST <= extreme <= HIGHEST:
            what = f"The coordinate {extreme:g} is far outside 0..1."
            raise _BadRowError(what, "If these are pixels, divide them by the image's size.")
    return values


def _has_keypoints(values: list[float]) -> bool:
    """Tell whether the points after the first four numbers lie in the box that those make. An outline's would not."""
    _, x, y, w, h, *rest = values
    is_closed_outline = rest[-2:] == [x, y]
    if is_closed_outline or max(abs(x - 0.5) + w / 2, abs(y - 0.5) + h / 2) > 0.52:
        return False
    has_visibility = len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2}
    has_hidden_point = -1 in rest
    # As a polygon's second corner, the size would lie no further from the first than the other corners allow.
    may_be_corner = abs(w - x) <= 1.2 * w and abs(h - y) <= 1.2 * h and not has_hidden_point
    if not has_visibility and (len(rest) % 2 or may_be_corner):
        return False
    step = 3 if has_visibility else 2
    offsets = [(px - x, py - y) for px, py in zip(rest[::step], rest[1::step], strict=True) if max(px, py) > 0]
    enough = 2 if has_visibility else 5
    return _lie_as_keypoints(offsets, w, h, 0 if has_hidden_point else enough)


def _lie_as_keypoints(offsets: list[Pair], width: float, height: float, enough: int) -> bool:
    """Tell whether points are all near a box's centre, and either surround it or are too many for chance."""
    if not all(abs(dx) <= 0.55 * width and abs(dy) <= 0.55 * height for dx, dy in offsets):
        return False
    left_and_right = any(dx > 0 for dx, _ in offsets) and any(dx <= 0 for dx, _ in offsets)
    above_and_below = any(dy > 0 for _, dy in offsets) and any(dy <= 0 for _, dy in offsets)
    return (left_and_right and above_and_below) or len(offsets) >= enough


def _why_not_numbers(fields: list[str]) -> _BadRowError:
    word = next(field for field in fields if not is_number(field))
    if len(fields) >= 5 and re.fullmatch(r"-?\d+,\d+", word):
        return _BadRowError(f"{excerpt(word)} has a decimal comma.", "Write a point.")
    for mark, name in ((",", "commas"), (";", "semicolons")):
        if mark in word:
            return _BadRowError(f"There are {name} between the values.", "Separate them with spaces.")
    if word is fields[0] and len(fields) >= 5 and all(map(is_number, fields[1:])):
        return _BadRowError(f"The class {excerpt(word)} is a word.", "Write its number.")
    return _BadRowError(f"{excerpt(word)} is not a number.", _WRITE_A_ROW)
