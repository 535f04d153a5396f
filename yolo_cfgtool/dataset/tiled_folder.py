"""What is known of a folder that `prepare --tile` made."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.project_file import read_models_of_labels
from ..core.tiles import Tiling
from ..core.types import Bools, Floats, Ints
from .model import Dataset

WHOLE_PHOTOS = "photos"  # the subfolder with the held-out photos, and all their boxes


class TiledFolder(NamedTuple):
    """A prepared folder with tiles."""

    photos: str  # the path of its held-out photos
    tiling: Tiling


def find_tiled_folder(sources: Sequence[str | Dataset]) -> TiledFolder | None:
    """Return the tiled folder that one of some sources is, or is the data file of."""
    for source in sources:
        for path in [source] if isinstance(source, str) else source.sources:
            for entry in read_models_of_labels(path):
                photos = os.path.normpath(os.path.join(entry.start, WHOLE_PHOTOS))
                tiling = entry.read_tiling()
                # A project of one's own may have a `tile` too, for labels that are whole.
                if tiling and os.path.isfile(os.path.join(photos, "val", "classes.txt")):
                    return TiledFolder(photos, tiling)
    return None


def name_tile(stem: str, crop: Ints) -> str:
    """Return a tile's stem, given its photo's."""
    return f"{stem[:150]}_tile_{crop[0]}_{crop[1]}"


def is_tile_name(name: str) -> bool:
    """Tell whether an image, or a file about it, is named as a tile."""
    return bool(re.search(r"_tile_\d+_\d+", name))


def find_tiles(dataset: Dataset) -> Bools:
    """Mark the images that `prepare` cut from photos."""
    if find_tiled_folder([dataset]) is None:
        return np.zeros(len(dataset), bool)
    return np.array([is_tile_name(os.path.basename(path)) for path in dataset.images.paths])


def find_boxes_left_to_tiles(sizes: Floats, images: Floats, tiling: Tiling) -> Bools:
    """Mark the boxes of whole photos that fit into a tile. A network learns those from the tiles.

    Args:
        sizes: The width and height of each box, as shares of its image.
        images: The size of each box's image.
        tiling: How the photos were cut.
    """
    is_on_photo = (images > tiling.size).any(axis=1)
    fits = (sizes * images <= np.add(tiling.size, 0.5)).all(axis=1)
    return np.asarray(is_on_photo & fits)


def without_boxes_left_to_tiles(dataset: Dataset, tiling: Tiling) -> Dataset:
    """Return a tiled data set with the boxes that anchors and the input must suit."""
    boxes = dataset.boxes
    is_left = find_boxes_left_to_tiles(boxes.xywh[:, 2:], dataset.images.sizes[boxes.image_index], tiling)
    return dataset.with_boxes(**boxes.take(~is_left)._asdict())
