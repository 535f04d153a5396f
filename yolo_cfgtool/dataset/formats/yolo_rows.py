"""One YOLO label file, row by row: what each row means, or why it is malformed."""

import math
import re

from ...core.errors import LabelError, MissingDataError
from ...core.rules import Fault, Finding
from ...core.wording import excerpt, place
from ..batch import Batch, negative_size
from ..text import BOMS, decode_text, split_lines

Row = tuple[float, float, float, float, float]  # class, centre x, centre y, width, height

LOWEST, HIGHEST = -0.5, 1.5  # a coordinate beyond these is no overhang, but another unit
CLASS_DIGITS = 9

_ONE = 1 + 2**-24  # trainers compare in single precision


_QUIRKS = {
    Fault.LABEL_BOM: ("the label starts with a byte order mark", "save it as plain UTF-8"),
    Fault.REAL_CLASS: ("classes are written like 0.0", "write whole numbers"),
    Fault.POLYGON: ("the label holds polygons", "write boxes, as `yolo-cfgtool prepare` does"),
    Fault.MIXED_ROWS: ("the label holds both boxes and polygons", "use one kind"),
    Fault.OUTSIDE: ("a coordinate lies outside 0..1", "clip the box"),
    Fault.EMPTY_BOX: ("a box has no width or height", "correct or delete the row"),
    Fault.DUPLICATE_ROW: ("a row is there twice", "delete one"),
    Fault.BLANK_LINE: ("a line of only blanks stands between rows", "delete it"),
    Fault.EMPTY_LINE: ("an empty line stands between rows", "delete it"),
}
_ONCE_PER_FILE = (Fault.REAL_CLASS, Fault.POLYGON, Fault.EMPTY_LINE)


def parse_rows(data: bytes, path: str, batch: Batch) -> dict[int, Row]:
    """By line. What is amiss goes into `batch`."""
    try:
        lines = split_lines(decode_text(data, path).rstrip())
    except MissingDataError:
        raise
    except LabelError as error:
        batch.errors.append(error)
        return {}
    quirks = [(Fault.LABEL_BOM, 1)] * (data.startswith(BOMS) and any(lines))
    rows: dict[int, Row] = {}
    seen, polygons = set(), 0
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            quirks += [(Fault.BLANK_LINE if line else Fault.EMPTY_LINE, number)] * bool(rows)
            continue
        try:
            class_id, *box = _numbers(fields)
        except ValueError as fault:
            batch.errors.append(LabelError(str(fault), path, number))
            continue
        if is_polygon := len(box) > 4:
            polygons, box = polygons + 1, _extent(box[::2], box[1::2])
        row = rows[number] = class_id, box[0], box[1], box[2], box[3]
        traits = (
            (Fault.REAL_CLASS, not fields[0].isdigit()),
            (Fault.POLYGON, is_polygon),
            (Fault.OUTSIDE, min(box) < 0 or max(box) > _ONE),
            (Fault.EMPTY_BOX, min(box[2:]) <= 0),
            (Fault.DUPLICATE_ROW, row in seen),
        )
        quirks += [(rule, number) for rule, applies in traits if applies]
        seen.add(row)
        if min(box[2:]) < 0:
            batch.warnings.append(negative_size(place(path, number)))
    if 0 < polygons < len(rows):
        quirks.append((Fault.MIXED_ROWS, next(line for rule, line in quirks if rule is Fault.POLYGON)))
    firsts = dict(reversed(quirks))
    batch.quirks += [
        Finding(rule, *_QUIRKS[rule], line, path)
        for rule, line in quirks
        if rule not in _ONCE_PER_FILE or firsts[rule] == line
    ]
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
    if len(values) > 8 and _has_keypoints(values):
        raise ValueError(
            "a box with keypoints or landmarks, which trainers take for a polygon; keep the first five columns"
        )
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


def _has_keypoints(values: list[float]) -> bool:
    """Do the points after the first four numbers lie in the box that those would make, as no outline's would?"""
    _, x, y, w, h, *rest = values
    if rest[-2:] == [x, y] or max(abs(x - 0.5) + w / 2, abs(y - 0.5) + h / 2) > 0.52:  # a closed outline, or no box
        return False
    flagged = len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2}  # each point has its visibility
    # As a polygon's second corner, the size would lie no further from the first than the other corners allow.
    if not flagged and (len(rest) % 2 or (abs(w - x) <= 1.2 * w and abs(h - y) <= 1.2 * h and -1 not in rest)):
        return False
    points = [point for point in zip(rest[:: 2 + flagged], rest[1 :: 2 + flagged], strict=True) if max(point) > 0]
    inside = all(abs(px - x) <= 0.55 * w and abs(py - y) <= 0.55 * h for px, py in points)
    around = len({px > x for px, _ in points}) == len({py > y for _, py in points}) == 2
    return inside and (around or -1 in rest or len(points) >= (2 if flagged else 5))


def _why_not_numbers(fields: list[str]) -> str:
    if fields[0].startswith(("imagesource:", "gsd:")) or (
        len(fields) in (9, 10) and all(map(is_number, fields[:8])) and not is_number(fields[8])
    ):
        return "this is DOTA's format, which is not read; convert it to `class cx cy w h`"
    word = next(field for field in fields if not is_number(field))
    if len(fields) >= 5 and re.fullmatch(r"-?\d+,\d+", word):
        return f"{excerpt(word)} has a decimal comma; write a point"
    for mark, name in ((",", "commas"), (";", "semicolons")):
        if mark in word:
            return f"{name} between the values; separate them with spaces"
    if word is fields[0] and len(fields) >= 5 and all(map(is_number, fields[1:])):
        return f"class {excerpt(word)} is a word; write its number"
    return f"{excerpt(word)} is not a number; write `class cx cy w h`"
