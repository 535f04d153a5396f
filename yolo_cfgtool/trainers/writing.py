"""Writes the images and labels of a data set into a new folder, under names that the trainer can use."""

import os
import re
import shutil
from collections.abc import Iterable

import numpy as np

from ..core.errors import WriteError
from ..core.progress import track
from ..core.text import to_bytes
from ..core.types import Floats
from ..core.writing import link_or_copy
from ..dataset.editing import DECIMALS
from ..dataset.model import SPLITS, Dataset
from ..dataset.paths import UniqueStems, stem_of
from ..dataset.photos import open_photo, save_photo, unlimited_pixels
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
    is_unsure = has_unsure_turn(headers, trainer).tolist()
    for index in track(range(len(dataset)), "Writing images and labels"):
        source = dataset.images.paths[index]
        split = SPLITS[splits[index]]
        suffix = _SUFFIXES[formats[index]]
        if is_unsure[index] and suffix != ".jpg":
            suffix = ".png"
        image, label = namer.place(source, suffix, *places[split])
        listed[split].append(image)
        if is_unsure[index]:
            with unlimited_pixels():
                save_photo(open_photo(source, int(headers["orientation"][index])), prefix + image)
        elif has_trailer[index]:  # YOLOv5 saves over such a JPEG. Through a link, that would change the source
            shutil.copyfile(source, prefix + image)
        else:
            link_or_copy(source, prefix + image)
        write_label(prefix + label, rows[starts[index] : starts[index + 1]])
    return listed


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
        self._stems = UniqueStems()

    def place(self, source: str, suffix: str, image_folder: str, label_folder: str) -> tuple[str, str]:
        """Return the paths for an image and its label."""
        original = stem_of(os.path.basename(source))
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
