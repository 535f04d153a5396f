"""Copies a photo into a network's input, with the sampling that its trainer uses."""

import numpy as np
from numpy.typing import NDArray

from ..core.placement import Placement
from ..core.types import Floats, Ints, Size
from ..trainers import Trainer

Pixels = NDArray[np.uint8]  # rows, columns and channels


def fill_input(photo: Pixels, placement: Placement, size: Size, trainer: Trainer) -> Floats:
    """Return the input as channels, rows and columns, with values from 0 to 1."""
    placement = placement.in_whole_pixels()
    left, top = placement.origin.astype(int)
    width, height = placement.extent.astype(int)
    inner_width, inner_height = placement.inner.astype(int)
    crop = photo[top : top + height, left : left + width]
    if (width, height) == (inner_width, inner_height):
        planes = crop.transpose(2, 0, 1).astype(np.float32, order="C")
    else:
        planes = _resize(crop, (inner_width, inner_height), trainer.aligns_corners)
    planes /= 255
    if (inner_width, inner_height) == size:
        return planes
    x, y = placement.padding.astype(int)
    padded = np.full((len(planes), size[1], size[0]), trainer.padding_grey, np.float32)
    padded[:, y : y + inner_height, x : x + inner_width] = planes
    return padded


def _resize(photo: Pixels, size: Size, aligns_corners: bool) -> Floats:
    """Sample bilinearly. Pillow's `resize` antialiases and its `transform` cuts off fractions: both move the scores."""
    above, below, down = _neighbours(photo.shape[0], size[1], aligns_corners)
    before, after, across = _neighbours(photo.shape[1], size[0], aligns_corners)
    rows = []
    for indices in (above, below):
        planes = photo[indices].transpose(2, 0, 1)
        start = planes.take(before, axis=2).astype(np.float32)
        rows.append(_blend(start, planes.take(after, axis=2).astype(np.float32), across))
    return _blend(rows[0], rows[1], down[:, None])


def _neighbours(length: int, new_length: int, aligns_corners: bool) -> tuple[Ints, Ints, Floats]:
    """Return the two pixels that each new one lies between, and its share of the way to the second."""
    if aligns_corners:
        positions = np.linspace(0, length - 1, new_length)
    else:
        positions = ((np.arange(new_length) + 0.5) * length / new_length - 0.5).clip(0, length - 1)
    first = positions.astype(int)
    return first, (first + 1).clip(max=length - 1), (positions - first).astype(np.float32)


def _blend(start: Floats, end: Floats, share: Floats) -> Floats:
    """Go a share of the way from `start` to `end`, in the memory of `end`."""
    end -= start
    end *= share
    end += start
    return end
