"""What the start and the end of an image file tell, without decoding it.

JPEG and PNG are read here, which is about twelve times as fast as Pillow. Pillow reads the rarer formats.
"""

import errno
import io
import os
import struct
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..core import codes, limits
from ..core.boxes import turned_sizes
from ..core.files import OPEN_FLAGS
from ..core.problems import Problem
from ..core.progress import track
from ..core.types import Floats

if TYPE_CHECKING:
    from PIL.Image import Image

HEADER = np.dtype(
    [
        ("format", "S4"),  # such as b"JPEG"; empty if the file is not an image
        ("width", "i4"),  # as it is stored
        ("height", "i4"),
        ("orientation", "u2"),  # EXIF's
        ("is_whole", "?"),
        ("is_32_bit", "?"),  # per channel
        ("has_trailer", "?"),  # a JPEG whose last bytes are not its end marker
        ("fingerprint", "u8"),  # of its size, start and end. Copies have the same one
        ("errno", "i2"),  # why it cannot be opened, or 0
    ]
)
Headers = NDArray[np.void]

# The format, width, height and orientation, and an offset: where the pixels start, or for a TIFF where they end.
_Start = tuple[bytes, int, int, int, int]

_BLOCK = 2048
_TAIL = 64
_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MOST_SEGMENTS = 10_000
_NO_IMAGE: _Start = (b"", 0, 0, 1, 0)
_PILLOW_NAMES = {"WEBP": "WebP", "PPM": "PNM", "JPEG2000": "JP2", "DIB": "BMP"}
_DEEP = b"deep"  # stands for a TIFF with 32 bits per channel
_TURNS = ("FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_270", "TRANSVERSE", "ROTATE_90")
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


def _inspect(path: str) -> tuple[bytes, int, int, int, bool, bool, bool, int, int]:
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
            kind, width, height, orientation, pixels_from = _read_start(descriptor, head)
            has_trailer = kind == b"JPEG" and not tail.endswith(_JPEG_END)
            is_whole = (kind == b"JPEG" and not has_trailer) or _is_whole(descriptor, kind, pixels_from, size, tail)
        finally:
            os.close(descriptor)
    except (OSError, ValueError) as error:  # a name with a NUL in it is a ValueError
        return b"", 0, 0, 1, False, False, False, 0, getattr(error, "errno", None) or errno.ENOENT
    fingerprint = (size & 0xFFFFFFFF) << 32 | zlib.crc32(tail, zlib.crc32(head))
    is_deep = kind == _DEEP
    return b"TIFF" if is_deep else kind, width, height, orientation, is_whole, is_deep, has_trailer, fingerprint, 0


def _read(descriptor: int, offset: int, count: int) -> bytes:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, count)


def _read_start(descriptor: int, data: bytes) -> _Start:
    try:
        if data[:2] == b"\xff\xd8":
            start = _jpeg(descriptor, data)
        else:
            start = _png(descriptor, data) if data[:4] == b"\x89PNG" else _other(descriptor)
    except (IndexError, struct.error):
        return _NO_IMAGE
    return start if 0 < start[1] < 2**31 and 0 < start[2] < 2**31 else _NO_IMAGE


def _jpeg(descriptor: int, data: bytes) -> _Start:
    base = 0
    at = 2
    orientation = 0
    last = len(data) - 10
    for _ in range(_MOST_SEGMENTS):
        if at > last:
            base += at
            at = 0
            data = _read(descriptor, base, _BLOCK)
            last = len(data) - 10
        marker = data[at + 1]
        if data[at] != 0xFF or marker == 0xFF:  # decoders skip padding
            at += 1
            continue
        if marker in _FRAME_MARKERS:
            return (
                b"JPEG",
                data[at + 7] << 8 | data[at + 8],
                data[at + 5] << 8 | data[at + 6],
                orientation or 1,
                base + at,
            )
        length = data[at + 2] << 8 | data[at + 3]
        if marker == 0xE1 and not orientation and data[at + 4 : at + 10] == b"Exif\0\0":  # the first one counts
            orientation = _orientation(_read(descriptor, base + at + 10, length))
        at += 2 + length
    return _NO_IMAGE


def _png(descriptor: int, data: bytes) -> _Start:
    width, height = struct.unpack_from(">II", data, 16)
    at = 33
    orientation = 1
    for _ in range(_MOST_SEGMENTS):
        length, kind = struct.unpack(">I4s", data[at : at + 8] if at + 8 <= len(data) else _read(descriptor, at, 8))
        if kind == b"IDAT":
            return b"PNG", width, height, orientation, at
        if kind == b"eXIf":
            orientation = _orientation(_read(descriptor, at + 8, min(length, 2**16)))
        at += 12 + length
    return _NO_IMAGE


def _orientation(exif: bytes) -> int:
    order = "<" if exif[:2] == b"II" else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", exif, 4)
        for index in range(struct.unpack_from(order + "H", exif, start)[0]):
            tag, _, _, value = struct.unpack_from(order + "HHIH", exif, start + 2 + 12 * index)
            if tag == 0x0112:
                return int(value) if 1 <= value <= 8 else 1
    return 1


@contextmanager
def unlimited_pixels() -> Iterator[None]:
    """Lift Pillow's limit on an image's pixels, which aerial images exceed, and silence its warnings."""
    from PIL import Image

    most_pixels = Image.MAX_IMAGE_PIXELS
    Image.MAX_IMAGE_PIXELS = None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = most_pixels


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
            kind = _DEEP if max(tags.get(258, (8,))) > 16 else name
            return kind, width, height, orientation if orientation in range(1, 9) else 1, end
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


UNDECODABLE = (OSError, ValueError, SyntaxError, RuntimeError, EOFError, MemoryError)  # what Pillow raises


def open_photo(path: str, orientation: int, side: int | None = None, most_pixels: float = np.inf) -> "Image":
    """Decode an image as 8-bit RGB, and turn it by an EXIF orientation.

    Args:
        path: The file.
        orientation: As its header gave it. Pillow's own reading also takes XMP, which no trainer does.
        side: Shrink it to this longer side. A JPEG then takes less time to decode.
        most_pixels: Raise MemoryError rather than decode more.
    """
    from PIL import Image

    with Image.open(path) as file:
        if side and max(file.size) > side:
            file.draft("RGB", (file.width * side // max(file.size) + 1, file.height * side // max(file.size) + 1))
        if file.width * file.height > most_pixels:
            raise MemoryError
        is_turned = file.format == "TIFF"  # by Pillow, as it decodes
        is_deep = file.mode.startswith("I")
        photo: Image.Image = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if is_deep else file
        photo.load()
        photo = photo if photo.mode == "RGB" else photo.convert("RGB")
    if side:
        photo.thumbnail((side, side), Image.Resampling.BILINEAR)
    return photo if is_turned or orientation < 2 else photo.transpose(Image.Transpose[_TURNS[orientation - 2]])
