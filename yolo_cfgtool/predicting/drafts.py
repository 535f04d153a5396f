"""Writes a model's boxes as labels that labelling tools open and `prepare` reads."""

import os
import shutil
from collections.abc import Sequence

import numpy as np
import yaml
from PIL import Image

from ..dataset.headers import inspect_images
from ..dataset.photos import save_photo
from ..decoding.detections import Detections
from ..trainers.writing import as_lines, write_file, write_label
from .sources import Photo

_COPIED = {b"JPEG": ".jpg", b"PNG": ".png", b"BMP": ".bmp"}  # which every labelling tool and trainer opens
_NOTE = """# Draft labels

These are model-labelled, by `yolo-cfgtool predict`. Review every image before you train on them:
add the objects that the model missed, and correct or delete its wrong boxes.

- labelImg: run `labelImg images classes.txt labels`, and set the format to YOLO.
- CVAT: zip this folder, and import it as "Ultralytics YOLO Detection".

If you add a class, add it to `data.yaml` too.
"""


def start_drafts(folder: str) -> None:
    """Make the subfolders."""
    for name in "images", "labels":
        os.mkdir(os.path.join(folder, name))


def write_draft(folder: str, source: Photo, photo: Image.Image, found: Detections) -> None:
    """Write an image and its label. Tools disagree on a photo that is stored turned, so that is saved upright."""
    (header,) = inspect_images([source.path])
    stem = os.path.join(folder, "images", source.stem)
    if header["format"] in _COPIED and header["orientation"] < 2 and not header["has_unsure_turn"]:
        shutil.copyfile(source.path, stem + _COPIED[header["format"]])  # no link, since a tool may save over it
    elif header["format"] == b"JPEG":
        save_photo(photo, stem + ".jpg")
    else:
        save_photo(photo, stem + ".png")
    rows = np.column_stack([found.class_ids, found.xywh / np.tile(photo.size, 2)])
    write_label(os.path.join(folder, "labels", f"{source.stem}.txt"), rows)


def finish_drafts(folder: str, names: Sequence[str]) -> None:
    """Write the class names where each tool looks for them."""
    names = [" ".join(name.split()) for name in names]
    write_file(folder, "classes.txt", as_lines(names))
    write_file(folder, "labels/classes.txt", as_lines(names))  # labelImg reads them from beside the labels
    write_file(folder, "data.yaml", yaml.safe_dump({"train": "images", "names": names}, sort_keys=False))
    write_file(folder, "README.md", _NOTE)
