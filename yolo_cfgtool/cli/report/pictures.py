"""Makes the report's pictures with Pillow. Each image is decoded once, at no larger size than is needed."""

import base64
import io
import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from ...core.types import Floats, Pair
from ...dataset.headers import open_photo

SIDE = 640  # of a whole picture
_CROP_SIDE = 104
_DETAIL = 1600  # the side that crops are taken from
_BYTES, _CROP_BYTES = 34_000, 3_000
_MARGIN = 1.4  # a crop's side over its box's
_TOO_LARGE = 120e6  # pixels, in a format that can only be decoded whole


class Picture(NamedTuple):
    """An encoded picture, and the part of the image that it shows, as shares of the image's sides."""

    source: str
    width: int
    height: int
    window: tuple[float, float, float, float] = (0, 0, 1, 1)  # left, top, width and height


class Order(NamedTuple):
    """What is wanted of one image."""

    path: str
    orientation: int  # that it is to be turned by
    whole: bool
    crops: Sequence[Floats]  # boxes
    small: Sequence[Floats]  # boxes that are to be shown at the network's input
    input_size: Pair  # of this image there


class Pictures(NamedTuple):
    """The pictures of one image, or why there are none."""

    whole: Picture | None = None
    crops: Sequence[Picture] = ()
    small: Sequence[Picture] = ()
    failure: str = ""


def pictures_of(order: Order) -> Pictures:
    """Decode one image, and make what is wanted of it."""
    try:
        image = open_photo(order.path, order.orientation, _DETAIL if order.crops or order.small else SIDE, _TOO_LARGE)
    except FileNotFoundError:
        return Pictures(failure="The image does not exist.")
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, MemoryError):
        return Pictures(failure="The image is damaged, too large to show, or no image.")
    whole = None
    if order.whole:
        width, height = (max(round(side * SIDE / max(image.size)), 1) for side in image.size)
        shrunk = image.resize((width, height), Image.Resampling.BILINEAR) if width < image.width else image
        whole = Picture(_jpeg(shrunk, _BYTES), width, height)
    small = []
    if order.small:
        width, height = (max(round(side), 1) for side in order.input_size)
        at_input = image.resize((width, height), Image.Resampling.BILINEAR)
        small = [_pixels(at_input, box) for box in order.small]
    return Pictures(whole, [_crop(image, box) for box in order.crops], small)


def _square_around(image: Image.Image, box: Floats, least: int) -> tuple[int, int, int]:
    """Return the left, top and side of a square around a box, in whole pixels."""
    x, y, width, height = (box.clip(0, 1) * (*image.size, *image.size)).tolist()
    side = max(math.ceil(_MARGIN * max(width, height)), least)
    return round(x - side / 2), round(y - side / 2), side


def _window(image: Image.Image, left: int, top: int, side: int) -> tuple[float, float, float, float]:
    return left / image.width, top / image.height, side / image.width, side / image.height


def _crop(image: Image.Image, box: Floats) -> Picture:
    left, top, side = _square_around(image, box, 16)
    crop = image.crop((left, top, left + side, top + side)).resize((_CROP_SIDE,) * 2, Image.Resampling.BILINEAR)
    return Picture(_jpeg(crop, _CROP_BYTES), _CROP_SIDE, _CROP_SIDE, _window(image, left, top, side))


def _pixels(image: Image.Image, box: Floats) -> Picture:
    left, top, side = _square_around(image, box, 24)
    crop = image.crop((left, top, left + side, top + side))
    crop.thumbnail((_CROP_SIDE // 2,) * 2)
    crop.save(encoded := io.BytesIO(), "PNG")
    return Picture(_data_url("png", encoded), _CROP_SIDE, _CROP_SIDE, _window(image, left, top, side))


def _jpeg(image: Image.Image, most_bytes: int) -> str:
    """Encode a picture within a budget, so that the page's size has a limit whatever the images show."""
    while True:
        for quality in (75, 55, 35):
            image.save(encoded := io.BytesIO(), "JPEG", quality=quality, icc_profile=None, comment=b"")
            if encoded.tell() <= most_bytes:
                return _data_url("jpeg", encoded)
        image = image.resize((math.ceil(image.width * 0.7), math.ceil(image.height * 0.7)))


def _data_url(kind: str, encoded: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"
