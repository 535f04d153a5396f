"""The plain rows of many YOLO label files, parsed in one go. Whatever is unusual is left to `yolo_rows`."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...core.types import Bools, Floats, Ints
from ..model import NO_BOXES, BoxTable
from .yolo_rows import CLASS_DIGITS

_MANY_ROWS = 2000  # fewer do not repay the import of msgspec
_KEY_WEIGHTS = np.sqrt([2, 3, 5, 7, 11])


class Bulk(NamedTuple):
    """The boxes of some label files, and the files that must be read row by row."""

    boxes: BoxTable  # each file counts as one image
    irregular: list[int]  # files with anything but adjacent, distinct rows of a whole class and a box within 0..1


def parse_bulk(contents: Sequence[bytes]) -> Bulk:
    """Parse the plain rows of many files at once."""
    blob = b"\n".join([b"", *contents, b""])
    characters = np.frombuffer(blob, np.uint8)
    breaks = np.flatnonzero(characters == ord("\n"))
    ends = breaks[1:] - (characters[breaks[1:] - 1] == ord("\r"))
    lines = np.flatnonzero(ends > breaks[:-1] + 1)  # those that are not empty
    starts = breaks[lines] + 1

    rows = _parse_numbers(blob, starts)
    if rows is None or rows.shape != (len(lines), 5):
        return Bulk(NO_BOXES, [index for index, data in enumerate(contents) if data])

    file_starts = np.cumsum([0, *map(len, contents)]) + np.arange(len(contents) + 1)  # the break before each file
    image_of_box = np.searchsorted(file_starts[1:], starts)
    line_numbers = lines - np.searchsorted(breaks, file_starts)[image_of_box] + 1

    is_plain = _have_plain_classes(rows[:, 0], characters, starts) & _are_inside(rows[:, 1:])
    follows_last_row = np.diff(lines) == 1
    starts_file = np.diff(image_of_box) > 0
    is_plain[1:] &= follows_last_row | starts_file
    irregular = set(image_of_box[~is_plain].tolist())
    irregular.update(_find_files_with_repeats(rows, image_of_box, is_plain))
    rows[~is_plain, 0] = 0  # such a class may not fit an integer, and its file is read again anyway
    return Bulk(BoxTable.of(rows, image_of_box, line_numbers), sorted(irregular))


def _parse_numbers(blob: bytes, starts: Ints) -> Floats | None:
    """Return the numbers of the lines that start at some offsets, or None if they make no table."""
    has_lone_return = blob.count(b"\r") > blob.count(b"\r\n")
    if blob.isspace() or has_lone_return:
        return None
    if len(starts) >= _MANY_ROWS:
        with suppress(ValueError):
            return _parse_as_json(blob, starts)
    try:
        return np.loadtxt(io.StringIO(blob.decode("ascii")), comments=None, ndmin=2)
    except ValueError:
        return None


def _parse_as_json(blob: bytes, starts: Ints) -> Floats:
    """The usual rows are a JSON list but for their commas, and msgspec reads floats four times as fast as numpy."""
    import msgspec

    blanks = np.flatnonzero(np.frombuffer(blob, np.uint8) == ord(" "))
    blanks_before = np.searchsorted(blanks, np.append(starts, len(blob)))
    if (np.diff(blanks_before) != 4).any():
        raise ValueError("Some row has not five fields with single blanks between them.")
    items = b" ".join(filter(None, blob.splitlines())).replace(b" ", b",")
    numbers = msgspec.json.decode(b"[" + items + b"]", type=list[float])
    return np.fromiter(numbers, float, len(numbers)).reshape(len(starts), 5)


def _have_plain_classes(classes: Floats, characters: Ints, starts: Ints) -> Bools:
    """Tell which rows start with a whole number that is written in digits alone."""
    is_whole: Bools = classes == np.floor(classes).clip(0, 10**CLASS_DIGITS - 1)
    digits = 1 + np.searchsorted(10 ** np.arange(1, CLASS_DIGITS), classes, side="right")
    after_class = characters.take(starts + digits, mode="clip")
    ends_there: Bools = (after_class == ord(" ")) | (after_class == ord("\t"))
    return is_whole & ends_there


def _are_inside(boxes: Floats) -> Bools:
    """Tell which boxes have all their numbers within 0..1, and an area."""
    if boxes.min() > 0 and boxes.max() <= 1:
        return np.ones(len(boxes), bool)  # the usual case, which is faster to tell
    is_in_range = ((boxes >= 0) & (boxes <= 1)).all(axis=1)
    has_area = (boxes[:, 2:] > 0).all(axis=1)
    return np.asarray(is_in_range & has_area)


def _find_files_with_repeats(rows: Floats, image_of_box: Ints, is_plain: Bools) -> list[int]:
    """Equal rows of one file get equal keys. Others that do by chance only cost a closer look."""
    fractions = np.zeros(np.count_nonzero(is_plain))
    for column, weight in zip(rows.T, _KEY_WEIGHTS, strict=True):
        fractions += column[is_plain] * weight
    keys = np.sort(image_of_box[is_plain] + fractions % 1)
    repeated = keys[1:][keys[1:] == keys[:-1]]
    return [int(key) for key in repeated]
