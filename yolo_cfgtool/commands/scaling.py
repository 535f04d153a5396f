"""Box sizes at the network's input."""

from dataclasses import dataclass, field

import numpy as np

from ..core import codes
from ..core.boxes import turned_sizes
from ..core.errors import LabelError
from ..core.problems import Problem
from ..core.types import Bools, Floats, Ints, Record, Resize, Size
from ..core.wording import counted, format_size, option
from ..dataset.labels import Labels
from ..dataset.model import are_mostly_gone
from ..trainers import ALEXEYAB, Trainer

ROUNDING = 1e-3  # pixels; six decimals in a label can make a side of 2 pixels a little less

_BLOCK = 2**15


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes that anchors are fitted to."""

    sizes: Floats = field(repr=False)  # (boxes, 2), in input pixels
    images: int
    skipped: dict[str, int]
    small: Floats = field(repr=False)  # the sizes that were left out as too small
    warnings: tuple[Problem, ...] = field(repr=False)

    def to_dict(self) -> Record:
        """Return the counts, as the JSON record's `labels`."""
        return {"images": self.images, "boxes": len(self.sizes), "skipped": self.skipped}


def scale_to_input(
    labels: Labels, size: Size, resize: Resize, image_size: Size | None, min_size: float, trainer: Trainer = ALEXEYAB
) -> Boxes:
    """Scale the boxes as the trainer does, and leave out those with both sides under `min_size`."""
    gone: list[str] = []
    if resize == "letterbox":
        images, gone = _all_image_sizes(labels, image_size, trainer)
        sizes = np.take(trainer.place_for_training(images, size, resize).inner, labels.image_of_box, axis=0)
        sizes *= labels.sizes
    else:
        sizes = labels.sizes * np.array(size, float)
    widths = sizes[:, 0]
    heights = sizes[:, 1]
    least = min_size - ROUNDING
    kept = (widths >= least) | (heights >= least)
    small = sizes[np.flatnonzero((widths < least) & (heights < least))]  # a box whose image is gone is NaN, and neither
    if not kept.any():
        what = f"Every box is under {min_size:g} pixels at {format_size(size)}."
        raise LabelError(f"{what} Check the labels, or lower {option('min_size')}.", labels.sources[0])
    skipped = {"empty": labels.skipped["empty"], "small": len(small), **labels.skipped}
    warnings = []
    if gone:
        skipped["imageless"] = skipped.get("imageless", 0) + int(np.isnan(widths).sum())
        what = f"Left out the labels of {counted(len(gone), 'image')}, missing or unreadable (first: {gone[0]})."
        warnings.append(codes.MISSING_IMAGES.notice(what, "Restore the images, or delete their labels."))
    return Boxes(_keep_in_place(sizes, kept), labels.images - len(gone), skipped, small, tuple(warnings))


def _keep_in_place(rows: Floats, kept: Bools) -> Floats:
    """Move the kept rows to the front, a block at a time. A copy of them all would be a command's peak of memory."""
    count = 0
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK].compress(kept[start : start + _BLOCK], axis=0)
        rows[count : count + len(block)] = block
        count += len(block)
    return rows[:count]


def image_sizes(labels: Labels, images: Ints | None, default: Size | None, trainer: Trainer) -> Floats:
    """Return the sizes of some images, or of all, as the trainer sees them. That of a missing one is NaN."""
    if images is None:
        stored = labels.stored_sizes
    else:
        distinct, which = np.unique(images, return_inverse=True)
        stored = labels.measure(distinct)[which]
    sizes = turned_sizes(stored[:, :2], stored[:, 2]) if trainer.turns_photos else stored[:, :2]
    default = default or labels.options.image_size
    return np.where(np.isnan(sizes), default, sizes) if default else sizes


def _all_image_sizes(labels: Labels, default: Size | None, trainer: Trainer) -> tuple[Floats, list[str]]:
    """Return each image's size, and the few images with boxes that are gone."""
    sizes = image_sizes(labels, None, default, trainer)
    table = labels.image_table
    has_boxes = np.bincount(labels.image_of_box, minlength=len(sizes)) > 0
    gone = [table.paths[row] or table.label_paths[row] for row in np.flatnonzero(has_boxes & np.isnan(sizes[:, 0]))]
    if are_mostly_gone(len(gone), has_boxes.sum()):
        what = f"Letterboxing needs image sizes, but this image is missing or unreadable ({len(gone):,} in all)."
        hint = f"Name the images' folder with {option('images')}, or pass {option('image_size', 'WxH')}"
        raise LabelError(f"{what} {hint}, or {option('resize', 'stretch')} if training stretches.", gone[0])
    return sizes, gone
