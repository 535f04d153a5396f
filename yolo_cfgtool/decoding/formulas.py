"""The trainers' box formulas and their inverses. They start from the anchors as the file lists them."""

import numpy as np

from ..core.errors import TensorError
from ..core.model import Head
from ..core.types import Floats, Size
from ..core.wording import option

LARGEST_RATIO = 4  # of a box's side to its anchor's, where sizes pass a logistic
UNCERTAINTY_ROWS = slice(1, 8, 2)  # among a Gaussian head's entries

_LARGEST_LOGIT = 80  # exp() of this still fits a float32


def sigmoid(logits: Floats) -> Floats:
    """Apply the logistic function, without overflow."""
    result: Floats = np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT)
    np.exp(np.negative(result, out=result), out=result)
    result += 1
    return np.reciprocal(result, out=result)


def logit(shares: Floats) -> Floats:
    """Undo `sigmoid`."""
    inside = np.clip(shares, 1e-9, 1 - 1e-9)
    return np.log(inside / (1 - inside))


def softmax(logits: Floats, axis: int) -> Floats:
    """Turn logits into shares that sum to 1 along an axis."""
    finite = np.clip(logits, -1e30, 1e30)
    powers: Floats = np.exp(finite - finite.max(axis, keepdims=True, initial=-np.inf))
    powers /= powers.sum(axis, keepdims=True)
    return powers


def is_activated(head: Head, activated: bool | None) -> bool:
    """Tell whether a tensor has passed its logistic function. By default it is as the head gets it."""
    if activated and not head.decoding.formula.squared:
        message = f"[{head.kind}] takes raw sizes, so its tensor cannot be activated. Leave {option('activated')} out."
        raise TensorError(message)
    return head.decoding.formula.activated if activated is None else activated


def box_rows(head: Head) -> slice:
    """Return where x, y, w and h lie among the entries. Gaussian heads put an uncertainty after each."""
    return slice(0, 8, 2) if head.decoding.formula.uncertain else slice(0, 4)


def decode_boxes(head: Head, entries: Floats, size: Size, grid: Size, activated: bool) -> Floats:
    """Turn entries of shape (slots, rows, cols, 4) into centres and sizes in input pixels."""
    entries = entries.astype(float)
    offsets = entries[..., :2]
    sizes = entries[..., 2:]
    cell = np.divide(size, grid)
    anchors = np.array(head.listed)[list(head.mask), None, None] * (cell if head.in_cells else 1)
    if head.decoding.formula.squared:
        sizes = anchors * (2 * (sizes if activated else sigmoid(sizes))) ** 2
    else:
        sizes = anchors * np.exp(np.minimum(sizes, _LARGEST_LOGIT))
    cells = np.stack(np.meshgrid(np.arange(entries.shape[2]), np.arange(entries.shape[1])), axis=-1)
    scale = head.decoding.scale_x_y
    points = (cells + scale * (offsets if activated else sigmoid(offsets)) - (scale - 1) / 2) * cell
    return np.concatenate([points + head.decoding.centre_shift * sizes, sizes], axis=-1)


def size_logits(head: Head, ratios: Floats) -> Floats:
    """Return the raw entries that make a box `ratios` times its anchor."""
    return logit(np.sqrt(ratios) / 2) if head.decoding.formula.squared else np.log(ratios)


def offset_shares(head: Head, offsets: Floats) -> Floats:
    """Return the activated entries that put a point `offsets` cells from its cell's corner."""
    scale = head.decoding.scale_x_y
    return (offsets + (scale - 1) / 2) / scale


def require_decodable(head: Head, path: str) -> None:
    """Raise TensorError unless the formulas here describe a head."""
    if head.decoding.refusal:
        what = f"This head cannot be decoded here, because {head.decoding.refusal}"
        raise TensorError(f"{what}. Decode that head with its own trainer.", path, head.line)
    if head.classes is None:
        raise TensorError("This file does not specify its classes. Give the config or the whole checkpoint.", path)
    if head.fault:
        raise TensorError(f"{head.fault} Give the config with the anchors that were trained.", path, head.line)
