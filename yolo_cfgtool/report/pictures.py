"""Makes the pictures that a page embeds."""

import base64
import io
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from PIL import Image, features

from ..core.progress import track
from ..dataset.photos import UNDECODABLE, open_photo, unlimited_pixels

_MOST_PICTURES = 2000  # which bounds the time
_MOST_OF_A_LARGE_SET = 400
_LARGE_SET = 10_000
_BATCH = 16
_FEW_IMAGES = 250
_SIDE_OF_FEW = 640
_SIDE = 416
_SIDE_OF_ONLY_VIEW = 2048
_TOO_LARGE = 120e6  # pixels, in a format that can only be decoded whole


class Order(NamedTuple):
    """What is wanted of one image."""

    path: str
    orientation: int  # that it is to be turned by
    is_only_view: bool  # browsers cannot show the file itself


class Picture(NamedTuple):
    """A picture as a data URL, or why there is none."""

    source: str = ""
    failure: str = ""


def thumbnails(orders: Mapping[int, Order], room: int) -> Iterator[tuple[int, Picture]]:
    """Yield the picture of each image in turn, until so many bytes are used."""
    rows = list(orders)[: _MOST_OF_A_LARGE_SET if len(orders) > _LARGE_SET else _MOST_PICTURES]
    has_room_for_detail = sum(orders[row].is_only_view for row in rows) <= 20
    make = partial(_picture, _SIDE_OF_FEW if len(orders) <= _FEW_IMAGES else _SIDE, has_room_for_detail)
    with unlimited_pixels(), ThreadPoolExecutor(4) as pool:  # Pillow lets other threads run while it decodes
        for start in track(range(0, len(rows), _BATCH), "Drawing"):
            batch = rows[start : start + _BATCH]
            for row, picture in zip(batch, pool.map(make, [orders[row] for row in batch]), strict=True):
                room -= len(picture.source) + 20
                if room < 0:
                    return
                yield row, picture


def _picture(side: int, has_room_for_detail: bool, order: Order) -> Picture:
    side = _SIDE_OF_ONLY_VIEW if order.is_only_view and has_room_for_detail else side
    try:
        photo = open_photo(order.path, order.orientation, side, _TOO_LARGE)
    except FileNotFoundError:
        return Picture(failure="The image does not exist.")
    except UNDECODABLE:
        return Picture(failure="The image is damaged, too large to show, or no image.")
    return Picture(_data_url(photo, "JPEG", quality=65, icc_profile=None, comment=b"", exif=b""))


def probes() -> dict[str, str]:
    """Return a tiny turned image of each format, by which the page learns whether its browser turns that format."""
    exif = Image.Exif()
    exif[274] = 6
    formats = ["JPEG", "PNG", *(name for name in ("WebP", "AVIF") if name.lower() in features.get_supported_modules())]
    return {name: _data_url(Image.new("RGB", (4, 2)), name.upper(), exif=exif.tobytes()) for name in formats}


def _data_url(image: Image.Image, kind: str, **options: Any) -> str:
    image.save(encoded := io.BytesIO(), kind, **options)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(encoded.getvalue()).decode()}"
