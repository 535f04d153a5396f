"""What the start and the end of an image file tell, without decoding it.

JPEG and PNG are read here, which is about twelve times as fast as Pillow. Pillow reads the rarer formats.
"""

import errno
import io
import os
import re
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ..core import codes, limits
from ..core.boxes import turned_sizes
from ..core.files import OPEN_FLAGS
from ..core.problems import Problem
from ..core.progress import track
from ..core.types import Floats
from .photos import unlimited_pixels

HEADER = np.dtype(
    [
        ("format", "S4"),  # such as b"JPEG"; empty if the file is not an image
        ("width", "i4"),  # as it is stored
        ("height", "i4"),
        ("orientation", "u2"),  # EXIF's
        ("has_unsure_turn", "?"),  # programs disagree on how it is turned
        ("is_whole", "?"),
        ("is_32_bit", "?"),  # per channel
        ("has_trailer", "?"),  # a JPEG whose last bytes are not its end marker
        ("fingerprint", "u8"),  # of its size, start and end. Copies have the same one
        ("errno", "i2"),  # why it cannot be opened, or 0
    ]
)
Headers = NDArray[np.void]

# The format, width, height, orientation, whether programs disagree on that, and an offset: where the pixels start, or
# for a TIFF where they end.
_Start = tuple[bytes, int, int, int, bool, int]

_BLOCK = 2048
_TAIL = 64
_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MOST_SEGMENTS = 10_000
_NO_IMAGE: _Start = (b"", 0, 0, 1, False, 0)
_PILLOW_NAMES = {"WEBP": "WebP", "PPM": "PNM", "JPEG2000": "JP2", "DIB": "BMP"}
_DEEP = b"deep"  # stands for a TIFF with 32 bits per channel
_SCAN = 0xDA  # the marker before a JPEG's pixels
_XMP = b"http:/"
_XMP_TURN = re.compile(rb'tiff:Orientation(="|>)[2-8]')
_PNG_TAIL = 2**16 + _BLOCK  # which holds an EXIF block that follows the pixels
_JPEG_END = b"\xff\xd9"


def inspect_images(paths: Sequence[str]) -> Headers:
    """Read the start and the end of each file, and return a record of `HEADER` for each."""
    return np.fromiter(map(_inspect, paths), HEADER, len(paths))


def read_headers(paths: Sequence[str]) -> Headers:
    """Do what `inspect_images` does, with a progress bar."""
    return np.fromiter(map(_inspect, track(paths, "Reading images")), HEADER, len(paths))


def sizes_in(headers: Headers, *, is_turned: bool = True) -> Floats:
    """Return the width and height of each image as it is shown, or else as it is stored. NaN stands for no image."""
    sizes = np.column_stack([headers["width"], headers["height"]]).astype(np.float32)
    sizes[headers["format"] == b""] = np.nan
    return turned_sizes(sizes, headers["orientation"]) if is_turned else sizes


def stored_sizes(paths: Sequence[str]) -> Floats:
    """Return each image's width, height and EXIF orientation. The sizes are NaN if it is missing or no image."""
    values = chain.from_iterable(map(_stored_size, track(paths, "Reading image sizes")))
    return np.fromiter(values, np.float32, 3 * len(paths)).reshape(-1, 3)


def _stored_size(path: str) -> tuple[float, float, int]:
    try:
        descriptor = os.open(path, OPEN_FLAGS)
        try:
            start = _read_start(descriptor, os.read(descriptor, _BLOCK))
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        start = _NO_IMAGE
    return start[1:4] if start[0] else (np.nan, np.nan, 1)


def _inspect(path: str) -> tuple[bytes, int, int, int, bool, bool, bool, bool, int, int]:
    try:
        descriptor = os.open(path, OPEN_FLAGS)
        try:
            head = os.read(descriptor, _BLOCK)
            if len(head) < _BLOCK:
                size = len(head)
                tail = head[-_TAIL:]
            else:
                size = os.lseek(descriptor, -_TAIL, os.SEEK_END) + _TAIL
                tail = os.read(descriptor, _TAIL)
            kind, width, height, orientation, is_unsure, pixels_from = _read_start(descriptor, head)
            has_trailer = kind == b"JPEG" and not tail.endswith(_JPEG_END)
            is_whole = (kind == b"JPEG" and not has_trailer) or _is_whole(descriptor, kind, pixels_from, size, tail)
        finally:
            os.close(descriptor)
    except (OSError, ValueError) as error:  # a name with a NUL in it is a ValueError
        return b"", 0, 0, 1, False, False, False, False, 0, getattr(error, "errno", None) or errno.ENOENT
    fingerprint = (size & 0xFFFFFFFF) << 32 | zlib.crc32(tail, zlib.crc32(head))
    is_deep = kind == _DEEP
    kind = b"TIFF" if is_deep else kind
    return kind, width, height, orientation, is_unsure, is_whole, is_deep, has_trailer, fingerprint, 0


def _read(descriptor: int, offset: int, count: int) -> bytes:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, count)


def _read_start(descriptor: int, data: bytes) -> _Start:
    try:
        if data[:2] == b"\xff\xd8":
            start = _jpeg(descriptor, data)
        elif data[:4] == b"\x89PNG":
            start = _png(descriptor, data)
        else:
            start = _other(descriptor)
    except (IndexError, struct.error):
        return _NO_IMAGE
    if 0 < start[1] < 2**31 and 0 < start[2] < 2**31:
        return start
    return _NO_IMAGE


def _jpeg(descriptor: int, data: bytes) -> _Start:
    base = 0
    at = 2
    last = len(data) - 10
    width = height = pixels_from = 0
    notes: list[tuple[int, int]] = []  # the offset and the length of each segment for EXIF or XMP
    for _ in range(_MOST_SEGMENTS):
        if at > last:
            base += at
            at = 0
            data = _read(descriptor, base, _BLOCK)
            last = len(data) - 10
            if pixels_from and last < 0:
                break
        marker = data[at + 1]
        if data[at] != 0xFF or marker == 0xFF:  # decoders skip padding
            at += 1
            continue
        length = data[at + 2] << 8 | data[at + 3]
        if marker in _FRAME_MARKERS and not pixels_from:
            width = data[at + 7] << 8 | data[at + 8]
            height = data[at + 5] << 8 | data[at + 6]
            pixels_from = base + at
            scan = data.find(b"\xff\xda", at)
            if scan > 0 and data.find(b"\xff\xe1", at, scan) < 0:  # which spares most files the other segments
                break
        elif marker == 0xE1:
            notes.append((base + at + 4, length))
        elif marker == _SCAN:
            break
        at += 2 + length
    if not notes:
        return b"JPEG", width, height, 1, False, pixels_from
    return b"JPEG", width, height, *_jpeg_turn(descriptor, notes, pixels_from), pixels_from


def _jpeg_turn(descriptor: int, notes: list[tuple[int, int]], pixels_from: int) -> tuple[int, bool]:
    """Return a JPEG's orientation, and whether programs disagree on it.

    All agree on an EXIF block that comes before any XMP and before the frame. Only some read one elsewhere, or XMP.
    """
    is_turned_by_xmp = False
    orientation = 0
    is_first = False
    for index, (offset, length) in enumerate(notes):
        segment = _read(descriptor, offset, length)
        if segment.startswith(b"Exif\0\0") and not orientation:
            orientation = _orientation(segment[6:])
            is_first = index == 0 and offset < pixels_from
        elif segment.startswith(_XMP):
            is_turned_by_xmp |= bool(_XMP_TURN.search(segment))
    if orientation > 1:
        return orientation, not is_first
    return 1, is_turned_by_xmp


def _png(descriptor: int, data: bytes) -> _Start:
    width, height = struct.unpack_from(">II", data, 16)
    at = 33
    orientation = 0
    for _ in range(_MOST_SEGMENTS):
        length, kind = struct.unpack(">I4s", data[at : at + 8] if at + 8 <= len(data) else _read(descriptor, at, 8))
        if kind == b"IDAT":
            orientation = orientation or _late_orientation(descriptor, data, at)
            return b"PNG", width, height, orientation, orientation > 1, at
        if kind == b"eXIf":
            orientation = _orientation(_read(descriptor, at + 8, min(length, 2**16)))
        at += 12 + length
    return _NO_IMAGE


def _late_orientation(descriptor: int, data: bytes, pixels_from: int) -> int:
    """Look for EXIF behind a PNG's pixels. Searching its end is faster than following all its chunks."""
    if len(data) == _BLOCK:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        data = _read(descriptor, max(size - _PNG_TAIL, pixels_from), _PNG_TAIL)
    found = data.rfind(b"eXIf")
    exif = data[found + 4 :].removeprefix(b"Exif\0\0")
    if found < 0 or not exif.startswith((b"II*\0", b"MM\0*")):
        return 1
    return _orientation(exif)


def _orientation(exif: bytes) -> int:
    order = "<" if exif[:2] == b"II" else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", exif, 4)
        for index in range(struct.unpack_from(order + "H", exif, start)[0]):
            tag, _, _, value = struct.unpack_from(order + "HHIH", exif, start + 2 + 12 * index)
            if tag == 0x0112:
                return int(value) if 1 <= value <= 8 else 1
    return 1


def _other(descriptor: int) -> _Start:
    from PIL import Image

    try:
        with open(descriptor, "rb", closefd=False) as file, unlimited_pixels():
            file.seek(0)
            image = Image.open(file)
            name = _PILLOW_NAMES.get(image.format or "", image.format or "").encode()[:4]
            tags = getattr(image, "tag_v2", {})
            # A TIFF has the offsets and the lengths of its strips, or of its tiles.
            pieces = zip(tags.get(273) or tags.get(324, ()), tags.get(279) or tags.get(325, ()), strict=False)
            end = max((offset + length for offset, length in pieces), default=0)
            width, height = tags.get(256, image.width), tags.get(257, image.height)  # Pillow's own may be turned
            orientation = tags.get(274) or _orientation(image.info.get("exif", b"").removeprefix(b"Exif\0\0"))
            if max(tags.get(258, (8,))) > 16:  # bits per sample
                name = _DEEP
            if orientation not in range(1, 9):
                orientation = 1
            return name, width, height, orientation, orientation > 1, end
    except (OSError, ValueError, SyntaxError, RuntimeError, TypeError):
        return _NO_IMAGE


def _is_whole(descriptor: int, kind: bytes, offset: int, size: int, tail: bytes) -> bool:
    if end := {b"JPEG": _JPEG_END, b"PNG": b"IEND"}.get(kind):
        # Phones put data behind the end marker, so its absence at the very end is not enough.
        if end in tail[-8:] or end in _read(descriptor, offset, min(size, limits.LABEL_BYTES)):
            return True
        # Some cameras leave out the marker alone. The decoder reads a little ahead, so it gets a little more.
        return kind == b"JPEG" and _decodes(_read(descriptor, 0, limits.LABEL_BYTES) + bytes(8))
    if place := {b"BMP": 2, b"WebP": 4}.get(kind):
        return size >= int.from_bytes(_read(descriptor, place, 4), "little")
    return bool(kind) and size >= offset


def decodes_as_it_is(path: str) -> bool:
    """Tell whether Pillow decodes a JPEG that may lack its end marker."""
    with open(path, "rb") as file:
        data = file.read(limits.LABEL_BYTES)
    return _JPEG_END in data[len(data) // 2 :] or _decodes(data)


def _decodes(data: bytes) -> bool:
    from PIL import Image

    try:
        with unlimited_pixels():
            Image.open(io.BytesIO(data)).load()
    except (OSError, ValueError, SyntaxError):
        return False
    return True


def unreadable_image(path: str, error_number: int) -> Problem:
    """Describe a file that cannot be opened, or that is not an image."""
    if error_number:
        what = f"The image cannot be opened ({os.strerror(error_number)})."
        return codes.BAD_IMAGE.at(path, None, what, "Correct its path or its permissions.")
    what = "The file is empty, or is not an image."
    return codes.BAD_IMAGE.at(path, None, what, "Replace it, or remove it from the set.")
