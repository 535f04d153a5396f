"""The plain rows of many YOLO label files, parsed in one go. Whatever is unusual is left to `yolo_rows`."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.types import Floats, Ints
from ..model import NO_BOXES, BoxTable
from .yolo_rows import CLASS_DIGITS

# Most labelling tools write four times %.6f after the class.
_ZEROS = np.frombuffer(b" 0.000000" * 4, np.uint8)
_MOST_ABOVE_ZEROS = np.frombuffer(b" 1.999999" * 4, np.uint8) - _ZEROS
_KEY_WEIGHTS = np.sqrt([2, 3, 5, 7, 11])
_PLACE_VALUES = np.array([0, 1e6, 0, 1e5, 1e4, 1e3, 100, 10, 1], np.float32)


class Bulk(NamedTuple):
    boxes: BoxTable  # each file counts as one image
    irregular: list[int]  # files with anything but adjacent, distinct rows of a whole class and a box within 0..1


def parse_bulk(contents: Sequence[bytes]) -> Bulk:
    blob = b"\n".join([b"", *contents, b""])
    characters = np.frombuffer(blob, np.uint8)
    breaks = np.flatnonzero(characters == ord("\n"))
    starts, ends = breaks[:-1] + 1, breaks[1:]
    ends = ends - (characters[ends - 1] == ord("\r"))
    lines = np.flatnonzero(ends > starts)
    starts, ends = starts[lines], ends[lines]

    rows = _six_decimals(characters, starts, ends) if len(starts) else None
    if rows is None:
        rows = _any_spelling(blob)
    if rows is None or rows.shape != (len(starts), 5):
        return Bulk(NO_BOXES, [index for index, data in enumerate(contents) if data])

    file_starts = np.cumsum([0, *map(len, contents)]) + np.arange(len(contents) + 1)  # the break before each file
    owners = np.searchsorted(file_starts[1:], starts)
    line_numbers = lines - np.searchsorted(breaks, file_starts)[owners] + 1
    classes, coordinates = rows[:, 0], rows[:, 1:]
    digits = 1 + np.searchsorted(10 ** np.arange(1, CLASS_DIGITS), classes, side="right")
    after_class = characters.take(starts + digits, mode="clip")
    plain = classes == np.floor(classes).clip(0, 10**CLASS_DIGITS - 1)
    plain &= (after_class == ord(" ")) | (after_class == ord("\t"))
    if not (coordinates.min() > 0 and coordinates.max() <= 1):
        plain &= ((coordinates >= 0) & (coordinates <= 1)).all(1) & (coordinates[:, 2:] > 0).all(1)
    plain[1:] &= (np.diff(lines) == 1) | (np.diff(owners) > 0)
    # Equal rows of one file get equal keys. Others that do by chance only cost a closer look.
    keys = np.sort(
        owners[plain] + sum(column[plain] * weight for column, weight in zip(rows.T, _KEY_WEIGHTS, strict=True)) % 1
    )
    repeating = keys[1:][keys[1:] == keys[:-1]].astype(int)
    classes[~plain] = 0  # it may not fit an integer, and its file is read again anyway
    return Bulk(BoxTable.of(rows, owners, line_numbers), sorted({*owners[~plain].tolist(), *repeating.tolist()}))


def _six_decimals(characters: Ints, starts: Ints, ends: Ints) -> Floats | None:
    """Rows of fixed width, read as digits in columns: the same values as `_any_spelling`, several times faster."""
    tails = ends - len(_ZEROS)
    class_lengths = tails - starts
    if not 1 <= class_lengths.min() <= class_lengths.max() <= CLASS_DIGITS:
        return None
    digits = sliding_window_view(characters, len(_ZEROS))[tails] - _ZEROS  # a lower character wraps round
    if (digits > _MOST_ABOVE_ZEROS).any():
        return None
    columns = np.zeros((5, len(starts)))  # each column in one piece, which later steps are faster on
    columns[1:] = (digits.reshape(-1, len(_PLACE_VALUES)).astype(np.float32) @ _PLACE_VALUES).reshape(-1, 4).T
    columns[1:] /= 1e6
    for place in range(class_lengths.max()):
        digit = (characters[tails - 1 - place] - np.uint8(ord("0"))) * (class_lengths > place)
        if digit.max() > 9:
            return None
        columns[0] += digit.astype(float) * 10**place
    return columns.T


def _any_spelling(blob: bytes) -> Floats | None:
    try:
        text = blob.decode("ascii")
        return None if text.isspace() else np.loadtxt(io.StringIO(text), comments=None, ndmin=2)
    except ValueError:
        return None
