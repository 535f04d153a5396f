"""Can a model see its boxes at all?"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.head_order import scales_of
from ..core.model import Head
from ..core.types import Floats, Ints, Size
from ..models.model import Config
from .metrics import in_chunks
from .recall import unmatched
from .scoring import trained_ious

TOLERABLE_SHARE = 0.1  # of the boxes, under the finest stride


class Visibility(NamedTuple):
    """How well the network can see the training boxes. None stands for what is unknown or does not apply.

    `stride` is the finest stride. `under_stride`, `unmatched` and `overwritten` are shares of the boxes: those smaller
    than that stride, those that match no anchor, and those that lose their cell and slot to another box. `enough_size`
    is the smallest input at which under a tenth would be smaller than the stride.
    """

    stride: float | None  # the finest
    under_stride: float | None
    unmatched: float | None
    overwritten: float | None  # by another box in the same cell and slot
    enough_size: Size | None  # the smallest input at which few are under the stride, if this one is too small


def measure_visibility(
    config: Config, sizes: Floats, centres: Floats, image_of_box: Ints, anchor_t: float
) -> Visibility:
    """Measure how well a network with anchors sees some boxes. Sizes and centres are in input pixels."""
    heads = config.heads
    scales = scales_of(heads)
    seen = measure_smallness(sizes, config.size, scales) if scales else Visibility(None, None, None, None, None)
    if not all(head.anchors and not head.fault for head in heads):
        return seen
    if config.trainer_record.drops_unmatched:
        anchors = np.concatenate([np.array(head.anchors) for head in heads])
        return seen._replace(unmatched=len(unmatched(anchors, sizes, anchor_t)) / len(sizes))
    if scales:
        lost, overwritten = _slot_losses(heads, sizes, centres, image_of_box)
        return seen._replace(unmatched=lost, overwritten=overwritten)
    return seen


def measure_smallness(sizes: Floats, size: Size, strides: Sequence[float]) -> Visibility:
    """Measure what needs no anchors: how many boxes are smaller than the finest stride, and which input cures that."""
    finest = min(strides)
    under = share_under(sizes, finest)
    enough = None
    if under > TOLERABLE_SHARE:
        sides = np.sqrt(sizes[:, 0] * sizes[:, 1])
        last = math.ceil(TOLERABLE_SHARE * len(sides)) - 1
        factor = finest / max(np.partition(sides, last)[last], 1e-3)
        step = max(math.ceil(max(strides)), 32)
        width, height = (math.ceil(side * factor / step - 1e-4) * step for side in size)
        enough = width, height
    return Visibility(stride=finest, under_stride=under, unmatched=None, overwritten=None, enough_size=enough)


def share_under(sizes: Floats, stride: float) -> float:
    """Return the share of the boxes whose mean side is smaller than a stride."""
    return float((sizes[:, 0] * sizes[:, 1] < (stride - 1e-3) ** 2).mean())


def _slot_losses(heads: Sequence[Head], sizes: Floats, centres: Floats, image_of_box: Ints) -> tuple[float, float]:
    """Return the share of boxes that train no slot, and the share that lose their slot to a later box."""
    trained, survives = np.zeros((2, len(sizes)), bool)
    for head in heads:
        slots = np.concatenate(
            [np.where((ious := trained_ious(head, chunk)).max(0) > 0, ious.argmax(0), -1) for chunk in in_chunks(sizes)]
        )
        boxes = np.flatnonzero(slots >= 0)[::-1]
        cols, rows = head.grid or (1, 1)
        cells = (centres[boxes] / np.array(head.stride)).astype(int).clip(0, (cols - 1, rows - 1))
        places = image_of_box[boxes], cells[:, 1], cells[:, 0], slots[boxes]
        keys = np.ravel_multi_index(places, (int(image_of_box.max()) + 1, rows, cols, len(head.mask)))
        trained[boxes] = survives[boxes[np.unique(keys, return_index=True)[1]]] = True
    return float(1 - trained.mean()), float((trained & ~survives).mean())
