"""`encode`: tensors that decode to given boxes, for testing a post-processor without weights."""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import TensorError
from ..core.model import Head
from ..core.types import Floats, PathArgument, Size
from ..core.wording import format_size, option
from ..models import as_config
from ..models.model import Config
from .formulas import (
    LARGEST_RATIO,
    UNCERTAINTY_ROWS,
    box_rows,
    is_activated,
    logit,
    offset_shares,
    require_decodable,
    sigmoid,
    size_logits,
)

_CERTAIN = 20.0  # a logit whose logistic is 1 in float32


class _Slot(NamedTuple):
    head: int
    slot: int
    row: int
    col: int


def encode(
    xywh: ArrayLike, class_ids: ArrayLike, config: Config | PathArgument, *, activated: bool | None = None
) -> list[Floats]:
    """Make head tensors that decode to given boxes. Each box scores 1, and everything else scores 0.

    Args:
        xywh: Centres and sizes in input pixels. Each box goes into the free slot with the closest anchor.
        class_ids: The class of each box.
        config: The config or trained model, as a path or loaded.
        activated: Whether the values should have passed the logistic function. By default as the head gets them.

    Returns:
        One (C, H, W) float32 array per head, in file order.

    Raises:
        TensorError: No free slot can express one of the boxes.
    """
    config = as_config(config)
    grids = [grid_of(head, config.path) for head in config.heads]
    boxes, classes = _checked(xywh, class_ids, min(head.class_count for head in config.heads))
    choices = [slots_for(box, number, config, grids) for number, box in enumerate(boxes)]
    tensors = [background(head, grid) for head, grid in zip(config.heads, grids, strict=True)]
    for slot, number in _assign_slots(choices).items():
        head = config.heads[slot.head]
        entries = tensors[slot.head][slot.slot, :, slot.row, slot.col]
        entries[box_rows(head)] = choices[number][slot]
        entries[[head.decoding.box_entries, head.decoding.box_entries + 1 + classes[number]]] = _CERTAIN
    return as_outputs(tensors, config, activated)


def as_outputs(tensors: Sequence[Floats], config: Config, activated: bool | None) -> list[Floats]:
    """Turn logits of shape (slots, entries, rows, cols) into the arrays that the network would give."""
    for head, tensor in zip(config.heads, tensors, strict=True):
        if is_activated(head, activated):
            logistic = slice(head.decoding.entries(head.class_count) - head.decoding.extra_entries)
            tensor[:, logistic] = sigmoid(tensor[:, logistic])
    return [tensor.reshape(-1, *tensor.shape[2:]) for tensor in tensors]


def grid_of(head: Head, path: str) -> Size:
    """Return a head's grid, or raise TensorError if no tensor can be made for it."""
    require_decodable(head, path)
    if head.grid is None:
        raise TensorError(f"This head's grid cannot be traced. Pass {option('strides')}.", path, head.line)
    return head.grid


def _checked(xywh: ArrayLike, class_ids: ArrayLike, classes: int) -> tuple[Floats, list[int]]:
    try:
        boxes = np.asarray(xywh, dtype=float)
        ids = np.asarray(class_ids, dtype=float)
    except (TypeError, ValueError):
        raise TensorError("Boxes or classes are not arrays of numbers. Give (N, 4) boxes and N class ids.") from None
    boxes = boxes if boxes.size else boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4 or ids.shape != boxes.shape[:1]:
        raise TensorError(f"Boxes have shape {boxes.shape} and classes {ids.shape}. Give (N, 4) boxes and N class ids.")
    for number, (box, class_id) in enumerate(zip(boxes, ids.tolist(), strict=True)):
        if not (np.abs(box).max() < 1e12 and box[2:].min() > 0):
            raise TensorError(f"Box {number} is {box.tolist()}. Give a finite centre and a size above 0.")
        if not (class_id.is_integer() and 0 <= class_id < classes):
            raise TensorError(f"Box {number} has class {class_id:g}, but the config has {classes}. Count from 0.")
    return boxes, ids.astype(int).tolist()


def background(head: Head, grid: Size) -> Floats:
    """Make a head's logits with no box in them."""
    layout = head.decoding
    tensor = np.zeros((len(head.mask), layout.entries(head.class_count), grid[1], grid[0]), np.float32)
    tensor[:, layout.box_entries : layout.box_entries + 1 + head.class_count] = -_CERTAIN
    if layout.formula.uncertain:
        tensor[:, UNCERTAINTY_ROWS] = -_CERTAIN  # no uncertainty
    return tensor


def slots_for(box: Floats, number: int, config: Config, grids: Sequence[Size]) -> dict[_Slot, Floats]:
    """Return every slot that can express a box, with its raw entries. Its own cell and closest anchor come first."""
    ranked = []
    reached = False
    for index, (head, grid) in enumerate(zip(config.heads, grids, strict=True)):
        point = (box[:2] - head.decoding.centre_shift * box[2:]) * grid / config.size
        for cell in _cells_reaching(point, head, grid):
            reached = True
            offsets = logit(offset_shares(head, point - cell))
            for slot, anchor in enumerate(head.anchors or ()):
                ratios = box[2:] / anchor
                if ratios.max() <= LARGEST_RATIO or not head.decoding.formula.squared:
                    rank = cell != tuple(point // 1), float(np.abs(np.log(ratios)).sum())
                    entries = np.concatenate([offsets, size_logits(head, ratios)])
                    ranked.append((rank, _Slot(index, slot, cell[1], cell[0]), entries))
    if not reached:
        point_name = "`yolo_point`" if config.heads[0].decoding.centre_shift else "centre"
        raise TensorError(
            f"Box {number} has its {point_name} outside the {format_size(config.size)} input. Move it in."
        )
    if not ranked:
        raise TensorError(
            f"Box {number} is over {LARGEST_RATIO} times every anchor, which no slot can express. Shrink it."
        )
    return {slot: entries for _, slot, entries in sorted(ranked, key=lambda choice: choice[:2])}


def _cells_reaching(point: Floats, head: Head, grid: Size) -> list[tuple[int, ...]]:
    """Return the cells that can put a centre at a point. With scale_x_y over 1, a cell reaches into its neighbours."""
    reach = head.decoding.scale_x_y / 2
    ranges = [
        range(max(math.ceil(at - 0.5 - reach), 0), min(math.floor(at - 0.5 + reach), cells - 1) + 1)
        for at, cells in zip(point.tolist(), grid, strict=True)
    ]
    return list(itertools.product(*ranges))


def _assign_slots(choices: Sequence[dict[_Slot, Floats]]) -> dict[_Slot, int]:
    """Give every box a slot. A box whose slots are taken makes earlier boxes move, if they can."""
    occupied: dict[_Slot, int] = {}
    for number, possible in enumerate(choices):
        came_from: dict[_Slot, _Slot | None] = dict.fromkeys(possible)
        queue = deque(possible)
        while queue and queue[0] in occupied:
            taken = queue.popleft()
            others = [slot for slot in choices[occupied[taken]] if slot not in came_from]
            came_from.update(dict.fromkeys(others, taken))
            queue.extend(others)
        if not queue:
            what = (
                f"Box {number} finds no free slot, because other boxes take all {len(possible)} that could express it"
            )
            raise TensorError(f"{what}. Move the boxes apart.")
        free = queue[0]
        while (previous := came_from[free]) is not None:
            occupied[free] = occupied[previous]
            free = previous
        occupied[free] = number
    return occupied
