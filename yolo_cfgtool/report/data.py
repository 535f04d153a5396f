"""The data that a page's script draws from."""

import base64
from itertools import chain, zip_longest
from typing import Any
from urllib.parse import quote

import msgspec
import numpy as np

from ..core.text import to_bytes
from ..dataset.model import SPLITS
from .paths import Paths, readable
from .pictures import Order, probes, thumbnails
from .sheet import Sheet

_PAGE_BYTES = 15_000_000
_FEWEST_PICTURE_BYTES = 4_000_000
_UNIT = 2**14  # of a packed coordinate, for the whole side of an image
_MOST_NOTES = 20  # of one image
_IN_BROWSERS = (b"JPEG", b"PNG", b"WebP", b"BMP", b"GIF", b"AVIF")


def page_data(sheet: Sheet, paths: Paths) -> dict[str, Any]:
    """Describe the images that the page holds, and embed as many pictures as fit."""
    rows = sheet.shown()
    classes, counts, boxes = _packed_boxes(sheet, rows)
    data: dict[str, Any] = {
        "total": len(sheet.dataset),
        "images": [_image(sheet, row, count, paths) for row, count in zip(rows, counts, strict=True)],
        "classes": [{"id": class_id, "name": readable(sheet.name_of(class_id))} for class_id in classes],
        "splits": [SPLITS[split] for split in np.unique(sheet.dataset.images.splits[rows])],
        "tags": list(dict.fromkeys(note.tag for notes in sheet.notes.values() for note in notes)),
        "turnsPhotos": sheet.turns_photos,
        "hasPredictions": sheet.has_predictions,
        "probes": probes(),
        "unit": _UNIT,
        "boxes": boxes,
    }
    entries = dict(zip(rows, data["images"], strict=True))
    orders = {row: _order(sheet, row) for row in _by_need(sheet, rows)}
    room = max(_PAGE_BYTES - 200_000 - len(msgspec.json.encode(data)), _FEWEST_PICTURE_BYTES)
    for row, picture in thumbnails(orders, room):
        entries[row]["picture" if picture.source else "failure"] = picture.source or picture.failure
    data["embedded"] = sum("picture" in entry for entry in data["images"])
    return data


def _image(sheet: Sheet, row: int, boxes: int, paths: Paths) -> dict[str, Any]:
    images = sheet.dataset.images
    path = paths.of(sheet.dataset.name_of(row))
    entry: dict[str, Any] = {
        "path": readable(path),
        "split": SPLITS[images.splits[row]],
        "size": [int(side) if side > 0 else 0 for side in images.sizes[row].tolist()],
        "count": boxes,
    }
    if entry["path"] != path:
        entry["url"] = quote(to_bytes(path))
    if images.headers is not None:
        kind = images.headers["format"][row]
        orientation = int(images.headers["orientation"][row])
        if orientation > 1 or kind not in _IN_BROWSERS:
            entry |= {"orientation": orientation, "format": kind.decode(), "isUnshowable": kind not in _IN_BROWSERS}
    if sheet.input_sizes is not None:
        entry["input"] = [round(side) for side in sheet.input_sizes[row].tolist()]
    if notes := sheet.notes.get(row):
        first = {note.tag: note for note in reversed(notes)}  # so that every filter finds the image
        listed = [note for index, note in enumerate(notes) if index < _MOST_NOTES or first[note.tag] is note]
        entry["notes"] = [note._replace(text=paths.in_text(note.text)) for note in listed]
    return entry


def _packed_boxes(sheet: Sheet, rows: list[int]) -> tuple[list[int], list[int], str]:
    """Return the classes, the number of boxes on each image, and seven 16-bit numbers for each box."""
    position = np.full(len(sheet.dataset), -1, np.int32)
    position[rows] = np.arange(len(rows))
    held = np.flatnonzero(position[sheet.boxes.image_index] >= 0)
    held = held[np.argsort(position[sheet.boxes.image_index[held]], kind="stable")]
    classes, which = np.unique(sheet.boxes.class_id[held], return_inverse=True)
    xywh = np.nan_to_num(sheet.boxes.xywh[held] * _UNIT).clip(-(2**15), 2**15 - 1)
    table = np.column_stack([which, xywh, sheet.kinds[held], sheet.scores[held] * 1000]).round().astype("<i2")
    counts = np.bincount(position[sheet.boxes.image_index[held]], minlength=len(rows))
    return classes.tolist(), counts.tolist(), base64.b64encode(table.tobytes()).decode()


def _by_need(sheet: Sheet, rows: list[int]) -> list[int]:
    """Order the images by how much they need a picture in the page itself."""
    headers = sheet.dataset.images.headers
    held = set(rows)
    unshowable = [] if headers is None else np.flatnonzero(~np.isin(headers["format"], _IN_BROWSERS)).tolist()
    worst = list(sheet.notes)
    each_class = sheet.of_each_class(1)
    first = chain.from_iterable(zip_longest(worst, each_class, unshowable))
    return [row for row in dict.fromkeys([*first, *sheet.of_each_class(4), *rows]) if row in held]


def _order(sheet: Sheet, row: int) -> Order:
    images = sheet.dataset.images
    if images.headers is None:
        return Order(images.paths[row], 1, is_only_view=False)
    orientation = int(images.headers["orientation"][row]) if sheet.turns_photos else 1
    return Order(images.paths[row], orientation, images.headers["format"][row] not in _IN_BROWSERS)
