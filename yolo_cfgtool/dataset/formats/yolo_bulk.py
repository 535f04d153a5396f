"""The plain rows of many YOLO label files, parsed in one go. Whatever is unusual is left to `yolo_rows`."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.types import Bools, Floats, Ints
from ..model import NO_BOXES, BoxTable
from .yolo_rows import CLASS_DIGITS

_KEY_WEIGHTS = np.sqrt([2, 3, 5, 7, 11])
_LONGEST_ROW = 48
_EIGHT_ZEROS = np.uint64(0x3030303030303030)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)  # masks for 0 to 8 characters


class Bulk(NamedTuple):
    """The boxes of some label files, and the files that must be read row by row."""

    boxes: BoxTable  # each file counts as one image
    irregular: list[int]  # files with anything but adjacent, distinct rows of a whole class and a box within 0..1


def parse_bulk(contents: Sequence[bytes]) -> Bulk:
    """Parse the plain rows of many files at once."""
    blob = b"\n".join([b"", *contents, b""])
    characters = np.frombuffer(blob, np.uint8)
    breaks = np.flatnonzero(characters == ord("\n"))
    starts, ends = breaks[:-1] + 1, breaks[1:]
    ends = ends - (characters[ends - 1] == ord("\r"))
    lines = np.flatnonzero(ends > starts)
    starts, ends = starts[lines], ends[lines]

    rows = _short_decimals(blob, starts, ends) if len(starts) else None
    if rows is None:
        rows = _any_spelling(blob)
    if rows is None or rows.shape != (len(starts), 5):
        return Bulk(NO_BOXES, [index for index, data in enumerate(contents) if data])

    file_starts = np.cumsum([0, *map(len, contents)]) + np.arange(len(contents) + 1)  # the break before each file
    image_of_box = np.searchsorted(file_starts[1:], starts)
    line_numbers = lines - np.searchsorted(breaks, file_starts)[image_of_box] + 1
    classes = rows[:, 0]
    coordinates = rows[:, 1:]
    digits = 1 + np.searchsorted(10 ** np.arange(1, CLASS_DIGITS), classes, side="right")
    after_class = characters.take(starts + digits, mode="clip")
    plain = classes == np.floor(classes).clip(0, 10**CLASS_DIGITS - 1)
    plain &= (after_class == ord(" ")) | (after_class == ord("\t"))
    if not (coordinates.min() > 0 and coordinates.max() <= 1):
        plain &= ((coordinates >= 0) & (coordinates <= 1)).all(1) & (coordinates[:, 2:] > 0).all(1)
    plain[1:] &= (np.diff(lines) == 1) | (np.diff(image_of_box) > 0)
    # Equal rows of one file get equal keys. Others that do by chance only cost a closer look.
    keys = np.sort(
        image_of_box[plain]
        + sum(column[plain] * weight for column, weight in zip(rows.T, _KEY_WEIGHTS, strict=True)) % 1
    )
    repeating = keys[1:][keys[1:] == keys[:-1]].astype(int)
    classes[~plain] = 0  # it may not fit an integer, and its file is read again anyway
    return Bulk(
        BoxTable.of(rows, image_of_box, line_numbers), sorted({*image_of_box[~plain].tolist(), *repeating.tolist()})
    )


def _short_decimals(blob: bytes, starts: Ints, ends: Ints) -> Floats | None:
    """Read rows with single blanks whose numbers are mostly `0.` and up to eight digits, as %.6f and %g write them.

    This gives the same values as `_any_spelling`, several times faster.
    """
    padded = blob + bytes(10)
    characters = np.frombuffer(padded, np.uint8)
    found = np.flatnonzero(characters == ord(" "))
    if len(found) != 4 * len(starts) or (ends - starts).mean() > _LONGEST_ROW:
        return None
    blanks = found.reshape(-1, 4).T.copy()  # each column in one piece, which is faster here and later
    class_lengths = blanks[0] - starts
    if not 1 <= class_lengths.min() <= class_lengths.max() <= CLASS_DIGITS or (blanks[3] >= ends).any():
        return None
    columns = np.zeros((5, len(starts)))
    for place in range(class_lengths.max()):
        digit = (characters[blanks[0] - 1 - place] - np.uint8(ord("0"))) * (class_lengths > place)
        if digit.max() > 9:  # a lower character wraps round
            return None
        columns[0] += digit.astype(float) * 10**place

    field_ends = np.concatenate([blanks[1:], ends[None]])
    columns[1:], is_read = _fractions(padded, blanks + 1, field_ends)
    if not is_read.all():
        spans = zip(blanks[~is_read].tolist(), field_ends[~is_read].tolist(), strict=True)
        others = _any_spelling(b"".join(blob[start:end] for start, end in spans)) if is_read.mean() > 0.8 else None
        if others is None or others.shape != (1, np.count_nonzero(~is_read)):
            return None
        columns[1:][~is_read] = others[0]
    return columns.T


def _fractions(padded: bytes, starts: Ints, ends: Ints) -> tuple[Floats, Bools]:
    """Read fields like 0.25, and tell which are such. Eight digits are taken at a time, as one integer."""
    pairs, words = (np.ndarray(len(padded) - 8, kind, padded, strides=1) for kind in ("<u2", "<u8"))
    lengths = ends - starts - 2
    digits = (words[np.minimum(starts + 2, len(words) - 1)] ^ _EIGHT_ZEROS) & _FIRST_BYTES[lengths.clip(0, 8)]
    are_digits = ((digits + np.uint64(0x7676767676767676)) | digits) & np.uint64(0x8080808080808080) == 0
    is_read = are_digits & (lengths > 0) & (lengths <= 8) & (pairs[starts] == int.from_bytes(b"0.", "little"))
    # Join neighbouring digits to numbers of 2, then 4, then 8 digits.
    for width, keep in ((1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, 0x00000000FFFFFFFF)):
        digits *= np.uint64(10**width * 256**width + 1)
        digits >>= np.uint64(8 * width)
        digits &= np.uint64(keep)
    return digits.view(np.int64) / 1e8, is_read


def _any_spelling(blob: bytes) -> Floats | None:
    try:
        text = blob.decode("ascii")
        return None if text.isspace() else np.loadtxt(io.StringIO(text), comments=None, ndmin=2)
    except ValueError:
        return None
