"""Makes the pictures that a page embeds."""

import base64
import io
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from PIL import Image, ImageFile, features

from ..core.progress import track
from ..dataset.photos import UNDECODABLE, open_photo, unlimited_pixels

_MOST_PICTURES = 2000  # which bounds the time
_MOST_OF_A_LARGE_SET = 400
_LARGE_SET = 10_000
_BATCH = 16
_FEW_IMAGES = 250
_SIDE_OF_FEW = 640
_SIDE = 416
_SIDES_OF_ONLY_VIEWS = {20: 2048, 80: 1024}  # by how many there are at most
_TOO_LARGE = 120e6  # pixels, in a format that can only be decoded whole


class Order(NamedTuple):
    """What is wanted of one image."""

    path: str
    orientation: int  # that it is to be turned by
    why_not_from_disk: str  # if browsers cannot show the file itself


class Picture(NamedTuple):
    """A picture as a data URL, if there is one, and why the file cannot be shown in its place, if so."""

    source: str
    why_not_from_disk: str


def thumbnails(orders: Mapping[int, Order], room: int) -> Iterator[tuple[int, Picture]]:
    """Yield the picture of each image in turn, until so many bytes are used."""
    rows = list(orders)[: _MOST_OF_A_LARGE_SET if len(orders) > _LARGE_SET else _MOST_PICTURES]
    with unlimited_pixels(), _cut_off_files_allowed(), ThreadPoolExecutor(4) as pool:  # Pillow lets other threads run
        checked = list(pool.map(_check_transparency, [orders[row] for row in rows]))
        only_views = sum(bool(order.why_not_from_disk) for order in checked)
        side = _SIDE_OF_FEW if len(orders) <= _FEW_IMAGES else _SIDE
        larger = max((pixels for most, pixels in _SIDES_OF_ONLY_VIEWS.items() if only_views <= most), default=side)
        make = partial(_make_picture, side=side, side_of_only_view=larger)
        for start in track(range(0, len(rows), _BATCH), "Drawing"):
            batch = slice(start, start + _BATCH)
            for row, picture in zip(rows[batch], pool.map(make, checked[batch]), strict=True):
                room -= len(picture.source) + 20
                if room < 0:
                    return
                yield row, picture


@contextmanager
def _cut_off_files_allowed() -> Iterator[None]:
    was_allowed = ImageFile.LOAD_TRUNCATED_IMAGES
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = was_allowed


def _check_transparency(order: Order) -> Order:
    """A browser cannot drop the alpha of a file, as trainers do."""
    try:
        with Image.open(order.path) as photo:
            if not photo.has_transparency_data or photo.width * photo.height > _TOO_LARGE:
                return order
            is_opaque = photo.convert("RGBA").getchannel("A").getextrema() == (255, 255)
    except UNDECODABLE:
        return order
    return order if is_opaque else order._replace(why_not_from_disk="The file has transparency, which trainers drop.")


def _make_picture(order: Order, *, side: int, side_of_only_view: int) -> Picture:
    if order.why_not_from_disk:
        side = side_of_only_view
    try:
        photo = open_photo(order.path, order.orientation, side, _TOO_LARGE)
    except FileNotFoundError:
        return Picture("", "The image does not exist.")
    except UNDECODABLE:
        return Picture("", "The image is damaged, too large to show, or no image.")
    source = _data_url(photo, "JPEG", quality=65, icc_profile=None, comment=b"", exif=b"")
    return Picture(source, order.why_not_from_disk)


def probes() -> dict[str, str]:
    """Return a tiny turned image of each format, by which the page learns whether its browser turns that format."""
    exif = Image.Exif()
    exif[274] = 6
    formats = ["JPEG", "PNG", *(name for name in ("WebP", "AVIF") if name.lower() in features.get_supported_modules())]
    return {name: _data_url(Image.new("RGB", (4, 2)), name.upper(), exif=exif.tobytes()) for name in formats}


def _data_url(image: Image.Image, kind: str, **options: Any) -> str:
    image.save(encoded := io.BytesIO(), kind, **options)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(encoded.getvalue()).decode()}"
