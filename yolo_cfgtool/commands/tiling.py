"""`prepare --tile`: the steps by which photos become tiles to train on."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core import codes, limits
from ..core.errors import LabelError
from ..core.tiles import Tiling
from ..core.types import Pair
from ..core.wording import option
from ..dataset.editing import clean_boxes
from ..dataset.model import Dataset
from ..dataset.tiled_folder import find_tiled_folder
from ..dataset.tiling import TileSummary, cut_into_tiles


class Tiles(NamedTuple):
    """A data set that has been cut."""

    photos: Dataset  # as they were, with every box
    summary: TileSummary


def require_whole_photos(sources: Sequence[str | Dataset]) -> None:
    """Raise LabelError for a source that is tiled already. Its tiles would be taken for photos."""
    if folder := find_tiled_folder(sources):
        what = "These labels are cut into tiles already, and a new folder would lose track of their photos."
        held_out = option("val", os.path.join(folder.photos, "val"))
        hint = f"Give the labels that they were made from. To keep their split, pass {held_out}."
        raise LabelError(f"{what} {hint}", os.path.dirname(folder.photos) or os.curdir)


def mark_vast_photos(dataset: Dataset) -> Dataset:
    """Mark the photos that are too large to be decoded as bad."""
    pixels = dataset.images.sizes.astype(float).prod(axis=1)
    rows = np.flatnonzero(pixels > limits.PHOTO_PIXELS).tolist()
    what = f"The image has over {limits.PHOTO_PIXELS:,} pixels, which is the limit for cutting it."
    problems = [codes.BAD_IMAGE.at(dataset.images.paths[row], None, what, "Cut it into parts.") for row in rows]
    return dataset.mark_bad(rows, problems)


def cut_photos(photos: Dataset, tiling: Tiling, smallest: Pair) -> tuple[Dataset, Tiles]:
    """Return the photos and their tiles as the trainer is to load them. It drops boxes with a side under `smallest`.

    A box counts as left out only if neither its photo nor any tile keeps it.
    """
    dataset, summary = cut_into_tiles(photos, tiling)
    dataset = clean_boxes(dataset, smallest)
    is_lost = np.bincount(dataset.boxes.line, minlength=summary.boxes) == 0
    left_out = photos.without_boxes(is_lost, "too-small").left_out
    summary = summary._replace(boxes=int((~is_lost).sum()))
    return replace(dataset, left_out=left_out), Tiles(photos, summary)
