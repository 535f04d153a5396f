"""The data that a page's script draws from."""

import base64
from itertools import chain, zip_longest
from typing import Any
from urllib.parse import quote

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..core.colours import colour_of
from ..core.text import to_bytes
from ..core.types import Ints
from ..dataset.model import SPLITS
from ..evaluation.matching import NOTHING
from ..evaluation.mistakes import CLAIMING
from .evaluation_words import round_down
from .kinds import LOOKS, BoxKind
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
    held, counts = _hold_boxes(sheet, rows)
    class_ids, class_of_box = np.unique(sheet.boxes.class_id[held], return_inverse=True)
    data: dict[str, Any] = {
        "total": len(sheet.dataset),
        "images": [_image(sheet, row, count, paths) for row, count in zip(rows, counts, strict=True)],
        "classes": [_class(sheet, class_id) for class_id in class_ids.tolist()],
        "kinds": [_kind(kind) for kind in BoxKind],
        "splits": [SPLITS[split] for split in np.unique(sheet.dataset.images.splits[rows]) if sheet.has_splits],
        "tags": list(dict.fromkeys(note.tag for notes in sheet.notes.values() for note in notes)),
        "turnsPhotos": sheet.turns_photos,
        "probes": probes(),
        "unit": _UNIT,
        "boxes": _pack_boxes(sheet, held, class_of_box),
    }
    if sheet.meant_labels is not None:
        data["meantLabels"] = _pack_links(sheet.meant_labels, held)
    entries = dict(zip(rows, data["images"], strict=True))
    orders = {row: _order(sheet, row) for row in _by_need(sheet, rows)}
    room = max(_PAGE_BYTES - 200_000 - len(msgspec.json.encode(data)), _FEWEST_PICTURE_BYTES)
    for row, picture in thumbnails(orders, room):
        if picture.source:
            entries[row]["picture"] = picture.source
        if picture.why_not_from_disk:
            entries[row]["whyNotFromDisk"] = picture.why_not_from_disk
    data["embedded"] = sum("picture" in entry for entry in data["images"])
    return data


def _class(sheet: Sheet, class_id: int) -> dict[str, Any]:
    colour = "#" + bytes(colour_of(class_id)).hex()
    return {"id": class_id, "name": readable(sheet.name_of(class_id)), "colour": colour}


def _kind(kind: BoxKind) -> dict[str, Any]:
    look = LOOKS[kind]
    return {
        "key": kind.name.lower(),
        "tags": look.tags,
        "colour": look.colour,
        "words": look.words,
        "isMistake": look.is_mistake,
        "isLabel": kind < BoxKind.RIGHT,
        "claimsLabel": kind.name in [outcome.name for outcome in CLAIMING],
    }


def _image(sheet: Sheet, row: int, boxes: int, paths: Paths) -> dict[str, Any]:
    images = sheet.dataset.images
    path = paths.of(sheet.dataset.name_of(row))
    entry: dict[str, Any] = {
        "path": readable(path),
        "size": [int(side) if side > 0 else 0 for side in images.sizes[row].tolist()],
        "count": boxes,
    }
    if sheet.has_splits:
        entry["split"] = SPLITS[images.splits[row]]
    if entry["path"] != path:
        entry["url"] = quote(to_bytes(path))
    if images.headers is not None:
        orientation = int(images.headers["orientation"][row])
        if orientation > 1:
            entry |= {"orientation": orientation, "format": images.headers["format"][row].decode()}
        if why := _why_not_from_disk(images.headers[row]):
            entry["whyNotFromDisk"] = why
    if sheet.input_sizes is not None:
        entry["input"] = [round(side) for side in sheet.input_sizes[row].tolist()]
    if notes := sheet.notes.get(row):
        first = {note.tag: note for note in reversed(notes)}  # so that every filter finds the image
        listed = [note for index, note in enumerate(notes) if index < _MOST_NOTES or first[note.tag] is note]
        entry["notes"] = [note._replace(text=paths.in_text(note.text)) for note in listed]
    return entry


def _why_not_from_disk(header: np.void) -> str:
    """Say why a browser would not show a file as a trainer loads it, if so."""
    if not header["format"]:
        return "The image is missing, or is no image."
    if header["format"] not in _IN_BROWSERS:
        return f"Browsers cannot show {header['format'].decode()} files."
    if not header["is_whole"]:
        return "The file is cut off."
    return ""


def _hold_boxes(sheet: Sheet, rows: list[int]) -> tuple[Ints, list[int]]:
    """Return the rows of the boxes on some images, in the order of those, and how many each has."""
    position = np.full(len(sheet.dataset), -1, np.int32)
    position[rows] = np.arange(len(rows))
    of_box = position[sheet.boxes.image_index]
    held = np.flatnonzero(of_box >= 0)
    return held[np.argsort(of_box[held], kind="stable")], np.bincount(of_box[held], minlength=len(rows)).tolist()


def _pack_boxes(sheet: Sheet, held: Ints, class_of_box: Ints) -> str:
    """Write seven 16-bit numbers for each box."""
    xywh = np.nan_to_num(sheet.boxes.xywh[held] * _UNIT).clip(-(2**15), 2**15 - 1)
    table = np.column_stack([class_of_box, xywh, sheet.kinds[held], round_down(sheet.scores[held]) * 1000])
    return _encode(table.round().astype("<i2"))


def _pack_links(meant_labels: Ints, held: Ints) -> str:
    """Write, for each box that the page holds, where among those its label is."""
    place = np.full(len(meant_labels), NOTHING)
    place[held] = np.arange(len(held))
    labels = meant_labels[held]
    return _encode(np.where(labels == NOTHING, NOTHING, place[labels]).astype("<i4"))


def _encode(numbers: NDArray[Any]) -> str:
    return base64.b64encode(numbers.tobytes()).decode()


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
        return Order(images.paths[row], 1, why_not_from_disk="")
    orientation = int(images.headers["orientation"][row]) if sheet.turns_photos else 1
    return Order(images.paths[row], orientation, _why_not_from_disk(images.headers[row]))
