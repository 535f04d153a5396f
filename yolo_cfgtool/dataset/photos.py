"""Decodes photos as trainers see them, and saves them again."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

UNDECODABLE = (OSError, ValueError, SyntaxError, RuntimeError, EOFError, MemoryError)  # what Pillow raises

HUGE = 80_000_000  # pixels, a little under Pillow's own limit

_ONE_HUGE_PHOTO = threading.Lock()
_TURNS = ("FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_270", "TRANSVERSE", "ROTATE_90")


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


@contextmanager
def room_for(pixels: int) -> Iterator[None]:
    """Let a thread hold a photo. One at a time gets a huge one, so that memory does not grow with the cores."""
    if pixels <= HUGE:
        yield
        return
    with _ONE_HUGE_PHOTO, unlimited_pixels():
        yield


def open_photo(
    path: str, orientation: int, side: int | None = None, most_pixels: float = np.inf, mode: str = "RGB"
) -> "Image":
    """Decode an image with 8 bits a channel and no transparency, and turn it by an EXIF orientation.

    Args:
        path: The file.
        orientation: As its header gave it. Pillow's own reading also takes XMP, which OpenCV and browsers do not.
        side: Shrink it to this longer side. A JPEG then takes less time to decode.
        most_pixels: Raise MemoryError rather than decode more.
        mode: "RGB", or "L" for grey.
    """
    from PIL import Image

    # Given a path, Pillow maps the file into memory, and scrambles a turned TIFF.
    with open(path, "rb") as file:
        photo: Image.Image = Image.open(file)
        longer = max(photo.size)
        if side and longer > side:
            photo.draft(mode, (photo.width * side // longer + 1, photo.height * side // longer + 1))
        if photo.width * photo.height > most_pixels:
            raise MemoryError
        is_turned = photo.format == "TIFF"  # by Pillow, as it decodes
        photo.load()
    photo = to_mode(photo, mode)
    if side:
        photo.thumbnail((side, side), Image.Resampling.BILINEAR)
    if is_turned or orientation < 2:
        return photo
    return photo.transpose(Image.Transpose[_TURNS[orientation - 2]])


def to_mode(photo: "Image", mode: str) -> "Image":
    """Convert a photo as OpenCV loads it: 16 bits lose their lower half, and transparency is dropped."""
    from PIL import Image

    if photo.mode.startswith("I"):
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    return photo if photo.mode == mode else photo.convert(mode)


def open_thumbnail(path: str, orientation: int, side: int, most_pixels: float) -> "Image":
    """Decode an image in grey, and squeeze it into a small square."""
    from PIL import Image

    photo = open_photo(path, orientation, side=4 * side, most_pixels=most_pixels, mode="L")
    return photo.resize((side, side), Image.Resampling.BILINEAR)


def save_photo(photo: "Image", path: str) -> None:
    """Save a photo without any metadata: as a PNG, or by its suffix as a JPEG that loses nothing visible."""
    photo.info = {}
    if path.endswith(".jpg"):
        photo.save(path, "JPEG", quality=95, subsampling="4:4:4")  # small objects keep their colour
    else:
        photo.save(path, "PNG", compress_level=1)
