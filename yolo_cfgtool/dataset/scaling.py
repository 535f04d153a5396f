"""Box sizes at the network's input."""

from dataclasses import dataclass, field
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from ..core.errors import LabelError
from ..core.progress import track
from ..core.rules import Notice, Warn
from ..core.types import Floats, Resize, Size
from ..core.wording import counted, format_size, option
from ..trainers.darknet import ALEXEYAB
from ..trainers.trainer import Trainer
from .dataset import Labels
from .images import ImageFinder

ROUNDING = 1e-3  # pixels; six decimals in a label can make a 2 pixel side a little less

_measured: WeakKeyDictionary[Labels, Floats] = WeakKeyDictionary()  # several configs may share their labels


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes that anchors are fitted to."""

    sizes: Floats = field(repr=False)  # (boxes, 2), in input pixels
    images: int
    skipped: dict[str, int]
    small: Floats = field(repr=False)  # the sizes that were left out as such
    warnings: tuple[Notice, ...] = field(repr=False)


def scale_to_input(
    labels: Labels, size: Size, resize: Resize, image_size: Size | None, min_size: float, trainer: Trainer = ALEXEYAB
) -> Boxes:
    sizes = labels.sizes * np.array(size, float)
    gone: list[str] = []
    if resize == "letterbox":
        images, gone = _image_sizes(labels, image_size or labels.default_image_size, trainer)
        sizes = np.take(placed_sizes(images, size, trainer), labels.image_of_box, axis=0, out=sizes)
        sizes *= labels.sizes
    longer = np.maximum(sizes[:, 0], sizes[:, 1])  # NaN where the image is gone
    kept, small = longer >= min_size - ROUNDING, sizes[longer < min_size - ROUNDING]
    if not kept.any():
        what = f"every box is under {min_size:g} pixels at {format_size(size)}"
        raise LabelError(f"{what}; check the labels, or lower {option('min_size')}", labels.sources[0])
    skipped, warnings = {"empty": labels.skipped["empty"], "small": len(small), **labels.skipped}, []
    if gone:
        skipped["imageless"] = int(np.isnan(longer).sum())
        what = f"left out the labels of {counted(len(gone), 'image')} (first: {gone[0]}), missing or unreadable"
        warnings.append(Warn.MISSING_IMAGES.notice(what, "restore the images, or delete their labels"))
    return Boxes(
        sizes if kept.all() else sizes.compress(kept, axis=0),
        labels.images - len(gone),
        skipped,
        small,
        tuple(warnings),
    )


def placed_sizes(images: Floats, size: Size, trainer: Trainer) -> Floats:
    """Each image's size inside a letterbox."""
    return images * trainer.letterbox_scale(images, np.array(size, float))[:, None]


def _image_sizes(labels: Labels, default: Size | None, trainer: Trainer) -> tuple[Floats, list[str]]:
    """Also the few images that are gone. Headers are read once, and only for images that have boxes."""
    has_boxes = np.bincount(labels.image_of_box, minlength=len(labels.image_sizes)) > 0
    wanted = np.flatnonzero(has_boxes & np.isnan(labels.image_sizes[:, 0]))
    if labels not in _measured:
        finder, paths = ImageFinder(), labels.image_paths
        headers = (finder.header(paths[index]) for index in track(wanted.tolist(), "Reading image sizes"))
        found = chain.from_iterable(header[1:4] if header else (np.nan, np.nan, 1) for header in headers)
        _measured[labels] = np.fromiter(found, float).reshape(-1, 3)
    known, stored = labels.image_sizes.copy(), _measured[labels]
    known[wanted] = np.where(np.isin(stored[:, 2:], trainer.turned_orientations), stored[:, 1::-1], stored[:, :2])
    if default:
        return np.where(np.isnan(known), default, known), []
    gone = [labels.image_paths[index] for index in wanted[np.isnan(stored[:, 0])]]
    if 2 * len(gone) >= has_boxes.sum():
        what = f"letterboxing needs image sizes, and there are none for {counted(len(gone), 'image')}"
        remedy = f"pass {option('image_size', 'WxH')}, or {option('resize', 'stretch')} if training stretches"
        raise LabelError(f"{what} (missing or unreadable), this one first; {remedy}", gone[0])
    return known, gone
