"""Cuts the photos of a data set into tiles, with their boxes. The pixels are cut when they are written."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.boxes import from_corners, to_corners
from ..core.overlaps import find_overlaps
from ..core.tiles import Tiling
from ..core.types import Bools, Floats, Ints, Record
from .model import NO_BOXES, BoxTable, Dataset

_SLIVER_AREA = 0.15  # of its box
_SLIVER_WIDTH = 0.1  # of the tile
_THINNEST = 2  # pixels
_TOUCHING = 0.05  # pixels. The rounding in a label makes a box that ends at a tile's edge reach over it
_OTHERS_PER_EMPTY_TILE = 4


class TileSummary(NamedTuple):
    """What became of some photos."""

    tiling: Tiling
    photos: int
    boxes: int  # on those
    tiles: int  # that are kept
    empty: int  # of those
    unused: int  # tiles without a box that are not kept
    slivers: int  # parts of boxes that have no label

    def to_dict(self) -> Record:
        """Return the JSON record."""
        counts = self._asdict()
        del counts["tiling"]
        return self.tiling._asdict() | counts


def cut_into_tiles(photos: Dataset, tiling: Tiling) -> tuple[Dataset, TileSummary]:
    """Return the photos, and after them their tiles, each in its photo's split.

    In the result, the `line` of each box is its row among the photos' boxes.
    """
    cuts = [tiling.cut((width, height)) for width, height in photos.images.sizes.astype(int).tolist()]
    crops = np.vstack(cuts)
    photo_of_tile = np.arange(len(photos)).repeat([len(cut) for cut in cuts])
    parts, is_sliver = _cut_boxes(photos, crops, photo_of_tile)
    shows_object = np.bincount(parts.image_index, minlength=len(crops)) > 0
    parts = parts.take(~is_sliver)
    has_boxes = np.bincount(parts.image_index, minlength=len(crops)) > 0
    is_background = _choose_backgrounds(~shows_object, has_boxes, photos.images.splits[photo_of_tile])
    is_kept = has_boxes | is_background

    whole = np.hstack([np.zeros_like(photos.images.sizes), photos.images.sizes]).astype(int)
    all_crops = np.vstack([whole, crops[is_kept]])
    images = photos.images.take(np.concatenate([np.arange(len(photos)), photo_of_tile[is_kept]]))
    images = images._replace(crops=all_crops, sizes=(all_crops[:, 2:] - all_crops[:, :2]).astype(np.float32))
    row_of_tile = len(photos) + np.cumsum(is_kept, dtype=np.int32) - 1
    own = photos.boxes._replace(line=np.arange(len(photos.boxes.line)))
    boxes = BoxTable.concatenate([own, parts._replace(image_index=row_of_tile[parts.image_index])])
    summary = TileSummary(
        tiling=tiling,
        photos=len(photos),
        boxes=len(own.line),
        tiles=int(is_kept.sum()),
        empty=int(is_background.sum()),
        unused=int((~is_kept).sum()),
        slivers=int(is_sliver.sum()),
    )
    return replace(photos, images=images, boxes=boxes), summary


def _cut_boxes(photos: Dataset, crops: Ints, photo_of_tile: Ints) -> tuple[BoxTable, Bools]:
    """Return the part of each box in each tile, and mark the slivers among them."""
    boxes = photos.boxes
    sides = np.tile(photos.images.sizes.astype(float), 2)
    tiles = from_corners(crops / sides[photo_of_tile])
    tables = [NO_BOXES]
    slivers = [np.empty(0, bool)]
    for box, tile in find_overlaps(boxes.xywh, boxes.image_index, tiles, photo_of_tile):
        corners = to_corners(boxes.xywh[box]) * sides[boxes.image_index[box]]
        origins = np.tile(crops[tile, :2], 2)
        extents = np.tile(crops[tile, 2:] - crops[tile, :2], 2)
        parts = from_corners((corners - origins).clip(0, extents))
        is_inside = (parts[:, 2] > _TOUCHING) & (parts[:, 3] > _TOUCHING)
        tables.append(BoxTable(tile, boxes.class_id[box], parts / extents, line=box).take(is_inside))
        slivers.append(_find_slivers(parts[:, 2:], corners[:, 2:] - corners[:, :2], extents[:, :2])[is_inside])
    return BoxTable.concatenate(tables), np.concatenate(slivers)


def _find_slivers(parts: Floats, boxes: Floats, tiles: Floats) -> Bools:
    """Given the sizes of each, mark the parts that show too little of their object to tell what it is."""
    share = parts.prod(axis=1) / boxes.prod(axis=1)
    is_narrow = (parts < _SLIVER_WIDTH * tiles).any(axis=1)
    is_hairline = (parts < _THINNEST).any(axis=1)
    return np.asarray((is_narrow & (share < _SLIVER_AREA)) | (is_hairline & (share < 0.5)))


def _choose_backgrounds(is_empty: Bools, has_boxes: Bools, splits: Ints) -> Bools:
    """Keep some empty tiles of each split, so that the model learns what is no object."""
    random = np.random.default_rng(0)
    is_chosen = np.zeros(len(is_empty), bool)
    for split in np.unique(splits):
        count = np.count_nonzero(has_boxes & (splits == split)) // _OTHERS_PER_EMPTY_TILE
        is_chosen[random.permutation(np.flatnonzero(is_empty & (splits == split)))[:count]] = True
    return is_chosen
