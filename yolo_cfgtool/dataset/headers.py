"""What an image file's header and end tell, without decoding it.

JPEG and PNG are walked here, which takes a third of imagesize's time and gives their EXIF rotation and their end.
"""

import os
import struct
from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from ..core import limits
from ..core.types import Size

OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)

_BLOCK = 2048
_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_OTHER_FORMATS = {b"BM": "BMP", b"GI": "GIF", b"II": "TIFF", b"MM": "TIFF", b"RI": "WebP", b"P5": "PNM", b"P6": "PNM"}
_MOST_SEGMENTS = 10_000


class Header(NamedTuple):
    format: str
    width: int
    height: int
    orientation: int  # EXIF's
    pixels_from: int  # an offset

    def size(self, turned: Container[int] = (5, 6, 7, 8)) -> Size:
        return (self.height, self.width) if self.orientation in turned else (self.width, self.height)


def read_header(path: str) -> Header | None:
    """None for a file that is missing or no image."""
    try:
        descriptor = os.open(path, OPEN_FLAGS)
        try:
            return _header(descriptor)
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return None


def inspect_image(path: str) -> tuple[Header | None, bool]:
    """The header, and whether the file is whole. Raises OSError or ValueError if it cannot be opened."""
    descriptor = os.open(path, OPEN_FLAGS)
    try:
        header = _header(descriptor)
        return header, header is not None and _is_whole(descriptor, header)
    finally:
        os.close(descriptor)


def _read(descriptor: int, offset: int, count: int) -> bytes:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, count)


def _header(descriptor: int) -> Header | None:
    data = os.read(descriptor, _BLOCK)
    try:
        walk = _jpeg if data[:2] == b"\xff\xd8" else _png if data[:4] == b"\x89PNG" else _other
        header = walk(descriptor, data)
    except (IndexError, ValueError, struct.error):
        return None
    return header if header and header.width > 0 and header.height > 0 else None


def _jpeg(descriptor: int, data: bytes) -> Header | None:
    base, at, orientation = 0, 2, 1
    for _ in range(_MOST_SEGMENTS):
        if at + 10 > len(data):
            base, at, data = base + at, 0, _read(descriptor, base + at, _BLOCK)
        marker, length = data[at + 1], data[at + 2] << 8 | data[at + 3]
        if data[at] != 0xFF or marker == 0xFF:  # decoders skip padding
            at += 1
            continue
        if marker in _FRAME_MARKERS:
            return Header(
                "JPEG", data[at + 7] << 8 | data[at + 8], data[at + 5] << 8 | data[at + 6], orientation, base + at
            )
        if marker == 0xE1 and data[at + 4 : at + 10] == b"Exif\0\0":
            orientation = _orientation(_read(descriptor, base + at + 10, length))
        at += 2 + length
    return None


def _png(descriptor: int, data: bytes) -> Header | None:
    (width, height), at, orientation = struct.unpack_from(">II", data, 16), 33, 1
    for _ in range(_MOST_SEGMENTS):
        length, kind = struct.unpack(">I4s", data[at : at + 8] if at + 8 <= len(data) else _read(descriptor, at, 8))
        if kind == b"IDAT":
            return Header("PNG", width, height, orientation, at)
        if kind == b"eXIf":
            orientation = _orientation(_read(descriptor, at + 8, min(length, 2**16)))
        at += 12 + length
    return None


def _orientation(exif: bytes) -> int:
    order = "<" if exif[:2] == b"II" else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", exif, 4)
        for index in range(struct.unpack_from(order + "H", exif, start)[0]):
            tag, _, _, value = struct.unpack_from(order + "HHIH", exif, start + 2 + 12 * index)
            if tag == 0x0112:
                return int(value)
    return 1


def _other(descriptor: int, data: bytes) -> Header:
    import imagesize

    with open(descriptor, "rb", closefd=False) as file:  # given a string, imagesize would fetch what looks like a URL
        file.seek(0)
        width, height = imagesize.get(file)
    return Header(_OTHER_FORMATS.get(data[:2], "another format"), width, height, 1, 0)


def _is_whole(descriptor: int, header: Header) -> bool:
    size = os.lseek(descriptor, 0, os.SEEK_END)
    if end := {"JPEG": b"\xff\xd9", "PNG": b"IEND"}.get(header.format):
        # Phones put data behind the end marker, so its absence at the very end is not enough.
        last = _read(descriptor, max(size - 8, 0), 8)
        return end in last or end in _read(descriptor, header.pixels_from, min(size, limits.LABEL_BYTES))
    if offset := {"BMP": 2, "WebP": 4}.get(header.format):
        return size >= int.from_bytes(_read(descriptor, offset, 4), "little")
    return True
