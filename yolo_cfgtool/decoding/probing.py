"""`probe`: tensors on which each usual mistake of a post-processor shows differently."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ..core.model import Head
from ..core.types import Floats, PathArgument
from ..models import as_config
from ..models.model import Config
from .encoding import as_outputs, background, grid_of, slots_for
from .formulas import UNCERTAINTY_ROWS, box_rows, logit, size_logits

# Per slot: where the centre lies in its cell, and each side over the anchor's. Offsets near the cell's edges show
# scale_x_y. Several ratios tell another formula from another anchor, and small ones survive clipping.
# None is round, as whole sizes would pass for rounded ones.
_BOXES = (
    ((0.03, 0.97), (0.2931, 1.4137)),
    ((0.97, 0.03), (1.3873, 0.3119)),
    ((0.04, 0.05), (0.6173, 0.4493)),
    ((0.96, 0.95), (0.2113, 0.1931)),
    ((0.95, 0.04), (0.9533, 0.7877)),
)
# The partner of a box, in that box's sides: the offset of its centre, its own side, and whether it scores higher.
_PARTNERS = (
    ((0.05, 0.04), 0.98, False),  # IoU 0.83
    ((0.06, 0.05), 1.02, True),  # IoU 0.81, and the better box comes second
    ((-0.11, -0.11), 0.77, False),  # IoU 0.59, but 0.39 if centres are taken for corners
    ((0.52, 0.06), 1.01, False),  # IoU 0.29, so both stay
    ((0.03, 0.02), 0.47, False),  # it lies inside, with IoU 0.22, so both stay
    ((1.15, 0.02), 0.97, False),  # they do not touch
)
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, however many are taken


def probe(config: Config | PathArgument, *, activated: bool | None = None, overlaps: bool = False) -> list[Floats]:
    """Make head tensors for testing a post-processor, with several boxes in every slot, each of its own score.

    Args:
        config: The config or trained model, as a path or loaded.
        activated: Whether the values should have passed the logistic function. By default as the head gets them.
        overlaps: Add pairs of boxes of one class, some of which NMS must suppress and some of which it must keep.

    Returns:
        One (C, H, W) float32 array per head, in file order. The first and the last class are always used.

    Raises:
        TensorError: The config has a head that cannot be decoded.
    """
    config = as_config(config)
    tensors = [background(head, grid_of(head, config.path)) for head in config.heads]
    number = 0
    for head, tensor in zip(config.heads, tensors, strict=True):
        cells = _cells(tensor.shape[3], tensor.shape[2])
        last = head.class_count - 1
        for turn, (shape, slot) in enumerate(product(range(len(_BOXES)), range(len(tensor)))):
            number += 1
            col, row = cells[turn % len(cells)]
            offsets, ratios = _BOXES[shape]
            box = np.concatenate([logit(np.array(offsets)), size_logits(head, np.array(ratios))])
            class_id = {0: 0, 1: last}.get((shape + slot) % len(_BOXES), int(number * 3**0.5 % 1 * head.class_count))
            scores = 0.55 + 0.35 * (number * _GOLDEN % 1), 0.75 + 0.2 * (number * 2**0.5 % 1)
            _put(tensor[slot, :, row, col], head, box, class_id, *scores)
    if overlaps:
        _add_overlaps(tensors, config)
    return as_outputs(tensors, config, activated)


def _put(entries: Floats, head: Head, box: Floats, class_id: int, objectness: float, class_score: float) -> None:
    at = head.decoding.box_entries
    entries[box_rows(head)] = box
    entries[at] = logit(np.array(objectness))
    if head.class_count:
        entries[at + 1 :][: head.class_count] = -9
        entries[at + 1 + class_id] = logit(np.array(class_score))
    if head.decoding.formula.uncertain:
        entries[UNCERTAINTY_ROWS] = -2.5


def _cells(cols: int, rows: int) -> list[tuple[int, int]]:
    """Choose cells in the middle, which no letterbox pads, and off the diagonal, so that transposing shows."""
    steps = np.arange(1, 200)[:, None] * (_GOLDEN, 2**0.5) % 1
    middle = dict.fromkeys(map(tuple, ((0.3 + 0.4 * steps) * (cols, rows)).astype(int).tolist()))
    cells = [*middle, *(cell for cell in product(range(min(cols, 8)), range(min(rows, 8))) if cell not in middle)]
    return [(col, row) for col, row in cells if col != row] or cells


def _add_overlaps(tensors: Sequence[Floats], config: Config) -> None:
    """Add pairs of class 0. They score highest, so that no other box suppresses them."""
    grids = [grid_of(head, config.path) for head in config.heads]
    largest = max(min(anchor) for head in config.heads for anchor in head.anchors or ())
    side = min(0.1073 * min(config.size), 3.07 * largest)
    for number, (offset, partner_side, is_better) in enumerate(_PARTNERS):
        centre = np.array([0.313 + 0.171 * (number % 3), 0.391 + 0.223 * (number // 3)]) * config.size
        boxes = np.r_[centre, side, side], np.r_[centre + np.multiply(offset, side), [partner_side * side] * 2]
        for box, rank in zip(boxes, (is_better, not is_better), strict=True):
            for slot, entries in slots_for(box, number, config, grids).items():
                head = config.heads[slot.head]
                target = tensors[slot.head][slot.slot, :, slot.row, slot.col]
                if target[head.decoding.box_entries] < 0:  # it is free
                    _put(target, head, entries, 0, 0.995 - 0.05 * rank - 0.007 * number, 0.98)
                    break
