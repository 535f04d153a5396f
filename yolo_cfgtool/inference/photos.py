"""What a caller may give as an image, as an upright photo with 8 bits a channel."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ..core import limits
from ..core.errors import ImageError
from ..core.types import PathArgument
from ..core.values import refused
from ..dataset.headers import inspect_images, unreadable_image
from ..dataset.photos import UNDECODABLE, open_photo, room_for, to_mode

ImageArgument = PathArgument | Image.Image | NDArray[Any]


@contextmanager
def opened(image: ImageArgument) -> Iterator[Image.Image]:
    """Give an image in RGB.

    Raises:
        ImageError: It is missing, damaged or too large.
    """
    if isinstance(image, str | os.PathLike):
        with _read(os.fspath(image)) as photo:
            yield photo
    elif isinstance(image, Image.Image):
        yield _turn(image)
    elif isinstance(image, np.ndarray):
        yield _from_array(image)
    else:
        raise refused("image", image, "a path, a Pillow image or an array")


@contextmanager
def _read(path: str) -> Iterator[Image.Image]:
    (header,) = inspect_images([path])
    if not header["format"]:
        raise ImageError(unreadable_image(path, int(header["errno"])).message, path)
    if header["is_32_bit"]:
        raise ImageError("The image has 32 bits per channel. Save it with 8 or 16.", path)
    pixels = int(header["width"]) * int(header["height"])
    if pixels > limits.PHOTO_PIXELS:
        what = f"The image has {pixels:,} pixels, and the limit is {limits.PHOTO_PIXELS:,}."
        raise ImageError(f"{what} Cut it into parts.", path)
    with room_for(pixels):
        try:
            photo = open_photo(path, int(header["orientation"]))
        except UNDECODABLE:
            raise ImageError("The image is damaged or cut off. Replace it.", path) from None
        yield photo


def _turn(image: Image.Image) -> Image.Image:
    try:
        return to_mode(ImageOps.exif_transpose(image), "RGB")
    except UNDECODABLE:
        raise ImageError("The image is damaged or cut off. Replace it.") from None


def _from_array(array: NDArray[Any]) -> Image.Image:
    has_channels_last = array.ndim == 3 and array.shape[2] in (1, 3, 4)
    if array.dtype != np.uint8 or not array.size or not (array.ndim == 2 or has_channels_last):
        what = f"The array holds {array.dtype} in the shape {array.shape}."
        raise ImageError(f"{what} Give uint8 from 0 to 255, as rows, columns and RGB.")
    if array.shape[2:] == (1,):
        array = array[:, :, 0]
    return to_mode(Image.fromarray(array), "RGB")
