"""Box sizes at the network's input."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..arguments import RESIZES, choice, number
from ..errors import LabelError, counted
from ..model import Floats, Size, format_size
from ..progress import track
from .dataset import Labels
from .images import ImageSizes

ROUNDING = 1e-3  # pixels; six decimals in a label can make a 2 pixel side a little less


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes that anchors are fitted to."""

    sizes: Floats = field(repr=False)  # (boxes, 2), in input pixels
    images: int
    skipped: dict[str, int]


def scale_to_input(labels: Labels, size: Size, resize: str, image_size: Size | None, min_size: float) -> Boxes:
    number("--min-size", min_size, 0)
    if choice("--resize", resize, RESIZES) == "stretch":
        sizes = labels.sizes * np.array(size, float)
    else:
        images = _image_sizes(labels, image_size or labels.default_image_size)
        sizes = (images * (np.array(size) / images).min(1, keepdims=True))[labels.image_of_box]
        sizes *= labels.sizes
    kept = np.maximum(sizes[:, 0], sizes[:, 1]) >= min_size - ROUNDING
    small = len(kept) - int(np.count_nonzero(kept))
    if small == len(kept):
        message = (
            f"every box is under {min_size:g} pixels at {format_size(size)}; check the labels, or lower --min-size"
        )
        raise LabelError(message, labels.sources[0])
    skipped = {"empty": labels.skipped["empty"], "small": small, **labels.skipped}
    return Boxes(sizes.compress(kept, axis=0) if small else sizes, labels.images, skipped)


def _image_sizes(labels: Labels, default: Size | None) -> Floats:
    """Headers are read once, and only for images that have boxes."""
    known, headers = labels.image_sizes, ImageSizes()
    has_boxes = np.bincount(labels.image_of_box, minlength=len(known)) > 0
    for index in track(np.flatnonzero(has_boxes & np.isnan(known[:, 0])).tolist(), "Reading image sizes"):
        known[index] = headers.of(labels.image_paths[index]) or np.nan
    unknown = np.flatnonzero(has_boxes & np.isnan(known[:, 0]))
    if len(unknown) and default is None:
        what = f"letterboxing needs image sizes, and there are none for {counted(len(unknown), 'image')}"
        remedy = "pass --image-size WxH, or --resize stretch if training stretches"
        raise LabelError(f"{what} (missing or unreadable), this one first; {remedy}", labels.image_paths[unknown[0]])
    return np.where(np.isnan(known), default or (1, 1), known)
