"""Writes the images and labels of a data set into a new folder, under names that the trainer can use."""

import math
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from ..core.errors import LabelError, WriteError
from ..core.progress import track
from ..core.text import to_bytes
from ..core.threads import map_in_threads
from ..core.types import Bools, Floats
from ..core.writing import link_or_copy
from ..dataset.editing import DECIMALS
from ..dataset.headers import sizes_in
from ..dataset.model import SPLITS, TRAIN, Dataset, ImageTable
from ..dataset.paths import UniqueStems, stem_of
from ..dataset.photos import HUGE, UNDECODABLE, open_photo, room_for, save_photo, unlimited_pixels
from ..dataset.tiled_folder import WHOLE_PHOTOS, name_tile
from .darknet import HANK_AI
from .images import has_unsure_turn
from .trainer import Trainer

_SUFFIXES = {
    b"JPEG": ".jpg",
    b"PNG": ".png",
    b"BMP": ".bmp",
    b"TIFF": ".tiff",
    b"WebP": ".webp",
    b"PNM": ".ppm",
    b"GIF": ".gif",
    b"AVIF": ".avif",
    b"JP2": ".jp2",
}
_LONGEST_SHRUNK_SIDE = 4096
_ROW = b"%d" + b" %%.%df" % DECIMALS * 4 + b"\n"
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def write_file(folder: str, name: str, text: str) -> None:
    """Write a text file of the project, with LF line endings on every system."""
    with open(os.path.join(folder, name), "wb") as file:
        file.write(to_bytes(text))


def as_lines(lines: Iterable[str]) -> str:
    """Join lines, each with its line break."""
    return "".join(f"{line}\n" for line in lines)


def write_images(
    dataset: Dataset, trainer: Trainer, draft: str, root: str, folders: tuple[str, str]
) -> dict[str, list[str]]:
    """Write each image and its label, and return the images of each split, relative to the folder.

    Args:
        dataset: What to write. Its boxes are clipped and rounded already.
        trainer: Who must be able to derive each label's path from its image's.
        draft: The folder to write into.
        root: What the trainer will see before each image's relative path.
        folders: The subfolders for images and for labels, with {split} to fill in.
    """
    headers = dataset.images.headers
    assert headers is not None
    listed: dict[str, list[str]] = {SPLITS[split]: [] for split in np.unique(dataset.images.splits).tolist()}
    places = {split: (folders[0].format(split=split), folders[1].format(split=split)) for split in listed}
    for folder in {folder for pair in places.values() for folder in pair}:
        os.makedirs(os.path.join(draft, folder), exist_ok=True)

    namer = _Namer(trainer, root)
    prefix = os.path.join(draft, "")
    boxes, starts = dataset.boxes_by_image()
    rows = np.column_stack([boxes.class_id, boxes.xywh])
    splits = dataset.images.splits.tolist()
    formats = headers["format"].tolist()
    has_trailer = headers["has_trailer"].tolist()
    is_tile = _find_tiles(dataset)
    is_redrawn = (is_tile | _find_redrawn_photos(dataset, trainer)).tolist()
    redrawn: dict[str, dict[str, int]] = defaultdict(dict)  # by photo, the row of each file to make of it
    for index in track(range(len(dataset)), "Writing images and labels"):
        source = dataset.images.paths[index]
        split = SPLITS[splits[index]]
        suffix = _SUFFIXES[formats[index]]
        if is_redrawn[index] and suffix != ".jpg":
            suffix = ".png"
        stem = stem_of(os.path.basename(source))
        if dataset.images.crops is not None and is_tile[index]:
            stem = name_tile(stem, dataset.images.crops[index])
        image, label = namer.place(stem, suffix, *places[split])
        listed[split].append(image)
        if is_redrawn[index]:
            redrawn[source][prefix + image] = index
        elif has_trailer[index]:  # YOLOv5 saves over such a JPEG. Through a link, that would change the source
            shutil.copyfile(source, prefix + image)
        else:
            link_or_copy(source, prefix + image)
        write_label(prefix + label, rows[starts[index] : starts[index + 1]])
    if redrawn:
        with unlimited_pixels():
            list(map_in_threads(partial(_redraw, dataset.images), list(redrawn.values()), "Saving images"))
    return listed


def _find_tiles(dataset: Dataset) -> Bools:
    images = dataset.images
    if images.crops is None or images.headers is None:
        return np.zeros(len(dataset), bool)
    return np.asarray((images.sizes != sizes_in(images.headers)).any(axis=1))


def _find_redrawn_photos(dataset: Dataset, trainer: Trainer) -> Bools:
    """Mark the photos that cannot be copied, since the trainer might turn them otherwise or not load them."""
    headers = dataset.images.headers
    assert headers is not None
    is_redrawn = has_unsure_turn(headers, trainer)
    if dataset.images.crops is not None:
        is_redrawn |= dataset.images.sizes.prod(axis=1) > HUGE
        is_redrawn |= (headers["orientation"] > 1) & (not trainer.turns_photos)  # it must lie as its tiles do
    return is_redrawn


def _redraw(images: ImageTable, files: dict[str, int]) -> None:
    """Decode one photo, and save the images of some rows: itself upright, or its tiles."""
    first = next(iter(files.values()))
    assert images.headers is not None
    header = images.headers[first]
    with room_for(int(header["width"]) * int(header["height"])):
        try:
            photo = open_photo(images.paths[first], int(header["orientation"]))
        except UNDECODABLE:
            raise LabelError("This image is damaged. Replace it, or remove it.", images.paths[first]) from None
        for path, row in files.items():
            if images.crops is None:
                save_photo(photo, path)
            elif images.sizes[row].prod() > HUGE:  # a trainer would run out of memory, and only shrinks it
                save_photo(photo.reduce(math.ceil(max(photo.size) / _LONGEST_SHRUNK_SIDE)), path)
            else:
                save_photo(photo.crop(tuple(images.crops[row].tolist())), path)


def write_whole_photos(photos: Dataset, draft: str) -> None:
    """Write the held-out photos of a tiled folder with all their boxes, for `evaluate`."""
    held_out = photos.select(photos.images.splits != TRAIN)
    folder = f"{WHOLE_PHOTOS}/{{split}}"
    for split in write_images(held_out, HANK_AI, draft, "", (folder, folder)):  # this fork has labels beside images
        names = (" ".join(name.splitlines()) for name in photos.class_names)
        write_file(draft, f"{WHOLE_PHOTOS}/{split}/classes.txt", as_lines(names))


def write_label(path: str, rows: Floats) -> None:
    """Write rows of a class and a normalised box as a new label. A descriptor takes half the time of a file object."""
    data = _ROW * len(rows) % tuple(rows.ravel().tolist())
    descriptor = os.open(path, _NEW_FILE, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


class _Namer:
    """An image keeps its name, unless another has it or the trainer could not derive the label's name from it."""

    def __init__(self, trainer: Trainer, root: str) -> None:
        self._trainer = trainer
        self._root = root
        self._stems = UniqueStems(reserved=["classes"])

    def place(self, original: str, suffix: str, image_folder: str, label_folder: str) -> tuple[str, str]:
        """Return the paths for an image and its label."""
        if os.name == "nt" and self._trainer.opens_ansi_paths:
            original = re.sub(r"[^ -~]", lambda match: f"u{ord(match[0]):x}", original)
        for is_plain, ending in (False, suffix), (False, ".jpg"), (True, suffix), (True, ".jpg"):
            # pjreddie's darknet replaces these words, and suffixes, anywhere in a path.
            stem = (
                re.sub("raw|mages", lambda match: match[0].upper(), original).replace(".", "_")
                if is_plain
                else original
            )
            name = self._stems.find(stem)
            image = f"{image_folder}/{name}{ending}"
            label = f"{label_folder}/{name}.txt"
            derived = self._trainer.label_path(self._root + image.replace("/", os.sep))
            if derived == self._root + label.replace("/", os.sep):
                self._stems.take(name)
                return image, label
        what = f"{self._trainer.title} would not find labels below this path."
        raise WriteError(f"{what} Choose one without `images` in it.", self._root)
