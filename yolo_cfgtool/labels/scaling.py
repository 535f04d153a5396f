"""Box sizes at the network's input."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from ..core.errors import LabelError
from ..core.options import Resize
from ..core.progress import track
from ..core.types import Floats, Size
from ..core.wording import counted, format_size, option
from .dataset import Labels
from .images import ImageSizes

ROUNDING = 1e-3  # pixels; six decimals in a label can make a 2 pixel side a little less

_measured: WeakKeyDictionary[Labels, Floats] = WeakKeyDictionary()  # several configs may share their labels


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes that anchors are fitted to."""

    sizes: Floats = field(repr=False)  # (boxes, 2), in input pixels
    images: int
    skipped: dict[str, int]
    small: Floats = field(repr=False)  # the sizes that were left out as such


def scale_to_input(labels: Labels, size: Size, resize: Resize, image_size: Size | None, min_size: float) -> Boxes:
    if resize == "stretch":
        sizes = labels.sizes * np.array(size, float)
    else:
        images = _image_sizes(labels, image_size or labels.default_image_size)
        sizes = (images * (np.array(size) / images).min(1, keepdims=True))[labels.image_of_box]
        sizes *= labels.sizes
    kept = np.maximum(sizes[:, 0], sizes[:, 1]) >= min_size - ROUNDING
    small = len(kept) - int(np.count_nonzero(kept))
    if small == len(kept):
        what = f"every box is under {min_size:g} pixels at {format_size(size)}"
        raise LabelError(f"{what}; check the labels, or lower {option('min_size')}", labels.sources[0])
    skipped = {"empty": labels.skipped["empty"], "small": small, **labels.skipped}
    return Boxes(sizes.compress(kept, axis=0) if small else sizes, labels.images, skipped, sizes[~kept])


def _image_sizes(labels: Labels, default: Size | None) -> Floats:
    """Headers are read once, and only for images that have boxes."""
    known, headers = _measured.setdefault(labels, labels.image_sizes.copy()), ImageSizes()
    has_boxes = np.bincount(labels.image_of_box, minlength=len(known)) > 0
    for index in track(np.flatnonzero(has_boxes & np.isnan(known[:, 0])).tolist(), "Reading image sizes"):
        known[index] = headers.of(labels.image_paths[index]) or np.nan
    unknown = np.flatnonzero(has_boxes & np.isnan(known[:, 0]))
    if len(unknown) and default is None:
        what = f"letterboxing needs image sizes, and there are none for {counted(len(unknown), 'image')}"
        remedy = f"pass {option('image_size', 'WxH')}, or {option('resize', 'stretch')} if training stretches"
        raise LabelError(f"{what} (missing or unreadable), this one first; {remedy}", labels.image_paths[unknown[0]])
    return np.where(np.isnan(known), default or (1, 1), known)
